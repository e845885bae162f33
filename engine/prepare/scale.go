package prepare

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// chooseFactors settles the factor by which each column is multiplied, from its weight and the scale.
// Without a scale, it checks that the columns share a unit.
func (f *fitter) chooseFactors(ctx context.Context) error {
	for j, kind := range f.kinds {
		if kind == indicator && f.opt.Scale != Standard {
			f.factors[j] /= math.Sqrt2 // two answers differ in two indicators, and are then 1 apart
		}
	}
	if f.opt.Scale == Standard || f.opt.Scale == MinMax {
		return f.learnScale(ctx)
	}
	for j, source := range f.sources {
		f.factors[j] *= f.radius(source)
	}
	if f.opt.Scale == None || f.batch.names == nil || f.batch.rows.IsSparse() {
		return nil
	}
	return f.checkUnits(ctx)
}

// radius returns the factor that brings a feature's variables back to its own unit: the radius of the
// circle if it is periodic, and otherwise 1.
func (f *fitter) radius(feature int) float64 { return cmp.Or(f.periods[feature]/(2*math.Pi), 1) }

// learnScale also leaves out constant columns, whose rounding errors it would blow up.
func (f *fitter) learnScale(ctx context.Context) error {
	stats := f.unclipped // Clipping is in standard deviations, so those from before it stay the unit.
	if stats == nil || f.opt.Scale != Standard {
		var err error
		if stats, err = f.batch.summaries(ctx); err != nil {
			return err
		}
	}
	if err := f.leaveOut(func(j int) bool { return stats[j].constant(f.errors[j]) }); err != nil {
		return err
	}
	deviations, ranges := f.featureDeviations(stats), make([]float64, len(f.periods))
	for j, s := range stats {
		ranges[f.sources[j]] = max(ranges[f.sources[j]], s.high-s.low)
	}
	f.origins = make([]float64, len(stats))
	for j, s := range stats {
		switch {
		case f.factors[j] == 0:
		case f.opt.Scale == Standard:
			f.factors[j] /= deviations[f.sources[j]]
			f.origins[j] = s.mean
		default:
			f.factors[j] /= ranges[f.sources[j]]
			f.origins[j] = s.low
		}
		if !vec.Finite(f.factors[j]) || !vec.Finite(s.high-s.low) {
			return notice.Refusef(BadColumn, "column %s runs from %g to %g, which float64 cannot scale; change its unit", title(f.batch.names, j), s.low, s.high)
		}
	}
	f.noise = rounding * floats.Max(spread(stats, f.factors))
	return nil
}

// featureDeviations returns the deviation of each feature, and 0 for one that is left out. That of
// a category or a circle is the root of its variables' total variance, so rare answers are not blown up.
func (f *fitter) featureDeviations(stats []summary) []float64 {
	deviations := make([]float64, len(f.matcher.features))
	for j, source := range f.sources {
		if f.factors[j] != 0 {
			deviations[source] = math.Hypot(deviations[source], stats[j].deviation)
		}
	}
	return deviations
}

// A scaling is the step that multiplies columns. It only views them so, and does not centre them,
// since distances ignore shifts.
type scaling struct {
	Factors []float64 `json:"factors"`
}

// scale returns the step that multiplies the columns by their factors, or nil if the PCA or the metric will do that.
func (f *fitter) scale(ctx context.Context) (step, error) {
	if f.opt.PCA > 0 || f.opt.Metric.Angular() || allOnes(f.factors) {
		return nil, nil
	}
	return f.take(ctx, &scaling{Factors: f.factors})
}

func allOnes(factors []float64) bool {
	return vec.All(factors, func(factor float64) bool { return factor == 1 })
}

func (s *scaling) width(columns int) int { return widthIf(len(s.Factors) == columns, columns) }

func (s *scaling) apply(_ context.Context, b *batch) error {
	b.rows = b.rows.Scaled(floats.MulTo(make([]float64, len(s.Factors)), s.Factors, b.rows.Factors()))
	return nil
}
