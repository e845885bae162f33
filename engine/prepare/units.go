package prepare

// This file finds tables whose distances mostly measure the unit of a few columns. Arrays, which have no
// column names, and sparse rows are taken as they are.

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// nearlyAll is the share of the variance past which the map shows little else.
	nearlyAll = 0.9
	// notable is the share of the variance from which a notice is given. It is high enough to spare
	// images with a dark border, in which a few pixels vary far more than the rest.
	notable = 0.5
	// Up to spaceColumns columns may be coordinates in space, of which one can rightly hold most of the variance.
	spaceColumns = 3
	// unitRatio is how many times the median deviation the largest must be to suggest another unit.
	unitRatio = 30
	// leadingColumns is how many columns at most can be said to decide the distances.
	leadingColumns = 3
)

// checkUnits refuses a table in which one feature holds nearly all the variance, weights aside, and
// warns if a few in large units hold most of it.
func (f *fitter) checkUnits(ctx context.Context) error {
	stats, err := f.batch.summaries(ctx)
	if err != nil {
		return err
	}
	deviations := f.featureDeviations(stats)
	for j := range deviations {
		deviations[j] *= f.radius(j)
	}
	widest := floats.MaxIdx(deviations)
	share := square(deviations[widest] / floats.Norm(deviations, 2))
	dimensions := countNonzero(f.factors) - countNonzero(f.periods) // A circle has two variables and one dimension.
	if dimensions > spaceColumns && share > nearlyAll {
		return &MixedUnitsError{Column: f.matcher.features[widest], Share: share}
	}
	if f.opt.Weights == nil && f.opt.PCA == 0 && !f.opt.Metric.Angular() { // Distances take the units as they came.
		f.batch.say(unitsWarning(f.matcher.features, deviations)...)
	}
	return nil
}

func square(x float64) float64 { return x * x }

func unitsWarning(names []string, deviations []float64) notice.List {
	varying := slices.DeleteFunc(slices.Sorted(slices.Values(deviations)), func(d float64) bool { return d == 0 })
	if len(varying) < 2 || !(slices.Max(varying) > unitRatio*varying[(len(varying)-1)/2]) {
		return nil
	}
	var leading []string
	share, total := 0.0, floats.Norm(varying, 2)
	for _, j := range vec.Largest(len(deviations), min(leadingColumns, len(varying)/2), func(j int) float64 { return deviations[j] }) {
		if share < nearlyAll {
			leading = append(leading, names[j])
			share += square(deviations[j] / total)
		}
	}
	if !(share >= notable) {
		return nil
	}
	return notice.List{notice.Warnf(MixedUnits, "The columns seem to be in different units: %.0f%% of the variance is in %s, and most columns hardly count. "+
		"Use {scale standard}, or {scale none} if that is meant.", 100*share, words.Quoted(leading, leadingColumns)).About(nil, leading)}
}
