package engine

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// Fit computes the diffusion map of the rows of x. If x is a *table.Table, options may name its
// columns and messages name its rows. To pass float32 or uint8 data, use knn.NewPoints.
func Fit(ctx context.Context, x mat.Matrix, opt Options) (*Map, error) {
	s, err := NewSpace(ctx, x, opt)
	if err != nil {
		return nil, err
	}
	s.searcher.Frugal = true // No other map will come from this space.
	return s.Fit(ctx, opt)
}

// Fit computes a diffusion map of the space, with the space's row weights and Resources.
// options.Prepare must be that of the space, or empty.
func (s *Space) Fit(ctx context.Context, options Options) (*Map, error) {
	opt, err := s.adopt(options)
	if err != nil {
		return nil, err
	}
	return s.fit(ctx, opt)
}

func (s *Space) fit(ctx context.Context, opt settings) (_ *Map, err error) {
	f := &fitter{options: opt, table: s.table, recipe: s.recipe, seconds: Seconds{Prepare: s.preparing}}
	if opt.Orient != "" {
		if f.guide, err = s.recipe.Column(ctx, s.table, opt.Orient, opt.Threads); err != nil {
			return nil, cmp.Or(ctx.Err(), badOption("{orient}: %w", err))
		}
	}
	s.preparing = 0
	return f.fitRows(ctx, s.searcher)
}

// adopt returns the settings of a fit in this space, or says why the options do not suit it.
func (s *Space) adopt(options Options) (settings, error) {
	opt := options.resolve()
	weights, err := input.RowWeights(s.table, opt.RowWeightsColumn, opt.RowWeights)
	switch {
	case !reflect.ValueOf(options.Prepare).IsZero() && !reflect.DeepEqual(opt.Prepare, s.options.Prepare):
		return opt, badOption("the rows of a space are prepared once, and this fit asks for another preparation; make a new space for it")
	case err != nil || weights != nil && !slices.Equal(weights, s.options.RowWeights):
		return opt, badOption("the rows of a space are weighted once, and this fit asks for other {row-weights}; make a new space for it")
	}
	opt.Prepare, opt.Resources = s.options.Prepare, s.options.Resources
	if opt.Kernel == Similarity && opt.Prepare.Metric == "" {
		return opt, badOption("{kernel similarity} needs a space with {metric cosine}, pearson or spearman")
	}
	if opt.Orient != "" {
		name, err := s.table.Name(opt.Orient)
		if err != nil {
			return opt, badOption("{orient}: %w", err)
		}
		opt.Orient = name // A glob might also fit a label that is joined later.
	}
	err = opt.validate()
	opt.RowWeights = s.options.RowWeights
	return opt, err
}

// FitGraph computes the diffusion map of a kernel that the caller has made: a symmetric matrix of
// affinities, none negative. Its diagonal counts as given, and entries for one place add up.
// Of opt it takes Components, Accuracy, Time, Convention, Alpha and Resources.
func FitGraph(ctx context.Context, affinity *sparse.CSR, opt Options) (*Map, error) {
	if err := opt.ValidateForGraph(); err != nil {
		return nil, err
	}
	if affinity == nil {
		return nil, errors.New("there is no graph to map")
	}
	start := time.Now()
	k, err := kernel.Given(ctx, affinity, opt.Threads)
	if err != nil {
		return nil, err
	}
	f := &fitter{options: opt.resolve(), seconds: Seconds{Graph: time.Since(start).Seconds()}}
	if f.components, err = f.options.componentCount(len(k.Node), len(k.Node)); err != nil {
		return nil, err
	}
	solved, err := f.solve(ctx, nil, k)
	if err != nil {
		return nil, err
	}
	return f.finish(ctx, solved)
}

// FitDistances computes the diffusion map of a square matrix of distances, with the usual graph and
// kernel. In a sparse matrix a pair without an entry is never joined, and either entry of a pair will
// do. If x is a *table.Table, its labels name the rows. The map cannot place new rows.
func FitDistances(ctx context.Context, x mat.Matrix, opt Options) (*Map, error) {
	if err := opt.ValidateForDistances(); err != nil {
		return nil, err
	}
	t, err := input.Table(ctx, x, "", opt.MemoryLimit())
	if err != nil {
		return nil, err
	}
	matrix, err := points.FromMatrix(t.Matrix)
	if err != nil {
		return nil, err
	}
	if opt.RowWeights, err = input.RowWeights(t, "", opt.RowWeights); err != nil {
		return nil, err
	}
	searcher, err := search.NewGivenSearcher(ctx, matrix, opt.MemoryLimit(), knn.Options{Threads: opt.Threads})
	if err != nil {
		return nil, err
	}
	searcher.Rows.Weights = opt.RowWeights
	f := &fitter{options: opt.resolve(), labels: t.Labels}
	return f.fitRows(ctx, searcher)
}
