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
	"github.com/diffmap/diffmap/internal/radix"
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

// A Picture sets the plot of dc1 and dc2 beside that of pc1 and pc2.
type Picture struct {
	// Map and PCA are their picture scores: the share of the prepared rows' variance that is predicted
	// by the mean of each row's ten nearest others in the plot.
	Map float64 `json:"map"`
	PCA float64 `json:"pca"`
	// Disagreements are the rows whose ranks in dc1 and in pc1 differ most, the largest difference first.
	Disagreements []Disagreement `json:"disagreements"`
}

// A Disagreement gives the ranks of a row as percentiles, from 0 to 100. pc1 is turned to rise with dc1.
type Disagreement struct {
	Row  int     `json:"row"` // from 0
	Name string  `json:"name"`
	DC1  float64 `json:"dc1"`
	PC1  float64 `json:"pc1"`
}

func comparePictures(ctx context.Context, m *engine.Map, dc1 []float64, pca *PCA, u *units, top int) (*Picture, error) {
	p := &Picture{Disagreements: []Disagreement{}}
	var err error
	if p.Map, err = m.PictureScore(ctx); err != nil {
		return nil, err
	}
	if p.PCA, err = m.Space().PictureScore(ctx, pca.Scores); err != nil {
		return nil, err
	}
	weights := weightsOf(m)
	inMap, inPCA := percentiles(dc1, weights), percentiles(orient(mat.Col(nil, 0, pca.Scores), dc1, weights), weights)
	gaps := vec.Map(floats.SubTo(make([]float64, len(dc1)), inMap, inPCA), math.Abs)
	rowName := m.RowNamer()
	for _, row := range u.best(gaps, top) {
		if gaps[row] > 0 {
			p.Disagreements = append(p.Disagreements, Disagreement{row, rowName(row), inMap[row], inPCA[row]})
		}
	}
	return p, nil
}

func percentiles(values, weights []float64) []float64 {
	ranks := make([]float64, len(values))
	rank(ranks, values, weights, new(radix.Sorter))
	floats.Scale(100/float64(len(ranks)), ranks)
	return ranks
}

func (r *Result) tellPicture() {
	r.say("The map's plot predicts %.0f%% of the rows' variance, and the PCA's %.0f%% (their picture scores).",
		100*max(0, r.Picture.Map), 100*max(0, r.Picture.PCA))
	for _, d := range r.Picture.Disagreements[:min(1, len(r.Picture.Disagreements))] {
		r.say("dc1 and pc1 disagree most on %s, which is at percentile %.0f of dc1 and %.0f of pc1.", d.Name, d.DC1, d.PC1)
	}
}
