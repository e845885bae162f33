package laplacian

import (
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// dense diagonalises I − S in full, with the trivial vectors lifted above all other gaps.
func (s *solver) dense(count int) (*krylov.Pairs, error) {
	const lift = 2.5
	n := len(s.Mass)
	root, trivial := make([]float64, n), make([]float64, n)
	for i, degree := range s.Mass {
		root[i] = math.Sqrt(degree)
		trivial[i] = root[i] / math.Sqrt(s.volumes[s.piece[i]])
	}
	a := dense.New(n, n)
	for i := range n {
		row := a.Row(i)
		for j, piece := range s.piece {
			if piece == s.piece[i] {
				row[j] = lift * trivial[i] * trivial[j]
			}
		}
		index, weight := s.graph.row(i)
		for e, j := range index {
			row[j] -= weight[e] / root[i] / root[j]
		}
		row[i] += 1 - s.graph.loop(i)/s.Mass[i]
	}
	values, vectors, err := dense.Eigen(s.ctx, a)
	if err != nil {
		return nil, err
	}
	pairs := &krylov.Pairs{Values: values[:n-s.pieces()]}
	for first := 0; first < count; first += width {
		panel := s.Take()
		for j := first; j < min(first+width, count); j++ {
			for i, entry := range vectors.Row(j) {
				panel[i*width+j-first] = entry / root[i]
			}
		}
		pairs.Vectors = append(pairs.Vectors, panel)
	}
	return pairs, nil
}
