package prepare

// This file computes one variable without the others, by a recipe that is cut down to the columns it needs.

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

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
	if rows := r.variables.Load(); rows != nil && t == r.fitted {
		return mat.Col(nil, own[0], rows), nil
	}
	needed := own
	if d, at := findStep[*division](r.plan.ToVariables); at >= 0 {
		needed = d.needs(own[0])
	}
	part := &Recipe{plan: r.plan, fitted: r.fitted, weights: r.weights, maxMemory: r.maxMemory, subset: vec.Pick(r.sourceColumns(), needed)}
	part.plan.ToVariables = slices.Clone(r.plan.ToVariables)
	for at, s := range part.plan.ToVariables {
		columns := needed
		if _, takesInput := s.(*encoding); takesInput {
			columns = part.subset
		}
		part.plan.ToVariables[at] = s.(restricter).only(columns)
	}
	b, err := part.makeVariables(ctx, t, threads)
	if err != nil {
		return nil, err
	}
	return mat.Col(nil, slices.Index(needed, own[0]), b.rows), nil
}

// A restricter is a step that can work on some of its columns. All steps that make variables are.
type restricter interface {
	// only returns the same step for rows that hold just the given columns, in that order.
	only(columns []int) step
}

// needs returns, in ascending order, column j and the columns that its divisor is made of.
func (d *division) needs(j int) []int {
	for _, r := range d.Ratios {
		switch {
		case !slices.Contains(r.Divided, j):
		case r.Divisor == bySum:
			return r.Divided
		default:
			return slices.Compact([]int{min(j, r.Divisor), max(j, r.Divisor)})
		}
	}
	return []int{j}
}

// shared returns the places in each of two lists of the columns that are in both. The first is ascending.
func shared(ascending, columns []int) (inFirst, inSecond []int) {
	for k, j := range columns {
		if at, found := slices.BinarySearch(ascending, j); found {
			inFirst, inSecond = append(inFirst, at), append(inSecond, k)
		}
	}
	return inFirst, inSecond
}

func (e *encoding) only(columns []int) step {
	part := new(encoding)
	for _, q := range e.Questions {
		if q.Column = slices.Index(columns, q.Column); q.Column >= 0 {
			part.Questions = append(part.Questions, q)
		}
	}
	return part
}

func (d *division) only(columns []int) step {
	part := new(division)
	for _, r := range d.Ratios {
		if divided, _ := shared(columns, r.Divided); divided != nil {
			part.Ratios = append(part.Ratios, ratio{Divisor: slices.Index(columns, r.Divisor), Divided: divided}) // Index gives bySum for bySum.
		}
	}
	return part
}

func (s *filling) only(columns []int) step {
	if s.Means == nil {
		return s
	}
	return &filling{Means: vec.Pick(s.Means, columns)}
}

func (t *transformation) only(columns []int) step {
	return &transformation{Functions: vec.Pick(t.Functions, columns)}
}

func (c *clipping) only(columns []int) step {
	return &clipping{Low: vec.Pick(c.Low, columns), High: vec.Pick(c.High, columns)}
}

func (r *ranking) only(columns []int) step {
	ranked, kept := shared(columns, r.Columns)
	part := &ranking{Columns: ranked, Start: []int{0}}
	for _, k := range kept {
		part.Values = append(part.Values, r.Values[r.Start[k]:r.Start[k+1]]...)
		part.Ranks = append(part.Ranks, r.Ranks[r.Start[k]:r.Start[k+1]]...)
		part.Start = append(part.Start, len(part.Values))
	}
	return part
}

func (c *centering) only(columns []int) step {
	centered, kept := shared(columns, c.Columns)
	part := &centering{Label: c.Label, Groups: c.Groups, Columns: centered}
	for g := range c.Groups {
		part.Means = append(part.Means, vec.Pick(c.Means[g*len(c.Columns):], kept)...)
	}
	return part
}
