package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/files"
)

func embedCommand() *cobra.Command {
	j, method, independent := new(job), "diffusion", 0
	own := j.ownOptions(tableOutput, func(f *pflag.FlagSet) {
		f.Var(oneOf(&method, "diffusion", "pca"), "method", "the map's `KIND`: diffusion (default), or pca for plain principal components")
		f.Var(count(&independent, nil), "independent", "keep only the first `K` new directions, as 'diffmap explain' finds them")
	})
	return command{
		use:   "embed FILE",
		short: "Compute the diffusion map of a table",
		long: `FILE is CSV or TSV (also .gz or .zst), .xlsx, Parquet, .npy, .npz, a saved .dmap, or - for standard
input. The output has its labels, then dc1, dc2, ….`,
		example: "  diffmap embed census.csv --per residents --scale standard -o map.csv --report map.html",
		groups:  append(own, j.fitOptions()...),
		check: func(args []string) error {
			if method == "pca" && independent > 0 {
				return errors.New("--independent does not apply to --method pca")
			}
			if method == "pca" {
				return cmp.Or(j.checkPCA(args[0]), j.checkMapCommand(args))
			}
			return j.checkMapCommand(args)
		},
		run: func(ctx context.Context, args []string) error {
			if method == "pca" {
				return j.embedPCA(ctx, args[0])
			}
			if independent > 0 {
				return j.embedIndependent(ctx, args[0], independent)
			}
			m, err := j.loadMap(ctx, args[0])
			if err != nil {
				return err
			}
			return j.deliverTable(ctx, m, files.Output{Names: m.Names(), Values: m.Coordinates()})
		},
	}.build(j)
}

func (j *job) checkPCA(input string) error {
	o := j.fit
	if isModel(input) || j.model != "" || j.kernel != "" || j.stationary != "" || j.views.report != "" || o.Time != nil || o.Accuracy != 0 || o.Orient != "" || o.Convention != "" {
		return errors.New("--method pca takes a table, and of the options for a map only --components, --summary and --plot")
	}
	return refuseGiven("--method pca builds no graph", without(j.groups.graph, "row-weights"))
}

func (j *job) embedPCA(ctx context.Context, path string) error {
	s, err := j.space(ctx, path, 0)
	if err != nil {
		return err
	}
	scores, summary, err := s.Principal(ctx, j.fit.Components)
	if err != nil {
		return inFile(path, err)
	}
	out, start := files.Output{Labels: s.Table().Labels, Values: scores}, time.Now()
	for k := range summary.Explained {
		out.Names = append(out.Names, "pc"+strconv.Itoa(k+1))
	}
	if err := j.writeTable(ctx, out); err != nil {
		return err
	}
	if err := j.views.plotPrincipal(ctx, s.Table(), scores, summary.Explained); err != nil {
		return err
	}
	return j.conclude(summary, start)
}
