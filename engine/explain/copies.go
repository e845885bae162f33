package explain

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// Copies is a group of variables that say nearly the same, and so count it several times over.
type Copies struct {
	Names []string `json:"names"` // each correlates closely with the first
	Share float64  `json:"share"` // of the mean squared distance between rows
}

const (
	nearCopy = 0.9 // the least |Pearson|: one variable then holds four fifths of the other's variance
	// copyRows sampled rows give such a correlation to two digits, and copyColumns bounds the work.
	copyRows          = 8192
	copyColumns       = 2048
	sparseCopyColumns = 512 // fewer of a sparse table, since the sample is a dense copy
	fewestCopyRows    = 10  // with fewer, such a correlation comes by chance
	productsAtATime   = 4 * simd.Lanes
)

// copies groups the features greedily: the one with the most near-copies forms a group with them, and so on.
func (v *variables) copies(ctx context.Context, m *engine.Map, shares []float64) ([]Copies, error) {
	groups := []Copies{}
	if v.rows < fewestCopyRows {
		return groups, nil
	}
	most := copyColumns
	if v.sparse != nil {
		most = sparseCopyColumns
	}
	columns := slices.Sorted(slices.Values(heaviest(shares, most)))
	nearCopies, err := v.nearCopies(ctx, sampleRows(m, copyRows), columns)
	if err != nil {
		return nil, err
	}
	for {
		first := vec.Largest(len(nearCopies), 1, func(a int) float64 { return float64(len(nearCopies[a])) })
		if len(first) == 0 || len(nearCopies[first[0]]) == 0 {
			break
		}
		taken := make([]bool, len(columns))
		var group Copies
		for _, a := range slices.Concat(first, nearCopies[first[0]]) {
			group.Names = append(group.Names, v.all[columns[a]].Name)
			group.Share = min(1, group.Share+shares[columns[a]])
			taken[a] = true
			nearCopies[a] = nil
		}
		for a := range nearCopies {
			nearCopies[a] = slices.DeleteFunc(nearCopies[a], func(b int) bool { return taken[b] })
		}
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b Copies) int { return falling(a.Share, b.Share) })
	return groups, nil
}

// nearCopies lists for each of the columns the others that nearly copy it in the given rows.
func (v *variables) nearCopies(ctx context.Context, rows, columns []int) ([][]int, error) {
	z := dense.New(wholeTiles(len(columns)), len(rows))
	whole := make([]float64, v.features.Width())
	for i, row := range rows {
		v.features.Row(whole, row)
		for a, j := range columns {
			z.Data[a*z.Stride+i] = whole[j]
		}
	}
	weights := vec.Pick(v.weights, rows)
	for a := range columns {
		winsorize(z.Row(a))
		normalize(z.Row(a), weights)
	}
	z = z.Transposed()
	r := dense.New(z.Columns, z.Columns) // its upper triangle
	err := parallel.For(ctx, v.threads, z.Columns, productsAtATime, func(_, lo, hi int) {
		dense.AddTransMul(r.RowRange(lo, hi).ColumnRange(lo, z.Columns), 1, z.ColumnRange(lo, hi), z.ColumnRange(lo, z.Columns))
	})
	nearCopies := make([][]int, len(columns))
	for a := range columns {
		for b := a + 1; b < len(columns); b++ {
			if math.Abs(r.Row(a)[b]) >= nearCopy {
				nearCopies[a] = append(nearCopies[a], b)
				nearCopies[b] = append(nearCopies[b], a)
			}
		}
	}
	return nearCopies, err
}

// winsorize limits values to their 1st and 99th percentiles, so that a few wild rows cannot make a correlation.
func winsorize(values []float64) {
	tail := 2 + len(values)/100
	low := values[vec.Largest(len(values), tail, func(i int) float64 { return -values[i] })[tail-1]]
	high := values[vec.Largest(len(values), tail, func(i int) float64 { return values[i] })[tail-1]]
	for i, value := range values {
		values[i] = max(low, min(value, high))
	}
}
