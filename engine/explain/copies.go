package explain

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	nearCopy        = 0.9 // the least |Pearson|
	copyRows        = 8192
	copyColumns     = 2048
	fewestCopyRows  = 10 // with fewer, such a correlation comes by chance
	productsAtATime = 4 * simd.Lanes
)

// copies groups the features greedily: the one with the most near-copies takes them, and so on.
func (v *variables) copies(ctx context.Context, shares []float64) ([]Copies, error) {
	groups := []Copies{}
	if v.rows < fewestCopyRows {
		return groups, nil
	}
	columns := heaviest(shares)
	partners, err := v.partners(ctx, columns)
	if err != nil {
		return nil, err
	}
	for {
		leader := vec.Largest(len(partners), 1, func(a int) float64 { return float64(len(partners[a])) })
		if len(leader) == 0 || len(partners[leader[0]]) == 0 {
			break
		}
		members, taken := slices.Concat(leader, partners[leader[0]]), make([]bool, len(columns))
		var group Copies
		for _, a := range members {
			group.Names, group.Share = append(group.Names, v.names[columns[a]]), min(1, group.Share+shares[columns[a]])
			taken[a], partners[a] = true, nil
		}
		for a := range partners {
			partners[a] = slices.DeleteFunc(partners[a], func(b int) bool { return taken[b] })
		}
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b Copies) int { return cmp.Compare(b.Share, a.Share) })
	return groups, nil
}

// heaviest returns the features that enter distances, in order, or of very many the heaviest.
func heaviest(shares []float64) []int {
	var columns []int
	for j, share := range shares {
		if share > 0 {
			columns = append(columns, j)
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	return slices.Sorted(slices.Values(columns[:min(len(columns), copyColumns)]))
}

// partners lists for each of the columns the others that nearly copy it on a sample of the rows.
func (v *variables) partners(ctx context.Context, columns []int) ([][]int, error) {
	rows := sampleRows(v.rows, copyRows)
	z := dense.New(wholeTiles(len(columns)), len(rows))
	whole := make([]float64, v.features)
	for i, row := range rows {
		v.unscaled.Row(whole, int(row))
		for a, j := range columns {
			z.Data[a*z.Stride+i] = whole[j]
		}
	}
	for a := range columns {
		standardize(z.Row(a))
	}
	z = z.Transposed()
	r := dense.New(z.Columns, z.Columns) // its upper triangle
	err := parallel.For(ctx, v.threads, z.Columns, productsAtATime, func(_, lo, hi int) {
		dense.AddTransMul(r.RowRange(lo, hi).ColumnRange(lo, z.Columns), 1, z.ColumnRange(lo, hi), z.ColumnRange(lo, z.Columns))
	})
	partners := make([][]int, len(columns))
	for a := range columns {
		for b := a + 1; b < len(columns); b++ {
			if math.Abs(r.Row(a)[b]) >= nearCopy {
				partners[a], partners[b] = append(partners[a], b), append(partners[b], a)
			}
		}
	}
	return partners, err
}

// sampleRows returns a fixed sample of so many of n rows, or all of them, in order.
func sampleRows(n, count int) []int32 {
	rows := make([]int32, min(n, count))
	for i, row := range vec.Sample(n, count) {
		rows[i] = int32(row)
	}
	slices.Sort(rows)
	return rows
}

// wholeTiles rounds a side of a matrix up to one on which products are fastest.
func wholeTiles(n int) int { return parallel.Chunks(n, simd.Lanes) * simd.Lanes }
