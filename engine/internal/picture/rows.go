package picture

// This file has the two kinds of rows that a plot can predict: points, and rows of which only the
// distances are known.

import (
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/knn/points"
)

// Points are dense or sparse rows.
type Points struct{ *points.Points }

// Misses is that of Rows.
func (p Points) Misses() func(i int, others []int32, shares []float64) float64 {
	sum := p.newSum()
	return func(i int, others []int32, shares []float64) float64 {
		sum.add(i, -1)
		for k, other := range others {
			sum.add(int(other), shares[k])
		}
		return sum.takeSquaredLength()
	}
}

// Variance is that of Rows. It measures from the first row, since rows far from the origin would
// otherwise lose their digits: Σ π‖x − x̄‖² = Σ π‖x − x₀‖² − ‖x̄ − x₀‖².
func (p Points) Variance(shares []float64) (variance float64) {
	mean, difference := p.newSum(), p.newSum()
	mean.add(0, -1)
	for i, share := range shares {
		mean.add(i, share)
		difference.add(0, -1)
		difference.add(i, 1)
		variance += share * difference.takeSquaredLength()
	}
	return variance - mean.takeSquaredLength()
}

// A rowSum adds up multiples of rows, at a cost that grows only with their stored entries.
type rowSum struct {
	reader  *points.Reader
	total   []float64
	sparse  bool
	touched []int32 // the columns that sparse rows have added to
}

func (p Points) newSum() *rowSum {
	return &rowSum{reader: p.NewReader(), total: make([]float64, p.Width()), sparse: p.IsSparse()}
}

func (s *rowSum) add(row int, factor float64) {
	columns, values := s.reader.Entries(row)
	if !s.sparse {
		dense.Axpy(factor, values, s.total)
		return
	}
	for e, column := range columns {
		s.total[column] += factor * values[e]
	}
	s.touched = append(s.touched, columns...)
}

// takeSquaredLength returns the squared length of the sum, and sets the sum to 0.
func (s *rowSum) takeSquaredLength() (squared float64) {
	if !s.sparse {
		defer clear(s.total)
		return dense.Dot(s.total, s.total)
	}
	for _, column := range s.touched {
		squared += s.total[column] * s.total[column]
		s.total[column] = 0
	}
	s.touched = s.touched[:0]
	return squared
}

// Distances gives the squared distance between two rows. They need no coordinates, since for shares
// π that add up to 1, ‖xᵢ − Σ πⱼxⱼ‖² = Σ πⱼ d²ᵢⱼ − Σⱼ<ₖ πⱼπₖ d²ⱼₖ.
type Distances func(i, j int) float64

// Misses is that of Rows.
func (d Distances) Misses() func(i int, others []int32, shares []float64) float64 {
	return func(i int, others []int32, shares []float64) (miss float64) {
		for a, j := range others {
			miss += shares[a] * d(i, int(j))
			for b, k := range others[:a] {
				miss -= shares[a] * shares[b] * d(int(j), int(k))
			}
		}
		return miss
	}
}

// Variance is that of Rows.
func (d Distances) Variance(shares []float64) (variance float64) {
	for j := range shares {
		for k := range j {
			variance += shares[j] * shares[k] * d(j, k)
		}
	}
	return variance
}
