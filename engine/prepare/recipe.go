package prepare

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// A step is one change of the rows, with all that it learnt from the fitted ones.
type step interface {
	apply(ctx context.Context, b *batch) error
	// width returns the number of columns that the step makes of so many. It returns 0 if it cannot
	// take them, which happens only to a step from a damaged file.
	width(columns int) int
}

// A renamer is a step that changes what the columns stand for.
type renamer interface {
	// rename returns the new names, and may overwrite the old.
	rename(names []string) []string
}

// A Recipe holds what Fit learnt from the fitted rows. It is safe for concurrent use.
type Recipe struct {
	plan recipeData

	fitted    *table.Table // not a copy; it supplies the means if only new rows have missing cells
	weights   []float64    // of its rows
	maxMemory int64
	// variables are those of the fitted rows, kept only if their points view the same memory. Every fit
	// reads them again to find its drivers, and would otherwise hold a second copy of the rows.
	variables atomic.Pointer[points.Points]
}

// recipeData is the part of a recipe that a model stores.
type recipeData struct {
	Columns int      `json:"columns"`          // of the input
	Names   []string `json:"names,omitempty"`  // of those columns; nil for an array
	Labels  []string `json:"labels,omitempty"` // the last of the names, which were labels of the table
	Fill    Fill     `json:"fill,omitempty"`

	ToVariables stepList `json:"to_variables"`
	// Factors has the scale times the weight of each variable, and 0 for one that is left out.
	Factors  []float64 `json:"factors"`
	ToPoints stepList  `json:"to_points"`

	Notices notice.List `json:"notices,omitempty"`
}

// Apply prepares new rows. If both they and the fitted rows come in a *table.Table with names,
// columns are matched by name, and otherwise by position. A fitted row gives the same bits as in
// Fit, alone or in any batch. The points may share memory with x.
func (r *Recipe) Apply(ctx context.Context, x mat.Matrix, threads int) (*points.Points, error) {
	p, _, err := r.ApplyNoting(ctx, x, threads)
	return p, err
}

// ApplyNoting is Apply, and also says which cells it filled and which answers the fit had not seen.
func (r *Recipe) ApplyNoting(ctx context.Context, x mat.Matrix, threads int) (*points.Points, notice.List, error) {
	t := asTable(x)
	b, err := r.makeVariables(ctx, t, threads)
	if err != nil {
		return nil, nil, err
	}
	variables := b.rows
	if err := b.take(ctx, r.plan.ToPoints); err != nil {
		return nil, nil, err
	}
	if t == r.fitted {
		r.keepVariables(variables)
	}
	return b.rows, b.notices, b.checkRange(ctx)
}

// Cells returns the rows of t with their answers and angles encoded, and before any later step. Unlike
// the points, these numbers hold no sum over the fitted rows, whose rounding would depend on their order.
func (r *Recipe) Cells(ctx context.Context, t *table.Table, threads int) (*points.Points, error) {
	_, at := findStep[*encoding](r.plan.ToVariables)
	b, err := r.run(ctx, t, r.plan.ToVariables[:at+1], threads)
	if err != nil {
		return nil, err
	}
	return b.rows, nil
}

func asTable(x mat.Matrix) *table.Table {
	if t, ok := x.(*table.Table); ok {
		return t
	}
	return &table.Table{Matrix: x}
}

// keepVariables keeps the variables of the fitted rows if the later steps left their numbers as they were.
func (r *Recipe) keepVariables(variables *points.Points) {
	if vec.All(r.plan.ToPoints, func(s step) bool { _, onlyViews := s.(*scaling); return onlyViews }) {
		r.variables.Store(variables)
	}
}

// findStep returns the first step of a kind and its place, or nil and −1.
func findStep[T step](steps []step) (T, int) {
	for at, s := range steps {
		if found, ok := s.(T); ok {
			return found, at
		}
	}
	var none T
	return none, -1
}

// makeVariables takes the rows of t through the steps that come before scaling.
func (r *Recipe) makeVariables(ctx context.Context, t *table.Table, threads int) (*batch, error) {
	steps := r.plan.ToVariables
	if fill, at := findStep[*filling](steps); cmp.Or(Fill(t.Fill), r.plan.Fill) == Mean && fill.Means == nil {
		fitted, err := r.run(ctx, r.fitted, steps[:at], threads)
		if err != nil {
			return nil, err
		}
		fitted.weights = r.weights
		steps = slices.Clone(steps)
		if steps[at], err = learnMeans(ctx, fitted); err != nil {
			return nil, err
		}
	}
	return r.run(ctx, t, steps, threads)
}

// run puts the columns of t that the fit had in the fit's order, and takes them through some first steps.
func (r *Recipe) run(ctx context.Context, t *table.Table, steps []step, threads int) (*batch, error) {
	b, err := newBatch(ctx, t, r.plan.Fill, threads, r.maxMemory)
	if err != nil {
		return nil, err
	}
	b.isNew = true
	if err := b.addLabels(r.plan.Labels); err != nil {
		return nil, err
	}
	if r.plan.Names != nil && b.names != nil && !slices.Equal(r.plan.Names, b.names) {
		columns, err := lookup.FindAll(b.names, r.plan.Names)
		if err != nil {
			return nil, notice.Refusef(BadColumn, "the new rows lack a column of the fit: %w", err)
		}
		b.rows = b.rows.Columns(columns)
		b.names = vec.Pick(b.names, columns)
	}
	if b.rows.Width() != r.plan.Columns {
		return nil, notice.Refusef(BadColumn, "the new rows have %d columns, but the training rows had %d", b.rows.Width(), r.plan.Columns)
	}
	if b.names == nil {
		b.names = r.plan.Names
	}
	return b, b.take(ctx, steps)
}

// Notices returns what fitting filled in or left out, and what looks wrong.
func (r *Recipe) Notices() notice.List { return r.plan.Notices.Clone() }

// Explained returns each principal component's share of the variance, or nil without PCA.
func (r *Recipe) Explained() []float64 {
	if pca, at := findStep[*PCA](r.plan.ToPoints); at >= 0 {
		return slices.Clone(pca.Shares)
	}
	return nil
}
