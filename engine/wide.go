package engine

// This file fits maps whose N is a share of the rows, from landmarks where the table is large.

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/landmark"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// NeighborsAt returns the N that is a share of so many rows. The share 0 leaves the edges to the radius.
func NeighborsAt(share float64, rows int) int {
	if share == 0 {
		return 0
	}
	return max(2, int(math.Round(share*float64(rows))))
}

// solveWide returns the map of all rows when N is a share of them.
func (f *fitter) solveWide(ctx context.Context, rule kernel.Rule, share float64) (solution, error) {
	rows := f.searcher.Rows
	distinct := len(rows.First)
	count := cmp.Or(f.options.Landmarks, landmark.Count(distinct, share))
	switch {
	case f.table == nil || count >= distinct:
		return f.solveSample(ctx, rule, 0, share, nil)
	case count <= f.components:
		return solution{}, badOption("%d {landmarks} are too few for %d {components}", count, f.components)
	}
	landmarks := landmark.First(count)
	solved, err := f.estimate(ctx, rule, share, landmarks)
	if err != nil {
		return solution{}, err
	}
	// A rare group may have close neighbours of its own, and none among the landmarks. Then it joins them.
	nodes := solved.spectrum.Nodes
	stranded := vec.Where[int32](distinct, func(point int) bool { return nodes.Stranded(int(nodes.Node[rows.TableRow(int(rows.First[point]))])) })
	if drawn, _ := slices.BinarySearch(stranded, int32(count)); len(stranded) >= FirstNeighbors && drawn < len(stranded) {
		if solved, err = f.estimate(ctx, rule, share, slices.Concat(landmarks, stranded[drawn:])); err != nil {
			return solution{}, err
		}
	}
	check, err := f.solveSample(ctx, rule, 0, share, landmark.Last(distinct, count))
	if err != nil {
		return solution{}, err
	}
	solved.estimate.Agreement = landmark.Agreement(solved.spectrum, check.spectrum, check.kernelRows.InTable)
	return solved, nil
}

// solveSample returns the map of some distinct points, or of all if sample is nil. N is n, or else the
// given share of their rows.
func (f *fitter) solveSample(ctx context.Context, rule kernel.Rule, n int, share float64, sample []int32) (solution, error) {
	searcher := f.searcher
	var estimate *landmark.Estimate
	if sample != nil {
		estimate = &landmark.Estimate{Neighbors: NeighborsAt(share, searcher.Rows.Counted(rule.Separate()))}
		searcher = searcher.Sample(sample, f.options.report(StageLandmarks))
	}
	k, err := f.connect(ctx, searcher, rule, cmp.Or(n, NeighborsAt(share, searcher.Rows.Counted(rule.Separate()))))
	if large, ok := errors.AsType[*MemoryError](err); ok && sample != nil {
		large.Remedy = notice.Phrasef("use fewer {landmarks}, or a small number of neighbours, such as {neighbors %d}", FirstNeighbors)
	}
	if err != nil {
		return solution{}, err
	}
	solved, err := f.solve(ctx, searcher, k)
	solved.share, solved.estimate = share, estimate
	return solved, err
}

// estimate maps the landmarks, and places all rows among them.
func (f *fitter) estimate(ctx context.Context, rule kernel.Rule, share float64, landmarks []int32) (solution, error) {
	solved, err := f.solveSample(ctx, rule, 0, share, landmarks)
	if err != nil {
		return solution{}, err
	}
	return f.extend(ctx, solved)
}
