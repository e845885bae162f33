package kernel

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// Nodes are the states of the random walk. A node stands for a row and all its copies, and a step
// onto it lands on each of them in proportion to its row weight.
type Nodes struct {
	Node      []int32   // row → node
	Copies    []int32   // node → its number of rows
	Degree    []float64 // node → its row sum of K, the diagonal of D
	Volume    float64   // the sum of all degrees
	CopyPower float64   // as in Rule

	// RowWeights has the weight of each row, scaled to a mean of 1. It is nil if all are equal.
	RowWeights []float64
	mass       []float64 // node → the sum of its RowWeights; nil without those
	factor     []float64 // node → its Weight; nil if all are 1
	point      []int32   // node → its distinct point; nil if that has the same number

	// Piece is each node's piece of the graph before bridging. The first MappedPieces shape the map,
	// and are numbered from the largest. Any further ones are stranded: see [Nodes.Stranded].
	Piece        []int32
	MappedPieces int
}

// negligibleWeight stands in for a row weight of 0, as a share of the largest, so that every node has
// a degree to divide by. Its square root is lost in rounding beside 1.
const negligibleWeight = 0x1p-200

// NodesOfRows returns so many nodes, which have no edges yet, given the node of each row and its
// weight. rowWeights may be nil.
func NodesOfRows(node []int32, count int, rowWeights []float64, copyPower float64) Nodes {
	n := Nodes{Node: node, Copies: vec.Tally(node, count), CopyPower: copyPower}
	if rowWeights != nil && !vec.Constant(rowWeights) {
		largest := slices.Max(rowWeights)
		n.RowWeights = vec.Map(rowWeights, func(weight float64) float64 { return max(weight/largest, negligibleWeight) })
		floats.Scale(1/vec.Mean(n.RowWeights), n.RowWeights)
		n.mass = make([]float64, count)
		for row, weight := range n.RowWeights {
			n.mass[node[row]] += weight
		}
	}
	if n.mass != nil || copyPower > 0 && count < len(node) {
		n.factor = make([]float64, count)
		for i, copies := range n.Copies {
			// Row weights count at least by their square root, also under a kernel that ignores copies.
			n.factor[i] = math.Pow(float64(copies), copyPower) * math.Pow(n.Mass(i)/float64(copies), max(copyPower, 0.5))
		}
	}
	return n
}

// nodeOfRow returns the node of each row, given the distinct point of each node and of each row.
func nodeOfRow(pointOfNode, pointOfRow []int32) []int32 {
	nodeOfPoint := make([]int32, len(pointOfNode))
	for node, point := range pointOfNode {
		nodeOfPoint[point] = int32(node)
	}
	return vec.Pick(nodeOfPoint, pointOfRow)
}

// Stranded reports whether a node has no neighbours outside a tiny piece, because it is equally far from
// much of the table, or isolated in a given graph. Such nodes take no part in the eigenproblem, and lie
// at the origin.
func (n *Nodes) Stranded(node int) bool { return int(n.Piece[node]) >= n.MappedPieces }

// PieceCount returns the number of pieces before bridging, the stranded ones included.
func (n *Nodes) PieceCount() int { return int(slices.Max(n.Piece)) + 1 }

// Rank returns a node's place in the order that breaks ties, which is that of the distinct points. It
// depends neither on the order of a table's rows nor on the method of the search.
func (n *Nodes) Rank(node int) int {
	if n.point == nil {
		return node
	}
	return int(n.point[node])
}

// NumberPieces renumbers Piece and sets MappedPieces. Pieces go by their input rows, most first, and
// equal ones by their first Rank. But those whose nodes are all tied come last, as stranded.
func (n *Nodes) NumberPieces(tied func(node int) bool) {
	type piece struct{ old, stranded, rows, rank int }
	pieces := slices.Repeat([]piece{{stranded: 1, rank: math.MaxInt}}, n.PieceCount())
	for node, old := range n.Piece {
		p := &pieces[old]
		p.old, p.rows, p.rank = int(old), p.rows+int(n.Copies[node]), min(p.rank, n.Rank(node))
		if p.stranded == 1 && !tied(node) {
			p.stranded = 0
		}
	}
	number := make([]int32, len(pieces))
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.rows == 0 })
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Or(a.stranded-b.stranded, b.rows-a.rows, a.rank-b.rank) })
	n.MappedPieces = 0
	for place, p := range pieces {
		number[p.old] = int32(place)
		n.MappedPieces += 1 - p.stranded
	}
	for node, old := range n.Piece {
		n.Piece[node] = number[old]
	}
}

// Mass returns how much of the table a node stands for, in rows: the sum of its rows' weights, which is
// their number if the rows have no weights. All masses add up to the number of rows.
func (n *Nodes) Mass(node int) float64 {
	if n.mass == nil {
		return float64(n.Copies[node])
	}
	return n.mass[node]
}

// Weightless reports whether all rows of a node have the weight 0.
func (n *Nodes) Weightless(node int) bool { return n.Mass(node) < math.Sqrt(negligibleWeight) }

// RowShare returns the part of its node's mass that a row has.
func (n *Nodes) RowShare(row int) float64 {
	if n.mass == nil {
		return 1 / float64(n.Copies[n.Node[row]])
	}
	return n.RowWeights[row] / n.mass[n.Node[row]]
}

// Weight returns the factor Mass^CopyPower that a node gives to its edges.
func (n *Nodes) Weight(node int) float64 {
	if n.factor == nil {
		return 1
	}
	return n.factor[node]
}

// Count returns how many states of the walk a node stands for: its copies if they count as
// separate rows, and otherwise 1.
func (n *Nodes) Count(node int) float64 {
	if n.CopyPower == 1 {
		return float64(n.Copies[node])
	}
	return 1
}

// Counted returns the sum of Count over all nodes.
func (n *Nodes) Counted() int {
	if n.CopyPower == 1 {
		return len(n.Node)
	}
	return len(n.Degree)
}

// TopRows returns up to count rows whose nodes score highest, and of equal ones the earliest.
func (n *Nodes) TopRows(count int, score func(node int) float64) []int {
	return vec.Largest(len(n.Node), count, func(row int) float64 { return score(int(n.Node[row])) })
}
