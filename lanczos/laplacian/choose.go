package laplacian

import (
	"fmt"

	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// firstMethod returns Dense where that is cheapest, and otherwise Lanczos.
func firstMethod(nodes, k int) Method {
	if nodes <= 200+4*k {
		return Dense
	}
	return Lanczos
}

// solve finds count pairs beyond the trivial ones, starting with result.Method.
func (s *solver) solve(result *Result, count int) (*krylov.Pairs, error) {
	switch result.Method {
	case Dense:
		return s.dense(count)
	case Lanczos, Multigrid:
		return s.lanczos(count, 100_000)
	}
	return nil, fmt.Errorf("unknown method %q", result.Method)
}
