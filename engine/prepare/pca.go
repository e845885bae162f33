package prepare

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// A PCA holds leading principal components. The scores of a row x are (x − Mean)·Axes.
type PCA struct {
	Mean       []float64 `json:"mean"`       // of each column
	Axes       []float64 `json:"-"`          // columns × components, row after row
	Shares     []float64 `json:"shares"`     // of the total variance, for each component, descending
	Deviations []float64 `json:"deviations"` // the population deviation of each component's scores
}

// Principal returns the first k principal components of p. Their axes are orthonormal, and their
// scores are the classical multidimensional scaling of p. Each is signed so that its score of
// largest magnitude is positive. If both signs come within a relative 1e-4 of that, its largest
// loading is positive instead, so that the order of the rows does not decide.
func Principal(ctx context.Context, p *points.Points, k, threads int) (*PCA, error) {
	return WeightedPrincipal(ctx, p, nil, k, threads)
}

// WeightedPrincipal is Principal for rows with weights, as in Options.RowWeights.
func WeightedPrincipal(ctx context.Context, p *points.Points, weights []float64, k, threads int) (*PCA, error) {
	positive, err := positiveRows(weights, p.Len())
	if err != nil {
		return nil, err
	}
	if positive != nil {
		p, weights = p.Select(vec.Narrow(positive)), vec.Pick(weights, positive)
	}
	rows, columns := p.Dims()
	if limit := min(rows-1, columns); k < 1 || k > limit {
		return nil, fmt.Errorf("%d rows of %d columns have %d principal components, not %d", rows, columns, max(0, limit), k)
	}
	b := &batch{rows: p, weights: normalized(weights), threads: threads}
	if err := b.checkFinite(ctx); err != nil {
		return nil, err
	}
	pca, _, err := b.principal(ctx, slices.Repeat([]float64{1}, columns), k)
	return pca, err
}

// project learns the principal axes of the scaled variables.
func (f *fitter) project(ctx context.Context) (step, error) {
	b, k := f.batch, f.opt.PCA
	if k == 0 {
		return nil, nil
	}
	rows, used := b.rows.Len(), countNonzero(f.factors)
	if limit := min(rows-1, used); k > limit && rows > 1 {
		return nil, notice.Refusef(BadColumn, "{pca %d} is too many for %d rows of %d columns; use at most %d", k, rows, used, limit)
	}
	// Besides the scores and the axes, the solver holds about 2k + 100 vectors.
	if err := b.afford(pages.DenseBytes(rows, k)+pages.DenseBytes(3*k+100, len(f.factors)), notice.Phrasef("lower {pca}")); err != nil {
		return nil, err
	}
	pca, scores, err := b.principal(ctx, f.factors, k)
	if err != nil {
		return nil, err
	}
	if !f.opt.Whiten {
		f.noise = rounding * pca.Deviations[0]
		return pca, b.setScores(scores)
	}
	pca = pca.whitened()
	f.noise = rounding
	if kept := len(pca.Shares); kept < k {
		b.say(notice.Notef(FewerComponents, "Only %d of the %d principal components vary; whitening left out the rest.", kept, k))
	}
	return f.take(ctx, pca)
}

func (c *PCA) apply(ctx context.Context, b *batch) error {
	scores, err := c.Scores(ctx, b.rows, b.threads)
	if err != nil {
		return err
	}
	return b.setScores(scores)
}

func (b *batch) setScores(scores *mat.Dense) error {
	raw := scores.RawMatrix()
	b.names = nil
	return b.setRows(dense.View(raw.Rows, raw.Cols, raw.Data))
}

func (c *PCA) width(columns int) int { return widthIf(c.fits(columns), len(c.Shares)) }

// principal is Principal for the rows times factors, which the axes take in. It also returns the scores.
func (b *batch) principal(ctx context.Context, factors []float64, k int) (*PCA, *mat.Dense, error) {
	stats, err := b.summaries(ctx)
	if err != nil {
		return nil, nil, err
	}
	total := floats.Norm(spread(stats, factors), 2)
	if total == 0 {
		return nil, nil, ErrAllEqual
	}
	// In units of the total deviation, the eigenvalues of the covariance are the shares.
	x := centered{
		p: b.rows, weights: b.weights,
		mean:    vec.Map(stats, func(s summary) float64 { return s.mean }),
		factors: vec.Map(factors, func(factor float64) float64 { return factor / total }),
	}
	if !vec.Finite(total) || !vec.All(x.factors, vec.Finite) {
		return nil, nil, notice.Refusef(BadColumn, "the rows deviate by %g, which is beyond a PCA in float64; change their unit", total)
	}
	shares, axes, err := x.eigenpairs(ctx, stats, k, b.threads)
	if err != nil {
		return nil, nil, err
	}
	pca := &PCA{Mean: x.mean, Axes: axes.Data, Shares: shares, Deviations: make([]float64, k)}
	for j, factor := range factors {
		floats.Scale(factor, axes.Row(j))
	}
	for c, share := range shares {
		shares[c] = min(max(share, 0), 1)
		pca.Deviations[c] = total * math.Sqrt(shares[c])
	}
	scores, err := pca.Scores(ctx, b.rows, b.threads)
	if err != nil {
		return nil, nil, err
	}
	pca.orient(scores)
	return pca, scores, nil
}

// orient gives each axis, and its scores, the sign that Principal describes.
func (c *PCA) orient(scores *mat.Dense) {
	axes := mat.NewDense(len(c.Mean), len(c.Shares), c.Axes)
	for j := range c.Shares {
		column, loadings := mat.Col(nil, j, scores), mat.Col(nil, j, axes)
		span := spanOf(column)
		leader := span.high + span.low
		if min(span.high, -span.low) >= span.largest()*cutoff.Leading {
			limit := spanOf(loadings).largest() * cutoff.Leading
			leader = loadings[slices.IndexFunc(loadings, func(x float64) bool { return !(math.Abs(x) < limit) })]
		}
		if leader < 0 {
			scores.SetCol(j, floats.ScaleTo(column, -1, column))
			axes.SetCol(j, floats.ScaleTo(loadings, -1, loadings))
		}
	}
}

// Scores returns the coordinates of the rows of p along the axes, rows × components.
func (c *PCA) Scores(ctx context.Context, p *points.Points, threads int) (*mat.Dense, error) {
	rows, columns := p.Dims()
	if rows == 0 || !c.fits(columns) {
		return nil, fmt.Errorf("a PCA of %d columns cannot project %d rows of %d columns", len(c.Mean), rows, columns)
	}
	k := len(c.Shares)
	scores, axes := dense.New(rows, k), dense.View(columns, k, c.Axes)
	multiply := denseScores
	if p.IsSparse() {
		multiply = sparseScores
	}
	if err := multiply(ctx, scores, p, c.Mean, axes, threads); err != nil {
		return nil, err
	}
	return mat.NewDense(rows, k, scores.Data), nil
}

// denseScores sets scores to (X − 1μᵀ)·axes.
func denseScores(ctx context.Context, scores dense.Matrix, p *points.Points, mean []float64, axes dense.Matrix, threads int) error {
	x := centered{p: p, mean: mean}
	buffers := make([]dense.Matrix, parallel.Threads(threads))
	return parallel.For(ctx, threads, p.Len(), x.blockRows(), func(worker, lo, hi int) {
		dense.Mul(scores.RowRange(lo, hi), x.block(&buffers[worker], lo, hi), axes)
	})
}

// whitened returns the components that vary, each scaled to the variance 1.
func (c *PCA) whitened() *PCA {
	k := floats.Count(func(share float64) bool { return share > cutoff.Share }, c.Shares)
	white := &PCA{Mean: c.Mean, Shares: c.Shares[:k], Deviations: slices.Repeat([]float64{1}, k)}
	for row := range slices.Chunk(c.Axes, len(c.Shares)) {
		white.Axes = append(white.Axes, floats.DivTo(make([]float64, k), row[:k], c.Deviations[:k])...)
	}
	return white
}

// fits reports whether c is whole, finite and made for rows of so many columns.
func (c *PCA) fits(columns int) bool {
	k := len(c.Shares)
	return k > 0 && len(c.Deviations) == k && len(c.Mean) == columns && len(c.Axes) == columns*k &&
		vec.All(c.Mean, vec.Finite) && vec.All(c.Axes, vec.Finite)
}
