package scan

// This file quantises rows. What is stored is the residual from the group's centre, whose numbers are
// small, and each segment of it has a scale of its own. What rounding loses is measured for each
// row, and widens that row's bounds (bounds.go).

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// A group holds rows that lie near each other as small integers, with all that is needed to bound
// their distances.
type group struct {
	rows     []int32
	center   []float64  // in the local segments
	radius   float64    // no row lies further from the centre in those
	spread2  float64    // a typical row's squared distance from it
	records  [][]uint32 // by segment, the header and codes of row after row, and room to read past them
	prefixes *prefixes  // nil without a prefilter
	rounded  []roundedRow
}

// A roundedRow describes the vector u that a row's codes stand for.
type roundedRow struct {
	centered2 float32 // the squared distance of the row itself from the table's centre
	length2   float32 // ‖u‖²
	radius    float32 // ‖u‖ within the local segments
	error     float32 // bounds the distance from u to the true coordinates
	slack     float32 // what that error, and float32, may add to a squared distance
}

// words returns the number of words that hold a row's codes in a segment.
func (p *projection) words(segment int) int { return p.codec.Words(p.segments[segment].Len()) }

// codeWords returns the size of the records of so many rows. The kernels read one record past the
// last, and up to a vector more.
func (p *projection) codeWords(rows int) int {
	words := simd.Vector
	for segment := range p.segments {
		words += (rows + 1) * (simd.Header + p.words(segment))
	}
	return words
}

// segmentRecords divides memory of the size codeWords among the segments.
func (p *projection) segmentRecords(memory []uint32, rows int) [][]uint32 {
	records := make([][]uint32, len(p.segments))
	for segment := range records {
		records[segment] = memory
		memory = memory[(rows+1)*(simd.Header+p.words(segment)):]
	}
	return records
}

// encodeGroups makes a group of each span of order.
func (p *projection) encodeGroups(ctx context.Context, table *points.Points, order []int32, spans []search.Span, threads int) ([]*group, error) {
	all := p.segmentRecords(pages.Make[uint32](p.codeWords(len(order))), len(order)) // in one piece, for huge pages
	batches := parallel.PerWorker(threads, func(int) *batch { return new(batch) })
	return parallel.Map(ctx, threads, len(spans), 1, func(worker, i, _ int) *group {
		records := make([][]uint32, len(all))
		for segment := range records {
			records[segment] = all[segment][spans[i].Lo*(simd.Header+p.words(segment)):]
		}
		return p.encodeGroup(ctx, batches(worker), table, order[spans[i].Lo:spans[i].Hi], records)
	})
}

// encodeGroup makes a group of some rows, in the given memory. It is incomplete if ctx has ended.
func (p *projection) encodeGroup(ctx context.Context, b *batch, table *points.Points, rows []int32, records [][]uint32) *group {
	const minSample, rowsPerSample = 8, 16 // any point near the mean will do as the centre
	g := &group{rows: rows, records: records, rounded: make([]roundedRow, len(rows))}
	sample := make([]int32, min(len(rows), minSample+len(rows)/rowsPerSample))
	for i := range sample {
		sample[i] = rows[search.SamplePlace(i, len(sample), len(rows))]
	}
	p.read(b, table, sample, p.localWidth())
	g.center, g.spread2 = robustMean(b.coordinates, nil)
	centerLength := math.Sqrt(dense.Dot(g.center, g.center))
	for first := 0; first < len(rows) && ctx.Err() == nil; first += p.batchRows() {
		p.read(b, table, rows[first:min(first+p.batchRows(), len(rows))], p.width())
		for i, length2 := range b.length2 {
			p.encodeRow(g, first+i, b.coordinates.Row(i), length2, centerLength)
		}
	}
	if p.hasPrefilter() {
		g.prefixes = p.newPrefixes(g, &b.spare)
	}
	return g
}

// encodeRow stores the i-th row of a group, given its coordinates y, which it overwrites, and the
// lengths that bound their error: its own, squared, and that of the group's centre.
func (p *projection) encodeRow(g *group, i int, y []float64, centered2, centerLength float64) {
	var length2, local2, lost2 float64
	dense.Axpy(-1, g.center, y)
	for segment, s := range slices.Backward(p.segments) {
		record := g.records[segment][i*(simd.Header+p.words(segment)):]
		part2, error2 := p.codec.Encode(record, record[simd.Header:], y[s.Lo:s.Hi])
		simd.SetRest(record, math.Sqrt(length2))
		length2 += part2
		lost2 += error2
		if segment < p.local {
			local2 += part2
		}
	}
	e := math.Sqrt(lost2) + p.drift(math.Sqrt(centered2)+centerLength)
	row := roundedRow{
		centered2: float32(centered2),
		length2:   float32(length2),
		radius:    roundUp(math.Sqrt(local2)),
		error:     roundUp(e),
		slack:     roundUp(2*(1+1/p.codec.Rounding)*e*e + p.sumError()*length2),
	}
	g.rounded[i] = row
	g.radius = max(g.radius, float64(row.radius)+float64(row.error))
}

// A packedGroup holds the codes of a group block after block, in the layout of the SIMD kernels.
type packedGroup struct {
	group    *group
	segments [][]uint32
	prefixes []simd.PrefixBlock
}

// pack fills dst with the codes of a group, unless it holds them already.
func (p *projection) pack(dst *packedGroup, g *group) {
	if dst.group == g {
		return
	}
	dst.group = g
	for segment := range search.Resize(&dst.segments, len(g.records)) {
		p.packRecords(&dst.segments[segment], g.records[segment], len(g.rows), p.words(segment))
	}
	if g.prefixes != nil {
		for i := range search.Resize(&dst.prefixes, parallel.Chunks(len(g.rows), block)) {
			dst.prefixes[i].Pack(g.prefixes.codes[i*block:])
		}
	}
}

func (p *projection) packRecords(dst *[]uint32, records []uint32, rows, words int) {
	size, stride := simd.PackedWords(words), simd.Header+words
	search.Resize(dst, parallel.Chunks(rows, block)*size)
	for first := 0; first < rows; first += block {
		p.codec.Pack((*dst)[first/block*size:], records[first*stride:min(first+block, rows)*stride], words)
	}
}
