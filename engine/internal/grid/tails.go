package grid

// This file finds the most extreme values of each column, and counts their cells, in one pass.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// TailLength is the most different values in a tail.
const TailLength = 16

// A Tally is a value, and the number of cells that hold it.
type Tally struct {
	Value float64
	Cells int
}

// Tails are the positive and the negative values of a column that lie farthest from 0, the farthest first.
type Tails struct {
	Positive, Negative []Tally
	high, low          float64 // values strictly between these are too near 0 for a full tail
}

func (t *Tails) add(value float64, cells int) {
	tail, bound := &t.Positive, &t.high
	if value < 0 {
		tail, bound = &t.Negative, &t.low
	}
	if value == 0 || math.IsInf(value, 0) {
		return
	}
	k := 0
	for k < len(*tail) && math.Abs((*tail)[k].Value) > math.Abs(value) {
		k++
	}
	if k < len(*tail) && (*tail)[k].Value == value {
		(*tail)[k].Cells += cells
	} else if k < TailLength {
		*tail = slices.Insert((*tail)[:min(len(*tail), TailLength-1)], k, Tally{value, cells})
	}
	if len(*tail) == TailLength {
		*bound = (*tail)[TailLength-1].Value
	}
}

// see adds the value of one cell. Most cells fail the two comparisons, as NaN does.
func (t *Tails) see(value float64) {
	if value >= t.high || value <= t.low {
		t.add(value, 1)
	}
}

// Tails returns the tails of each column over the given rows, which ascend.
func (g *Grid) Tails(ctx context.Context, rows []int, threads int) ([]Tails, error) {
	byWorker := make([][]Tails, parallel.Threads(threads))
	err := parallel.For(ctx, threads, len(rows), points.ChunkRows(g.width), func(worker, lo, hi int) {
		if byWorker[worker] == nil {
			byWorker[worker] = make([]Tails, g.width)
		}
		g.eachRow(rows[lo:hi], func(_ int, row []float64) {
			tails := byWorker[worker][:len(row)]
			for j, value := range row {
				tails[j].see(value)
			}
		})
	})
	tails := make([]Tails, len(g.Columns))
	for _, partial := range byWorker {
		for j, t := range partial {
			for _, tally := range slices.Concat(t.Positive, t.Negative) {
				tails[j].add(tally.Value, tally.Cells)
			}
		}
	}
	for j := range tails {
		if g.isDetached(j) {
			tails[j] = Tails{}
			for _, value := range g.Values(rows, j) {
				tails[j].see(value)
			}
		}
	}
	return tails, err
}
