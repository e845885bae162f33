package explain

// A component that belongs to the population, and not to the rows that happened to be drawn from it,
// comes back when half of the rows are mapped on their own. Components with close eigenvalues turn
// into each other from sample to sample, so each is matched both with the half's single components
// and with all their linear mixes.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// A Recurrence says how well a component comes back in maps of random halves of the rows. Each
// figure is a correlation over the rows of a half, from 0 to 1.
type Recurrence struct {
	Alone       float64 `json:"alone"`       // with the half's closest component, on average
	InSpan      float64 `json:"in_span"`     // with the closest linear mix of the half's components, on average
	WorstAlone  float64 `json:"worst_alone"` // the least Alone of any half
	WorstInSpan float64 `json:"worst_in_span"`
}

const (
	// recurring is the least correlation at which a component is said to recur. A half shares its
	// rows with the whole, so even a component of pure noise reaches about √½ alone.
	recurring = 0.9
	// A half gets so many more components than the map, so that the last is not lost if it changes places.
	spareComponents = 2
	// A half needs so many distinct rows for each component, or some linear mix of them would match by chance.
	rowsPerComponent = 3
	// A half gets half of N, which keeps the scale of the map, but at least this many, to stay connected.
	fewestHalfNeighbors = 15
)

func errResample(halves int) error {
	return notice.Refusef(notice.BadOption, "{resample} is %d; it must be at least 1", halves)
}

// Resample maps so many random halves of the rows with the settings of m, and tells for each
// component of m how well it recurs. The halves are the same on every run, and keep their rows' weights.
// For halves of units, such as countries, see Options.Unit.
func Resample(ctx context.Context, m *engine.Map, halves int) ([]Recurrence, error) {
	return resample(ctx, m, halves, nil)
}

// resample draws halves of the units, or of the rows if there are no units.
func resample(ctx context.Context, m *engine.Map, halves int, u *units) ([]Recurrence, error) {
	if halves < 1 {
		return nil, errResample(halves)
	}
	if m.Table() == nil {
		return nil, notice.Refusef(NoTable, "{resample} maps halves of a table, and the map of a given graph has none")
	}
	_, count := m.Dims()
	opt := halfOptions(m)
	if distinct, least := m.Summary().DistinctRows, 2*rowsPerComponent*opt.Components; distinct < least {
		return nil, notice.Refusef(NoHalves, "{resample} needs %d distinct rows for %d components, and there are %d; ask for fewer {components}",
			least, count, distinct)
	}
	order, psi, weights := slices.Concat(distinctRows(m)...), columnsOf(m.Psi()), weightsOf(m)
	recurrences := slices.Repeat([]Recurrence{{WorstAlone: 1, WorstInSpan: 1}}, count)
	random := rand.New(rand.NewPCG(1, 1))
	for range halves {
		half := u.drawHalf(order, random)
		refit, err := fitRows(ctx, m.Table(), half, opt)
		if err != nil {
			return nil, notice.Refusef(NoHalves, "{resample} cannot map a half of the rows: %w", err)
		}
		for k, a := range agreements(pickRows(psi, half), columnsOf(refit.Psi()), vec.Pick(weights, half)) {
			r, alone, inSpan := &recurrences[k], math.Abs(a.Pearson), math.Sqrt(a.Linear)
			r.Alone += alone / float64(halves)
			r.InSpan += inSpan / float64(halves)
			r.WorstAlone, r.WorstInSpan = min(r.WorstAlone, alone), min(r.WorstInSpan, inSpan)
		}
	}
	return recurrences, nil
}

// halfOptions returns the settings that give half of the rows a map on the same scale as m. What m
// chose from the data is fixed, so that a half does not choose otherwise.
func halfOptions(m *engine.Map) engine.Options {
	opt, summary := m.Options(), m.Summary()
	opt.Components = len(summary.Eigenvalues) + spareComponents
	opt.Accuracy, opt.Orient = 0, ""
	if epsilon, global := summary.Epsilon.(float64); global {
		opt.Epsilon, opt.Bandwidth = epsilon, ""
	}
	switch {
	case summary.Share > 0:
		opt.Share = summary.Share
	case summary.Bridges > 0: // only an automatic N adds bridges
		opt.FineOnly = true
	case opt.Neighbors != engine.AllNeighbors:
		opt.Neighbors = max(summary.Neighbors/2, min(summary.Neighbors, fewestHalfNeighbors))
	}
	return opt
}

// fitRows maps the given rows of t.
func fitRows(ctx context.Context, t *table.Table, rows []int, opt engine.Options) (*engine.Map, error) {
	part, err := t.Take(rows)
	if err != nil {
		return nil, err
	}
	opt.RowWeights = vec.Pick(opt.RowWeights, rows) // Weights in a column come with the rows.
	return engine.Fit(ctx, part, opt)
}
