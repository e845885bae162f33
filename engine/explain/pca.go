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
		orient(pca.Scores, guide, weights)
	}
	basis := columnsOf(pca.Scores)
	for _, values := range basis {
		normalize(values, weights)
	}
	for _, values := range components(m) {
		normalize(values, weights)
		pca.Agreements = append(pca.Agreements, agreement(values, basis))
	}
	return pca, nil
}

// orient turns each column of scores so that it rises with guide, in the rows where that has a number.
func orient(scores *mat.Dense, guide, weights []float64) {
	rows := present(guide)
	trend := vec.Pick(guide, rows)
	weights = vec.Pick(weights, rows)
	normalize(trend, weights)
	for c, values := range columnsOf(scores) {
		known := vec.Pick(values, rows)
		if normalize(known, weights); dense.Dot(known, trend) < 0 {
			floats.Scale(-1, values)
			scores.SetCol(c, values)
		}
	}
}

// agreement compares a component with the principal components, all normalized.
func agreement(component []float64, basis [][]float64) Agreement {
	a := Agreement{Closest: "pc1"}
	for c, values := range basis {
		r := clampCorrelation(dense.Dot(component, values))
		a.Linear = clampCorrelation(a.Linear + r*r)
		if math.Abs(r) > math.Abs(a.Pearson) {
			a.Closest, a.Pearson = fmt.Sprintf("pc%d", c+1), r
		}
	}
	return a
}
