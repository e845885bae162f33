package explain

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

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
