package prepare

// This file learns a recipe. Fit lists the steps in their order; each has a file of its own, with the
// method of the fitter that learns it, and the method apply that repeats it on any rows.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// Fit learns the recipe that opt asks for from the rows of x, and returns it with the prepared
// rows. x may be a *table.Table or a sparse matrix. names are those of its columns, or nil for an
// array, whose columns go by position from 1. If opt only scales and weighs, the points share memory
// with x. A fault in one row is a *RowError, and a table in mixed units with no Scale is a
// *MixedUnitsError.
func Fit(ctx context.Context, x mat.Matrix, names []string, opt Options, threads int) (*Recipe, *points.Points, error) {
	t, err := checkedTable(x, names, opt)
	if err != nil {
		return nil, nil, err
	}
	rows, _ := t.Dims()
	positive, err := positiveRows(opt.RowWeights, rows)
	if err != nil {
		return nil, nil, err
	}
	if positive != nil {
		return fitOn(ctx, t, positive, opt, threads)
	}
	b, err := newBatch(ctx, t, opt.Fill, threads, opt.MaxMemory)
	if err != nil {
		return nil, nil, err
	}
	b.weights = normalized(opt.RowWeights)
	cells, labels := b.rows, labelsToEncode(t, opt)
	if err := b.addLabels(labels); err != nil {
		return nil, nil, err
	}
	f := &fitter{opt: opt, batch: b, matcher: newMatcher(t, namesOrPositions(b.names, b.rows.Width()))}
	r := &Recipe{fitted: t, weights: b.weights, maxMemory: opt.MaxMemory}
	r.plan = recipeData{Columns: b.rows.Width(), Names: slices.Clone(b.names), Labels: labels, Fill: b.fill}

	r.plan.ToVariables, err = f.learn(ctx, f.encode, f.divide, f.fill, f.transform, f.rank, f.center, f.clip)
	if err != nil {
		return nil, nil, err
	}
	variables := b.rows
	if err := f.chooseFactors(ctx); err != nil {
		return nil, nil, err
	}
	r.plan.ToPoints, err = f.learn(ctx, f.project, f.sparsify, f.scale, f.direct)
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(b.checkRange(ctx), f.noteCounts(ctx, cells)); err != nil {
		return nil, nil, err
	}
	r.plan.Factors, r.plan.Notices = f.factors, b.notices
	r.keepVariables(variables)
	return r, b.rows, nil
}

// A fitter learns the steps one after another, each from the rows as the earlier ones left them.
type fitter struct {
	opt     Options
	matcher matcher
	batch   *batch

	periods []float64 // of each feature; 0 unless it is periodic

	// These have an entry for each variable.
	sources []int     // the feature that it comes from
	kinds   []kind    // what it holds
	factors []float64 // its weight, and later its scale too; 0 if it is left out
	errors  []float64 // the relative error up to which its numbers count as equal

	unclipped []summary // of the variables before clipping, if there was any
	origins   []float64 // what the scale subtracts, or nil
	noise     float64   // the size of the rounding errors in a row that should be all zeros
}

// A kind says what a variable holds.
type kind int

const (
	amount    kind = iota
	level          // the place of an answer on a scale
	indicator      // whether a row gave one of the answers of a category
	circular       // the cosine or sine of a periodic column
)

// isJoint reports whether the variable is one of several that stand for a feature together. Such
// variables are not divided, transformed or clipped, and share one factor.
func (k kind) isJoint() bool { return k == indicator || k == circular }

// checkedTable returns x as a table with the given names, if it and the options are fit for use.
func checkedTable(x mat.Matrix, names []string, opt Options) (*table.Table, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	t := asTable(x)
	if names != nil && !slices.Equal(names, t.Names) {
		t = new(*t)
		t.Names = names
	}
	if opt.Fill != "" && t.Fill != "" && Fill(t.Fill) != opt.Fill {
		return nil, badOption("the table asks to fill missing cells with %q, and the options with %q; give one of them", t.Fill, opt.Fill)
	}
	return t, t.Validate()
}

// learn calls each learner in turn, and returns their steps. A learner takes its step on the fitted
// rows too, and returns nil if the options do not ask for it.
func (f *fitter) learn(ctx context.Context, learners ...func(context.Context) (step, error)) ([]step, error) {
	var steps []step
	for _, learner := range learners {
		s, err := learner(ctx)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, f.batch.locate(err)
		}
		if s != nil {
			steps = append(steps, s)
		}
	}
	return steps, nil
}

// take applies a step that was just learnt to the fitted rows.
func (f *fitter) take(ctx context.Context, s step) (step, error) { return s, s.apply(ctx, f.batch) }

// setVariables fills in the fitter's lists with an entry for each variable, given the feature that each
// comes from and the kind of each feature.
func (f *fitter) setVariables(sources []int, kinds []kind) error {
	weights := slices.Repeat([]float64{1}, len(kinds))
	given := map[int]string{}
	for _, pattern := range slices.Sorted(maps.Keys(f.opt.Weights)) {
		features, err := f.matcher.match("weights", pattern)
		if err != nil {
			return err
		}
		for _, j := range features {
			if earlier, ok := given[j]; ok {
				return notice.Refusef(BadColumn, "{weights} gives column %s two weights, as %q and as %q", title(f.batch.names, j), earlier, pattern)
			}
			given[j] = pattern
			weights[j] = f.opt.Weights[pattern]
		}
	}
	f.sources = sources
	f.kinds = vec.Pick(kinds, sources)
	f.factors = vec.Pick(weights, sources)
	f.errors = slices.Repeat([]float64{lastBits}, len(sources))
	return nil
}

// named returns the variables that come from the features which the patterns of an option name.
func (f *fitter) named(option string, patterns ...string) ([]int, error) {
	features, err := f.matcher.match(option, patterns...)
	return vec.Where[int](len(f.sources), func(j int) bool {
		_, found := slices.BinarySearch(features, f.sources[j])
		return found
	}), err
}

// unassigned marks a variable that no item of an option takes.
const unassigned = -1

// assign returns for each variable which item of a repeatable option takes it, given the columns of
// each item. An item without columns takes the numbers that no other names. Variables that are left
// out, indicators and circles go to none.
func (f *fitter) assign(option string, items [][]string) ([]int, error) {
	itemOf := slices.Repeat([]int{unassigned}, len(f.sources))
	rest := unassigned
	for item, patterns := range items {
		if len(patterns) == 0 && rest != unassigned {
			return nil, badOption("{%s} is given twice without columns; say which columns each is for", option)
		}
		if len(patterns) == 0 {
			rest = item
			continue
		}
		variables, err := f.named(option, patterns...)
		if err != nil {
			return nil, err
		}
		if vec.All(vec.Pick(f.kinds, variables), kind.isJoint) {
			return nil, notice.Refusef(BadColumn, "{%s} is for amounts, and %q holds unordered answers or angles", option, strings.Join(patterns, ","))
		}
		for _, j := range variables {
			if itemOf[j] != unassigned {
				return nil, notice.Refusef(BadColumn, "{%s} names column %s twice, as %q and as %q",
					option, title(f.batch.names, j), strings.Join(items[itemOf[j]], ","), strings.Join(patterns, ","))
			}
			itemOf[j] = item
		}
	}
	for j := range itemOf {
		switch {
		case f.factors[j] == 0 || f.kinds[j].isJoint():
			itemOf[j] = unassigned
		case itemOf[j] == unassigned && f.kinds[j] == amount:
			itemOf[j] = rest
		}
	}
	return itemOf, nil
}

// leaveOut takes the features out of the distances whose variables are all constant, and says so.
func (f *fitter) leaveOut(isConstant func(variable int) bool) error {
	varies := make([]bool, len(f.periods))
	for j, source := range f.sources {
		varies[source] = varies[source] || f.factors[j] == 0 || !isConstant(j)
	}
	constant := vec.Where[int](len(f.sources), func(j int) bool { return !varies[f.sources[j]] })
	for _, j := range constant {
		f.factors[j] = 0
	}
	if countNonzero(f.factors) == 0 {
		return ErrAllEqual
	}
	if len(constant) > 0 {
		text, names := listColumns(f.batch.names, constant)
		f.batch.say(notice.Notef(ConstantColumns, "Left out as constant: %s.", text).About(nil, names))
	}
	return nil
}
