package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/analysis"
)

func clusterCommand() *cobra.Command {
	j, k := new(job), analysis.Auto
	own := j.ownOptions(tableOutput, func(f *pflag.FlagSet) {
		f.Var(countOrAuto(&k), "clusters", "find `K` clusters, or with auto (default) the groups that bottlenecks separate")
	})
	return command{
		use:   "cluster FILE",
		short: "Divide the rows into clusters",
		long: `If there are K clear groups they are the clusters, however small. Otherwise the bulk of the rows is cut into parts.
The output has the label columns and cluster, from 1, largest first.`,
		example: "  diffmap cluster districts.csv --scale standard --clusters 4 -o clusters.csv",
		groups:  append(own, shared(j.fitOptions()...)...),
		check:   j.checkMapCommand,
		run: j.analyze(func(ctx context.Context, source analysis.Source) error {
			found, err := analysis.Cluster(ctx, source, k)
			if err == nil {
				j.result, j.findings = found.Columns(), found.Notices
			}
			return err
		}),
	}.build(j)
}
