package kernel

// This file converts between a kernel and a matrix between input rows, as callers give and take it.

import (
	"context"
	"math"
	"slices"

	"github.com/james-bowman/sparse"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// BadGraph is the code of a refusal of a given matrix.
const BadGraph notice.Code = "bad_graph"

// Given returns the kernel of a symmetric matrix of affinities. Its diagonal counts as given, and
// entries for one place add up.
func Given(ctx context.Context, affinity *sparse.CSR, threads int) (*Kernel, error) {
	g, err := copyGraph(affinity)
	if err != nil {
		return nil, err
	}
	if err := vec.FirstError(ctx, threads, len(g.Loop), func(i int) error { return symmetrizeRow(&g, i) }); err != nil {
		return nil, err
	}
	if err := checkAffinities(&g); err != nil {
		return nil, err
	}
	n := len(g.Loop)
	k := &Kernel{Nodes: Nodes{Node: vec.Sequence[int32](0, n), Copies: slices.Repeat([]int32{1}, n)}, Graph: g, Threads: threads}
	// Each row without any entry would take a leading component for itself, so a minority of them is stranded.
	empty := vec.Where[int](n, func(i int) bool { return g.Loop[i] == 0 && g.Start[i] == g.Start[i+1] })
	if err := k.SumDegrees(ctx); err != nil {
		return nil, err
	}
	return k, k.findPieces(func(node int) bool {
		_, isEmpty := slices.BinarySearch(empty, node)
		return isEmpty && 2*len(empty) < n
	})
}

// copyGraph checks a matrix, and copies it with each row's columns in order and none twice.
func copyGraph(affinity *sparse.CSR) (g laplacian.Graph, err error) {
	raw := affinity.RawMatrix()
	if raw.I != raw.J || raw.I > math.MaxInt32 {
		return g, notice.Refusef(BadGraph, "the graph's matrix is %d × %d; it must be square", raw.I, raw.J)
	}
	if raw.I < 2 {
		return g, notice.Refusef(BadGraph, "a map needs at least 2 rows, and there is only %d", raw.I)
	}
	if !vec.IsOffsets(raw.Indptr, raw.I, len(raw.Ind)) || len(raw.Data) != len(raw.Ind) {
		return g, notice.Refusef(BadGraph, "the graph's row pointers do not fit its entries")
	}
	g = laplacian.Graph{
		Start: make([]int, 1, raw.I+1), Loop: make([]float64, raw.I),
		Index: make([]int32, 0, len(raw.Ind)), Weight: make([]float64, 0, len(raw.Ind)),
	}
	var row []entry
	for i := range raw.I {
		row = row[:0]
		for e := raw.Indptr[i]; e < raw.Indptr[i+1]; e++ {
			switch j, weight := raw.Ind[e], raw.Data[e]; {
			case j < 0 || j >= raw.J:
				return g, notice.Refusef(BadGraph, "row %d of the graph has an entry in column %d of %d", words.RowNumber(i), words.RowNumber(j), raw.J)
			case !vec.NotNegative(weight):
				return g, notice.Refusef(BadGraph, "the graph has %g in row %d, column %d; affinities must be finite and not negative. "+
					"Of correlations r, set the negative ones to 0, take |r|, or give 1 − r to {distances}", weight, words.RowNumber(i), words.RowNumber(j))
			case j == i:
				g.Loop[i] += weight
			case weight > 0:
				row = append(row, entry{int32(i), int32(j), weight})
			}
		}
		slices.SortStableFunc(row, entry.compare)
		for e, next := range row {
			if e == 0 || next.column != row[e-1].column {
				g.Index, g.Weight = append(g.Index, next.column), append(g.Weight, 0)
			}
			g.Weight[len(g.Weight)-1] += next.weight
		}
		g.Start = append(g.Start, len(g.Index))
	}
	return g, nil
}

// symmetrizeRow replaces mirrored entries, which must agree within cutoff.Mirror, by their mean.
// It touches only the weights between row i and later rows, so that rows can go in parallel.
func symmetrizeRow(g *laplacian.Graph, i int) error {
	for e := g.Start[i]; e < g.Start[i+1]; e++ {
		j := int(g.Index[e])
		at, found := slices.BinarySearch(g.Index[g.Start[j]:g.Start[j+1]], int32(i))
		if found && j < i {
			continue
		}
		at += g.Start[j]
		here, mirror := g.Weight[e], 0.0
		if found {
			mirror = g.Weight[at]
		}
		if !found || math.Abs(here-mirror) > cutoff.Mirror*here {
			return notice.Refusef(BadGraph, "the graph is not symmetric: row %d, column %d holds %g, but row %d, column %d holds %g. "+
				"Use the larger or the mean of each such pair, or {distances} if they are distances", words.RowNumber(i), words.RowNumber(j), here, words.RowNumber(j), words.RowNumber(i), mirror)
		}
		g.Weight[e] += (mirror - here) / 2
		g.Weight[at] = g.Weight[e]
	}
	return nil
}

// BetweenRows returns K between the input rows. The copies of a row share its node's entries by their RowShare.
func (k *Kernel) BetweenRows(ctx context.Context, b budget.Budget) (*sparse.CSR, error) {
	const (
		csrEntryBytes = 16 // an int and a float64
		chunk         = 64 // few, since copies can make a row very long
	)
	rows := len(k.Node)
	start := make([]int, rows+1)
	for row, node := range k.Node {
		start[row+1] = start[row]
		k.visit(node, func(other int32, _ float64) { start[row+1] += int(k.Copies[other]) })
	}
	if err := b.Afford(csrEntryBytes*int64(start[rows]), "the kernel has an entry for every pair of copies; remove copies of rows first"); err != nil {
		return nil, err
	}
	members := vec.Members(k.Node, k.Copies)
	columns, weights := make([]int, start[rows]), make([]float64, start[rows])
	err := parallel.For(ctx, k.Threads, rows, chunk, func(_, lo, hi int) {
		var entries []entry
		for row := lo; row < hi; row++ {
			node := k.Node[row]
			entries = entries[:0]
			k.visit(node, func(other int32, weight float64) {
				for _, column := range members[other] {
					entries = append(entries, entry{column: column, weight: weight * (k.RowShare(row) * k.RowShare(int(column)))})
				}
			})
			slices.SortFunc(entries, entry.compare)
			for e, next := range entries {
				columns[start[row]+e], weights[start[row]+e] = int(next.column), next.weight
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return sparse.NewCSR(rows, rows, start, columns, weights), nil
}
