package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/explain"
)

func explainCommand() *cobra.Command {
	j, opt := new(job), new(explain.Options)
	own := j.ownOptions("write JSON to this `FILE`.json (default: tables on standard output)", func(f *pflag.FlagSet) {
		f.StringArrayVar(&opt.Group, "group", nil, "say what sets apart the rows that meet a `TEST`, such as 'dc1<-1.7'; repeatable")
		f.StringArrayVar(&opt.Against, "against", nil, "compare them with the rows that meet this `TEST` (default: all others); repeatable")
		f.StringVar(&opt.By, "by", "", "portray the rows of each value of this `LABEL`")
		f.Var(count(&opt.Clusters, map[string]int{"auto": explain.AutoClusters}), "clusters", "portray each of `K` clusters, or of as many as auto finds")
		f.Var(count(&opt.Resample, nil), "resample", "say how well each component recurs in the maps of `R` random halves of the rows")
		f.StringVar(&opt.Like, "like", "", "list the rows most like this `ROW`: its number from 1, or its labels, such as 'KOR 2018'")
		f.StringVar(&opt.Unit, "unit", "", "take rows with the same `LABEL` as one unit: --resample draws units, and --like lists each once")
		f.Var(count(&opt.Top, nil), "top", "describe every component, and list `K` variables or rows each time (default 5)")
	})
	return command{
		use:   "explain FILE",
		short: "Say what the components of a map stand for",
		long: `The findings come first: the variables that the components follow, which are new directions, what shapes the
distances, and how the map compares with PCA. Then come the answers to your options, or else the main components.`,
		example: `  diffmap explain districts.csv --scale standard
  diffmap explain map.dmap --clusters 8
  diffmap explain panel.dmap --like 'KOR 2018' --unit country
  diffmap explain map.dmap --group 'dc1<-1.7' --against '-1.7<dc1<-1.2'`,
		groups: append(own, shared(j.fitOptions()...)...),
		check: func(args []string) error {
			j.carryTested(slices.Concat(opt.Group, opt.Against)...)
			j.read.Carry = append(j.read.Carry, opt.By, opt.Unit)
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
			result = result.For(caller)
			return j.deliver(ctx, m, func() error {
				if j.output != "" {
					return writeJSON(j.output, result)
				}
				return printPage(func(p page) { p.explanation(result, opt.Top) })
			})
		},
	}.build(j)
}
