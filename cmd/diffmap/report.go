package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/report"
	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/disk"
	"github.com/diffmap/diffmap/internal/words"
)

// writeReport writes the page of a map.
func (v *views) writeReport(ctx context.Context, m *engine.Map, axes [2]string, columns []table.Label, findings notice.List) error {
	opt := v.pageOptions()
	opt.X, opt.Y, opt.Color = axes[0], axes[1], cmp.Or(v.colors...)
	opt.Columns, opt.Places, opt.Notices = columns, v.places, findings
	opt.Explain = commandLine(v.explainArguments(os.Args[1:]))
	return disk.WriteAtomic(v.report, func(w io.Writer) error { return report.Write(ctx, w, m, opt) })
}

// explainArguments returns those with which explain compares rows of the same table: the saved model
// if there is one, or else the input with the options that read and prepare it.
func (v *views) explainArguments(typed []string) []string {
	j, flags := new(job), pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, g := range append(j.ownOptions("", nil), j.fitOptions()...) {
		flags.AddFlagSet(g.FlagSet)
	}
	flags.ParseErrorsAllowlist.UnknownFlags = true // They are the command's own.
	args, model := []string{"explain", v.input}, ""
	_ = flags.ParseAll(typed, func(flag *pflag.Flag, value string) error { // They have been parsed before.
		if flag.Name == "model" {
			model = value
		} else if cmp.Or(j.groups.reading.Lookup(flag.Name), j.groups.features.Lookup(flag.Name), j.groups.graph.Lookup(flag.Name)) != nil {
			args = append(args, "--"+flag.Name+"="+value)
		}
		return nil
	})
	if model != "" {
		return []string{"explain", model}
	}
	if labels := v.labels(); labels != nil && !isModel(v.input) {
		args = append(args, "--labels="+strings.Join(labels, ","))
	}
	return args
}

func isPage(path string) bool { return hasExtension(path, ".html") }

// writeScan writes the page of small maps, unless path is "".
func (v *views) writeScan(ctx context.Context, path string, result *scan.Result) error {
	if path == "" {
		return nil
	}
	return disk.WriteAtomic(path, func(w io.Writer) error { return report.WriteScan(ctx, w, result, v.pageOptions()) })
}

// pageOptions returns what all pages have in common.
func (v *views) pageOptions() report.Options {
	return report.Options{Title: v.title, Command: commandLine(os.Args[1:]), Caller: caller}
}

// optionAndValue splits an argument such as --join=x.csv or -ox.csv.
var optionAndValue = regexp.MustCompile(`(?s)^(--[a-z-]+=|-[a-zA-Z]=?)?(.*)$`)

// commandLine returns the command as a shell would take it. A page gets passed on, and folders tell
// of people and projects, so each file has only its name.
func commandLine(args []string) string {
	line := []string{"diffmap"}
	for _, arg := range args {
		parts := optionAndValue.FindStringSubmatch(arg)
		line = append(line, words.ShellWord(parts[1]+withoutFolder(parts[2])))
	}
	return strings.Join(line, " ")
}

// withoutFolder drops the longest start of a text that is a folder. Other slashes, as in km/h, stay.
func withoutFolder(text string) string {
	for end := len(text) - 2; end >= 0; end-- {
		if !os.IsPathSeparator(text[end]) {
			continue
		}
		if info, err := os.Stat(text[:end+1]); err == nil && info.IsDir() {
			return text[end+1:]
		}
	}
	return text
}
