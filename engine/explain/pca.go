package explain

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/dense"
)

// PCA is the linear baseline: the leading principal components of the rows as the map saw them.
type PCA struct {
	Shares     []float64   `json:"shares"`     // of the variance, for pc1, pc2, …
	Agreements []Agreement `json:"agreements"` // for dc1, dc2, …
	Scores     *mat.Dense  `json:"-"`          // rows × len(Shares)
}

// An Agreement says how close a component of the map comes to the principal components.
type Agreement struct {
	Closest string  `json:"closest"` // such as pc2
	Pearson float64 `json:"pearson"` // with that one
	Linear  float64 `json:"linear"`  // R²: the share of the component's variance that all of them explain
}

const (
	principalComponents = engine.DefaultComponents
	mostPCAWork         = 3e10 // rows × columns², beyond which the axes come from a sample of the rows
	fewestPCARows       = 5000 // enough for the leading axes, however many columns there are
)

// Principal returns the linear baseline of a map of a table. Its components are turned as the map's
// are, if that has Options.Orient.
func Principal(ctx context.Context, m *engine.Map) (*PCA, error) {
	if m.Table() == nil {
		return nil, notice.Refusef(NoTable, "a PCA needs variables, and the map of a given graph has none")
	}
	points, weights, threads := m.Points(), weightsOf(m), m.Options().Threads
	rows, columns := points.Dims()
	sample, sampleWeights := points, m.RowWeights()
	if most := max(fewestPCARows, int(mostPCAWork/float64(columns)/float64(columns))); rows > most {
		drawn := sampleRows(m, most)
		sample, sampleWeights = points.Select(vec.Narrow(drawn)), vec.Pick(weights, drawn)
	}
	axes, err := prepare.WeightedPrincipal(ctx, sample, sampleWeights, min(principalComponents, rows-1, columns), threads)
	if err != nil {
		return nil, err
	}
	scores, err := axes.Scores(ctx, points, threads)
	if err != nil {
		return nil, err
	}
	count := slices.IndexFunc(append(slices.Clip(axes.Shares), 0), func(share float64) bool { return share < cutoff.Share })
	pca := &PCA{Shares: axes.Shares[:count], Scores: scores.Slice(0, rows, 0, count).(*mat.Dense)}
	if column := m.Options().Orient; column != "" {
		guide, err := m.Recipe().Column(ctx, m.Table(), column, threads)
		if err != nil {
			return nil, err
		}
		for c, values := range columnsOf(pca.Scores) {
			pca.Scores.SetCol(c, orient(values, guide, weights))
		}
	}
	pca.Agreements = agreements(components(m), columnsOf(pca.Scores), weights)
	return pca, nil
}

// orient turns values, in place, so that they rise with guide in the rows where that has a number.
func orient(values, guide, weights []float64) []float64 {
	rows := present(guide)
	if moments.Correlation(vec.Pick(values, rows), vec.Pick(guide, rows), vec.Pick(weights, rows)) < 0 {
		floats.Scale(-1, values)
	}
	return values
}

// agreements regresses each component on some axes, which need not be orthogonal. It overwrites both.
func agreements(components, axes [][]float64, weights []float64) []Agreement {
	for _, values := range slices.Concat(components, axes) {
		normalize(values, weights)
	}
	all := make([]Agreement, len(components))
	for k, values := range components {
		c := vec.Largest(len(axes), 1, func(c int) float64 { return math.Abs(dense.Dot(values, axes[c])) })[0]
		all[k] = Agreement{Closest: fmt.Sprintf("pc%d", c+1), Pearson: clampCorrelation(dense.Dot(values, axes[c]))}
	}
	// By the modified Gram–Schmidt process, each axis adds the R² of what the earlier ones leave of it.
	const dependent = 1e-12 // what is left of a mix of earlier axes is rounding
	for c, axis := range axes {
		if squared := dense.Dot(axis, axis); squared > dependent {
			for _, later := range axes[c+1:] {
				dense.Axpy(-dense.Dot(later, axis)/squared, axis, later)
			}
			for k, values := range components {
				all[k].Linear = min(1, all[k].Linear+math.Pow(dense.Dot(values, axis), 2)/squared)
			}
		}
	}
	return all
}
