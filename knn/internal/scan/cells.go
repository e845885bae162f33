package scan

// This file partitions rows into groups. They are sorted into the Voronoi cells of k-means on a sample,
// and within a cell as the leaves of a k-d tree, one block to a leaf.
// A cell that is too large is cut into several groups.

import (
	"context"
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/internal/kdtree"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

const (
	lloydSteps = 4  // more hardly make cells tighter
	leadWidth  = 32 // the coordinates by which rows are ordered within a cell
)

// groupRows returns the usual size of a group. It balances the work for each pair of groups against
// that for the pairs of rows in groups too near to be skipped.
func groupRows(rows int) int {
	const perRoot, least = 3, 128
	return max(int(perRoot*math.Sqrt(float64(rows))), least)
}

func (p *projection) hasCells() bool { return p.centroids.Columns > 0 }

// largestGroup returns the most rows in a group of a table.
func (p *projection) largestGroup(rows int) int {
	if p.hasCells() || p.longRows() { // cells vary in size, and long rows are faster in larger groups
		return 2 * groupRows(rows)
	}
	return groupRows(rows)
}

// readLocal passes the local coordinates of the rows of a table to use, batch by batch.
func (p *projection) readLocal(ctx context.Context, table *points.Points, threads int, use func(b *batch, lo, hi int)) error {
	batches := parallel.PerWorker(threads, func(int) *batch { return new(batch) })
	rows := search.Identity(table.Len())
	return parallel.For(ctx, threads, len(rows), p.batchRows(), func(worker, lo, hi int) {
		p.read(batches(worker), table, rows[lo:hi], p.localWidth())
		use(batches(worker), lo, hi)
	})
}

// placeCentroids runs Lloyd's k-means on a sample, and gives near cells near numbers.
func (p *projection) placeCentroids(ctx context.Context, sample *points.Points, cells, threads int) error {
	const minRowsPerCell, chunk = 4, 64
	cells = max(min(cells, sample.Len()/minRowsPerCell), 1)
	y := dense.New(sample.Len(), p.localWidth())
	if err := p.readLocal(ctx, sample, threads, func(b *batch, lo, hi int) { y.RowRange(lo, hi).CopyFrom(b.coordinates) }); err != nil {
		return err
	}
	centroids := dense.New(cells, y.Columns)
	for i := range cells {
		copy(centroids.Row(i), y.Row(search.SamplePlace(i, cells, y.Rows)))
	}
	cellOf := make([]int32, y.Rows)
	rooms := parallel.PerWorker(threads, func(int) *[]float64 { return new([]float64) })
	for range lloydSteps {
		p.setCentroids(centroids, search.Identity(cells))
		if err := parallel.For(ctx, threads, y.Rows, chunk, func(worker, lo, hi int) {
			p.assign(cellOf[lo:hi], y.RowRange(lo, hi), rooms(worker))
		}); err != nil {
			return err
		}
		moveToMeans(centroids, y, cellOf)
	}
	asPoints, err := points.New(cells, centroids.Columns, centroids.Data)
	if err != nil {
		return err
	}
	order, err := kdtree.Order(ctx, asPoints, 1, threads)
	p.setCentroids(centroids, order)
	return err
}

// moveToMeans moves each centroid that has rows to their running mean.
func moveToMeans(centroids, y dense.Matrix, cellOf []int32) {
	sizes := make([]float64, centroids.Rows)
	for i, cell := range cellOf {
		sizes[cell]++
		centroid := centroids.Row(int(cell))
		for j, value := range y.Row(i) {
			centroid[j] += (value - centroid[j]) / sizes[cell]
		}
	}
}

// setCentroids stores centroids as columns, with a last row of minus half their squared lengths.
// The nearest to y is then the one with the greatest product with (y, 1).
func (p *projection) setCentroids(centroids dense.Matrix, order []int32) {
	p.centroids = dense.New(centroids.Columns+1, centroids.Rows)
	for cell, i := range order {
		centroid := centroids.Row(int(i))
		for j, value := range centroid {
			p.centroids.Row(j)[cell] = value
		}
		p.centroids.Row(len(centroid))[cell] = -dense.Dot(centroid, centroid) / 2
	}
}

// assign finds the cell of each row of y.
func (p *projection) assign(cellOf []int32, y dense.Matrix, room *[]float64) {
	cells := p.centroids.Columns
	nearness := dense.View(y.Rows, cells, search.Resize(room, y.Rows*cells))
	for i := range cellOf {
		copy(nearness.Row(i), p.centroids.Row(y.Columns))
	}
	dense.AddMul(nearness, 1, y, p.centroids.RowRange(0, y.Columns))
	for i := range cellOf {
		best, most := 0, math.Inf(-1)
		for cell, value := range nearness.Row(i) {
			if value > most {
				best, most = cell, value
			}
		}
		cellOf[i] = int32(best)
	}
}

// arrange orders the rows of a table so that near ones come together, and cuts them into groups of
// whole blocks, of about so many rows at most.
func (p *projection) arrange(ctx context.Context, table *points.Points, largest, threads int) (order []int32, groups []search.Span, err error) {
	order = search.Identity(table.Len())
	cells := []search.Span{{Hi: table.Len()}}
	if p.hasCells() {
		if cells, err = p.sortIntoCells(ctx, table, order, threads); err != nil {
			return nil, nil, err
		}
	}
	for _, cell := range cells {
		blocks, parts := parallel.Chunks(cell.Len(), block), parallel.Chunks(cell.Len(), largest)
		start := func(part int) int { return min(cell.Lo+part*blocks/parts*block, cell.Hi) }
		for part := range parts {
			groups = append(groups, search.Span{Lo: start(part), Hi: start(part + 1)})
		}
	}
	return order, groups, nil
}

// sortIntoCells orders rows by their cell, and within it as a k-d tree on the first coordinates and
// the length of the rest.
func (p *projection) sortIntoCells(ctx context.Context, table *points.Points, order []int32, threads int) ([]search.Span, error) {
	width := min(p.localWidth(), leadWidth)
	cellOf := make([]int32, table.Len())
	lead := pages.Make[float32](table.Len() * (width + 1))
	defer pages.Release(lead)
	if err := p.readLocal(ctx, table, threads, func(b *batch, lo, hi int) {
		p.assign(cellOf[lo:hi], b.coordinates, &b.spare)
		for i, length2 := range b.length2 {
			y, to := b.coordinates.Row(i)[:width], lead[(lo+i)*(width+1):][:width+1]
			for j, value := range y {
				to[j] = float32(value)
			}
			to[width] = float32(min(math.Sqrt(max(length2-dense.Dot(y, y), 0)), remoteLength))
		}
	}); err != nil {
		return nil, err
	}
	leadPoints, err := points.New(table.Len(), width+1, lead)
	if err != nil {
		return nil, err
	}
	cells := sortByCell(order, cellOf, p.centroids.Columns)
	return cells, kdtree.Sort(ctx, leadPoints, order, cells, block, threads)
}

// sortByCell is a counting sort. It returns the spans of the cells, merging those that would not
// fill half a block.
func sortByCell(order, cellOf []int32, cells int) (spans []search.Span) {
	next := make([]int, cells+1)
	for _, cell := range cellOf {
		next[cell+1]++
	}
	lo := 0
	for cell := range cells {
		next[cell+1] += next[cell]
		if hi := next[cell+1]; hi-lo >= block/2 || cell == cells-1 && hi > lo {
			spans = append(spans, search.Span{Lo: lo, Hi: hi})
			lo = hi
		}
	}
	for row, cell := range cellOf {
		order[next[cell]] = int32(row)
		next[cell]++
	}
	return spans
}
