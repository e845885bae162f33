package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/figure"
	"github.com/diffmap/diffmap/engine/notice"
)

func embedCommand() *cobra.Command {
	j, method := new(job), "diffusion"
	own := j.ownOptions(tableOutput, func(f *pflag.FlagSet) {
		f.Var(oneOf(&method, "diffusion", "pca"), "method", "the map's `KIND`: diffusion (default), or pca for plain principal components")
		f.Var(count(&j.independent, nil), "independent", "keep only the first `K` new directions, as 'diffmap explain' finds them")
	})
	return command{
		use:   "embed FILE",
		short: "Compute the diffusion map of a table",
		long: `FILE is CSV or TSV (also .gz or .zst), .xlsx, Parquet, .npy, .npz, a saved .dmap, or - for standard
input. The output has its labels, then dc1, dc2, ….`,
		example: "  diffmap embed census.csv --per residents --scale standard -o map.csv --report map.html",
		groups:  append(own, j.fitOptions()...),
		check: func(args []string) error {
			if method == "pca" {
				return cmp.Or(j.checkPCA(args[0]), j.checkMapCommand(args))
			}
			return j.checkMapCommand(args)
		},
		run: func(ctx context.Context, args []string) error {
			if method == "pca" {
				return j.embedPCA(ctx, args[0])
			}
			return j.deliverMap(ctx, args[0], func(m *engine.Map) error { return j.keepCoordinates(ctx, m) })
		},
	}.build(j)
}

// keptDirections is the code of the note on which components the output holds.
const keptDirections notice.Code = "kept_directions"

// keepCoordinates makes all of a map the result, or with --independent the first new directions.
func (j *job) keepCoordinates(ctx context.Context, m *engine.Map) (err error) {
	if j.independent == 0 {
		j.result.Names, j.result.Values = m.Names(), m.Coordinates()
		return nil
	}
	j.result.Names, j.result.Values, err = explain.Independent(ctx, m, j.independent)
	j.findings = notice.List{notice.Notef(keptDirections, "Of the %d components computed, the output keeps the first new directions: %s.",
		len(m.Gaps()), strings.Join(j.result.Names, ", "))}
	return err
}

func (j *job) checkPCA(input string) error {
	o := j.fit
	if j.independent > 0 {
		return errors.New("--independent does not apply to --method pca")
	}
	if isModel(input) || j.model != "" || j.kernel != "" || j.stationary != "" || j.views.report != "" || o.Time != nil || o.Accuracy != 0 || o.Orient != "" || o.Convention != "" {
		return errors.New("--method pca takes a table, and of the options for a map only --components, --summary and --plot")
	}
	return refuseGiven("--method pca builds no graph", j.groups.graph.without("row-weights"))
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
	j.result.Values = scores
	for k := range summary.Explained {
		j.result.Names = append(j.result.Names, "pc"+strconv.Itoa(k+1))
	}
	return j.conclude(summary, func() error {
		if err := j.writeResult(ctx, s.Table().Labels); err != nil {
			return err
		}
		return j.views.plot(ctx, func(opt figure.Options) (*figure.Figure, error) {
			return figure.NewPrincipal(s.Table(), scores, summary.Explained, opt)
		})
	})
}
