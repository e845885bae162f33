package files

import (
	"context"
	"slices"
	"sort"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
)

// table applies the rules, in order, and gathers what is left.
func (g *grid) table(ctx context.Context, opt Options) (*table.Table, error) {
	if g.rows == 0 {
		return nil, errNoNumbers
	}
	g.out, g.kept = make([]bool, g.rows), sequence(g.rows)
	for _, step := range []func(Options) error{g.assignRoles, g.selectRows, g.skipEmptyColumns, g.checkFeatures, g.handleMissing} {
		if err := step(opt); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	rows := g.kept
	t := &table.Table{Notes: g.notes}
	for j, c := range g.columns {
		if c.label {
			t.Labels = append(t.Labels, g.label(j, rows))
		}
	}
	if len(rows) < g.rows {
		t.Places = rows
	}
	if !g.array {
		t.Names, t.Warnings = g.names(g.features), g.warnOfTotals(rows)
	}
	var err error
	switch data, _ := g.blocks[0].Storage(); data := data.(type) {
	case []float32:
		t.Matrix, err = gather(ctx, g, data, rows, opt.Threads)
	case []uint8:
		t.Matrix, err = gather(ctx, g, data, rows, opt.Threads)
	case []float64:
		t.Matrix, err = gather(ctx, g, data, rows, opt.Threads)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (g *grid) label(j int, rows []int) table.Label {
	c := &g.columns[j]
	label := table.Label{Name: c.name, Text: c.text}
	if !c.verbatim || len(c.text) != len(rows) {
		label.Text = make([]string, len(rows))
		for k, i := range rows {
			label.Text[k] = g.text(i, j)
		}
	}
	if !g.hasWords(j) && len(c.holes) < g.rows && !slices.ContainsFunc(label.Text, number.IsCode) {
		label.Values = make([]float64, len(rows))
		for k, i := range rows {
			label.Values[k] = g.value(i, j)
		}
	}
	return label
}

// gather makes the matrix of features, given the numbers of the first block. Each block is
// released once it is copied, so the numbers are never held twice.
func gather[T knn.Element](ctx context.Context, g *grid, data []T, rows []int, threads int) (mat.Matrix, error) {
	width := len(g.features)
	gappy := slices.DeleteFunc(sequence(width), func(k int) bool { return len(g.columns[g.features[k]].holes) == 0 })
	if len(g.blocks) > 1 || len(rows) < g.rows || width < len(g.columns) || !slices.IsSorted(g.features) || len(gappy) > 0 {
		data = pages.Make[T](len(rows) * width)
		left := make([]atomic.Int64, len(g.blocks)) // rows to copy
		for b, block := range g.blocks {
			count, _ := block.Dims()
			left[b].Store(int64(sort.SearchInts(rows, block.first+count) - sort.SearchInts(rows, block.first)))
		}
		err := parallel.For(ctx, threads, len(rows), 1+(1<<16)/width, func(_, lo, hi int) {
			pages.Take(data[lo*width : hi*width])
			for lo < hi {
				b := g.blockOf(rows[lo])
				stored, _ := g.blocks[b].Storage()
				src := stored.([]T)
				end := lo + sort.SearchInts(rows[lo:hi], g.blocks[b].first+len(src)/len(g.columns))
				copyRows(g, data[lo*width:end*width], src, rows[lo:end], g.blocks[b].first, gappy)
				if left[b].Add(int64(lo-end)) == 0 {
					pages.Release(src)
				}
				lo = end
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if numbers, ok := any(data).([]float64); ok {
		return mat.NewDense(len(rows), width, numbers), nil
	}
	return knn.NewPoints(len(rows), width, data)
}

// copyRows copies the features of some rows of a block, and fills their holes.
func copyRows[T knn.Element](g *grid, dst, src []T, rows []int, first int, gappy []int) {
	features, width := g.features, len(g.columns)
	adjacent := features[len(features)-1]-features[0] == len(features)-1 && slices.IsSorted(features)
	for n, i := range rows {
		to, from := dst[n*len(features):][:len(features)], src[(i-first)*width:][:width]
		if adjacent {
			copy(to, from[features[0]:])
		} else {
			for k, j := range features {
				to[k] = from[j]
			}
		}
		for _, k := range gappy {
			if to[k]*0 != 0 { // not finite
				to[k] = T(g.columns[features[k]].fill)
			}
		}
	}
}

// sequence returns 0, 1, … n − 1.
func sequence(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
