package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/words"
)

// A Result is what Scan found. It is meant to be written as JSON, and all its numbers are finite.
type Result struct {
	Rows           int               `json:"rows"`
	NearestEpsilon float64           `json:"nearest_epsilon"` // see engine.Space.NearestEpsilon
	KernelSums     engine.KernelSums `json:"kernel_sums"`
	Dimension      float64           `json:"dimension"` // twice the steepest slope of KernelSums
	PCAScore       float64           `json:"pca_picture_score"`

	Settings       []Setting      `json:"settings"` // by N and then by ε, the local bandwidth first
	Recommendation Recommendation `json:"recommendation"`
	Without        []Omission     `json:"without,omitempty"`

	SampleRows []int      `json:"-"` // the rows, from 0, of every Sample
	PCA        *mat.Dense `json:"-"` // the first principal components, up to three, of those rows
	// Summary is that of the recommended map.
	Summary engine.Summary `json:"-"`
}

// A Setting is one choice of N and ε, with the map that it gives.
type Setting struct {
	Neighbors int     `json:"neighbors"`         // 0 if only a radius or ε decides the edges
	Share     float64 `json:"share,omitempty"`   // N as a share of the rows, if it was tried as one
	Epsilon   float64 `json:"epsilon,omitempty"` // 0 for the local bandwidth, or a kernel without ε
	Outcome
	// CutsAcross says that this N takes shortcuts across folds of the data that the narrow map follows.
	CutsAcross bool `json:"cuts_across_folds"`
	// NextNeighbors is the change to the map with the next larger N, and NextEpsilon to that with
	// the next larger ε. Each is nil if there is no such map.
	NextNeighbors *float64 `json:"change_to_next_neighbors,omitempty"`
	NextEpsilon   *float64 `json:"change_to_next_epsilon,omitempty"`
}

// An Omission is the map without one variable, under the recommended setting.
type Omission struct {
	Column string  `json:"column"`
	Change float64 `json:"change"` // from the recommended map; 0 if the verdict is Failed
	Outcome
}

// An Outcome describes one map.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	Problem string  `json:"problem,omitempty"` // why the verdict is not Sound

	Score         float64   `json:"picture_score"` // see engine.Space.PictureScore
	Pieces        int       `json:"pieces"`
	Gaps          []float64 `json:"gaps,omitempty"`          // 1 − λ for each component
	Participation []float64 `json:"participation,omitempty"` // about how many rows each sits on
	// Linear is the share of the variance of dc1 and dc2 that the first three principal components
	// explain. Near 1, the map shows no more than PCA does.
	Linear float64 `json:"linear"`

	// Sample holds dc1 to dc3, or as many as there are, of Result.SampleRows. It is nil if the
	// verdict is Failed.
	Sample *mat.Dense `json:"-"`

	leading [][]float64 // the same for all rows, by component
	picture diagnose.Picture
	summary engine.Summary
	err     error
}

// A Verdict sums up a map in one word.
type Verdict = engine.Verdict

// The verdicts, from best to worst.
const (
	Sound          = diagnose.Sound  // one piece, and the leading components spread over many rows
	Pieces         = diagnose.Pieces // the graph is in large pieces, which may be clusters
	Broken         = diagnose.Broken // a few rows are cut off, or have a leading component to themselves
	Failed Verdict = "failed"        // there is no map
)

// A Recommendation is the setting to start from.
type Recommendation struct {
	Setting int    `json:"setting"` // its index in Result.Settings
	Options string `json:"options"` // to type after diffmap embed, besides those that prepare the table
	Reason  string `json:"reason"`
}

// Name returns a title such as "N = 100, ε = 10".
func (s Setting) Name() string {
	var parts []string
	switch {
	case s.Share > 0:
		parts = append(parts, "N = "+words.Percent(s.Share))
	case s.Neighbors > 0:
		parts = append(parts, fmt.Sprintf("N = %d", s.Neighbors))
	}
	if s.Epsilon > 0 {
		parts = append(parts, fmt.Sprintf("ε = %g", s.Epsilon))
	}
	return cmp.Or(strings.Join(parts, ", "), "the given radius")
}

// Apply returns opt with the setting's N and ε.
func (s Setting) Apply(opt engine.Options) engine.Options {
	opt.Neighbors, opt.Share = s.Neighbors, s.Share
	if s.Share > 0 {
		opt.Neighbors = 0
	}
	opt.Epsilon, opt.Bandwidth = s.Epsilon, ""
	return opt
}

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
	s.SampleRows = vec.SortedSet(rows)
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
