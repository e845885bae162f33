package prepare

// This file holds the steps that shorten long tails: fixed functions, and clipping.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn/points"
)

// functions holds every Function but Rank, which is learnt from the rows.
var functions = map[Function]struct {
	of     func(float64) float64
	domain string // the numbers that it takes, and what to do with others
}{
	Log:   {math.Log, "numbers above 0; log1p and sqrt also take 0, and asinh takes all"},
	Log1p: {math.Log1p, "numbers above −1; asinh takes all"},
	Sqrt:  {math.Sqrt, "no negative numbers; asinh takes all"},
	Asinh: {math.Asinh, "finite numbers"},
}

// A transformation is the step that applies fixed functions.
type transformation struct {
	Functions []Function `json:"functions"` // of each column; empty for one that stays as it is
}

// chooseFunctions returns the function that the options give each variable.
func (f *fitter) chooseFunctions() ([]Function, error) {
	transformOf, err := f.assign("apply", vec.Map(f.opt.Apply, func(t Transform) []string { return t.Columns }))
	chosen := make([]Function, len(transformOf))
	for j, k := range transformOf {
		if k != unassigned {
			chosen[j] = f.opt.Apply[k].Function
		}
	}
	return chosen, err
}

func (f *fitter) transform(ctx context.Context) (step, error) {
	chosen, err := f.chooseFunctions()
	if err != nil {
		return nil, err
	}
	for j, function := range chosen {
		if function == Rank {
			chosen[j] = ""
		}
	}
	if vec.All(chosen, func(function Function) bool { return function == "" }) {
		return nil, nil
	}
	f.batch.say(linearNote(f.batch.rows, chosen)...)
	return f.take(ctx, &transformation{Functions: chosen})
}

// linearNote says if log1p or asinh gets only numbers so small that it is nearly linear, such as shares
// among thousands of columns.
func linearNote(p *points.Points, chosen []Function) notice.List {
	const (
		small   = 0.02 // below this, either function moves a number by under 1%
		fewBent = 0.01 // the share of the numbers other than 0 that may be larger
	)
	watched := vec.Map(chosen, func(function Function) bool { return function == Log1p || function == Asinh })
	first := slices.Index(watched, true)
	numbers, bent, reader := 0, 0, p.NewReader()
	for i := 0; first >= 0 && i < p.Len() && float64(bent) < fewBent*float64(p.Entries()); i++ {
		columns, values := reader.Entries(i)
		for e, j := range columns {
			if watched[j] && values[e] != 0 {
				numbers++
			}
			if watched[j] && math.Abs(values[e]) >= small {
				bent++
			}
		}
	}
	if float64(bent) >= fewBent*float64(numbers) {
		return nil
	}
	return notice.List{notice.Notef(NearlyLinear, "{apply %s} hardly changes numbers as small as these, nearly all under %g. {apply sqrt} draws in tails in any unit.", chosen[first], small)}
}

func (t *transformation) width(columns int) int {
	isUnknown := func(function Function) bool { return function != "" && functions[function].of == nil }
	return widthIf(len(t.Functions) == columns && !slices.ContainsFunc(t.Functions, isUnknown), columns)
}

func (t *transformation) rename(names []string) []string {
	for j, function := range t.Functions {
		if function != "" {
			names[j] = fmt.Sprintf("%s(%s)", function, names[j])
		}
	}
	return names
}

func (t *transformation) apply(ctx context.Context, b *batch) error {
	if slices.Contains(t.Functions, Log) { // the others take 0 to 0
		if err := b.densify(ctx, notice.Phrasef("{apply log} makes sparse rows dense; use log1p, sqrt or asinh")); err != nil {
			return err
		}
	}
	used := vec.SortedSet(t.Functions)
	placeOf := vec.Map(t.Functions, func(function Function) int { return slices.Index(used, function) })
	formulas := vec.Map(used, func(function Function) func(float64) float64 { return functions[function].of })
	return b.rewrite(ctx, func(_, _ int, columns []int32, values []float64) notice.Phrase {
		var recent memo
		for e, j := range columns {
			cell := values[e]
			if formula := formulas[placeOf[j]]; formula != nil {
				values[e] = recent.call(formula, placeOf[j], cell)
			}
			if !vec.Finite(values[e]) {
				return notice.Phrasef("column %s is %g, but {apply %s} takes %s", title(b.names, int(j)), cell, t.Functions[j], functions[t.Functions[j]].domain)
			}
		}
		return ""
	})
}

// A memo holds recent results of a few functions, by a hash of the argument. A row of counts has few different
// values, so on gene counts it saves about a tenth of the whole run.
type memo [1 << memoBits]struct {
	function         int // its number from 1, so that an empty slot matches none
	argument, result float64
}

const memoBits = 6

// call returns formula(argument). Number tells the formula from the others.
func (m *memo) call(formula func(float64) float64, number int, argument float64) float64 {
	const golden = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio, for Fibonacci hashing
	slot := &m[math.Float64bits(argument)*golden>>(64-memoBits)]
	if slot.function != number+1 || slot.argument != argument {
		slot.function, slot.argument, slot.result = number+1, argument, formula(argument)
	}
	return slot.result
}

// A clipping is the step that keeps each column between two bounds. They are in the column's own
// unit, so that scaling can follow as a view.
type clipping struct {
	Low  []float64 `json:"low"`
	High []float64 `json:"high"`
}

func (f *fitter) clip(ctx context.Context) (step, error) {
	if f.opt.Clip == 0 {
		return nil, nil
	}
	stats, err := f.batch.summaries(ctx)
	if err != nil {
		return nil, err
	}
	c := &clipping{Low: slices.Repeat([]float64{-math.MaxFloat64}, len(stats)), High: slices.Repeat([]float64{math.MaxFloat64}, len(stats))}
	for j, s := range stats {
		if f.factors[j] != 0 && !f.kinds[j].isJoint() && !s.constant(f.errors[j]) {
			c.Low[j] = max(c.Low[j], s.mean-f.opt.Clip*s.deviation)
			c.High[j] = min(c.High[j], s.mean+f.opt.Clip*s.deviation)
		}
	}
	f.unclipped = stats
	return f.take(ctx, c)
}

func (c *clipping) width(columns int) int {
	return widthIf(len(c.Low) == columns && len(c.High) == columns, columns)
}

func (c *clipping) apply(ctx context.Context, b *batch) error {
	if slices.Max(c.Low) > 0 || slices.Min(c.High) < 0 {
		if err := b.densify(ctx, notice.Phrasef("0 lies beyond the limits of {clip} in some column, which makes sparse rows dense")); err != nil {
			return err
		}
	}
	return b.rewrite(ctx, func(_, _ int, columns []int32, values []float64) notice.Phrase {
		for e, j := range columns {
			values[e] = min(max(values[e], c.Low[j]), c.High[j])
		}
		return ""
	})
}
