package laplacian

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
)

const (
	// An edge is strong for a node if it weighs this share of the node's heaviest.
	strong = 0.5
	// damping is the share of a node's value that interpolation takes from its neighbours.
	damping = 0.8
	// Interpolation leaves out aggregates with less than this share.
	leastShare = 0.08
	// A root needs this share of its strong edges to lead to nodes without a group.
	freeShare = 0.2
)

// aggregate groups the nodes about roots, and returns each node's group, or −1 for a node without
// edges. A node only ever follows an edge that is strong for it, to a root or to a follower of
// one, so no group spans a weak cut. Every group has two nodes or more.
func aggregate(g *Graph, heaviest []float64) (group []int32, count int) {
	group = slices.Repeat([]int32{-1}, g.nodes())
	for i := range group {
		if group[i] >= 0 {
			continue
		}
		index, weight := g.row(i)
		free, all := 0.0, 0.0
		for e, j := range index {
			if w := weight[e]; w > 0 && w >= strong*heaviest[j] {
				all += w
				free += w * float64(uint32(group[j])>>31)
			}
		}
		if free == 0 || free < freeShare*all {
			continue
		}
		group[i] = int32(count)
		for e, j := range index {
			if w := weight[e]; group[j] < 0 && w > 0 && w >= strong*heaviest[j] {
				group[j] = group[i]
			}
		}
		count++
	}
	rooted := slices.Clone(group)
	for i := range group {
		if group[i] >= 0 || heaviest[i] == 0 {
			continue
		}
		index, weight := g.row(i)
		best, top := strong*heaviest[i], int32(0)
		for e, j := range index {
			if weight[e] >= best && rooted[j] >= 0 {
				best, group[i] = weight[e], rooted[j]
			}
			if weight[e] == heaviest[i] {
				top = j
			}
		}
		if group[i] < 0 {
			if group[top] < 0 {
				group[top] = int32(count)
				count++
			}
			group[i] = group[top]
		}
	}
	return group, count
}

// interpolation returns the matrix P that gives each node a weighted mean of the groups' values:
// the value of its own group, after one Jacobi step. Leaving small shares out keeps the coarse
// graph sparse where the fine one has many dimensions, and keeps weak cuts sharp.
func interpolation(ctx context.Context, threads int, g *Graph, group []int32, groups int) (*Graph, error) {
	return buildRows(ctx, threads, g.nodes(), rowsPerChunk, func() func(int, *Graph) {
		shares := newAccumulator(groups)
		return func(i int, p *Graph) {
			if group[i] < 0 {
				return
			}
			index, weight := g.row(i)
			total := 0.0
			for e, j := range index {
				if w := weight[e]; w > 0 && group[j] >= 0 {
					shares.add(group[j], w)
					total += w
				}
			}
			shares.add(group[i], total*(1-damping)/damping)
			first, least, kept := len(p.Weight), leastShare*total/damping, 0.0
			candidates := shares.drain()
			if len(candidates) <= 3 { // too few to crowd the coarse graph
				least /= 8
			}
			for _, c := range candidates {
				if share := shares.take(c); share > least {
					p.Index, p.Weight, kept = append(p.Index, c), append(p.Weight, share), kept+share
				}
			}
			for e := first; e < len(p.Weight); e++ {
				p.Weight[e] /= kept
			}
		}
	})
}

// laplaceColumns returns the transpose of L·P, given Pᵀ and the row sums of g. Each row starts
// with the entries that the same row of Pᵀ has, in the same order.
func laplaceColumns(ctx context.Context, threads int, g *Graph, sums []float64, pt *Graph) (*Graph, error) {
	return buildRows(ctx, threads, pt.nodes(), 64, func() func(int, *Graph) {
		column := newAccumulator(g.nodes())
		return func(c int, product *Graph) {
			members, shares := pt.row(c)
			for e, i := range members {
				column.addRow(-shares[e], g, int(i))
			}
			for e, i := range members {
				product.Index, product.Weight = append(product.Index, i), append(product.Weight, column.take(i)+shares[e]*sums[i])
			}
			column.appendTo(product)
		}
	})
}

// galerkin returns the graph whose Laplacian is PᵀLP, given (L·P)ᵀ and P. The rows of P sum to 1,
// so those of the product sum to 0 and need no diagonal. Some weights may be negative.
func galerkin(ctx context.Context, threads int, lpt, p *Graph) (*Graph, error) {
	return buildRows(ctx, threads, lpt.nodes(), 64, func() func(int, *Graph) {
		row := newAccumulator(lpt.nodes())
		return func(c int, product *Graph) {
			index, weight := lpt.row(c)
			for e, i := range index {
				row.addRow(-weight[e], p, int(i))
			}
			row.take(int32(c))
			row.appendTo(product)
		}
	})
}

// transpose returns the transpose of a matrix with the given number of columns.
func transpose(m *Graph, columns int) *Graph {
	t := &Graph{Start: make([]int, columns+1), Index: make([]int32, len(m.Index)), Weight: make([]float64, len(m.Index))}
	for _, c := range m.Index {
		t.Start[c+1]++
	}
	for c := range columns {
		t.Start[c+1] += t.Start[c]
	}
	next := slices.Clone(t.Start)
	for i := range m.nodes() {
		index, weight := m.row(i)
		for e, c := range index {
			t.Index[next[c]], t.Weight[next[c]] = int32(i), weight[e]
			next[c]++
		}
	}
	return t
}

// buildRows assembles a sparse matrix in parallel. newWorker returns a function, with scratch
// space of its own, that appends the entries of one row to Index and Weight.
func buildRows(ctx context.Context, threads, rows, chunk int, newWorker func() func(row int, m *Graph)) (*Graph, error) {
	type worker struct {
		appendRow func(int, *Graph)
		buffer    Graph
	}
	workers := make([]*worker, parallel.Threads(threads))
	m := &Graph{Start: make([]int, rows+1)}
	parts, err := parallel.Map(ctx, threads, rows, chunk, func(id, lo, hi int) Graph {
		if workers[id] == nil {
			workers[id] = &worker{appendRow: newWorker()}
		}
		buffer := &workers[id].buffer
		buffer.Index, buffer.Weight = buffer.Index[:0], buffer.Weight[:0]
		for i := lo; i < hi; i++ {
			before := len(buffer.Index)
			workers[id].appendRow(i, buffer)
			m.Start[i+1] = len(buffer.Index) - before
		}
		return Graph{Index: slices.Clone(buffer.Index), Weight: slices.Clone(buffer.Weight)}
	})
	if err != nil {
		return nil, err
	}
	for i := range rows {
		m.Start[i+1] += m.Start[i]
	}
	m.Index, m.Weight = make([]int32, m.Start[rows]), make([]float64, m.Start[rows])
	return m, parallel.For(ctx, threads, rows, chunk, func(_, lo, _ int) {
		copy(m.Index[m.Start[lo]:], parts[lo/chunk].Index)
		copy(m.Weight[m.Start[lo]:], parts[lo/chunk].Weight)
	})
}

// An accumulator sums a sparse vector in a dense one, and remembers where.
type accumulator struct {
	values  []float64
	touched []int32 // may repeat a position whose sum has passed through 0
}

func newAccumulator(size int) *accumulator { return &accumulator{values: make([]float64, size)} }

func (a *accumulator) add(at int32, value float64) {
	if a.values[at] == 0 {
		a.touched = append(a.touched, at)
	}
	a.values[at] += value
}

// addRow adds scale times row i of m. It has no branch on the data, which would be mispredicted.
func (a *accumulator) addRow(scale float64, m *Graph, i int) {
	index, weight := m.row(i)
	a.touched = slices.Grow(a.touched, len(index))
	values, touched, count := a.values, a.touched[:cap(a.touched)], len(a.touched)
	for e, at := range index {
		old := values[at]
		values[at], touched[count] = old+scale*weight[e], at
		count += isZero(old)
	}
	a.touched = touched[:count]
}

func isZero(x float64) int {
	if x == 0 {
		return 1
	}
	return 0
}

// drain returns the positions in use, each of which the caller must take.
func (a *accumulator) drain() []int32 {
	touched := a.touched
	a.touched = touched[:0]
	return touched
}

// appendTo moves the entries that are not 0 to the end of m.
func (a *accumulator) appendTo(m *Graph) {
	for _, at := range a.drain() {
		if value := a.take(at); value != 0 {
			m.Index, m.Weight = append(m.Index, at), append(m.Weight, value)
		}
	}
}

func (a *accumulator) take(at int32) float64 {
	value := a.values[at]
	a.values[at] = 0
	return value
}
