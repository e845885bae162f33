package kdtree

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// Order returns all rows of p as Sort arranges them.
func Order(ctx context.Context, p *points.Points, leaf, threads int) ([]int32, error) {
	order := search.Identity(p.Len())
	return order, Sort(ctx, p, order, []search.Span{{Hi: p.Len()}}, leaf, threads)
}

// Sort arranges each span of order as the leaves of a k-d tree, by splitting it again and again
// along its widest column. From the start of a span, each run of leaf·16^l rows is a subtree.
func Sort(ctx context.Context, p *points.Points, order []int32, spans []search.Span, leaf, threads int) error {
	const serialRows = 1 << 12 // so many fit the cache, and one worker finishes them
	splitters := parallel.PerWorker(threads, func(int) *splitter {
		return &splitter{table: p, order: order, leaf: leaf, sums: make([]float64, 2*p.Width())}
	})
	for len(spans) > 0 {
		halves, err := parallel.Map(ctx, threads, len(spans), 1, func(worker, i, _ int) []search.Span {
			if spans[i].Len() <= max(serialRows, leaf) {
				splitters(worker).sort(spans[i])
				return nil
			}
			left, right := splitters(worker).split(spans[i])
			return []search.Span{left, right}
		})
		if err != nil {
			return err
		}
		spans = slices.Concat(halves...)
	}
	return nil
}

// A splitter is one worker's share of Sort.
type splitter struct {
	table *points.Points
	order []int32
	leaf  int
	sums  []float64
	items []search.Neighbor // rows, with their value in one column in place of a distance
}

func (t *splitter) sort(s search.Span) {
	if s.Len() > t.leaf {
		left, right := t.split(s)
		t.sort(left)
		t.sort(right)
	}
}

// split divides s along its widest column, at the bound between subtrees nearest its middle.
func (t *splitter) split(s search.Span) (left, right search.Span) {
	rows := t.order[s.Lo:s.Hi]
	search.Resize(&t.items, len(rows))
	switch data := t.table.Raw().Data.(type) {
	case []float64:
		readWidest(t, data, rows)
	case []float32:
		readWidest(t, data, rows)
	case []uint8:
		readWidest(t, data, rows)
	}
	subtree := t.leaf
	for subtree*fan < len(rows) {
		subtree *= fan
	}
	mid := (len(rows) + subtree) / (2 * subtree) * subtree
	search.Partition(t.items, mid)
	for i, item := range t.items {
		rows[i] = item.Row
	}
	return search.Span{Lo: s.Lo, Hi: s.Lo + mid}, search.Span{Lo: s.Lo + mid, Hi: s.Hi}
}

// readWidest fills t.items from the column that varies most in a sample of the rows.
func readWidest[T points.Element](t *splitter, data []T, rows []int32) {
	// A poor choice costs more in a large span, and is likelier among many columns.
	const minSamples, rowsPerSample, maxSamples = 12, 64, 128
	p, columns := t.table, t.table.Width()
	samples := min(len(rows), minSamples+len(rows)/rowsPerSample+columns, maxSamples)
	row := func(i int) []T { return data[p.Raw().Row(int(rows[i]))*columns:][:columns] }
	clear(t.sums)
	sum, squares := t.sums[:columns], t.sums[columns:][:columns]
	first := row(0) // subtracting it keeps a large offset from swamping the variance
	for i := range samples {
		for c, value := range row(i * len(rows) / samples) {
			d := float64(value) - float64(first[c])
			sum[c] += d
			squares[c] += d * d
		}
	}
	widest, most := 0, 0.0
	scale := p.Raw().Scale
	for c := range sum {
		variance := squares[c] - sum[c]*sum[c]/float64(samples)
		if scale != nil {
			variance *= scale[c] * scale[c]
		}
		if variance > most {
			widest, most = c, variance
		}
	}
	for i, r := range rows {
		t.items[i] = search.Neighbor{Dist2: float64(data[p.Raw().Row(int(r))*columns+widest]), Row: r}
	}
}
