package knn

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// wildLength is the length, in a frame's units, beyond which a row is not encoded but treated as
// if it could lie anywhere. It keeps all squares within the range of float32.
const wildLength = 1e15

// A frame gives rows the coordinates in which a scan encodes them: centred, divided by a unit, and
// perhaps rotated so that the first few hold most of the distance.
type frame struct {
	center, factor []float64 // a row x becomes z = (x − center)·factor
	unit           float64   // so that distances shrink by this

	basis   dense.Matrix // orthonormal columns, or none for no rotation
	useTail bool         // the length of what the basis misses serves as one more coordinate

	codec    *simd.Codec
	segments []span // the coordinates that are encoded, and tested, together
	local    int    // so many segments are measured from the centre of a row's group

	seeds dense.Matrix // columns are the centres of the cells into which rows are sorted
}

// width returns the number of coordinates.
func (f *frame) width() int { return f.segments[len(f.segments)-1].hi }

// localWidth returns the number of coordinates in the local segments.
func (f *frame) localWidth() int { return f.segments[f.local-1].hi }

// complete tells whether the coordinates hold all of a distance.
func (f *frame) complete() bool { return f.width() == len(f.center) }

// newFrame chooses a frame for p from a sample of its rows.
func newFrame(ctx context.Context, p *Points, threads int) (*frame, error) {
	sample := p.sample(max(min(p.rows/32, 1<<14, 1<<24/p.columns), 16))
	f := &frame{}
	f.centerOn(sample.sample(256))
	z, err := f.loadAll(ctx, sample, threads)
	if err != nil {
		return nil, err
	}
	if err := f.plan(ctx, p, z, threads); err != nil {
		return nil, err
	}
	return f, f.placeSeeds(ctx, z, p.rows/groupRows(p.rows), threads)
}

// centerOn sets the centre and the unit.
func (f *frame) centerOn(sample *Points) {
	rows := dense.New(sample.rows, sample.columns)
	for i := range sample.rows {
		sample.unscaled(rows.Row(i), i)
	}
	center, spread2 := robustMean(rows, sample.scale)
	f.center, f.factor, f.unit = center, slices.Clone(sample.factors()), 1
	if spread2 > 0 {
		f.unit = max(math.Sqrt(spread2), 1e-130)
	}
	for c := range f.factor {
		f.factor[c] /= f.unit
	}
}

// robustMean returns the mean of the rows that are no outliers, and a typical squared distance from it.
func robustMean(rows dense.Matrix, scale []float64) (mean []float64, spread2 float64) {
	mean = slices.Clone(rows.Row(rows.Rows / 2))
	dist2 := make([]float64, rows.Rows)
	for range 2 {
		for i := range dist2 {
			dist2[i] = simd.Distance(mean, scale, rows.Row(i), rows.Row(i))
		}
		spread2 = median(dist2)
		clear(mean)
		taken := 0.0
		for i, d := range dist2 {
			if d <= 9*spread2 {
				dense.Axpy(1, rows.Row(i), mean)
				taken++
			}
		}
		for c := range mean {
			mean[c] /= taken
		}
	}
	return mean, spread2
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// load sets z to row i of p, centred, and returns its squared length. A wild row becomes 0, with
// length +Inf.
func (f *frame) load(z []float64, p *Points, i int) float64 {
	at := p.stored(i) * p.columns
	switch data := p.data.(type) {
	case []float64:
		shift(z, data[at:], f.center, f.factor)
	case []float32:
		shift(z, data[at:], f.center, f.factor)
	case []uint8:
		shift(z, data[at:], f.center, f.factor)
	}
	if length2 := dense.Dot(z, z); length2 <= wildLength*wildLength {
		return length2
	}
	clear(z)
	return math.Inf(1)
}

func shift[T Element](z []float64, x []T, center, factor []float64) {
	x, center, factor = x[:len(z)], center[:len(z)], factor[:len(z)]
	for c := range z {
		z[c] = (float64(x[c]) - center[c]) * factor[c]
	}
}

// loadAll returns the centred rows of p.
func (f *frame) loadAll(ctx context.Context, p *Points, threads int) (dense.Matrix, error) {
	z := dense.New(p.rows, p.columns)
	return z, parallel.For(ctx, threads, p.rows, p.chunk(), func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			f.load(z.Row(i), p, i)
		}
	})
}

// rotate returns the first coordinates of the centred rows z. It may use room for them.
func (f *frame) rotate(z dense.Matrix, width int, room *[]float64) dense.Matrix {
	if f.basis.Rows == 0 {
		return z.ColumnRange(0, width)
	}
	y := dense.View(z.Rows, width, resize(room, z.Rows*width))
	dense.Mul(y, z, f.basis.ColumnRange(0, width))
	return y
}

// resize gives a scratch slice the length n, and returns it.
func resize[T any](s *[]T, n int) []T {
	*s = slices.Grow((*s)[:0], n)[:n]
	return *s
}

// A batch is scratch space for the coordinates of some rows.
type batch struct {
	z, y     dense.Matrix // centred, and rotated
	length2  []float64    // of each row of z
	zs, ys   []float64
	products []float64
}

// batchRows returns how many rows make a batch that stays in the cache.
func (f *frame) batchRows() int { return min(max(1<<15/len(f.center)/8*8, 8), 128) }

// read fills b with the first coordinates of the given rows of p.
func (f *frame) read(b *batch, p *Points, rows []int32, width int) {
	b.z = dense.View(len(rows), p.columns, resize(&b.zs, len(rows)*p.columns))
	resize(&b.length2, len(rows))
	for i, row := range rows {
		b.length2[i] = f.load(b.z.Row(i), p, int(row))
	}
	b.y = f.rotate(b.z, width, &b.ys)
}
