package laplacian

import (
	"context"
	"slices"
)

const (
	// An edge is strong for a node if it weighs this share of the node's heaviest.
	strong = 0.5
	// damping is the share of a node's value that interpolation takes from its neighbours.
	damping = 0.8
	// Interpolation leaves out aggregates with less than this share.
	leastShare = 0.08
	// A root needs this share of its strong edges to lead to nodes without a group.
	freeShare = 0.1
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
