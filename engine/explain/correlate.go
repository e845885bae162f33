package explain

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
)

// A Correlation says how closely a variable follows a component, over all rows that have it.
type Correlation struct {
	Name     string  `json:"name"`
	Label    bool    `json:"label,omitempty"` // the variable took no part in the distances
	Spearman float64 `json:"spearman"`
	Pearson  float64 `json:"pearson"`
}

// A profile is what one pass over a variable learns.
type profile struct {
	deviation         float64
	levels            []float64 // see ranker.rank
	onLevels          int
	spearman, pearson []float64 // by component
}

// targets are the components, and their ranks, as centred columns of length 1.
type targets struct{ values, ranks dense.Matrix }

func newTargets(ctx context.Context, components [][]float64, threads int) (targets, error) {
	width := wholeTiles(len(components))
	values, ranks := dense.New(width, len(components[0])), dense.New(width, len(components[0]))
	rankers := make([]ranker, parallel.Threads(threads))
	err := parallel.For(ctx, threads, len(components), 1, func(worker, k, _ int) {
		copy(values.Row(k), components[k])
		standardize(values.Row(k))
		rankers[worker].rank(ranks.Row(k), components[k])
	})
	return targets{values.Transposed(), ranks.Transposed()}, err
}

// scratch is the memory of one worker.
type scratch struct {
	ranker
	ranks dense.Matrix
}

// measure fills in the profile of each row of strip, which it overwrites.
func (t targets) measure(profiles []profile, strip dense.Matrix, s *scratch) {
	if s.ranks.Rows < strip.Rows {
		s.ranks = dense.New(strip.Rows, strip.Columns)
	}
	ranks := s.ranks.RowRange(0, strip.Rows)
	for j := range strip.Rows {
		p := &profiles[j]
		p.levels, p.onLevels = s.rank(ranks.Row(j), strip.Row(j))
		p.deviation = standardize(strip.Row(j))
	}
	pearson, spearman := dense.Product(strip, t.values), dense.Product(ranks, t.ranks)
	for j := range strip.Rows {
		profiles[j].pearson, profiles[j].spearman = pearson.Row(j), spearman.Row(j)
	}
}

// profiles measures every variable against the components.
func (v *variables) profiles(ctx context.Context, components [][]float64) ([]profile, error) {
	t, err := newTargets(ctx, components, v.threads)
	if err != nil {
		return nil, err
	}
	profiles, scratches := make([]profile, len(v.names)), make([]scratch, parallel.Threads(v.threads))
	err = v.each(ctx, func(worker, first int, strip dense.Matrix) { t.measure(profiles[first:], strip, &scratches[worker]) })
	for j, values := range v.labels {
		if err == nil && slices.ContainsFunc(values, missing) {
			profiles[v.features+j], err = v.partialProfile(ctx, values, components)
		}
	}
	return profiles, err
}

// partialProfile measures a label over the rows that have it.
func (v *variables) partialProfile(ctx context.Context, values []float64, components [][]float64) (profile, error) {
	const fewest = 3 // two points always lie on a line
	rows := present(values)
	if len(rows) < fewest {
		return profile{}, nil
	}
	part := make([][]float64, len(components))
	for k := range part {
		part[k] = vec.Pick(components[k], rows)
	}
	t, err := newTargets(ctx, part, v.threads)
	profiles := make([]profile, 1)
	t.measure(profiles, dense.View(1, len(rows), vec.Pick(values, rows)), &scratch{})
	return profiles[0], err
}

// strongest lists the variables that follow component k most.
func (v *variables) strongest(profiles []profile, k, top int) []Correlation {
	var all []Correlation
	for j, p := range profiles {
		if p.deviation > 0 && (p.spearman[k] != 0 || p.pearson[k] != 0) {
			all = append(all, Correlation{v.names[j], v.isLabel(j), unit(p.spearman[k]), unit(p.pearson[k])})
		}
	}
	best := vec.Largest(len(all), top, func(j int) float64 { return math.Abs(all[j].Spearman) })
	for _, j := range vec.Largest(len(all), 1, func(j int) float64 { return math.Abs(all[j].Pearson) }) {
		if !slices.Contains(best, j) {
			best = append(best, j)
		}
	}
	return vec.Pick(all, best)
}

// unit keeps rounding from taking a correlation past ±1.
func unit(r float64) float64 { return max(-1, min(r, 1)) }
