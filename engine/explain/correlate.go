package explain

// Every variable is correlated with every component, by value and by rank. In z-scores, the correlations
// of a strip of variables are one matrix product. A sparse variable costs only its entries: the weighted
// z-scores of a component sum to 0, so the value that the variable's zeros share drops out.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/radix"
)

// A Correlation says how closely a variable follows a component, over all rows that have it, with
// their weights.
type Correlation struct {
	Variable
	Spearman float64 `json:"spearman"`
	Pearson  float64 `json:"pearson"`
	// R2 is the share of the component's variance that a straight line in the variable explains, and
	// RankR2 that which a line in the variable's ranks does. The latter suits a skewed variable.
	R2     float64 `json:"r2"`
	RankR2 float64 `json:"rank_r2"`
}

// A profile is what one pass over a variable learns.
type profile struct {
	deviation float64
	levels    levels
	// These correlate, by component: values with values, ranks with ranks, and the variable's ranks
	// with the component's values.
	pearson, spearman, mixed []float64
}

// targets are the z-scores of the components and of their ranks, as columns, times each row's share of the weights.
type targets struct {
	values, ranks dense.Matrix
	weights       []float64
}

func newTargets(ctx context.Context, components [][]float64, weights []float64, threads int) (targets, error) {
	width, rows := wholeTiles(len(components)), len(components[0])
	values, ranks := dense.New(width, rows), dense.New(width, rows)
	sorters := make([]radix.Sorter, parallel.Threads(threads))
	err := parallel.For(ctx, threads, len(components), 1, func(worker, k, _ int) {
		copy(values.Row(k), components[k])
		rank(ranks.Row(k), components[k], weights, &sorters[worker])
		for _, z := range [][]float64{values.Row(k), ranks.Row(k)} {
			total := moments.Standardize(z, weights).Weight
			floats.Mul(z, weights)
			floats.Scale(1/total, z)
		}
	})
	return targets{values.Transposed(), ranks.Transposed(), weights}, err
}

// standardize replaces the values of a column by their z-scores, and fills ranks with those of their ranks.
func (p *profile) standardize(c column, ranks []float64, s *scratch) {
	var ofRanks moments.Moments
	ofRanks, p.levels = rank(ranks, c.values, c.weights, &s.sorter)
	ofRanks.Standardize(ranks)
	p.deviation = moments.Standardize(c.values, c.weights).Deviation
}

// scratch is the memory of one worker.
type scratch struct {
	sorter radix.Sorter
	ranks  []float64
}

// ranksOf returns room for the ranks of a strip of the given size.
func (s *scratch) ranksOf(rows, columns int) dense.Matrix {
	s.ranks = slices.Grow(s.ranks[:0], rows*columns)
	return dense.View(rows, columns, s.ranks[:rows*columns])
}

// measureStrip fills in the profile of each row of strip, which it overwrites.
func (t targets) measureStrip(profiles []profile, strip dense.Matrix, s *scratch) {
	ranks := s.ranksOf(strip.Rows, strip.Columns)
	for j := range strip.Rows {
		profiles[j].standardize(column{values: strip.Row(j), weights: t.weights}, ranks.Row(j), s)
	}
	pearson := dense.Product(strip, t.values)
	spearman := dense.Product(ranks, t.ranks)
	mixed := dense.Product(ranks, t.values)
	for j := range strip.Rows {
		p := &profiles[j]
		p.pearson, p.spearman, p.mixed = pearson.Row(j), spearman.Row(j), mixed.Row(j)
	}
}

// measureSparse returns the profile of a sparse variable.
func (t targets) measureSparse(c column, s *scratch) profile {
	values, ranks := c.values, s.ranksOf(1, len(c.values)).Row(0)
	sums := dense.New(3, t.values.Columns)
	p := profile{pearson: sums.Row(0), spearman: sums.Row(1), mixed: sums.Row(2)}
	p.standardize(c, ranks, s)
	for e, row := range c.rows {
		dense.Axpy(values[1+e]-values[0], t.values.Row(int(row)), p.pearson)
		dense.Axpy(ranks[1+e]-ranks[0], t.ranks.Row(int(row)), p.spearman)
		dense.Axpy(ranks[1+e]-ranks[0], t.values.Row(int(row)), p.mixed)
	}
	return p
}

// profiles measures every variable against the components.
func (v *variables) profiles(ctx context.Context, components [][]float64) ([]profile, error) {
	t, err := newTargets(ctx, components, v.weights, v.threads)
	if err != nil {
		return nil, err
	}
	profiles := make([]profile, len(v.all))
	scratches := make([]scratch, parallel.Threads(v.threads))
	err = v.eachSparse(ctx, func(worker, j int, c column) { profiles[j] = t.measureSparse(c, &scratches[worker]) })
	if err != nil {
		return nil, err
	}
	err = v.eachStrip(ctx, func(worker, first int, strip dense.Matrix) {
		for i := range strip.Rows {
			if first+i >= v.features.Width() && slices.ContainsFunc(strip.Row(i), missing) {
				clear(strip.Row(i)) // NaN has no rank; this label is measured below
			}
		}
		t.measureStrip(profiles[first:], strip, &scratches[worker])
	})
	for j, values := range v.labels {
		if err == nil && slices.ContainsFunc(values, missing) {
			profiles[v.features.Width()+j], err = v.partialProfile(ctx, values, components)
		}
	}
	return profiles, err
}

// partialProfile measures a label over the rows that have it.
func (v *variables) partialProfile(ctx context.Context, values []float64, components [][]float64) (profile, error) {
	const fewest = 3 // two points always lie on a line
	rows := vec.Where[int](v.rows, func(row int) bool { return !missing(values[row]) && v.weights[row] > 0 })
	if len(rows) < fewest {
		return profile{}, nil
	}
	t, err := newTargets(ctx, pickRows(components, rows), vec.Pick(v.weights, rows), v.threads)
	profiles := make([]profile, 1)
	t.measureStrip(profiles, dense.View(1, len(rows), vec.Pick(values, rows)), &scratch{})
	return profiles[0], err
}

// strongest lists the variables that account for most of component k.
func (v *variables) strongest(profiles []profile, k, top int) []Correlation {
	var all []Correlation
	for j, p := range profiles {
		if p.deviation > 0 && (p.spearman[k] != 0 || p.pearson[k] != 0) {
			pearson, mixed := clampCorrelation(p.pearson[k]), clampCorrelation(p.mixed[k])
			all = append(all, Correlation{
				Variable: v.all[j], Spearman: clampCorrelation(p.spearman[k]), Pearson: pearson, R2: pearson * pearson, RankR2: mixed * mixed,
			})
		}
	}
	isCopy := func(a, b Correlation) bool { return sameSize(a.Pearson, b.Pearson) && sameSize(a.Spearman, b.Spearman) }
	best := ranked(all, top, func(c Correlation) float64 { return c.R2 }, isCopy)
	for _, j := range vec.Largest(len(all), 1, func(j int) float64 { return all[j].RankR2 }) {
		if !slices.ContainsFunc(best, func(listed Correlation) bool { return isCopy(listed, all[j]) }) {
			best = append(best, all[j])
		}
	}
	return best
}

// A Cycle says how closely a component follows a periodic column, as one wave in its period.
type Cycle struct {
	Name string  `json:"name"`
	R2   float64 `json:"r2"`   // of its cosine and sine together
	Peak float64 `json:"peak"` // the column's value at which the wave is highest
}

// levels are the values of a variable that many rows have.
type levels struct {
	values []float64 // rising
	weight float64   // of the rows that have one of them
}

const (
	levelShare      = 0.02 // of the rows, that must have a value for it to count as a level
	fewestLevelRows = 3    // in a small table, two rows share a value by chance
)

// rank fills dst with the weighted ranks of values: the weight of all lower values, and half that of the
// equal ones. It returns their moments, and the levels that it meets. The weights of rows have the mean 1.
func rank(dst, values, weights []float64, sorter *radix.Sorter) (m moments.Moments, found levels) {
	m.Weight = vec.Sum(weights)
	m.Mean = m.Weight / 2
	many := max(fewestLevelRows, levelShare*m.Weight)
	var below, squares float64
	for order := sorter.Order(values); len(order) > 0; {
		value, count, tied := values[order[0]], 0, 0.0
		for ; count < len(order) && values[order[count]] == value; count++ {
			tied += weights[order[count]]
		}
		for _, i := range order[:count] {
			dst[i] = below + tied/2
		}
		if tied >= many {
			found.values = append(found.values, value)
			found.weight += tied
		}
		squares += below * tied * (below + tied) // This adds up to Σ weight·(rank − mean)², times 4.
		below += tied
		order = order[count:]
	}
	m.Deviation = math.Sqrt(squares / 4 / m.Weight)
	return m, found
}
