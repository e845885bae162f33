package grid

// This file finds the most extreme values of each column, and counts their cells, in one pass.

import (
	"context"
	"math"
	"slices"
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

// Tails returns the tails of each column over the given rows.
func (g *Grid) Tails(ctx context.Context, rows []int, threads int) ([]Tails, error) {
	see := func(tails []Tails, _ int, row []float64) {
		for j, value := range row {
			if t := &tails[j]; value >= t.high || value <= t.low { // Most cells fail both, as NaN does.
				t.add(value, 1)
			}
		}
	}
	return summarize(ctx, g, rows, threads, see, func(t *Tails, other Tails) {
		for _, tally := range slices.Concat(other.Positive, other.Negative) {
			t.add(tally.Value, tally.Cells)
		}
	})
}
