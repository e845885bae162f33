package prepare

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn/points"
)

// A division is the step that turns counts into rates or shares.
type division struct {
	Ratios []ratio `json:"ratios"`
}

// A ratio says which columns are divided by which.
type ratio struct {
	Divisor int   `json:"divisor"` // a column, or bySum
	Divided []int `json:"divided"`
}

// bySum is the divisor that stands for the sum of the divided columns.
const bySum = -1

// divide learns which variables are divided by which. Divisors are left out of the distances.
func (f *fitter) divide(ctx context.Context) (step, error) {
	groups := f.opt.groups()
	d := &division{Ratios: make([]ratio, len(groups))}
	for g, group := range groups {
		divisor, err := f.findDivisor(group.Per)
		if err != nil {
			return nil, err
		}
		if divisor != bySum {
			f.factors[divisor] = 0
		}
		d.Ratios[g].Divisor = divisor
	}
	if countNonzero(f.factors) == 0 {
		return nil, notice.Refusef(BadColumn, "{per} and {weights} leave no feature column")
	}
	if len(groups) == 0 {
		return nil, nil
	}
	groupOf, err := f.assign("per", vec.Map(groups, func(g Group) []string { return g.Columns }))
	if err != nil {
		return nil, err
	}
	divided, err := f.chooseDivided(groupOf)
	if err != nil {
		return nil, err
	}
	quotientError := rounding
	if _, single := f.batch.rows.Raw().Data.([]float32); single {
		quotientError = rounding32
	}
	for _, j := range divided {
		r := &d.Ratios[groupOf[j]]
		r.Divided = append(r.Divided, j)
		f.errors[j] = quotientError
	}
	d.Ratios = slices.DeleteFunc(d.Ratios, func(r ratio) bool { return r.Divided == nil })
	if err := f.batch.warnOfRates(ctx, d.Ratios); err != nil {
		return nil, err
	}
	return f.take(ctx, d)
}

// chooseDivided returns the variables that have a group and are not excepted. It leaves out the
// constant ones among them, which would only repeat their divisor.
func (f *fitter) chooseDivided(groupOf []int) ([]int, error) {
	spared, err := f.named("per-except", f.opt.PerExcept...)
	if err != nil {
		return nil, err
	}
	for _, j := range spared {
		groupOf[j] = unassigned
	}
	err = f.leaveOut(func(j int) bool { return groupOf[j] != unassigned && isNonzeroConstant(f.batch.rows, j) })
	return vec.Where[int](len(groupOf), func(j int) bool { return groupOf[j] != unassigned && f.factors[j] != 0 }), err
}

// isNonzeroConstant reports whether the cells of column j, but for missing ones, are all one number other
// than 0. A column of zeros stays constant when divided. Most columns show a second number within a few rows.
func isNonzeroConstant(p *points.Points, j int) bool {
	first, present := 0.0, 0
	for i := range p.Len() {
		if cell := p.At(i, j); vec.Finite(cell) {
			first = cmp.Or(first, cell)
			if cell != first || cell == 0 {
				return false
			}
			present++
		}
	}
	return present > 1
}

func (f *fitter) findDivisor(pattern string) (int, error) {
	isNamedSum := func(name string) bool { return strings.EqualFold(name, Sum) }
	if pattern == Sum && !slices.ContainsFunc(f.matcher.features, isNamedSum) {
		return bySum, nil
	}
	divisors, err := f.named("per", pattern)
	switch {
	case err != nil:
		return 0, err
	case f.kinds[divisors[0]] != amount:
		return 0, notice.Refusef(BadColumn, "{per %q} holds answers or angles, not amounts to divide by", pattern)
	case len(divisors) > 1:
		return 0, notice.Refusef(BadColumn, "{per %q} matches %d columns; name one", pattern, len(divisors))
	}
	return divisors[0], nil
}

func (d *division) width(columns int) int {
	misfits := func(r ratio) bool {
		return r.Divisor != bySum && !allWithin(columns, r.Divisor) || !allWithin(columns, r.Divided...)
	}
	return widthIf(!slices.ContainsFunc(d.Ratios, misfits), columns)
}

func (d *division) rename(names []string) []string {
	for _, r := range d.Ratios {
		divisor := "row sum"
		if r.Divisor != bySum {
			divisor = names[r.Divisor]
		}
		for _, j := range r.Divided {
			names[j] += " per " + divisor
		}
	}
	return names
}

// apply leaves missing cells missing. Where a later step fills them, 0/0 and the rates of a missing
// divisor are missing too. Sparse rows have no room to mark that, so there they are errors.
func (d *division) apply(ctx context.Context, b *batch) error {
	undivided := len(d.Ratios) // a further ratio, whose divisor is 1
	ratioOf := slices.Repeat([]int32{int32(undivided)}, b.rows.Width())
	for k, r := range d.Ratios {
		for _, j := range r.Divided {
			ratioOf[j] = int32(k)
		}
	}
	sums := slices.ContainsFunc(d.Ratios, func(r ratio) bool { return r.Divisor == bySum })
	mayFill := b.fill != "" && !b.rows.IsSparse()
	return b.rewrite(ctx, func(_, i int, columns []int32, values []float64) notice.Phrase {
		divisors := make([]float64, undivided+1)
		for e := 0; sums && e < len(columns); {
			// The sum stays in a register for each run of columns with one ratio, which halves the time of this step.
			k := ratioOf[columns[e]]
			sum := divisors[k]
			for ; e < len(columns) && ratioOf[columns[e]] == k; e++ {
				if vec.Finite(values[e]) {
					sum += values[e]
				}
			}
			divisors[k] = sum
		}
		divisors[undivided] = 1
		for k, r := range d.Ratios {
			if r.Divisor != bySum {
				divisors[k] = b.rows.At(i, r.Divisor)
			}
			if !mayFill && (divisors[k] == 0 || !vec.Finite(divisors[k])) {
				return r.problem(b.names, divisors[k])
			}
			if !vec.Finite(divisors[k]) {
				divisors[k] = math.NaN()
			}
		}
		for e, j := range columns {
			quotient := values[e] / divisors[ratioOf[j]]
			if math.Abs(quotient) > math.MaxFloat64 && vec.Finite(values[e]) {
				return d.Ratios[ratioOf[j]].problem(b.names, divisors[ratioOf[j]])
			}
			values[e] = quotient
		}
		return ""
	})
}

func (r ratio) problem(names []string, divisor float64) notice.Phrase {
	if r.Divisor == bySum {
		divided, _ := listColumns(names, r.Divided)
		return notice.Phrasef("the sum of %s is %g, so {per} cannot divide by it; leave such rows out", divided, divisor)
	}
	return notice.Phrasef("column %s is %g, so {per} cannot divide by it; leave such rows out with {where}, or let {missing mean} fill in 0/0",
		title(names, r.Divisor), divisor)
}
