package scan

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
)

// sampledRows are enough for a small picture of each map.
const sampledRows = 1400

// takeSamples cuts every map down to the same few rows: random ones, and the ends of each
// component, without which a broken map would look whole.
func (s *scanner) takeSamples() {
	var outcomes []*Outcome
	for i := range s.Settings {
		outcomes = append(outcomes, &s.Settings[i].Outcome)
	}
	for i := range s.Without {
		outcomes = append(outcomes, &s.Without[i].Outcome)
	}
	drawn := vec.Pick(slices.Concat(s.space.DistinctRows()...), vec.Sample(s.Rows, sampledRows))
	rows := vec.Map(drawn, func(row int32) int { return int(row) })
	for _, o := range outcomes {
		for _, values := range o.leading {
			rows = append(rows, floats.MinIdx(values), floats.MaxIdx(values))
		}
	}
	s.SampleRows = slices.Compact(slices.Sorted(slices.Values(rows)))
	guide := s.Settings[s.Recommendation.Setting].leading
	s.PCA = s.sample(s.linear, guide)
	if s.opt.Map.Orient != "" {
		guide = nil
	}
	for _, o := range outcomes {
		o.Sample = s.sample(o.leading, guide)
		o.leading, o.summary = nil, engine.Summary{} // The result does not keep the maps alive.
	}
}

// sample returns the sampled rows of columns, each mirrored if need be to agree with that of guide.
func (s *scanner) sample(columns, guide [][]float64) *mat.Dense {
	if columns == nil {
		return nil
	}
	sample := mat.NewDense(len(s.SampleRows), len(columns), nil)
	for k, values := range columns {
		sign := 1.0
		if k < len(guide) && dense.Dot(values, guide[k]) < 0 {
			sign = -1
		}
		for i, row := range s.SampleRows {
			sample.Set(i, k, sign*values[row])
		}
	}
	return sample
}
