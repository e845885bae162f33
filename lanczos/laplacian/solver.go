package laplacian

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

const width = krylov.Width

// A solver holds what all methods share. Its operator is A = D⁻¹L, which is self-adjoint in the
// inner product weighted by the degrees.
type solver struct {
	*krylov.Space
	ctx      context.Context
	opt      Options
	graph    *Graph
	inverse  []float64 // of the degrees
	piece    []int32
	volumes  []float64 // of the pieces: their sums of degrees
	volume   float64   // of the whole graph
	light    []int     // see lightNodes
	products int       // with panels
	progress float64
}

func newSolver(ctx context.Context, g *Graph, opt Options) (*solver, error) {
	degree, err := g.Degrees(ctx, opt.Threads)
	if err != nil {
		return nil, err
	}
	n := len(degree)
	s := &solver{Space: krylov.NewSpace(ctx, opt.Threads, degree), ctx: ctx, opt: opt, graph: g, piece: opt.Piece}
	if s.piece == nil {
		s.piece, _ = g.Pieces(degree)
	}
	if len(s.piece) != n || slices.Min(s.piece) < 0 || int(slices.Max(s.piece)) >= n {
		return nil, fmt.Errorf("laplacian: Options.Piece must give each of the %d nodes a number from 0 to %d", n, n-1)
	}
	s.inverse, s.volumes = reciprocals(degree), make([]float64, slices.Max(s.piece)+1)
	for i, d := range degree {
		s.volumes[s.piece[i]] += d
		s.volume += d
	}
	if empty := slices.Index(s.volumes, 0); empty >= 0 {
		return nil, fmt.Errorf("laplacian: Options.Piece leaves out the number %d", empty)
	}
	s.light = lightNodes(degree, s.volume)
	return s, nil
}

func (s *solver) pieces() int { return len(s.volumes) }

// laplace sets dst to the strip's rows of L·x.
func (g *Graph) laplace(t *krylov.Strip, dst []float64, x krylov.Panel) {
	simd.Differences(dst, t.Of(x), g.Start[t.Lo:], g.Index, g.Weight, x)
}

// walkRows returns the function that sets dst to a strip's rows of L·x, times inverse.
func (g *Graph) walkRows(inverse []float64) func(t *krylov.Strip, dst []float64, x krylov.Panel) {
	return func(t *krylov.Strip, dst []float64, x krylov.Panel) {
		g.laplace(t, dst, x)
		simd.Blend(dst, 0, dst, 1, inverse[t.Lo:], dst)
	}
}

func reciprocals(x []float64) []float64 {
	inverse := make([]float64, len(x))
	for i, value := range x {
		inverse[i] = 1 / value
	}
	return inverse
}

func (s *solver) apply(dst, src krylov.Panel) {
	rows := s.graph.walkRows(s.inverse)
	s.Each(func(t *krylov.Strip) { rows(t, t.Of(dst), src) })
}

// trivial returns the first count vectors of gap 0: the constant, and then the contrasts.
func (s *solver) trivial(count int) []krylov.Panel {
	after := make([]float64, s.pieces()+1) // after[p] is the volume from piece p on
	for p, volume := range slices.Backward(s.volumes) {
		after[p] = after[p+1] + volume
	}
	// Column j is inside[j] on piece j − 1, and beyond[j] on later pieces.
	panels := make([]krylov.Panel, krylov.Panels(count))
	inside, beyond := make([]float64, len(panels)*width), make([]float64, len(panels)*width)
	beyond[0] = 1 / math.Sqrt(after[0])
	for j := 1; j < count; j++ {
		ratio, length := math.Sqrt(after[j])/math.Sqrt(s.volumes[j-1]), math.Sqrt(after[j-1])
		inside[j], beyond[j] = ratio/length, -1/(ratio*length)
	}
	for p := range panels {
		panels[p] = s.Take()
		s.Each(func(t *krylov.Strip) {
			rows := t.Of(panels[p])
			clear(rows)
			for i, piece := range s.piece[t.Lo:t.Hi] {
				row, own := rows[i*width:][:width], int(piece)+1-p*width
				copy(row[:max(0, min(own, width))], beyond[p*width:])
				if 0 <= own && own < width {
					row[own] = inside[piece+1]
				}
			}
		})
	}
	return panels
}

// collect measures count columns of panels afresh, from column first on, and adds them to the
// result in order. It uses the panels up.
func (s *solver) collect(result *Result, panels []krylov.Panel, first, count int, contrasts bool) {
	var gaps, residuals []float64
	for _, panel := range panels[:krylov.Panels(first+count)] {
		g, r := s.measure(panel)
		if !contrasts && len(s.light) > 0 {
			g, r = s.polish(panel, g)
		}
		gaps, residuals = append(gaps, g...), append(residuals, r...)
	}
	gaps, residuals = gaps[first:], residuals[first:]
	for j, gap := range gaps {
		if contrasts || gap < 0 {
			gaps[j], residuals[j] = 0, math.Hypot(gap, residuals[j])
		}
	}
	vectors := s.Vectors(panels, first, count)
	for _, j := range sortedIndices(count, func(j int) float64 { return gaps[j] }) {
		result.Gaps, result.Residuals = append(result.Gaps, gaps[j]), append(result.Residuals, residuals[j])
		result.Vectors = append(result.Vectors, vectors[j])
	}
}

// measure returns the gaps and residuals of a panel's columns.
func (s *solver) measure(panel krylov.Panel) (gaps, residuals []float64) {
	product := s.Take()
	defer s.Release(product)
	s.apply(product, panel)
	s.products++
	return s.Measure(panel, product)
}

func (s *solver) report(progress float64) {
	const total = 1000
	if s.opt.Progress != nil && progress > s.progress {
		s.progress = progress
		s.opt.Progress(int64(progress*total), total)
	}
}
