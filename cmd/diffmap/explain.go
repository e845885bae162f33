package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/explain"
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
			return cmp.Or(opt.Validate(), j.checkFit(args[0]), j.checkOutputKind(".json"), j.checkOutputs(args...))
		},
		run: func(ctx context.Context, args []string) error {
			m, err := j.loadMap(ctx, args[0])
			if err != nil {
				return err
			}
			result, err := explain.Explain(ctx, m, *opt)
			if err != nil {
				return err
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
		p.line("\nThe group's %d rows against %d others, in standard deviations", c.GroupRows, c.AgainstRows)
		p.line("  variable\tdifference\tgroup mean\tother mean")
		for _, d := range c.Differences[:min(differences, len(c.Differences))] {
			p.line("  %s\t%+.2f\t%.4g\t%.4g", variable(d.Name, d.Label), d.Difference, d.GroupMean, d.AgainstMean)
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
		p.line("%s\t%.6f\t%.0f\t%.2f\t%s\t%s", c.Name, c.Eigenvalue, c.Participation, c.Residual, direction(c.Direction), closest)
	}
}

func direction(d explain.Direction) string {
	switch {
	case d.New:
		return "new"
	case d.Of == nil:
		return "none"
	}
	return "function of " + list("%s", d.Of)
}

// component sets the variables that follow c beside its extreme rows.
func (p page) component(c explain.Component) {
	p.line("\n%s: %s", c.Name, direction(c.Direction))
	p.line("  variable\tSpearman\tPearson\t  lowest\t\t  highest\t")
	cells := func(rows []explain.Row, i int) (value, name string) {
		if i >= len(rows) {
			return "", ""
		}
		return fmt.Sprintf("%+.3g", rows[i].Value), fmt.Sprintf("%.32s", rows[i].Name)
	}
	for i := range max(len(c.Variables), len(c.Lowest)) {
		var name, spearman, pearson string
		if i < len(c.Variables) {
			v := c.Variables[i]
			name, spearman, pearson = variable(v.Name, v.Label), fmt.Sprintf("%+.2f", v.Spearman), fmt.Sprintf("%+.2f", v.Pearson)
		}
		low, lowRow := cells(c.Lowest, i)
		high, highRow := cells(c.Highest, i)
		p.line("  %s\t%s\t%s\t  %s\t%s\t  %s\t%s", name, spearman, pearson, low, lowRow, high, highRow)
	}
}

func variable(name string, label bool) string {
	if label {
		return name + " (label)"
	}
	return name
}
