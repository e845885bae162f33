// Package krylov holds the block iterations behind packages lanczos and laplacian. They find the
// smallest eigenvalues of an operator that is self-adjoint in a weighted inner product.
package krylov

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// Width is the number of vectors in a Panel.
const Width = simd.Lanes

// A Panel holds Width vectors, with entry i of vector j at [i·Width + j]. A row is one cache line
// and one AVX-512 register, so a sparse product with a panel costs little more than with a vector.
type Panel []float64

// Panels returns how many panels hold count vectors.
func Panels(count int) int { return parallel.Chunks(count, Width) }

// A Space is the set of vectors with the inner product Σ Mass[i]·x[i]·y[i]. It runs the passes
// over panels, and recycles their memory. Once its context ends, passes do nothing.
type Space struct {
	Mass []float64

	ctx      context.Context
	threads  int
	team     *parallel.Team
	strips   []Strip // one for each worker
	partials []float64
	free     []Panel
	draws    uint64
}

// NewSpace returns the space with the given positive masses.
func NewSpace(ctx context.Context, threads int, mass []float64) *Space {
	return newSpace(ctx, threads, parallel.NewTeam(threads), mass)
}

// Beside returns another space, whose passes take turns with those of s.
func (s *Space) Beside(threads int, mass []float64) *Space {
	return newSpace(s.ctx, threads, s.team, mass)
}

func newSpace(ctx context.Context, threads int, team *parallel.Team, mass []float64) *Space {
	s := &Space{Mass: mass, ctx: ctx, team: team}
	s.threads = min(parallel.Threads(threads), parallel.Chunks(len(mass), s.chunk()))
	s.strips = make([]Strip, s.threads)
	return s
}

// chunk is the number of rows that a worker takes at once.
func (s *Space) chunk() int { return stripRows * min(1+len(s.Mass)/(16*stripRows), 16) }

// Take returns a panel with arbitrary finite contents.
func (s *Space) Take() Panel {
	if last := len(s.free) - 1; last >= 0 {
		panel := s.free[last]
		s.free = s.free[:last]
		return panel
	}
	return pages.Zeros[float64](len(s.Mass) * Width)
}

// Release hands panels back for Take to use again.
func (s *Space) Release(panels ...Panel) { s.free = append(s.free, panels...) }

// Shrink gives back the memory of the released panels.
func (s *Space) Shrink() {
	for _, panel := range s.free {
		pages.Release(panel)
	}
	s.free = nil
}

// Each calls body on all strips, in parallel.
func (s *Space) Each(body func(t *Strip)) { s.Sum(0, 0, body) }

// Sum is Each with a matrix t.Sum for body to add to. It returns the total, added up in an order
// that does not depend on the number of threads.
func (s *Space) Sum(rows, columns int, body func(t *Strip)) dense.Matrix {
	n, chunk, size := len(s.Mass), s.chunk(), rows*columns
	chunks := parallel.Chunks(n, chunk)
	if len(s.partials) < chunks*size {
		s.partials = make([]float64, chunks*size)
	}
	total := dense.New(rows, columns)
	err := s.team.For(s.ctx, s.threads, n, chunk, func(worker, lo, hi int) {
		t := &s.strips[worker]
		t.Sum = dense.View(rows, columns, s.partials[lo/chunk*size:])
		t.Sum.Clear()
		for t.Lo = lo; t.Lo < hi; t.Lo = t.Hi {
			t.Hi = min(t.Lo+stripRows, hi)
			t.Mass = s.Mass[t.Lo:t.Hi]
			body(t)
		}
	})
	for c := 0; c < chunks && size > 0 && err == nil; c++ {
		dense.Axpy(1, s.partials[c*size:][:size], total.Data)
	}
	return total
}

// Random returns a panel of white noise: its inner product with any unit vector has variance 1.
// The sequence of panels is the same on every run.
func (s *Space) Random() Panel {
	panel := s.Take()
	s.draws++
	s.Each(func(t *Strip) {
		var source rand.PCG
		source.Seed(s.draws, uint64(t.Lo))
		rows := t.Of(panel)
		for i, mass := range t.Mass {
			scale := math.Sqrt(3) * 0x1p-31 / math.Sqrt(mass)
			for j := i * Width; j < (i+1)*Width; j += 2 {
				bits := source.Uint64()
				rows[j], rows[j+1] = scale*float64(int32(bits)), scale*float64(int32(bits>>32))
			}
		}
	})
	return panel
}

// Combine replaces the first panels of basis by basis·coefficients, which has Width rows for each
// panel of basis, and Width columns for each panel to replace.
func (s *Space) Combine(basis []Panel, coefficients dense.Matrix) {
	s.combineInto(basis, basis, coefficients)
}

func (s *Space) combineInto(dst, basis []Panel, coefficients dense.Matrix) {
	count := coefficients.Columns / Width
	s.Each(func(t *Strip) {
		for j := range count {
			clear(t.Temp(j))
			t.AddProduct(t.Temp(j), 1, basis, panelColumns(coefficients, j))
		}
		for j := range count {
			copy(t.Of(dst[j]), t.Temp(j))
		}
	})
}

// Vectors turns count columns of panels, from column first on, into separate vectors of unit
// Euclidean length, by multiplying them by √Mass. It uses the panels up.
func (s *Space) Vectors(panels []Panel, first, count int) [][]float64 {
	n := len(s.Mass)
	var vectors [][]float64
	for _, panel := range panels[:Panels(first+count)] {
		columns := s.Take()
		s.Each(func(t *Strip) {
			var roots [stripRows]float64
			for i, mass := range t.Mass {
				roots[i] = math.Sqrt(mass)
			}
			rows := t.Of(panel)
			for j := range Width {
				column := columns[j*n+t.Lo : j*n+t.Hi]
				for i := range column {
					column[i] = roots[i] * rows[i*Width+j]
				}
			}
		})
		for j := range Width {
			vectors = append(vectors, columns[j*n:(j+1)*n:(j+1)*n])
		}
		s.Release(panel)
	}
	return vectors[first : first+count]
}

// panelColumns and panelRows view the part of a small matrix that belongs to panel j.
func panelColumns(m dense.Matrix, j int) dense.Matrix { return m.ColumnRange(j*Width, (j+1)*Width) }
func panelRows(m dense.Matrix, j int) dense.Matrix    { return m.RowRange(j*Width, (j+1)*Width) }
