package knn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// These bound the numbers after and before scaling, so that no sum of squares or of differences overflows.
const largest, largestStored = 1e145, 1e290

func (p *Points) checkScale() error {
	if p.scale != nil && len(p.scale) != p.columns {
		return fmt.Errorf("knn: %d factors cannot scale %d columns", len(p.scale), p.columns)
	}
	return nil
}

// check names the first number that is not finite or is too large.
func (p *Points) check(ctx context.Context, threads int) error {
	if err := p.checkScale(); err != nil {
		return err
	}
	if p.scale != nil { // numbers are subtracted before they are scaled, so no factor excuses them wholly
		p = p.Scaled(slices.Clone(p.scale))
		for c, factor := range p.scale {
			p.scale[c] = max(math.Abs(factor), largest/largestStored)
		}
	}
	origin := make([]float64, p.columns)
	faults, err := parallel.Map(ctx, threads, p.rows, p.chunk(), func(_, lo, hi int) error {
		rows := make([]neighbor, hi-lo)
		for i := range rows {
			rows[i].row = int32(lo + i)
		}
		p.measure(origin, rows)
		for _, n := range rows {
			if !(n.dist2 <= largest*largest) {
				if err := p.checkRow(int(n.row)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return cmp.Or(err, cmp.Or(faults...))
}

func (p *Points) checkRow(i int) error {
	for c, value := range p.Row(make([]float64, p.columns), i) {
		if !(math.Abs(value) <= largest) {
			return fmt.Errorf("knn: row %d, column %d is %g; numbers must be finite, within ±%g, and once scaled within ±%g",
				p.stored(i)+1, c+1, p.Scaled(nil).At(i, c), largestStored, largest)
		}
	}
	return nil
}

// A distance is summed in stretches of this many columns, so that many can be taken stretch by stretch.
const stretch = 1024

// measure sets the squared distance of each listed row from x, which is not scaled.
func (p *Points) measure(x []float64, list []neighbor) {
	for lo := 0; lo < len(x); lo += stretch {
		p.measureStretch(x[lo:min(lo+stretch, len(x))], lo, list)
	}
}

// measureStretch continues the distances with the columns from lo on, for which x has the numbers.
func (p *Points) measureStretch(x []float64, lo int, list []neighbor) {
	switch data := p.data.(type) {
	case []float64:
		measure(p, data, x, lo, list)
	case []float32:
		measure(p, data, x, lo, list)
	case []uint8:
		measure(p, data, x, lo, list)
	}
}

func measure[T Element](p *Points, data []T, x []float64, lo int, list []neighbor) {
	scale := p.scale[min(lo, len(p.scale)):]
	row := func(i int) []T { return data[p.stored(int(list[i].row))*p.columns+lo:] }
	for i := range list {
		part := simd.Distance(x, scale, row(i), row(min(i+1, len(list)-1)))
		if lo > 0 {
			part += list[i].dist2
		}
		list[i].dist2 = part
	}
}

// unscaled fills dst with row i as it is stored.
func (p *Points) unscaled(dst []float64, i int) { p.Scaled(nil).read(dst, i, 0) }

// factors returns the scale of each column.
func (p *Points) factors() []float64 {
	if p.scale == nil {
		return slices.Repeat([]float64{1}, p.columns)
	}
	return p.scale
}

// A ruler is one worker's means to measure and choose neighbours.
type ruler struct {
	*search
	sorter
	x     []float64
	found []neighbor
}

func (s *search) newRuler() *ruler { return &ruler{search: s, x: make([]float64, s.points.columns)} }

// choose measures the rows in r.found and chooses among them.
func (r *ruler) choose(query int) ([]neighbor, float64) {
	r.queries.unscaled(r.x, query)
	r.points.measure(r.x, r.found)
	return r.pick(&r.sorter, r.found)
}

// chunk returns how many rows make a convenient piece of work.
func (p *Points) chunk() int { return chunkRows(p.columns) }

func chunkRows(columns int) int { return max(1, 1<<16/columns) }

// sample views at most n rows, one from each of n equal runs.
func (p *Points) sample(n int) *Points {
	if n >= p.rows {
		return p
	}
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(spread(i, n, p.rows))
	}
	return p.Select(rows)
}
