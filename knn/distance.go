package knn

import (
	"context"
	"fmt"
	"math"

	"github.com/diffmap/diffmap/internal/parallel"
)

// largest bounds the numbers, so that no sum of their squares overflows.
const largest = 1e145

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
	faults, err := parallel.Map(ctx, threads, p.rows, p.chunk(), func(_, lo, hi int) error {
		row := make([]float64, p.columns)
		for i := lo; i < hi; i++ {
			for c, value := range p.Row(row, i) {
				if !(math.Abs(value) <= largest) {
					return fmt.Errorf("knn: row %d, column %d is %g; numbers must be finite and within ±%g", p.stored(i)+1, c+1, value, largest)
				}
			}
		}
		return nil
	})
	for _, fault := range faults {
		if err == nil {
			err = fault
		}
	}
	return err
}

// chunk returns how many rows make a convenient piece of work.
func (p *Points) chunk() int { return max(1, 1<<16/p.columns) }

// sample views at most n rows, one from each of n equal runs.
func (p *Points) sample(n int) *Points {
	if n >= p.rows {
		return p
	}
	rows := make([]int32, n)
	for i := range rows {
		lo, hi := i*p.rows/n, (i+1)*p.rows/n
		rows[i] = int32(lo + int(uint32(i)*0x9e3779b9>>8)%(hi-lo))
	}
	return p.Select(rows)
}
