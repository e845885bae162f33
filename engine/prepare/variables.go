package prepare

// This file shows the variables, the columns as distances used them, to findings and figures.

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

// Variables returns t with its features as they were used, before scaling, under names such as
// "beds per residents". A column of categories gives a variable for each answer, a periodic one gives two,
// and any other gives one, also if it is a divisor or constant. The result may share memory with t.
func (r *Recipe) Variables(ctx context.Context, t *table.Table, threads int) (*table.Table, error) {
	rows := r.variables.Load()
	if rows == nil || t != r.fitted {
		b, err := r.makeVariables(ctx, t, threads)
		if err != nil {
			return nil, err
		}
		rows = b.rows
	}
	used := *t
	used.Matrix = rows
	used.Words = nil
	used.Fill = ""
	names := r.inputNames()
	used.Names = r.rename(slices.Clone(names))
	used.Descriptions = r.describe(t, used.Names)
	if r.plan.Names == nil && slices.Equal(used.Names, names) {
		used.Names = nil
	}
	return &used, nil
}

// Column returns the numbers that a column of t stands for in findings and figures: its variable if it
// has just one, and otherwise its own. The name is as for [table.Table.Name].
func (r *Recipe) Column(ctx context.Context, t *table.Table, name string, threads int) ([]float64, error) {
	name, err := t.Name(name)
	if err != nil {
		return nil, err
	}
	sources := r.Sources()
	own := vec.Where[int](len(sources), func(j int) bool { return sources[j] == name })
	if len(own) != 1 {
		return t.Column(name)
	}
	variables, err := r.Variables(ctx, t, threads)
	if err != nil {
		return nil, err
	}
	return mat.Col(nil, own[0], variables), nil
}

// Filled returns for each variable the rows of t, ascending, whose value is filled in rather than
// measured. Among them are rates whose divisor is missing. It returns nil if there are none at all.
func (r *Recipe) Filled(ctx context.Context, t *table.Table, threads int) ([][]int, error) {
	if t == r.fitted && r.plan.Notices.Find(FilledCells) == nil {
		return nil, nil
	}
	_, at := findStep[*filling](r.plan.ToVariables)
	b, err := r.run(ctx, t, r.plan.ToVariables[:at], threads)
	if err != nil {
		return nil, err
	}
	var filled [][]int
	eachMissing(ctx, b.rows, func(i, j int) {
		if filled == nil {
			filled = make([][]int, b.rows.Width())
		}
		filled[j] = append(filled[j], i)
	})
	return filled, ctx.Err()
}

// inputNames returns a copy of the input's names, or for an array the positions from 1.
func (r *Recipe) inputNames() []string { return namesOrPositions(r.plan.Names, r.plan.Columns) }

func (r *Recipe) rename(names []string) []string {
	for _, s := range r.plan.ToVariables {
		if s, ok := s.(renamer); ok {
			names = s.rename(names)
		}
	}
	return names
}

// describe returns the descriptions of t, and those of the variables that come from a described column.
func (r *Recipe) describe(t *table.Table, variables []string) map[string]string {
	if t.Descriptions == nil {
		return nil
	}
	texts := vec.Map(r.inputNames(), func(name string) string { return cmp.Or(t.Describe(name), name) })
	descriptions := maps.Clone(t.Descriptions)
	for j, text := range r.rename(texts) {
		if text != variables[j] {
			descriptions[variables[j]] = text
		}
	}
	return descriptions
}

// Sources returns, for each variable, the name of the column that it comes from.
func (r *Recipe) Sources() []string {
	return vec.Pick(r.inputNames(), r.plan.encoding().sources(r.plan.Columns))
}

// encoding returns the step of that kind, or one that changes nothing.
func (d *recipeData) encoding() *encoding {
	e, _ := findStep[*encoding](d.ToVariables)
	return cmp.Or(e, new(encoding))
}

// Periods returns the period at each variable that is the cosine of a periodic column, and 0 at all
// others. The sine is the next variable.
func (r *Recipe) Periods() []float64 {
	sources := r.plan.encoding().sources(r.plan.Columns)
	periods := make([]float64, len(sources))
	for _, q := range r.plan.encoding().Questions {
		periods[slices.Index(sources, q.Column)] = q.Period
	}
	return periods
}

// Factors returns what distances multiply each variable by, and 0 for one that they leave out.
func (r *Recipe) Factors() []float64 { return slices.Clone(r.plan.Factors) }

// Width returns the number of variables that enter distances, before any PCA.
func (r *Recipe) Width() int { return countNonzero(r.plan.Factors) }

func countNonzero(values []float64) int {
	return floats.Count(func(value float64) bool { return value != 0 }, values)
}

// nonzero returns the variables whose factor is not 0.
func nonzero(factors []float64) []int {
	return vec.Where[int](len(factors), func(j int) bool { return factors[j] != 0 })
}

// Features returns the names of the columns that enter distances, or nil for an array.
func (r *Recipe) Features() []string {
	if r.plan.Names == nil {
		return nil
	}
	return slices.Compact(vec.Pick(r.Sources(), nonzero(r.plan.Factors)))
}
