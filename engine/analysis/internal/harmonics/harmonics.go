// Package harmonics extends a function from some points to all of space by geometric harmonics, as in
// Coifman and Lafon, "Geometric harmonics: a novel tool for multiscale out-of-sample extension of
// empirical functions" (Appl. Comput. Harmon. Anal. 21, 2006).
//
// The harmonics of a Gaussian kernel are its eigenvectors on the points. Each is a sum of Gaussians,
// and so has a value everywhere. A function is extended by writing it in those harmonics whose
// eigenvalues are not too small, since the others grow wildly off the points.
//
// Two things are particular here. The Gaussians sit on a few hundred centres only, so the
// harmonics are the singular vectors of the kernel between the points and the centres. And the
// kernel's width and the cut-off, which is soft, are those with the least leave-one-out error. For a
// linear fit that is known without fitting again: a point's residual over one minus its leverage.
package harmonics

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

const (
	// mostCenters bounds the work, which grows with the centres for each new point, and with their
	// square for each fitted one.
	mostCenters = 384
	// block is the number of points whose kernel rows are held at once.
	block = 128
)

var (
	// widths are the values of ε that are tried, as multiples of the median squared distance.
	widths = []float64{8, 1, 1.0 / 8, 1.0 / 64}
	// cutoffs are tried as shares of the largest squared singular value. Smaller ones would drown in rounding errors.
	cutoffs = []float64{1e-2, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10, 1e-12}
)

// A Function is a constant and a sum of Gaussians exp(−d²/ε) around centres.
type Function struct {
	centers  *centers
	epsilon  float64
	constant float64
	weights  []float64 // by centre
	threads  int

	// HeldOut has, for each fitted point, its value less that of the function fitted without it.
	HeldOut []float64
}

// Fit returns the extension of values, one for each row of p. The first rows become the centres, so
// the order should be random.
func Fit(ctx context.Context, p *points.Points, values []float64, threads int) (*Function, error) {
	c := newCenters(p, min(p.Len(), mostCenters))
	dist2 := dense.New(p.Len(), c.count())
	err := parallel.For(ctx, threads, p.Len(), block, func(_, lo, hi int) { c.measure(dist2.RowRange(lo, hi), p, lo) })
	if err != nil {
		return nil, err
	}
	median := cmp.Or(vec.Median(slices.Clone(dist2.Data[:c.count()*c.count()])), 1) // among the centres
	fits := make([]*Function, len(widths))
	failures, err := parallel.Map(ctx, threads, len(widths), 1, func(_, w, _ int) (err error) {
		fits[w], err = fitWidth(ctx, dist2, values, widths[w]*median)
		return err
	})
	if err := cmp.Or(err, cmp.Or(failures...)); err != nil {
		return nil, err
	}
	best := slices.MinFunc(fits, compareErrors)
	best.centers, best.threads = c, threads
	return best, nil
}

func compareErrors(a, b *Function) int {
	return cmp.Compare(dense.Dot(a.HeldOut, a.HeldOut), dense.Dot(b.HeldOut, b.HeldOut))
}

// fitWidth returns the best fit for one ε, given the squared distances from the points to the centres.
func fitWidth(ctx context.Context, dist2 dense.Matrix, values []float64, epsilon float64) (*Function, error) {
	n, m := dist2.Rows, dist2.Columns
	kernel, means := dense.View(n, m, vec.Map(dist2.Data, func(d2 float64) float64 { return math.Exp(-d2 / epsilon) })), make([]float64, m)
	// Centring leaves the constant out of the harmonics, so that the cut-off never shrinks it.
	for i := range n {
		dense.Axpy(1/float64(n), kernel.Row(i), means)
	}
	for i := range n {
		dense.Axpy(-1, means, kernel.Row(i))
	}
	gram := dense.New(m, m)
	dense.AddTransMul(gram, 1, kernel, kernel)
	squares, directions, err := dense.Eigen(ctx, gram)
	if err != nil {
		return nil, err
	}
	harmonics := dense.Product(kernel, directions.Transposed()) // Column k has the squared length squares[k].
	centered, products := vec.Center(slices.Clone(values)), make([]float64, m)
	for i, value := range centered {
		dense.Axpy(value, harmonics.Row(i), products)
	}
	var fits []*Function
	for _, cutoff := range cutoffs {
		f := &Function{epsilon: epsilon, weights: make([]float64, m), HeldOut: make([]float64, n)}
		inverse, coefficients := make([]float64, m), make([]float64, m)
		for k, square := range squares {
			inverse[k] = 1 / (max(square, 0) + cutoff*cmp.Or(squares[m-1], 1))
			coefficients[k] = inverse[k] * products[k]
			dense.Axpy(coefficients[k], directions.Row(k), f.weights)
		}
		f.constant = vec.Mean(values) - dense.Dot(means, f.weights)
		scaled := make([]float64, m)
		for i, value := range centered {
			row := harmonics.Row(i)
			leverage := 1/float64(n) + dense.Dot(row, floats.MulTo(scaled, row, inverse))
			f.HeldOut[i] = (value - dense.Dot(row, coefficients)) / (1 - leverage)
			if leverage > mostLeverage {
				f.HeldOut[i] = math.Inf(1)
			}
		}
		fits = append(fits, f)
	}
	return slices.MinFunc(fits, compareErrors), nil
}

// mostLeverage rules out a fit that follows some point so closely that rounding hides its error.
const mostLeverage = 1 - 1e-6

// At returns the function's value at each row of p.
func (f *Function) At(ctx context.Context, p *points.Points) ([]float64, error) {
	values := slices.Repeat([]float64{f.constant}, p.Len())
	return values, parallel.For(ctx, f.threads, p.Len(), block, func(_, lo, hi int) {
		dist2 := dense.New(hi-lo, f.centers.count())
		f.centers.measure(dist2, p, lo)
		for i := range dist2.Rows {
			for c, d2 := range dist2.Row(i) {
				values[lo+i] += f.weights[c] * math.Exp(-d2/f.epsilon)
			}
		}
	})
}

// centers hold some points in the form in which distances to all of them are one matrix product:
// |x − c|² = |x|² − 2·x·c + |c|².
type centers struct {
	origin  []float64    // is taken from dense rows, so that a large offset does not cancel
	columns dense.Matrix // a column for each centre
	squares []float64    // |c|²
}

// newCenters makes centres of the first count rows of p.
func newCenters(p *points.Points, count int) *centers {
	c := &centers{origin: make([]float64, p.Width()), columns: dense.New(p.Width(), count), squares: make([]float64, count)}
	if !p.IsSparse() {
		p.Row(c.origin, 0)
	}
	row := make([]float64, p.Width())
	for i := range count {
		floats.Sub(p.Row(row, i), c.origin)
		c.squares[i] = dense.Dot(row, row)
		for j, x := range row {
			c.columns.Row(j)[i] = x
		}
	}
	return c
}

func (c *centers) count() int { return len(c.squares) }

// measure fills the rows of dist2, which hold zeros, with the squared distances to the centres from the rows of p from first on.
func (c *centers) measure(dist2 dense.Matrix, p *points.Points, first int) {
	squares := make([]float64, dist2.Rows)
	if p.IsSparse() && dense.Dot(c.origin, c.origin) == 0 {
		reader := p.NewReader()
		for i := range squares {
			columns, values := reader.Entries(first + i)
			squares[i] = dense.Dot(values, values)
			for e, j := range columns {
				dense.Axpy(-2*values[e], c.columns.Row(int(j)), dist2.Row(i))
			}
		}
	} else {
		rows := dense.New(dist2.Rows, p.Width())
		for i := range squares {
			row := p.Row(rows.Row(i), first+i)
			floats.Sub(row, c.origin)
			squares[i] = dense.Dot(row, row)
		}
		dense.AddMul(dist2, -2, rows, c.columns)
	}
	for i, square := range squares {
		row := dist2.Row(i)
		for k := range row {
			row[k] = max(row[k]+square+c.squares[k], 0)
		}
	}
}
