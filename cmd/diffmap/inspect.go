package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

func inspectCommand() *cobra.Command {
	j := new(job)
	reading, features := j.fileOptions(), j.featureOptions()
	return command{
		use:   "inspect FILE",
		short: "Show how a table is read, and what needs a decision",
		long: `It lists each column's role and the reason, its range and its missing cells, then all findings, and
last the embed command that gives each finding its likeliest reading. Nothing is mapped.`,
		example: `  diffmap inspect survey.csv
  diffmap inspect counts.csv --join names.csv --on code -o columns.json`,
		groups: append(j.ownOptions("write all of it to `X.json` instead", nil), reading, shared(features)[0], j.resourceOptions()),
		check: func(args []string) error {
			return cmp.Or(refuseModel(args[0]), j.read.Validate(), j.fit.Validate(), j.checkOutputKind(".json"), j.checkOutputs(args...))
		},
		run: func(ctx context.Context, args []string) error { return j.inspect(ctx, args[0], reading, features) },
	}.build(j)
}

func (j *job) inspect(ctx context.Context, path string, passedOn ...group) error {
	found, err := files.Inspect(ctx, path, j.readOptions())
	if err != nil {
		return err
	}
	j.stopProgress()
	found.Findings = found.Findings.For(caller)
	next := embedLine(append([]string{path}, j.typedIn(passedOn...)...), found.Advice)
	if j.output != "" {
		return writeJSON(j.output, struct {
			*table.Inspection
			Command string `json:"command"`
		}{found, next})
	}
	return printPage(func(p page) { p.inspection(found, next) })
}

// embedLine writes the command with the options that were given, and then those that are advised. The
// user's own choice of a scale stands.
func embedLine(arguments []string, advice []notice.Phrase) string {
	line := []string{"diffmap", "embed"}
	for _, argument := range arguments {
		line = append(line, words.ShellWord(argument))
	}
	given := strings.Join(line, " ")
	for _, phrase := range advice {
		if option := phrase.For(notice.CommandLine); !strings.HasPrefix(option, "--scale") || !strings.Contains(given, " --scale") {
			line = append(line, option)
		}
	}
	return strings.Join(append(line, "-o", "map.csv"), " ")
}

// inspection prints the columns, the findings, and the command to run next.
func (p page) inspection(found *table.Inspection, next string) {
	p.line("%s, %s\n", words.Count(found.Rows, "row"), words.Count(found.Features, "feature"))
	p.line("#\tcolumn\trole\twhy\tvalues\tmissing\t")
	for _, c := range found.Columns {
		values := ""
		if c.Min != nil {
			values = fmt.Sprintf("%.10g to %.10g", *c.Min, *c.Max)
		} else if c.Distinct > 0 {
			values = fmt.Sprint(c.Distinct, " different")
		}
		p.line("%d\t%s\t%s\t%s\t%s\t%d\t%s", c.Position, oneLine(c.Name), c.Role, c.Reason, values, c.Missing, oneLine(c.Description))
	}
	if len(found.Findings) > 0 {
		p.line("")
	}
	headings := map[notice.Level]string{notice.Note: "Note:", notice.Warning: "Warning:", notice.Refusal: "Decide:"}
	for _, n := range found.Findings {
		p.line("%-9s %s", headings[n.Level], n.Text)
	}
	p.line("\n%s", next)
}
