package analysis

// This file finds the branches of a process. A tip is a local maximum of pseudotime on the graph, a
// peak, that is more than noise (tips.go), or a row that the user names. Fates come from a walk that
// only goes forwards in time, and so ends at a tip. A row from which it can end at just one tip lies
// on that tip's branch, and all others lie on the trunk.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis/internal/queue"
	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// A Branching says where the process can lead from each row. Its branches are numbered from 1.
type Branching struct {
	*Ordering
	Tips   []int // the row at the end of each branch
	Forks  []int // the earliest row of each branch, where it leaves the trunk; nil if there is one tip
	Branch []int // of each row: 0 on the trunk, else the number of its tip; −1 without a pseudotime
	// Fates has a row for each row and a column for each tip, with the chance of ending there. It is
	// NaN without a pseudotime.
	Fates   *mat.Dense
	Notices notice.List // those of the ordering, and more
}

// Branches finds the k clearest ends of the process, or with Auto all that the map resolves. The
// largest branch is the first. A process with one end is all trunk.
func (o *Ordering) Branches(ctx context.Context, k int) (*Branching, error) {
	p, err := o.onGraph(ctx)
	if err != nil {
		return nil, err
	}
	gaps, _, err := reachableSpectrum(ctx, p.fitted, []int{o.Root})
	if err != nil {
		return nil, err
	}
	tips, err := p.findTips(k, gaps)
	if err != nil {
		return nil, err
	}
	fates, mass := climb(ctx, &p.graph.Graph, p.time, tips), make([]float64, len(tips))
	for node := range p.time {
		if t := slices.Index(fates.Row(node), 1); t >= 0 {
			mass[t] += p.graph.Mass(node)
		}
	}
	bySize := vec.Largest(len(tips), len(tips), func(t int) float64 { return mass[t] })
	return p.branching(fates, bySize, vec.Pick(p.rowOf, vec.Pick(tips, bySize))), ctx.Err()
}

// BranchesTo is Branches for ends that are known: rows counted from 0, whose order numbers the branches.
func (o *Ordering) BranchesTo(ctx context.Context, tips ...int) (*Branching, error) {
	if len(tips) == 0 {
		return nil, notice.Refusef(notice.BadOption, "{tips}: name at least one row")
	}
	if err := kernel.CheckRows(len(o.Time), tips...); err != nil {
		return nil, notice.Refusef(notice.BadOption, "{tips}: %w", err)
	}
	p, err := o.onGraph(ctx)
	if err != nil {
		return nil, err
	}
	var nodes []int
	for _, row := range tips {
		switch node := int(p.graph.Node[row]); {
		case math.IsNaN(o.Time[row]):
			return nil, notice.Refusef(notice.BadOption, "{tips}: no walk from the root reaches %s", o.source.RowName(row))
		case slices.Contains(nodes, node):
			return nil, notice.Refusef(notice.BadOption, "{tips}: %s is the same point as an earlier tip", o.source.RowName(row))
		default:
			nodes = append(nodes, node)
		}
	}
	return p.branching(climb(ctx, &p.graph.Graph, p.time, nodes), vec.Sequence[int](0, len(tips)), slices.Clone(tips)), ctx.Err()
}

// A process is an ordering on the nodes of a graph.
type process struct {
	*Ordering
	fitted  *engine.Map
	graph   *kernel.Kernel
	time    []float64 // by node
	rowOf   []int     // the first row of each node
	notices notice.List
}

// onGraph carries the times over to the graph that they come from. A map from landmarks has none, and
// gets a fine one.
func (o *Ordering) onGraph(ctx context.Context) (*process, error) {
	p := &process{Ordering: o, fitted: o.fine}
	if o.fine.Landmarks() > 0 {
		s := studyOf(o.source)
		var err error
		if p.fitted, err = s.notedFineMap(ctx); err != nil {
			return nil, err
		}
		p.notices = s.notices
	}
	p.graph = kernel.Of(p.fitted.Walk())
	p.time, p.rowOf = make([]float64, len(p.graph.Degree)), make([]int, len(p.graph.Degree))
	for row, node := range slices.Backward(p.graph.Node) {
		p.time[node], p.rowOf[node] = rounded(o.Time[row]), row
	}
	return p, nil
}

// climb returns, for each node, the chance that a forward walk ends at each tip, or zeros if none does.
// It works backwards from the tips, always to the latest node beside those it has done, whose chances are
// the weighted mean of theirs. So a peak that is no tip takes its chances from its saddle.
func climb(ctx context.Context, g *laplacian.Graph, time []float64, tips []int) dense.Matrix {
	fates := dense.New(len(time), len(tips))
	queued, done := make([]bool, len(time)), make([]bool, len(time))
	var waiting queue.Queue[int32]
	for t, tip := range tips {
		fates.Row(tip)[t] = 1
		queued[tip], done[tip] = true, true
		waiting.Push(int32(tip), time[tip])
	}
	for waiting.Len() > 0 && ctx.Err() == nil {
		node, _ := waiting.Pop()
		own, isTip := fates.Row(int(node)), done[node]
		others, weights := subgraph.Edges(g, node)
		for e, other := range others {
			switch {
			case weights[e] == 0 || math.IsNaN(time[other]):
			case done[other] && !isTip:
				floats.AddScaled(own, weights[e], fates.Row(int(other)))
			case !queued[other]:
				queued[other] = true
				waiting.Push(other, time[other])
			}
		}
		total := vec.Sum(own)
		for t := range own {
			own[t] /= total
		}
		done[node] = true
	}
	return fates
}

// branching returns the result for the fates by node. The given columns of those belong to the rows in tips.
func (p *process) branching(fates dense.Matrix, columns, tips []int) *Branching {
	rows := len(p.Time)
	b := &Branching{Ordering: p.Ordering, Tips: tips, Branch: make([]int, rows), Fates: mat.NewDense(rows, len(tips), nil)}
	forks := slices.Clone(tips)
	for row, node := range p.graph.Node {
		own := b.Fates.RawRowView(row)
		copy(own, vec.Pick(fates.Row(int(node)), columns))
		switch t := slices.Index(own, 1); {
		case floats.Max(own) == 0:
			b.Branch[row] = -1
			floats.AddConst(math.NaN(), own)
		case len(tips) > 1 && t >= 0:
			b.Branch[row] = 1 + t
			if p.Time[row] < p.Time[forks[t]] {
				forks[t] = row
			}
		}
	}
	found := notice.List{notice.Notef(TipsFound, "Tips: %d (%s).", len(tips), nameRows(p.source, tips)).About(tips, nil)}
	if len(tips) > 1 {
		b.Forks = forks
		found = append(found, notice.Notef(ForksFound, "Their branches leave the trunk at %s.", nameRows(p.source, forks)).About(forks, nil))
	}
	b.Notices = slices.Concat(p.Notices, p.notices, found)
	return b
}

// Columns returns the columns pseudotime, branch, fate1, fate2, ….
func (b *Branching) Columns() Columns {
	all := []table.Label{{Name: "pseudotime", Values: b.Time}, {Name: "branch", Values: codes(b.Branch, 0)}}
	fates := Columns{Names: lookup.Numbered("fate", len(b.Tips)), Values: b.Fates}
	return columnsOf(append(all, fates.Labels()...), "branch")
}
