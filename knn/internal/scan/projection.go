package scan

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// remoteLength is the length, in a projection's unit, beyond which a row is not encoded but treated
// as if it could lie anywhere. It keeps all squares within the range of float32.
const remoteLength = 1e15

// A projection gives rows the coordinates in which they are encoded. These keep all distances, in
// the projection's unit, and put as much of them as is cheap into the first few.
//
// A row x is first centred, as z[c] = (x[c] − center[c])·factor[c]. Its coordinates are
// y = zQ, for an orthonormal basis Q, followed by the remainder z − yQᵀ unless Q is square.
type projection struct {
	center, factor []float64
	unit           float64      // a typical row's distance from the centre
	basis, back    dense.Matrix // Q, which may have no columns, and Qᵀ
	remainder      []int32      // the order of the remainder's columns

	codec    *simd.Codec
	segments []search.Span // the coordinates that are encoded, and tested, together
	local    int           // so many segments, the local ones, are stored relative to the centre of a row's group

	centroids dense.Matrix // those of the cells, as setCentroids stores them; none if cells would not pay
}

// width returns the number of coordinates.
func (p *projection) width() int { return p.segments[len(p.segments)-1].Hi }

// localWidth returns the number of coordinates in the local segments.
func (p *projection) localWidth() int { return p.segments[p.local-1].Hi }

// newProjection chooses a projection from samples of a table, given that one pair of rows in so many
// is to be compared.
func newProjection(ctx context.Context, table *points.Points, oneIn, threads int) (*projection, error) {
	const (
		centerRows, centerNumbers = 120, 1 << 20
		trainRows, trainNumbers   = 1 << 14, 1 << 24
	)
	p := centeredOn(sampleOf(table, centerRows, centerNumbers))
	if !planningPaysOff(table) {
		return p, nil
	}
	pr, err := p.newPilot(ctx, table, oneIn, threads)
	if err != nil {
		return nil, err
	}
	training := sampleOf(table, trainRows, trainNumbers) // for the components and the cells
	if err := p.plan(ctx, pr, training, threads); err != nil {
		return nil, err
	}
	p.splitSegments()
	if !p.cellsPayOff(pr) {
		p.local = 1
		return p, nil
	}
	return p, p.placeCentroids(ctx, training, table.Len()/groupRows(table.Len()), threads)
}

// splitSegments cuts each segment that is too wide for the codec into equal parts.
func (p *projection) splitSegments() {
	const wholeWords = 4
	var split []search.Span
	localWidth := p.localWidth()
	for _, s := range p.segments {
		width := parallel.Chunks(s.Len(), wholeWords*parallel.Chunks(s.Len(), p.codec.MaxCodes())) * wholeWords
		for lo := s.Lo; lo < s.Hi; lo += width {
			split = append(split, search.Span{Lo: lo, Hi: min(lo+width, s.Hi)})
		}
		if s.Hi == localWidth {
			p.local = len(split)
		}
	}
	p.segments = split
}

// sampleOf returns a small share of a table, within limits on its rows and on its numbers.
func sampleOf(table *points.Points, maxRows, maxNumbers int) *points.Points {
	const minRows, oneIn = 8, 32
	return search.Sample(table, minRows+min(table.Len()/oneIn, maxRows, maxNumbers/table.Width()))
}

// centeredOn returns the projection that suits any data: precise codes of the centred columns.
func centeredOn(sample *points.Points) *projection {
	const leastUnit = 1e-130 // its square, times a float32, is still a normal float64
	rows, unscaled := dense.New(sample.Len(), sample.Width()), sample.Scaled(nil)
	for i := range rows.Rows {
		unscaled.Row(rows.Row(i), i)
	}
	center, spread2 := robustMean(rows, sample.Raw().Scale)
	p := &projection{center: center, factor: slices.Clone(sample.Factors()), unit: 1}
	if spread2 > 0 {
		p.unit = max(math.Sqrt(spread2), leastUnit)
	}
	for c := range p.factor {
		p.factor[c] /= p.unit
	}
	_, p.codec = simd.Codecs()
	for lo := 0; lo < len(center); lo += widestSegment {
		p.segments = append(p.segments, search.Span{Lo: lo, Hi: min(lo+widestSegment, len(center))})
	}
	p.local = len(p.segments)
	return p
}

// robustMean returns the mean of the rows that are no outliers, and a typical squared distance from it.
func robustMean(rows dense.Matrix, scale []float64) (mean []float64, spread2 float64) {
	const outlier2 = 9 // times the median squared distance
	mean = slices.Clone(rows.Row(rows.Rows / 2))
	dist2 := make([]float64, rows.Rows)
	for range 2 { // the first pass starts from a row, which may itself be an outlier
		for i := range dist2 {
			dist2[i] = simd.Distance(mean, scale, rows.Row(i), rows.Row(i))
		}
		spread2 = median(dist2)
		clear(mean)
		taken := 0.0
		for i, d := range dist2 {
			if d <= outlier2*spread2 {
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

// centerRow sets z to row i of a table, centred, and returns its squared length. A remote row
// becomes 0, with length +Inf. The next row is fetched meanwhile.
func (p *projection) centerRow(z []float64, table *points.Points, i, next int) (length2 float64) {
	at, ahead := table.Raw().Row(i)*len(z), table.Raw().Row(next)*len(z)
	switch data := table.Raw().Data.(type) {
	case []float64:
		length2 = simd.Difference(z, p.center, p.factor, data[at:], data[ahead:])
	case []float32:
		length2 = simd.Difference(z, p.center, p.factor, data[at:], data[ahead:])
	case []uint8:
		length2 = simd.Difference(z, p.center, p.factor, data[at:], data[ahead:])
	}
	if length2 <= remoteLength*remoteLength {
		return length2
	}
	clear(z)
	return math.Inf(1)
}

// centerAll returns the centred rows of a sample.
func (p *projection) centerAll(ctx context.Context, sample *points.Points, threads int) (dense.Matrix, error) {
	z := dense.New(sample.Len(), sample.Width())
	return z, parallel.For(ctx, threads, z.Rows, parallel.ChunkRows(z.Columns), func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			p.centerRow(z.Row(i), sample, i, min(i+1, hi-1))
		}
	})
}

// drift bounds how far rounding moves a row of the given length as it is centred and rotated. Each
// component is a sum over all columns.
func (p *projection) drift(length float64) float64 {
	const underflow = 1e-15 // covers what is too small for the squares in float32
	share := 0x1p-50 * (1 + float64(len(p.center)+16)*math.Sqrt(float64(p.basis.Columns)))
	return share*length + underflow
}

// A batch is scratch space for the coordinates of some rows.
type batch struct {
	coordinates dense.Matrix
	length2     []float64 // of each centred row
	room        []float64
	spare       []float64
}

// batchRows returns how many rows make a batch: enough to share the cost of reading the basis, and few enough
// to stay in the cache. Products are fastest on whole tiles of rows.
func (p *projection) batchRows() int {
	const tile, maxRows, componentsPerTile = simd.Lanes, 128, 32
	rows := max(parallel.ChunkRows(len(p.center))/tile*tile, 1)
	if p.basis.Columns > 0 {
		rows = max(rows, p.basis.Columns/componentsPerTile*tile, tile)
	}
	return min(rows, maxRows)
}

// read fills b with the first coordinates of some rows of a table.
func (p *projection) read(b *batch, table *points.Points, rows []int32, width int) {
	columns, rotated := len(p.center), min(p.basis.Columns, width)
	stride := parallel.Chunks(rotated+columns, simd.Lanes) * simd.Lanes
	all := dense.View(len(rows), stride, search.Resize(&b.room, len(rows)*stride))
	y, z := all.ColumnRange(0, rotated), all.ColumnRange(rotated, rotated+columns)
	search.Resize(&b.length2, len(rows))
	for i, row := range rows {
		b.length2[i] = p.centerRow(z.Row(i), table, int(row), int(rows[min(i+1, len(rows)-1)]))
	}
	if rotated > 0 {
		dense.Mul(y, z, p.basis.ColumnRange(0, rotated))
	}
	if rotated > 0 && width > rotated {
		dense.AddMul(z, -1, y, p.back)
		for i := range rows {
			from, to := search.Resize(&b.spare, columns), z.Row(i)
			copy(from, to)
			for c, column := range p.remainder {
				to[c] = from[column]
			}
		}
	}
	b.coordinates = all.ColumnRange(0, width)
}
