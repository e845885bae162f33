package laplacian

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/lanczos/internal/cholesky"
	"github.com/diffmap/diffmap/lanczos/internal/csr"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

const width = krylov.Width

// A solver holds what all methods share. Its operator is A = D⁻¹L, which is self-adjoint in the
// inner product weighted by the degrees.
type solver struct {
	ctx   context.Context
	opt   Options
	graph *Graph
	edges *csr.Matrix   // of graph
	space *krylov.Space // its masses are the degrees

	degree, inverseDegree []float64
	piece                 []int32   // of each node
	volumes               []float64 // of the pieces: their sums of degrees
	volume                float64   // of the whole graph
	light                 []int     // see lightNodes
	lowDegree             []int32   // see cholesky.LowDegreeNodes

	products int     // panels multiplied so far
	progress float64 // the most that was reported
}

func newSolver(ctx context.Context, g *Graph, opt Options) (*solver, error) {
	degree, err := g.Degrees(ctx, opt.Threads)
	if err != nil {
		return nil, err
	}
	n := len(degree)
	piece := opt.Piece
	if piece == nil {
		piece, _ = g.Pieces(degree)
	}
	if len(piece) != n || slices.Min(piece) < 0 || int(slices.Max(piece)) >= n {
		return nil, fmt.Errorf("laplacian: Options.Piece must give each of the %d nodes a number from 0 to %d", n, n-1)
	}
	volumes := make([]float64, slices.Max(piece)+1)
	volume := 0.0
	for i, d := range degree {
		volumes[piece[i]] += d
		volume += d
	}
	if empty := slices.Index(volumes, 0); empty >= 0 {
		return nil, fmt.Errorf("laplacian: Options.Piece leaves out the number %d", empty)
	}
	return &solver{
		ctx: ctx, opt: opt, graph: g, edges: g.edges(), space: krylov.NewSpace(ctx, opt.Threads, degree),
		degree: degree, inverseDegree: csr.Reciprocals(degree),
		piece: piece, volumes: volumes, volume: volume,
		light: lightNodes(degree, volume), lowDegree: cholesky.LowDegreeNodes(g.edges()),
	}, nil
}

func (s *solver) nodes() int  { return len(s.degree) }
func (s *solver) pieces() int { return len(s.volumes) }

// operator returns A.
func (s *solver) operator() csr.Laplacian { return csr.Walk(s.edges, s.inverseDegree) }

// apply sets dst to A·src.
func (s *solver) apply(dst, src krylov.Panel) {
	x := []krylov.Panel{src}
	s.operator().Pass(s.space, []krylov.Panel{dst}, x, x)
}

// problem returns what every iteration is asked: count pairs, besides those of gap 0. The caller adds
// the operator and its tolerance.
func (s *solver) problem(count int) *krylov.Problem {
	return &krylov.Problem{
		Space: s.space, Known: s.nullVectors(s.pieces()), KnownCount: s.pieces(), Count: count,
		Monitor: func(_ []float64, progress float64) error {
			s.report(iterationShare * progress)
			return nil
		},
	}
}

// nullVectors returns the first count vectors of gap 0, orthonormal: the constant, and then the
// contrasts. Column j is 0 on the pieces before j − 1, own[j] on that piece, and later[j] after it.
func (s *solver) nullVectors(count int) []krylov.Panel {
	volumeFrom := make([]float64, s.pieces()+1) // of each piece and all after it
	for p, volume := range slices.Backward(s.volumes) {
		volumeFrom[p] = volumeFrom[p+1] + volume
	}
	panels := s.space.TakeMany(krylov.Panels(count))
	own, later := make([]float64, len(panels)*width), make([]float64, len(panels)*width)
	later[0] = 1 / math.Sqrt(volumeFrom[0])
	for j := 1; j < count; j++ {
		ratio := math.Sqrt(volumeFrom[j]) / math.Sqrt(s.volumes[j-1])
		length := math.Sqrt(volumeFrom[j-1])
		own[j] = ratio / length
		later[j] = -1 / (ratio * length)
	}
	for p, panel := range panels {
		s.space.Each(func(strip *krylov.Strip) {
			rows := strip.Of(panel)
			clear(rows)
			for i, piece := range s.piece[strip.Lo:strip.Hi] {
				row := rows[i*width:][:width]
				ownColumn := int(piece) + 1 - p*width
				copy(row[:max(0, min(ownColumn, width))], later[p*width:])
				if 0 <= ownColumn && ownColumn < width {
					row[ownColumn] = own[piece+1]
				}
			}
		})
	}
	return panels
}

// collect measures count columns of panels afresh, from column first on, and adds them to the
// result in order. Contrasts get the gap 0. It uses the panels up.
func (s *solver) collect(result *Result, panels []krylov.Panel, first, count int, contrasts bool) {
	var gaps, residuals []float64
	for _, panel := range panels[:krylov.Panels(first+count)] {
		panelGaps, panelResiduals := s.rayleigh(panel)
		if !contrasts && len(s.light) > 0 {
			panelGaps, panelResiduals = s.solveLightNodes(panel, panelGaps)
		}
		gaps = append(gaps, panelGaps...)
		residuals = append(residuals, panelResiduals...)
	}
	gaps, residuals = gaps[first:], residuals[first:]
	for j, gap := range gaps {
		if contrasts || gap < 0 {
			gaps[j] = 0
			residuals[j] = math.Hypot(gap, residuals[j]) // the residual is orthogonal to the vector
		}
	}
	vectors := s.space.Vectors(panels, first, count)
	for _, j := range new(radix.Sorter).Order(gaps[:count]) {
		result.Gaps = append(result.Gaps, gaps[j])
		result.Residuals = append(result.Residuals, residuals[j])
		result.Vectors = append(result.Vectors, vectors[j])
	}
}

// rayleigh returns the gaps and residuals of a panel's columns, from a new product.
func (s *solver) rayleigh(panel krylov.Panel) (gaps, residuals []float64) {
	product := s.space.Take()
	defer s.space.Release(product)
	s.apply(product, panel)
	s.products++
	return s.space.Rayleigh(panel, product)
}

// iterationShare is the progress reported when the residuals have converged. The rest is for the checks.
const iterationShare = 0.9

// report passes on progress from 0 to 1, if it has risen.
func (s *solver) report(progress float64) {
	const total = 1000
	if s.opt.Progress != nil && progress > s.progress {
		s.progress = progress
		s.opt.Progress(int64(progress*total), total)
	}
}
