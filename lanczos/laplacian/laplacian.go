// Package laplacian finds the slowest modes of the random walk on a weighted graph: the largest
// eigenpairs of S = D^−½ K D^−½, where D holds the row sums of K. It stays accurate and fast when
// eigenvalues repeat, or crowd within 1e-12 of 1, or the graph has several connected components, here
// called pieces.
//
// It works with the spectral gaps g = 1 − λ and the vectors ψ = D^−½ v, which solve Lψ = g·Dψ for the
// Laplacian (Lψ)_i = Σ K_ij (ψ_i − ψ_j). In that form a tiny gap is not lost beside 1.
package laplacian

// To follow a solve, read Smallest below, and then choose.go, which picks among dense.go, lanczos.go and
// preconditioned.go. The iterations themselves are in ../internal/krylov.

import (
	"context"
	"fmt"
	"math"

	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// A Method is a way to solve the eigenproblem. All give the same accuracy.
type Method string

// The methods. Auto chooses from the graph and from work counts; the others are for tests.
const (
	Auto      Method = ""
	Dense     Method = "dense"     // for tiny graphs, or most of a spectrum
	Lanczos   Method = "lanczos"   // for ordinary gaps
	Cholesky  Method = "cholesky"  // for tiny gaps, on curves and other thin graphs
	Multigrid Method = "multigrid" // for tiny gaps, on any graph
)

// Options tunes Smallest. The zero value is ready to use.
type Options struct {
	// Threads is the number of goroutines. Zero means all cores.
	Threads int
	// Piece, if not nil, is the result of Pieces under any numbering from 0, which then sets the
	// order of the contrasts.
	Piece []int32
	// MaxBytes, if positive, is the most memory that the solver may need.
	MaxBytes int64
	// Method forces a method.
	Method Method
	// Progress, if not nil, is told how far the residuals have come. done never falls.
	Progress func(done, total int64)
}

// Result holds eigenpairs of S, and says how far to trust them.
type Result struct {
	Gaps      []float64   // 1 − λ, ascending
	Vectors   [][]float64 // orthonormal, but only to about 1e-5 if a degree is below 1e-6 of the mean
	Residuals []float64   // ‖Sv − λv‖, recomputed at the end
	// NextGap estimates the first gap not returned, closely if it is near the last one. It is NaN
	// if there is none.
	NextGap  float64
	Products int    // vectors multiplied by the graph or its inverse
	Method   Method // the one that gave the answer
}

const (
	// relativeTolerance gives every gap about six digits, however small it is.
	relativeTolerance = 1e-6
	// absoluteTolerance lies just above the rounding error of a product with the graph.
	absoluteTolerance = 1e-14
)

// Tolerance returns 1e-6·gap + 1e-14, the bound on the residual of a pair with that gap. It also
// bounds the error of the gap, so two gaps within twice this may be one repeated eigenvalue.
func Tolerance(gap float64) float64 { return relativeTolerance*max(gap, 0) + absoluteTolerance }

// Smallest returns the k smallest gaps and their eigenvectors, leaving out the trivial pair
// v ∝ √degree. Every pair meets ‖Sv − λv‖ ≤ 1e-6·gap + 1e-14, and a fresh random start has
// confirmed that no smaller gap, nor a copy of a repeated one, is missing. If that takes too much
// work, the error wraps [github.com/diffmap/diffmap/lanczos.ErrNotConverged].
//
// On a graph in P pieces the first P − 1 gaps are 0. Their ψ are contrasts, constant on each
// piece: piece 0 against the rest, then piece 1 against those after it, and so on.
func Smallest(ctx context.Context, g *Graph, k int, opt Options) (*Result, error) {
	n := g.nodes()
	if k < 1 || k >= n {
		return nil, fmt.Errorf("laplacian: %d eigenpairs of a graph of %d nodes; ask for at least 1 and fewer than the nodes", k, max(n, 0))
	}
	method := opt.Method
	if method == Auto {
		method = firstMethod(n, k)
	}
	if need := bytesFor(method, n, len(g.Index), k); opt.MaxBytes > 0 && need > opt.MaxBytes {
		return nil, &MemoryError{need, opt.MaxBytes}
	}
	s, err := newSolver(ctx, g, opt)
	if err != nil {
		return nil, err
	}
	defer s.space.Shrink()
	result, err := s.smallest(method, k)
	if err != nil {
		return nil, fmt.Errorf("laplacian: %w", err)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for j, gap := range result.Gaps {
		if !(result.Residuals[j] <= Tolerance(gap)) {
			return nil, fmt.Errorf("laplacian: %w: pair %d has the gap %.3g and the residual %.3g; is the graph symmetric?",
				krylov.ErrNotConverged, j+1, gap, result.Residuals[j])
		}
	}
	s.report(1)
	return result, nil
}

// smallest takes the contrasts first, and solves for the rest of the k pairs.
func (s *solver) smallest(first Method, k int) (*Result, error) {
	result := &Result{NextGap: math.NaN(), Method: first}
	contrasts := min(k, s.pieces()-1)
	if contrasts > 0 {
		s.collect(result, s.nullVectors(1+contrasts), 1, contrasts, true)
	}
	switch {
	case k < s.pieces()-1: // the next pair is a contrast too
		result.NextGap = 0
	case s.pieces() < s.nodes():
		count := k - contrasts
		pairs, method, err := s.solve(first, max(count, 1)) // NextGap needs a pair even if none is wanted
		if err != nil {
			return nil, err
		}
		result.Method = method
		s.collect(result, pairs.Vectors, pairs.First, count, false)
		if count < len(pairs.Values) {
			result.NextGap = max(pairs.Values[count], result.Gaps[k-1])
		}
	}
	result.Products = s.products * width
	return result, nil
}
