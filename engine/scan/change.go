package scan

// This file measures how much a map changes: from one setting to the next, and without a variable.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/dense"
)

const (
	pictured = 2                // the components that people plot
	leading  = diagnose.Leading // those among which the picture may turn
)

// leadingColumns copies the first few columns of x after those to skip.
func leadingColumns(x *mat.Dense, skip int) [][]float64 {
	_, count := x.Dims()
	columns := make([][]float64, min(leading, count-skip))
	for k := range columns {
		columns[k] = mat.Col(nil, skip+k, x)
	}
	return columns
}

// basis returns centred orthonormal vectors that span the columns, by Gram–Schmidt.
func basis(columns [][]float64) [][]float64 {
	const dependent = 1e-8 // what is left of a column that is a mix of earlier ones is rounding
	var vectors [][]float64
	for _, column := range columns {
		v := slices.Clone(column)
		size := floats.Norm(v, math.Inf(1))
		if math.IsInf(1/size, 0) {
			continue
		}
		floats.Scale(1/size, v)
		vec.Center(v)
		for _, u := range vectors {
			dense.Axpy(-dense.Dot(u, v), u, v)
		}
		if length := math.Sqrt(dense.Dot(v, v)); length > dependent {
			floats.Scale(1/length, v)
			vectors = append(vectors, v)
		}
	}
	return vectors
}

// explained returns the share of the pictured vectors of the basis a that lies in the span of b.
func explained(a, b [][]float64) float64 {
	a, share := a[:min(pictured, len(a))], 0.0
	for _, u := range a {
		for _, v := range b {
			r := dense.Dot(u, v)
			share += r * r / float64(len(a))
		}
	}
	return min(share, 1)
}

// change returns the share of either map's picture that no linear transformation of the other's
// leading components gives. Turning, mirroring or stretching a map is thus no change.
func change(a, b Outcome) float64 {
	u, v := basis(a.leading), basis(b.leading)
	return 1 - (explained(u, v)+explained(v, u))/2
}

// compareAdjacent fills in the changes from each setting to the next that gave a map.
func (s *scanner) compareAdjacent() {
	for i := range s.Settings {
		a := &s.Settings[i]
		to := func(adjacent func(b Setting) bool) *float64 {
			for _, b := range s.Settings[i+1:] {
				if a.Verdict != Failed && b.Verdict != Failed && adjacent(b) {
					return new(change(a.Outcome, b.Outcome))
				}
			}
			return nil
		}
		a.NextNeighbors = to(func(b Setting) bool { return b.Epsilon == a.Epsilon })
		a.NextEpsilon = to(func(b Setting) bool { return b.Neighbors == a.Neighbors && a.Epsilon > 0 })
	}
}

// columnsToOmit returns the names of the features that Options.Without matches.
func (s *scanner) columnsToOmit() ([]string, error) {
	names := s.space.Table().FeatureNames()
	columns, err := lookup.Match(names, s.opt.Without)
	if err != nil {
		return nil, notice.Refusef(notice.BadOption, "{without}: %w", err)
	}
	return vec.Pick(names, columns), nil
}

// omit fits the setting again with the weight 0 on one column, which takes a search of its own.
func (s *scanner) omit(ctx context.Context, column string, setting Setting) Omission {
	opt := setting.Apply(s.opt.Map)
	opt.Prepare.Scale = cmp.Or(opt.Prepare.Scale, prepare.None) // the whole table's units have passed
	opt.Prepare.Weights = s.weightsWithout(column)
	m, err := engine.Fit(ctx, s.space.Table(), opt)
	o := Omission{Column: column, Outcome: s.judge(ctx, m, err)}
	if o.Verdict != Failed {
		o.Change = change(setting.Outcome, o.Outcome)
	}
	return o
}

// weightsWithout spells out the weights by column, since no column may have two.
func (s *scanner) weightsWithout(column string) map[string]float64 {
	names, weights := s.space.Table().FeatureNames(), map[string]float64{}
	for pattern, weight := range s.opt.Map.Prepare.Weights {
		columns, _ := lookup.Match(names, []string{pattern}) // the space has accepted it
		for _, j := range columns {
			weights[names[j]] = weight
		}
	}
	weights[column] = 0
	return weights
}
