package engine

// This file chooses N. It starts narrow, since a narrow graph follows every fold of the data. While
// the leading components only set small groups apart, it widens: by doubling where a group is small
// enough for that to dissolve it, and otherwise to a share of the rows. docs/method.md has the rule.

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn"
)

const (
	// FirstNeighbors is the N that the automatic choice tries first.
	FirstNeighbors = 15
	// lastNeighbors ends the doubling. A larger N is cheaper as a share of the rows, from landmarks.
	lastNeighbors = 120
	// WideShare is the share of the rows at which small groups stop deciding a map. On the census of
	// England and Wales half of it still leaves dc3 on 4% of the rows, and it gives 14%.
	WideShare = 0.012
	// dissolves is the factor by which a group may exceed N, and still dissolve by doubling.
	dissolves = 8
)

// The codes of the notes on the automatic choice.
const (
	NeighborsRaised notice.Code = "neighbors_raised"
	WideScale       notice.Code = "wide_scale"
	KeptFine        notice.Code = "kept_fine_scale"
)

// A doubling is how far the automatic choice has come, and how far it may go.
type doubling struct {
	n, last int // the N that is being tried, and the largest that will be
	rows    int // of the table, as N counts them

	depths     func() diagnose.Depths // on the first graph, which follows every fold
	cutsAcross bool                   // whether twice n has been found to cut across those
}

// large reports whether the wide scale lies beyond all doublings. Searches of such a table are dear.
func (d *doubling) large() bool { return WideShare*float64(d.rows) > lastNeighbors }

func (d *doubling) ended() bool { return d.n >= d.last || d.cutsAcross }

// mayDissolve reports whether a further doubling is worth trying against a flaw.
func (d *doubling) mayDissolve(flaw *diagnose.Flaw) bool {
	return !d.ended() && (!d.large() || flaw.Size.Distinct < dissolves*float64(d.n))
}

// callsForWide reports whether doubling has failed, or is bound to fail on one of the flaws.
func (d *doubling) callsForWide(flaws []*diagnose.Flaw) bool {
	tooBig := func(flaw *diagnose.Flaw) bool { return !reachesOut(lastNeighbors, flaw) }
	return d.ended() || d.large() && slices.ContainsFunc(flaws, tooBig)
}

// reachesOut reports whether at least half of the n neighbours of a group's rows lie outside it.
func reachesOut(n int, group *diagnose.Flaw) bool { return 2*group.Size.Distinct <= float64(n) }

// solveAutomatic returns the first solution without a flaw, or else the last fine one.
func (f *fitter) solveAutomatic(ctx context.Context, rule kernel.Rule) (solution, error) {
	rows := f.searcher.Rows.Counted(rule.Separate())
	d := &doubling{n: FirstNeighbors, last: min(lastNeighbors, rows), rows: rows}
	mayWiden := !f.options.FineOnly
	k, err := f.connect(ctx, f.searcher, f.options.RowWeights, rule, d.n)
	if err != nil {
		return solution{}, err
	}
	first := k
	d.depths = sync.OnceValue(func() diagnose.Depths { return diagnose.MeasureDepths(first) })
	for {
		// A piece that doubling can join condemns the kernel without a solve.
		if piece := diagnose.SmallPiece(&k.Nodes); piece != nil && piece.Size.Distinct < lastNeighbors && !d.ended() {
			if k, err = f.double(ctx, d, k, piece); err != nil {
				return solution{}, err
			}
			continue
		}
		fine, err := f.solve(ctx, f.searcher, k)
		if err != nil {
			return solution{}, err
		}
		flaws := diagnose.NarrowComponents(fine.spectrum)
		if flaws == nil {
			return fine, nil
		}
		if mayWiden && !d.cutsAcross && d.callsForWide(flaws) {
			mayWiden = false // The wide map is the same whatever N the fine one has.
			if wide, err := f.widen(ctx, fine, flaws, d.depths()); wide.kernel != nil || err != nil {
				return wide, err
			}
		}
		if !d.mayDissolve(flaws[0]) {
			return fine, nil
		}
		if k, err = f.double(ctx, d, k, flaws[0]); err != nil {
			return solution{}, err
		}
		if d.cutsAcross {
			return fine, nil
		}
	}
}

// double returns the kernel with twice the N of one that has a flaw. If that cuts across the folds of
// the data, it ends the doubling and returns the kernel that it was given.
func (f *fitter) double(ctx context.Context, d *doubling, k *kernel.Kernel, flaw *diagnose.Flaw) (*kernel.Kernel, error) {
	if err := f.searchAhead(ctx, d, flaw); err != nil {
		return nil, err
	}
	wider, err := f.connect(ctx, f.searcher, f.options.RowWeights, k.Rule, 2*d.n)
	if err != nil {
		return nil, err
	}
	d.cutsAcross = d.depths().CutAcrossBy(wider, func(row int) int { return row })
	if d.cutsAcross {
		f.noteKeptFine(strconv.Itoa(2 * d.n))
		return k, nil
	}
	f.notices = append(f.notices, notice.Notef(NeighborsRaised, "N was raised from %d to %d, because %s.", d.n, 2*d.n, flaw.Past()))
	d.n *= 2
	return wider, nil
}

func (f *fitter) noteKeptFine(tried string) {
	f.notices = append(f.notices, notice.Notef(KeptFine, "N = %s was tried and given up, since it cuts across the folds of the data.", tried))
}

// searchAhead searches for two doublings at once, before the first. In a large table that is the last
// search: it reaches as far as the flaw needs, and ends the doubling.
func (f *fitter) searchAhead(ctx context.Context, d *doubling, flaw *diagnose.Flaw) error {
	ahead := 4 * d.n
	if d.n > FirstNeighbors || ahead >= d.rows {
		return nil
	}
	if d.large() {
		if !reachesOut(ahead, flaw) {
			ahead = lastNeighbors
		}
		d.last = ahead
	}
	return f.reserve(ctx, ahead)
}

// reserve searches once for the kernels of up to n neighbours.
func (f *fitter) reserve(ctx context.Context, n int) error {
	q := knn.Query{K: n}
	if err := f.checkMemory(f.searcher, q); err != nil {
		return err
	}
	_, err := f.searcher.Lists(ctx, q)
	return err
}

// widen returns the map at the wide scale, if that dissolves the groups that spoil a fine map and
// keeps to the shape of the data. Otherwise it returns the zero solution.
func (f *fitter) widen(ctx context.Context, fine solution, flaws []*diagnose.Flaw, depths diagnose.Depths) (solution, error) {
	rule := fine.kernel.Rule
	// A group is small below 2% of the rows, so twice the share reaches out of any.
	for _, share := range []float64{WideShare, 2 * WideShare} {
		if share*float64(fine.kernel.Counted()) <= lastNeighbors {
			continue
		}
		wide, err := f.solveSample(ctx, rule, share, firstSample)
		if err != nil {
			return solution{}, err
		}
		if depths.CutAcrossBy(wide.kernel, wide.tableRow) {
			f.noteKeptFine(words.Percent(share) + " of the rows")
			break
		}
		if diagnose.NarrowComponents(wide.spectrum) != nil {
			continue
		}
		if wide, err = f.placeAll(ctx, wide); err != nil {
			return solution{}, err
		}
		if diagnose.NarrowComponents(wide.spectrum) == nil {
			f.notices = append(f.notices, notice.Notef(WideScale, "N was raised to %s of the rows, because at N = %d small groups stood apart: %s. {neighbors %[2]d} maps those.",
				words.Percent(share), rule.Neighbors, f.wording(fine).Groups(fine.spectrum, flaws)))
			return wide, nil
		}
	}
	return solution{}, nil
}
