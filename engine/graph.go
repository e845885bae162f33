package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/james-bowman/sparse"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// FitGraph computes the diffusion map of a kernel that the caller has made: a symmetric matrix of
// affinities, none negative. Its diagonal counts as given, and entries for one place add up.
// Of opt it takes Components, Accuracy, Time, Convention, Alpha and Resources.
func FitGraph(ctx context.Context, affinity *sparse.CSR, opt Options) (*Map, error) {
	if err := opt.ValidateForGraph(); err != nil {
		return nil, err
	}
	m := &Map{options: opt.clone()}
	stop := stopwatch(&m.seconds.Graph)
	kernel, err := copyKernel(affinity)
	if err != nil {
		return nil, err
	}
	n := len(kernel.Loop)
	components, err := componentCount(opt, n, n)
	if err != nil {
		return nil, err
	}
	if err := symmetrize(ctx, &kernel); err != nil {
		return nil, err
	}
	m.walk = &Walk{Kernel: kernel, Node: vec.Sequence[int32](0, n), Copies: slices.Repeat([]int32{1}, n), threads: opt.Threads}
	if err := m.walk.sumDegrees(ctx); err != nil {
		return nil, err
	}
	m.piece = m.walk.partition()
	stop()
	if err := m.solve(ctx, components); err != nil {
		return nil, err
	}
	if err := m.finish(ctx, components); err != nil {
		return nil, err
	}
	return m, nil
}

// ValidateForGraph is Validate for FitGraph.
func (o Options) ValidateForGraph() error {
	rest := o
	rest.Components, rest.Accuracy, rest.Time, rest.Convention, rest.Alpha, rest.Resources = 0, 0, nil, "", 0, Resources{}
	if !reflect.ValueOf(rest).IsZero() {
		return errors.New("a given graph has no columns or distances: only --components, --accuracy, --time, --convention and --alpha apply")
	}
	return o.validateValues()
}

// copyKernel checks a matrix, and copies it with each row's columns in order and none twice.
func copyKernel(affinity *sparse.CSR) (k laplacian.Graph, err error) {
	if affinity == nil {
		return k, errors.New("there is no graph to map")
	}
	raw := affinity.RawMatrix()
	if raw.I != raw.J || raw.I > math.MaxInt32 {
		return k, fmt.Errorf("the graph's matrix is %d × %d; it must be square", raw.I, raw.J)
	}
	if !isOffsets(raw.Indptr, raw.I, len(raw.Ind)) || len(raw.Data) != len(raw.Ind) {
		return k, errors.New("the graph's row pointers do not fit its entries")
	}
	k = laplacian.Graph{Start: make([]int, 1, raw.I+1), Loop: make([]float64, raw.I),
		Index: make([]int32, 0, len(raw.Ind)), Weight: make([]float64, 0, len(raw.Ind))}
	var row []entry
	for i := range raw.I {
		row = row[:0]
		for e := raw.Indptr[i]; e < raw.Indptr[i+1]; e++ {
			switch j, weight := raw.Ind[e], raw.Data[e]; {
			case j < 0 || j >= raw.J:
				return k, fmt.Errorf("row %d of the graph has an entry in column %d of %d", i+1, j+1, raw.J)
			case !isWeight(weight):
				return k, fmt.Errorf("the graph has %g in row %d, column %d; affinities must be finite and not negative", weight, i+1, j+1)
			case j == i:
				k.Loop[i] += weight
			case weight > 0:
				row = append(row, entry{int32(i), int32(j), weight})
			}
		}
		slices.SortStableFunc(row, entry.compare)
		for e, next := range row {
			if e == 0 || next.column != row[e-1].column {
				k.Index, k.Weight = append(k.Index, next.column), append(k.Weight, 0)
			}
			k.Weight[len(k.Weight)-1] += next.weight
		}
		k.Start = append(k.Start, len(k.Index))
	}
	return k, nil
}

// isOffsets reports whether start splits so many entries into so many rows.
func isOffsets(start []int, rows, entries int) bool {
	return rows >= 0 && len(start) == rows+1 && start[0] == 0 && start[rows] == entries && slices.IsSorted(start)
}

// symmetrize replaces mirrored entries, which must agree to float32's precision, by their mean.
func symmetrize(ctx context.Context, k *laplacian.Graph) error {
	for i := range k.Loop {
		if i%nodeChunk == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		for e := k.Start[i]; e < k.Start[i+1]; e++ {
			j, here, mirror := k.Index[e], k.Weight[e], 0.0
			at, found := slices.BinarySearch(k.Index[k.Start[j]:k.Start[j+1]], int32(i))
			if at += k.Start[j]; found {
				mirror = k.Weight[at]
			}
			if !found || math.Abs(here-mirror) > 1e-6*here {
				return fmt.Errorf("the graph is not symmetric: row %d, column %d holds %g, but row %d, column %d holds %g. "+
					"Use the larger or the mean of each such pair", i+1, j+1, here, j+1, i+1, mirror)
			}
			k.Weight[e] += (mirror - here) / 2
			k.Weight[at] = k.Weight[e]
		}
	}
	return nil
}

// Kernel returns K between the input rows, with bridges and after α, so that FitGraph of it gives
// this map. Where copies count as one row, they share that row's weights equally.
func (m *Map) Kernel(ctx context.Context) (*sparse.CSR, error) {
	w, k := m.walk, &m.walk.Kernel
	members := membersOf(w.Node, w.Copies)
	visit := func(node int32, edge func(other int32, weight float64)) {
		if k.Loop[node] > 0 {
			edge(node, k.Loop[node])
		}
		for e := k.Start[node]; e < k.Start[node+1]; e++ {
			if k.Weight[e] > 0 {
				edge(k.Index[e], k.Weight[e])
			}
		}
	}
	rows := len(w.Node)
	start := make([]int, rows+1)
	for row, node := range w.Node {
		start[row+1] = start[row]
		visit(node, func(other int32, _ float64) { start[row+1] += int(w.Copies[other]) })
	}
	if limit, lacking := m.options.MemoryLimit(), 16*int64(start[rows])-m.spareBytes(); lacking > 0 {
		return nil, &MemoryError{limit + lacking, limit, "the kernel has an entry for every pair of copies; remove copies of rows first"}
	}
	columns, weights := make([]int, start[rows]), make([]float64, start[rows])
	err := parallel.For(ctx, w.threads, rows, 64, func(_, lo, hi int) {
		var entries []entry
		for row := lo; row < hi; row++ {
			node := w.Node[row]
			entries = entries[:0]
			visit(node, func(other int32, weight float64) {
				for _, column := range members[other] {
					entries = append(entries, entry{column: column, weight: weight / (float64(w.Copies[node]) * float64(w.Copies[other]))})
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

func (a entry) compare(b entry) int {
	return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column))
}

// membersOf lists the rows of each group, given each row's group and the groups' sizes.
func membersOf(group, sizes []int32) [][]int32 {
	members, all := make([][]int32, len(sizes)), make([]int32, len(group))
	for g, size := range sizes {
		members[g], all = all[:0:size], all[size:]
	}
	for row, g := range group {
		members[g] = append(members[g], int32(row))
	}
	return members
}
