package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/internal/words"
)

func explainCommand() *cobra.Command {
	j, opt := new(job), new(explain.Options)
	own := j.ownOptions("write JSON to this `FILE`.json (default: tables on standard output)", func(f *pflag.FlagSet) {
		f.StringArrayVar(&opt.Group, "group", nil, "say what sets apart the rows that meet a `TEST`, such as 'dc1<-1.7'; repeatable")
		f.StringArrayVar(&opt.Against, "against", nil, "compare them with the rows that meet this `TEST` (default: all others); repeatable")
		f.Var(count(&opt.Top, nil), "top", "list `K` variables and rows for each component (default 5)")
	})
	return command{
		use:   "explain FILE",
		short: "Say what the components of a map stand for",
		long: `For each component: the variables that follow it, its extreme rows, and whether it is a new direction or
a function of earlier ones. Also what shapes the distances, and how far the map agrees with PCA.`,
		example: `  diffmap explain districts.csv --scale standard
  diffmap explain map.dmap --group 'dc1<-1.7' --against '-1.7<dc1<-1.2'`,
		groups: append(own, shared(j.fitOptions()...)...),
		check: func(args []string) error {
			j.carryTested(slices.Concat(opt.Group, opt.Against)...)
			return cmp.Or(opt.Validate(), j.checkFit(args[0]), j.checkOutputKind(".json"), j.checkOutputs(args...))
		},
		run: func(ctx context.Context, args []string) error {
			m, err := j.loadMap(ctx, args[0])
			if err != nil {
				return err
			}
			result, err := explain.Explain(ctx, m, *opt)
			if err != nil {
				return inFile(args[0], err)
			}
			return j.deliver(ctx, m, func() error {
				if j.output != "" {
					return writeJSON(j.output, result)
				}
				return printPage(func(p page) { p.explanation(result, max(opt.Top, 10)) })
			})
		},
	}.build(j)
}

func (p page) explanation(r *explain.Result, differences int) {
	p.overview(r)
	for _, c := range r.Components {
		p.component(c)
	}
	if len(r.Findings) > 0 {
		p.line("\nFindings")
	}
	for _, finding := range r.Findings {
		p.paragraph("  - ", finding)
	}
	if c := r.Comparison; c != nil {
		p.line("\nThe group against the others (rows: %d, %d), in standard deviations", c.GroupRows, c.AgainstRows)
		p.line("  difference\tgroup mean\tother mean\tvariable")
		for _, d := range c.Differences[:min(differences, len(c.Differences))] {
			p.line("  %+.2f\t%.6g\t%.6g\t%s", d.Difference, d.GroupMean, d.AgainstMean, variable(d.Name, d.Label))
		}
	}
}

func (p page) overview(r *explain.Result) {
	p.line("component\tλ\tsits on rows\tresidual\tdirection\tclosest in PCA")
	for k, c := range r.Components {
		closest := "-"
		if r.PCA != nil {
			closest = fmt.Sprintf("%s %+.2f", r.PCA.Agreements[k].Closest, r.PCA.Agreements[k].Pearson)
		}
		p.line("%s\t%.6f\t%.0f\t%.2f\t%s\t%s", c.Name, c.Eigenvalue, c.Participation, c.Residual, c.Verdict(), closest)
	}
}

// component lists the variables that follow c, and its extreme rows.
func (p page) component(c explain.Component) {
	p.line("\n%s: %s", c.Name, c.Verdict())
	if len(c.Variables) > 0 {
		p.line("  Spearman\tPearson\tvariable")
	}
	for _, v := range c.Variables {
		p.line("  %+.2f\t%+.2f\t%s", v.Spearman, v.Pearson, variable(v.Name, v.Label))
	}
	p.line("\f  lowest\t\thighest") // a form feed ends the columns above
	for i, low := range c.Lowest {
		high := c.Highest[i]
		p.line("  %+.3g\t%s\t%+.3g\t%s", low.Value, words.Shorten(low.Name, 48), high.Value, words.Shorten(high.Name, 48))
	}
}

func variable(name string, label bool) string {
	if label {
		return name + " (label)"
	}
	return name
}
