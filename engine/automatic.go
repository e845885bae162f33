package engine

// This file chooses N. A narrow kNN graph follows every fold of the data, but its leading components
// may only tell a few parts or small groups apart. So wider graphs are tried in turn, each on a sample
// of the rows, and one is taken if its picture is clearly better and it does not cut across the folds.
// docs/method.md has the rule. The file ends by giving programs the measures by which a map is judged.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/landmark"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// FirstNeighbors is the narrowest N that is chosen automatically.
	FirstNeighbors = search.FirstNeighbors
	// WideShare is the least share of the rows that is chosen automatically. On the census of England
	// and Wales, small groups take a leading component at a third of it.
	WideShare = 0.012
)

// The codes of the note on the automatic choice of N.
const (
	NarrowestBest notice.Code = "narrowest_best"  // no wider N gives a clearly better picture
	KeptFine      notice.Code = "kept_fine_scale" // a wider N would cut across the folds of the data
	WideScale     notice.Code = "wide_scale"      // N is a share of the rows
)

// WiderShares returns the shares of so many rows that automatic N tries after FirstNeighbors.
func WiderShares(rows int) []float64 {
	return slices.DeleteFunc([]float64{WideShare, 0.04, 0.12, 0.4}, func(share float64) bool { return NeighborsAt(share, rows) <= FirstNeighbors })
}

// A trial is the map at one N, of the table or a sample, with the quality of its picture.
type trial struct {
	solution
	diagnose.Picture
	depths diagnose.Depths // made on first use
}

// solveAutomatic returns the solution at the N whose picture is best.
func (f *fitter) solveAutomatic(ctx context.Context, rule kernel.Rule) (solution, error) {
	all := f.searcher.Rows
	shares := WiderShares(all.Counted(rule.Separate()))
	if f.options.FineOnly || len(shares) == 0 || !f.searcher.KnowsAllDistances() {
		return f.solveSample(ctx, rule, FirstNeighbors, 0, nil)
	}
	sampled := landmark.Count(len(all.First), WideShare)
	narrow, err := f.try(ctx, rule, FirstNeighbors, 0, sampled)
	if err != nil && sampled < len(all.First) { // A sample may be all ties where the table is not.
		narrow, err = f.try(ctx, rule, FirstNeighbors, 0, len(all.First))
	}
	if err != nil {
		return solution{}, err
	}
	wider, cut := f.tryWider(ctx, rule, narrow, shares)
	if best, _ := f.choose(narrow, wider); narrow.estimate != nil && (best == narrow || mayHideFolds(narrow, wider[0])) {
		if narrow, err = f.tryAllRows(ctx, rule, narrow, wider); err != nil {
			return solution{}, err
		}
	}
	best, betterCuts := f.choose(narrow, wider)
	f.notices = append(f.notices, noteChoice(narrow, best, cut || betterCuts))
	if best == narrow {
		return narrow.solution, ctx.Err()
	}
	return f.solveWide(ctx, rule, best.share)
}

// tryWider returns a trial for each share, up to the first that cuts across the folds of a narrow
// trial, and whether one did. A graph that has too many ties or exceeds the memory ends the list too.
func (f *fitter) tryWider(ctx context.Context, rule kernel.Rule, narrow *trial, shares []float64) (trials []*trial, cut bool) {
	// A picture can be judged with half the landmarks that its map takes.
	const neighbors = landmark.Neighbors / 2
	for _, share := range shares {
		t, err := f.try(ctx, rule, 0, share, max(landmark.Fewest, int(neighbors/share)))
		if err != nil || f.cutsAcross(t, narrow) {
			return trials, err == nil
		}
		trials = append(trials, t)
	}
	return trials, false
}

// tryAllRows returns the narrow trial of the whole table in place of that of a sample. If a wider trial
// wins even against its folds, the graph is not solved, and the sample's picture stands for it.
func (f *fitter) tryAllRows(ctx context.Context, rule kernel.Rule, sample *trial, wider []*trial) (*trial, error) {
	k, err := f.connect(ctx, f.searcher, rule, FirstNeighbors)
	if err != nil {
		return nil, err
	}
	whole := &trial{solution: solution{kernel: k, kernelRows: f.searcher.Rows}, Picture: sample.Picture}
	if best, _ := f.choose(whole, wider); best != whole {
		return whole, nil
	}
	if whole.solution, err = f.solve(ctx, f.searcher, k); err != nil {
		return nil, err
	}
	whole.Picture, err = f.judge(ctx, whole.solution)
	return whole, err
}

// try maps a sample of so many distinct points, with N as a number or as a share, and judges its picture.
func (f *fitter) try(ctx context.Context, rule kernel.Rule, n int, share float64, count int) (*trial, error) {
	var sample []int32
	if distinct := len(f.searcher.Rows.First); share > 0 || count < distinct {
		// This map will only be judged, which takes few components.
		sample = landmark.First(min(count, distinct))
		defer func(wanted int) { f.components = wanted }(f.components)
		f.components = diagnose.Leading
	}
	solved, err := f.solveSample(ctx, rule, n, share, sample)
	if err != nil {
		return nil, err
	}
	picture, err := f.judge(ctx, solved)
	return &trial{solution: solved, Picture: picture}, err
}

func (f *fitter) judge(ctx context.Context, s solution) (diagnose.Picture, error) {
	score, err := f.searcher.PictureScore(ctx, len(s.spectrum.Psi), func(axis, row int) float64 {
		// A sample has the first distinct points, under the same numbers.
		return s.spectrum.Psi[axis][s.kernel.Node[s.kernelRows.First[f.searcher.Rows.Point[row]]]]
	})
	return diagnose.Picture{Score: score, Participation: diagnose.LeastParticipation(s.spectrum)}, err
}

func (f *fitter) cutsAcross(wider, narrow *trial) bool {
	if narrow.depths == nil {
		narrow.depths = diagnose.MeasureDepths(narrow.kernel, narrow.kernelRows.TableRow, len(f.all.Point))
	}
	return narrow.depths.CutAcrossBy(wider.kernel, wider.kernelRows.TableRow)
}

// choose returns the trial with the best picture, and whether a better one cuts across the folds of narrow.
func (f *fitter) choose(narrow *trial, wider []*trial) (best *trial, cut bool) {
	best = narrow
	for i, t := range wider {
		if !t.Beats(best.Picture) {
			continue
		}
		if slices.ContainsFunc(wider[:i+1], func(t *trial) bool { return f.cutsAcross(t, narrow) }) {
			return best, true
		}
		best = t
	}
	return best, false
}

// mayHideFolds reports whether the whole table may have folds that are too close for a sample to show.
// That takes few dimensions: only there do more rows bring the neighbours much closer, and there the
// search is cheap. In D dimensions, N grows with the D-th power of the reach.
func mayHideFolds(narrow, wider *trial) bool {
	const fewDimensions = 6
	medianReach2 := func(t *trial) float64 { return vec.Median(slices.Clone(t.kernel.Reach2)) }
	growth := wider.share * float64(narrow.kernel.Counted()) / FirstNeighbors
	return math.Pow(medianReach2(wider)/medianReach2(narrow), fewDimensions/2) > growth
}

// noteChoice says which N was taken, and why.
func noteChoice(narrow, best *trial, cut bool) *notice.Notice {
	switch {
	case best == narrow && cut:
		return notice.Notef(KeptFine, "N = %d was chosen, since a wider N gives no better picture until it cuts across the folds of the data.", FirstNeighbors)
	case best == narrow:
		return notice.Notef(NarrowestBest, "N = %d was chosen, since no wider N clearly raises its picture score of %.2f.", FirstNeighbors, narrow.Score)
	case narrow.OnFewRows():
		return notice.Notef(WideScale, "N = %s of the rows was chosen, since at {neighbors %d} a small group takes a leading component.", words.Percent(best.share), FirstNeighbors)
	}
	return notice.Notef(WideScale, "N = %s of the rows was chosen, since it raises the picture score to %.2f, from %.2f at {neighbors %d}.",
		words.Percent(best.share), best.Score, narrow.Score, FirstNeighbors)
}

// PictureScore says how much a plot of the first two columns of coordinates tells about the prepared
// rows. It is the share of their variance that is predicted by the mean of each row's ten nearest
// others in the plot, at the resolution of a dot. A large table is judged on a sample of its rows.
func (s *Space) PictureScore(ctx context.Context, coordinates mat.Matrix) (float64, error) {
	rows, axes := coordinates.Dims()
	if rows != s.Points().Len() || axes == 0 {
		return 0, badOption("the coordinates are %d × %d, and the table has %d rows", rows, axes, s.Points().Len())
	}
	return s.searcher.PictureScore(ctx, axes, func(axis, row int) float64 { return coordinates.At(row, axis) })
}

// PictureScore is that of [Space.PictureScore] for dc1 and dc2. The map must be of a table.
func (m *Map) PictureScore(ctx context.Context) (float64, error) {
	space, s := m.Space(), m.model.Spectrum
	if space == nil {
		return 0, badOption("the picture score needs the rows of a table, and this map is of a graph or of distances")
	}
	return space.searcher.PictureScore(ctx, len(s.Psi), func(axis, row int) float64 { return s.Psi[axis][s.Nodes.Node[row]] })
}

// LeastParticipation returns the smallest share of the rows on which one of dc1 to dc3 sits, by its
// participation ratio (Σψ²)²/Σψ⁴.
func (m *Map) LeastParticipation() float64 { return diagnose.LeastParticipation(m.model.Spectrum) }

// CutsAcross reports whether the map's graph takes shortcuts across folds that a narrower map of the
// same rows follows, such as the layers of a Swiss roll.
func (m *Map) CutsAcross(narrow *Map) bool {
	rows, _ := m.Dims()
	if theirs, _ := narrow.Dims(); theirs != rows {
		return false
	}
	return diagnose.MeasureDepths(narrow.model.Kernel, narrow.kernelRows.TableRow, rows).CutAcrossBy(m.model.Kernel, m.kernelRows.TableRow)
}
