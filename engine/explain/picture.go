package explain

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/radix"
)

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
