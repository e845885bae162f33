package explain

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A Direction says whether a component adds anything to the earlier ones. The components of a curve
// are all functions of the first, however large their eigenvalues.
type Direction struct {
	New bool `json:"new"`
	// Crowded says that it counts as new although the earlier new components predict it. They put half
	// of the rows in one spot, so a plot of them does not show what this one does.
	Crowded bool `json:"crowded,omitempty"`
	// Straight says that it counts as new although the earlier new components predict it in part,
	// because it follows a principal component that none of them follows.
	Straight bool `json:"straight,omitempty"`
	// Residual is the share of the component's deviation that the earlier new components cannot
	// predict: near 1 for a new direction, and near 0 for a function of them.
	Residual float64 `json:"residual"`
	// Of names the new components of which this one is a function. It is empty for a new one, and
	// for one with the eigenvalue 0, which says nothing.
	Of []string `json:"of,omitempty"`
}

// Verdict returns the direction in a few words, such as "partly a function of dc1".
func (d Direction) Verdict() string {
	switch {
	case d.Crowded, d.Straight:
		return "new in effect"
	case d.New:
		return "new"
	case d.Of == nil:
		return "tells copies apart"
	case d.partial():
		return "partly a function of " + enumerate(d.Of)
	}
	return "function of " + enumerate(d.Of)
}

func (d Direction) partial() bool { return d.Of != nil && d.Residual >= partialResidual }

const (
	mostPredictors  = 15   // with more, a local fit would have under four rows for each predictor
	newResidual     = 0.7  // the residual from which a component is new: half of its variance is left
	partialResidual = 0.5  // that from which it is only partly a function: a quarter is left
	exactResidual   = 0.02 // that below which it is a function even of components that crowd the rows
	straightPearson = 0.85 // the least |Pearson| at which a component follows a principal one
	clearGain       = 0.1  // a further predictor is named only if it lowers the residual by so much
)

// Directions tells for each component whether it is new, by leave-one-out local linear regression
// on the earlier new components (after Dsilva, Talmon, Coifman and Kevrekidis).
func Directions(ctx context.Context, m *engine.Map) ([]Direction, error) {
	return directions(ctx, m, sync.OnceValues(func() (*PCA, error) { return Principal(ctx, m) }))
}

// directions calls baseline for the PCA of m only if a verdict depends on it.
func directions(ctx context.Context, m *engine.Map, baseline func() (*PCA, error)) ([]Direction, error) {
	names := componentNames(m)
	known, tested := samples(m)
	directions := make([]Direction, len(names))
	for k, value := range m.Eigenvalues() {
		if math.Abs(value) > cutoff.Eigenvalue {
			directions[k] = Direction{New: true, Residual: 1}
		}
	}
	var predictors []int
	for k := range directions {
		if directions[k].partial() && m.Table() != nil {
			pca, err := baseline()
			if err != nil {
				return nil, err
			}
			if isStraight(pca.Agreements[k], vec.Pick(pca.Agreements, predictors)) {
				directions[k] = Direction{New: true, Straight: true, Residual: directions[k].Residual}
			}
		}
		if !directions[k].New || len(predictors) == mostPredictors || k+1 == len(names) {
			continue
		}
		predictors = append(predictors, k)
		residuals, err := localResiduals(ctx, known, tested, predictors, m.Options().Threads)
		if err != nil {
			return nil, err
		}
		if next := &directions[k+1]; next.New && residuals[0] > exactResidual && crowds(vec.Pick(known.psi, predictors)) {
			next.Residual = min(next.Residual, residuals[0])
			next.Crowded = next.Residual < newResidual
			continue
		}
		for later, residual := range residuals {
			directions[k+1+later].improve(residual, vec.Pick(names, predictors))
		}
	}
	return directions, nil
}

// isStraight reports whether a component follows a principal component that is closest to no earlier one.
// A cloud shaped like a fan makes its second axis partly predictable from its first.
func isStraight(a Agreement, earlier []Agreement) bool {
	return math.Abs(a.Pearson) >= straightPearson && !slices.ContainsFunc(earlier, func(e Agreement) bool { return e.Closest == a.Closest })
}

// crowds reports whether half of the rows lie close to a single row in the given components, as when
// those only set a few groups apart. A regression can then predict the next component from differences
// that are too small to see in a plot.
func crowds(psi [][]float64) bool {
	const (
		centers = 64      // rows that are tried; if half of all lie in one spot, some of these do
		radius  = 1.0 / 3 // in deviations; on an even curve it takes 0.7 to hold half of the rows
	)
	n := len(psi[0])
	closeness := make([]float64, n)
	for i := range min(n, centers) {
		closenessTo(closeness, psi, pointOf(psi, i))
		if 2*floats.Count(func(c float64) bool { return -c < radius*radius }, closeness) >= n {
			return true
		}
	}
	return false
}

// improve updates the verdict with the residual of a fit on the named components.
func (d *Direction) improve(residual float64, of []string) {
	if residual < min(newResidual, d.Residual) && (d.New || residual < d.Residual-clearGain) {
		d.New, d.Of = false, of
	}
	if residual < d.Residual { // never NaN, which a constant gives
		d.Residual = residual
	}
}

// mostComponents bounds the number of components that FitIndependent computes of its own accord.
const mostComponents = 80

// Independent returns the names and the coordinates of the first k components of m that are new
// directions. It is an error if m has fewer.
func Independent(ctx context.Context, m *engine.Map, k int) (names []string, coordinates *mat.Dense, err error) {
	if k < 1 {
		return nil, nil, notice.Refusef(notice.BadOption, "{independent} is %d; it must be at least 1", k)
	}
	found, err := newComponents(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	rows, count := m.Dims()
	names = vec.Pick(componentNames(m), found)
	if len(names) < k {
		return nil, nil, notice.Refusef(FewDirections, "{independent} is %d, but of %s only %s new: ask for %d, or for more {components}",
			k, words.Count(count, "component"), are(names), len(names))
	}
	coordinates = mat.NewDense(rows, k, nil)
	all, skipped := m.Coordinates(), len(m.Names())-count // dc0
	for column, component := range found[:k] {
		coordinates.SetCol(column, mat.Col(nil, skipped+component, all))
	}
	return names[:k], coordinates, nil
}

// FitIndependent calls fit, such as the method of an engine.Space, with opt. If opt leaves the number
// of components open, it doubles that, up to 80, until k of them are new directions.
// It returns the last map, whether or not that has so many.
func FitIndependent(ctx context.Context, fit func(context.Context, engine.Options) (*engine.Map, error), opt engine.Options, k int) (*engine.Map, error) {
	open := opt.Components == 0
	for {
		m, err := fit(ctx, opt)
		if err != nil {
			return nil, err
		}
		_, count := m.Dims()
		more := min(2*count, mostComponents, m.Summary().DistinctRows-1)
		if !open || more <= max(count, opt.Components) {
			return m, nil
		}
		found, err := newComponents(ctx, m)
		if err != nil || len(found) >= k {
			return m, err
		}
		opt.Components = more
	}
}

// newComponents returns the components of m, from 0, that are new directions.
func newComponents(ctx context.Context, m *engine.Map) ([]int, error) {
	directions, err := Directions(ctx, m)
	return vec.Where[int](len(directions), func(k int) bool { return directions[k].New }), err
}
