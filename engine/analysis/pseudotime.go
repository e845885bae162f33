package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// smallestGap stands for gaps that are lost in rounding, so that they can be divided by.
	smallestGap = 1e-16

	// A few rows behind a bottleneck are very far from all others. If the latest lateShare of the rows
	// take up more than half of the range, they are squeezed into its last lateRange.
	lateShare = 0.05
	lateRange = 0.2

	// namedRows is how many rows a notice gives as examples.
	namedRows = 3
)

// An Ordering gives each row its pseudotime.
type Ordering struct {
	Time      []float64 // from 0 at the root to 1; NaN where no walk from the root arrives
	Root      int       // the row at time 0
	Unreached int       // rows whose time is NaN
	Bridged   int       // rows that a walk from the root reaches only over a bridge
	Notices   notice.List

	source *engine.Map // the map that was given
	fine   *engine.Map // the map that the times come from
}

// Pseudotime returns the diffusion pseudotime of each row: its distance from the root in the
// coordinates ψ·λ/(1 − λ), which sum the walk over all times. It is scaled so that the latest row has 1.
// The root is a row counted from 0, or the outermost of several.
//
// Time follows bridges. If the graph is in pieces without them, only the root's piece gets times,
// from as many components of its own as the map has.
func Pseudotime(ctx context.Context, m *engine.Map, roots ...int) (o *Ordering, err error) {
	s := studyOf(m)
	if len(roots) == 0 {
		return nil, notice.Refusef(NoRoot, "pseudotime needs a row to start from")
	}
	if err := kernel.CheckRows(s.rows, roots...); err != nil {
		return nil, notice.Refusef(NoRoot, "the root: %w", err)
	}
	o = &Ordering{Time: make([]float64, s.rows), source: m, fine: m}
	if !s.graphIsSet() {
		if o.fine, err = s.notedFineMap(ctx); err != nil {
			return nil, err
		}
	}
	stranded := o.fine.Summary().Stranded
	if vec.All(roots, func(root int) bool { return slices.Contains(stranded, root) }) {
		return nil, notice.Refusef(NoRoot, "the root, %s, has no neighbours, so no walk leaves it; choose another", m.RowName(roots[0]))
	}
	gaps, coordinates, err := reachableSpectrum(ctx, o.fine, roots)
	if err != nil {
		return nil, err
	}
	weights := vec.Map(gaps, func(gap float64) float64 { return (1 - gap) / max(gap, smallestGap) })
	for _, place := range coordinates {
		if place != nil {
			floats.Mul(place, weights)
		}
	}
	o.Root = outermost(coordinates, roots)
	for row, place := range coordinates {
		o.Time[row] = math.NaN()
		if place != nil {
			o.Time[row] = floats.Distance(place, coordinates[o.Root], 2)
		}
	}
	o.Notices = slices.Concat(s.notices, o.describe(len(roots)), o.scale(!s.graphIsSet()))
	return o, nil
}

// reachableSpectrum returns gaps, and their ψ for each row, of the connected component of the map that
// holds most of the roots. Rows outside it get nil.
func reachableSpectrum(ctx context.Context, m *engine.Map, roots []int) (gaps []float64, psi [][]float64, err error) {
	rows, components := m.Dims()
	psi = make([][]float64, rows)
	k := kernel.Of(m.Walk())
	if m.Landmarks() > 0 || slices.Max(k.Connected(k.MappedNodes())) == 0 {
		all := m.Psi()
		for row := range psi {
			psi[row] = all.RawRowView(row)
		}
		for _, row := range m.Summary().Stranded {
			psi[row] = nil
		}
		return m.Gaps(), psi, ctx.Err()
	}
	// The map's own components may all lie on other pieces.
	piece, pieces := k.Graph.Pieces(k.Degree)
	rootsIn := subgraph.NewTally(pieces)
	for _, root := range roots {
		rootsIn.Add(piece[k.Node[root]], 1)
	}
	nodes := vec.Members(piece, vec.Tally(piece, pieces))[rootsIn.Heaviest()]
	gaps, own, err := subgraph.Modes(ctx, k.Subgraph(nodes), components, k.Threads)
	if err != nil {
		return nil, nil, err
	}
	for row, node := range k.Node {
		if at, found := slices.BinarySearch(nodes, node); found {
			psi[row] = append([]float64{}, own.Row(at)...)
		}
	}
	return gaps, psi, nil
}

// outermost returns the candidate that lies farthest out, as seen from the mean of the other rows.
// It measures along the line from there to the candidates' mean, so that one which merely lies off to
// the side does not win. Rows without coordinates do not count.
func outermost(coordinates [][]float64, candidates []int) int {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(row int) bool { return coordinates[row] == nil })
	reached := vec.Where[int](len(coordinates), func(row int) bool { return coordinates[row] != nil })
	outwards := make([]float64, len(coordinates[candidates[0]]))
	for _, row := range candidates {
		dense.Axpy(1/float64(len(candidates)), coordinates[row], outwards)
	}
	for _, row := range reached {
		dense.Axpy(-1/float64(len(reached)), coordinates[row], outwards)
	}
	best := vec.Largest(len(candidates), 1, func(i int) float64 { return dense.Dot(outwards, coordinates[candidates[i]]) })
	return candidates[best[0]]
}

// describe counts the rows that are not reached or only over a bridge, and says so.
func (o *Ordering) describe(candidates int) notice.List {
	choice := ""
	if candidates > 1 {
		choice = fmt.Sprintf(", the outermost of %d rows", candidates)
	}
	notices := notice.List{notice.Notef(RootUsed, "The root is %s%s.", o.source.RowName(o.Root), choice).About([]int{o.Root}, nil)}
	piece := o.fine.Pieces()
	unreached := vec.Where[int](len(piece), func(row int) bool { return math.IsNaN(o.Time[row]) })
	bridged := vec.Where[int](len(piece), func(row int) bool { return !math.IsNaN(o.Time[row]) && piece[row] != piece[o.Root] })
	o.Unreached, o.Bridged = len(unreached), len(bridged)
	if o.Unreached > 0 {
		notices = append(notices, notice.Notef(Unreached,
			"Rows without a pseudotime, because no walk from the root reaches them: %d.", o.Unreached).About(unreached, nil))
	}
	if o.Bridged > 0 {
		notices = append(notices, notice.Notef(OverBridge, "Rows that are reached only over a bridge: %d.", o.Bridged))
	}
	return notices
}

// scale brings the times to the range from 0 to 1. If a few late rows would take up most of that range,
// a notice names them, and with maySqueeze their times are compressed. The order of the rows stays as it is.
func (o *Ordering) scale(maySqueeze bool) notice.List {
	sorted := slices.DeleteFunc(slices.Clone(o.Time), math.IsNaN)
	slices.Sort(sorted)
	latest := max(sorted[len(sorted)-1], math.SmallestNonzeroFloat64)
	usual := sorted[len(sorted)-1-int(lateShare*float64(len(sorted)))] / latest
	o.Time = vec.Map(o.Time, func(time float64) float64 { return time / latest })
	late := vec.Where[int](len(o.Time), func(row int) bool { return o.Time[row] > 2*usual })
	if len(late) == 0 || usual == 0 {
		return nil
	}
	cause := fmt.Sprintf("%s, such as %s, lie so far from the others that 95%% of the rows would have times below %.2g",
		words.Count(len(late), "row"), nameRows(o.source, late[:min(len(late), namedRows)]), usual)
	if !maySqueeze {
		return notice.List{notice.Warnf(LateRows, "%s. Leave those out, or raise {neighbors}.", cause).About(late, nil)}
	}
	for row, time := range o.Time {
		if time <= usual {
			o.Time[row] = (1 - lateRange) * time / usual
		} else {
			o.Time[row] = 1 - lateRange*(1-time)/(1-usual)
		}
	}
	return notice.List{notice.Notef(LateRows, "%s. So the times of the latest 5%% are squeezed into %g to 1.", cause, 1-lateRange).About(late, nil)}
}

// nameRows lists the names of some rows of a map.
func nameRows(m *engine.Map, rows []int) string {
	const mostListed = 8
	return words.List(vec.Map(rows, m.RowNamer()), mostListed)
}

// Columns returns the column pseudotime.
func (o *Ordering) Columns() Columns {
	return columnsOf([]table.Label{{Name: "pseudotime", Values: o.Time}})
}
