package engine

// This file fits maps whose N is a share of the rows, from landmarks where the table is large.

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/landmark"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn/points"
)

// The seeds of the landmarks of a map, and of those that check it.
const (
	firstSample = iota + 1
	secondSample
)

// solveWide returns the map of all rows when N is a share of them.
func (f *fitter) solveWide(ctx context.Context, rule kernel.Rule, share float64) (solution, error) {
	sample, err := f.solveSample(ctx, rule, share, firstSample)
	if err != nil {
		return solution{}, err
	}
	return f.placeAll(ctx, sample)
}

// solveSample returns the map of a sample of landmarks, or of all rows if no sample is needed.
func (f *fitter) solveSample(ctx context.Context, rule kernel.Rule, share float64, seed uint64) (_ solution, err error) {
	searcher, all, weights := f.searcher, f.searcher.Rows, f.options.RowWeights
	var sample []int32
	if count := cmp.Or(f.options.Landmarks, landmark.Count(len(all.First), share)); f.table != nil && count < len(all.First) {
		if count <= f.components {
			return solution{}, badOption("%d {landmarks} are too few for %d {components}", count, f.components)
		}
		if sample, err = f.drawLandmarks(ctx, count, seed); err != nil {
			return solution{}, err
		}
		searcher = f.searcher.Of(all.Sample(sample), f.options.report(StageLandmarks))
		weights = weightsOf(weights, sample)
		defer func() { f.searcher.Elapsed += searcher.Elapsed }()
	}
	k, err := f.connect(ctx, searcher, weights, rule, NeighborsAt(share, searcher.Rows.Counted(rule.Separate())))
	if large, ok := errors.AsType[*MemoryError](err); ok && sample != nil {
		large.Remedy = notice.Phrasef("use fewer {landmarks}, or a small number of neighbours, such as {neighbors %d}", FirstNeighbors)
	}
	if err != nil {
		return solution{}, err
	}
	solved, err := f.solve(ctx, searcher, k)
	solved.share, solved.kernelRows = share, searcher.Rows
	if sample != nil {
		solved.estimate = &landmark.Estimate{Rows: sample, Neighbors: NeighborsAt(share, all.Counted(rule.Separate()))}
	}
	return solved, err
}

// drawLandmarks returns the rows of so many landmarks and their copies.
func (f *fitter) drawLandmarks(ctx context.Context, count int, seed uint64) ([]int32, error) {
	if f.sampler == nil {
		cells, err := f.recipe.Cells(ctx, f.table, f.options.Threads)
		if err != nil {
			return nil, err
		}
		if f.sampler, err = landmark.NewSampler(ctx, cells, f.searcher.Rows, f.options.Threads); err != nil {
			return nil, err
		}
	}
	return f.sampler.Draw(count, seed), nil
}

// NeighborsAt returns the N that is a share of so many rows. The share 0 leaves the edges to the radius.
func NeighborsAt(share float64, rows int) int {
	if share == 0 {
		return 0
	}
	return max(2, int(math.Round(share*float64(rows))))
}

// tableRow returns the row of the table that is a given row of the kernel.
func (s solution) tableRow(row int) int {
	if s.estimate == nil {
		return row
	}
	return int(s.estimate.Rows[row])
}

// placeAll turns the map of the landmarks into one of all rows, and checks it against a second sample.
func (f *fitter) placeAll(ctx context.Context, sample solution) (solution, error) {
	if sample.estimate == nil {
		return sample, nil
	}
	all := f.searcher.Rows
	if err := f.searcher.Budget.Afford(sample.kernel.Bytes()+2*points.DenseBytes(len(all.Point), f.components), spectrum.FewerComponents); err != nil {
		return solution{}, err
	}
	again, err := f.solveSample(ctx, sample.kernel.Rule, sample.share, secondSample)
	if err != nil {
		return solution{}, err
	}
	check, checkRows := again.spectrum, again.estimate.Rows
	defer f.searcher.Clock()()
	extension, err := kernel.NewExtension(ctx, sample.kernel, sample.kernelRows, f.searcher.Options)
	if err != nil {
		return solution{}, err
	}
	placed := sample
	if placed.spectrum, err = spectrum.NewPlacer(sample.spectrum, extension).Extend(ctx, all, f.options.RowWeights, sample.estimate.Rows); err != nil {
		return solution{}, f.searcher.Explain(err)
	}
	placed.estimate.Agreement = landmark.Agreement(placed.spectrum, check, checkRows)
	return placed, nil
}
