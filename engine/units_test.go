package engine

import (
	"math"
	"strings"
	"testing"

	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

func TestMixedUnitsReachTheWarnings(t *testing.T) {
	random := seeded(1)
	x := &table.Table{Names: []string{"a", "income", "b", "area", "c"}, Matrix: tabulate(200, func(int) []float64 {
		return []float64{random.Float64(), 900 * random.Float64(), random.Float64(), 800 * random.Float64(), random.Float64()}
	})}
	wantWarning(t, mustFit(t, x, Options{}), "different units", `"income" and "area"`)
	for _, m := range []*Map{mustFit(t, x.Matrix, Options{}), mustFit(t, x, Options{Prepare: prepare.Options{Scale: prepare.None}})} {
		if warnings := m.Summary().Warnings; len(warnings) > 0 {
			t.Errorf("unwanted warnings: %q", warnings)
		}
	}
}

func TestCountsAreNotedWhereSizeDecides(t *testing.T) {
	for spread, want := range map[float64]bool{5000: true, 50: false} {
		random := seeded(1)
		x := &table.Table{Names: []string{"a", "b", "people", "c", "d"}, Matrix: tabulate(200, func(int) []float64 {
			people := math.Round(500 + spread*random.Float64())
			some := func() float64 { return math.Round(people * (0.3 + 0.2*random.Float64())) }
			return []float64{some(), some(), people, some(), some()}
		})}
		notes := strings.Join(mustFit(t, x, Options{Prepare: prepare.Options{Scale: prepare.Standard}}).Summary().Notes, " ")
		if strings.Contains(notes, `--per "people"`) != want {
			t.Errorf("sizes spread over %g: %q", spread, notes)
		}
	}
}

func TestSeriesOfCountsAreNotedButNotRatings(t *testing.T) {
	for largest, want := range map[float64]bool{1e6: true, 100: false} {
		random := seeded(1)
		x := &table.Table{Names: []string{"1990", "2000", "2010", "2020"}, Matrix: tabulate(200, func(int) []float64 {
			size := largest * random.Float64()
			some := func() float64 { return math.Round(size * (0.9 + 0.1*random.Float64())) }
			return []float64{some(), some(), some(), some()}
		})}
		if notes := strings.Join(mustFit(t, x, Options{}).Summary().Notes, " "); strings.Contains(notes, "look like counts") != want {
			t.Errorf("values up to %g: %q", largest, notes)
		}
	}
}
