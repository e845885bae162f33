package explain

// A component that sits on few rows is nearly constant on all others. Its correlations by rank then
// describe the slight variation among those others, and not the component. What it says is which rows stand
// apart. They are found by cutting each end where two levels, one for the end and one for the rest,
// explain most of the variance.

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/internal/words"
)

// An End is a group of rows that a component sets apart from all others.
type End struct {
	Test string `json:"test"` // that selects them, such as dc1>2.5, as for Options.Group
	Rows int    `json:"rows"`
	// R2 is the share of the component's variance that is explained by which rows are in the group.
	R2     float64 `json:"r2"`
	Traits         // empty for the map of a given graph

	members []int
	weight  float64
}

const (
	// A component sits on few rows if its best cut leaves at most this share of them at one end. That
	// of a wave or a bell curve leaves half, and that of a long exponential tail still a fifth.
	fewRowsShare = 0.1
	// The other end is named too from this R², as when two small groups share a component.
	lesserEndR2 = 0.15
)

// endsOf returns the groups that a component sets apart, the one that explains more first, or nil if it does not
// sit on few rows.
func endsOf(name string, values, weights []float64) []End {
	z := slices.Clone(values)
	if moments.Standardize(z, weights).Deviation == 0 {
		return nil
	}
	ascending := new(radix.Sorter).Order(values)
	descending := slices.Clone(ascending)
	slices.Reverse(descending)
	ends := []End{cutEnd(name+">", values, z, weights, descending), cutEnd(name+"<", values, z, weights, ascending)}
	if ends[1].R2 > ends[0].R2 {
		slices.Reverse(ends)
	}
	few := func(e End) bool { return e.Rows > 0 && e.weight <= fewRowsShare*float64(len(values)) }
	switch {
	case !few(ends[0]):
		return nil
	case !few(ends[1]) || ends[1].R2 < lesserEndR2:
		return ends[:1]
	}
	return ends
}

// cutEnd returns the first rows of order, up to half, that explain most of a component. z holds its z-scores,
// and the weights have the mean 1. So rows of weight m, of n in all, with the weighted sum s explain s²/(m(n − m)).
func cutEnd(relation string, values, z, weights []float64, order []int32) End {
	end := End{Traits: Traits{High: []Difference{}, Low: []Difference{}}}
	n, m, sum := float64(len(order)), 0.0, 0.0
	for i, row := range order {
		if m += weights[row]; m > n/2 {
			break
		}
		sum += weights[row] * z[row]
		r2 := min(1, sum*sum/(m*(n-m)))
		if r2 > end.R2 && values[row] != values[order[i+1]] { // no test could part equal rows
			end.R2, end.Rows, end.weight = r2, i+1, m
		}
	}
	if end.Rows == 0 {
		return end
	}
	end.members = vec.Map(order[:end.Rows], func(row int32) int { return int(row) })
	end.Test = relation + shortestBetween(values[order[end.Rows-1]], values[order[end.Rows]])
	return end
}

// shortestBetween writes a number of few digits that lies strictly between two others, or else outer.
func shortestBetween(inner, outer float64) string {
	const float64Digits = 17
	for digits := 1; digits <= float64Digits; digits++ {
		cut, _ := strconv.ParseFloat(fmt.Sprintf("%.*g", digits, inner/2+outer/2), 64) // it is a number
		if min(inner, outer) < cut && cut < max(inner, outer) {
			return number.Format(cut)
		}
	}
	return number.Format(outer)
}

// addTraits says of each end of each component what sets it apart.
func (r *Result) addTraits(ctx context.Context, v *variables, top int) error {
	var ends []*End
	for _, c := range r.Components {
		for i := range c.Apart {
			ends = append(ends, &c.Apart[i])
		}
	}
	if ends == nil {
		return nil
	}
	tallies, err := v.tally(ctx, vec.Map(ends, func(end *End) []int { return end.members }), v.weights)
	if err != nil {
		return err
	}
	for g, end := range ends {
		end.Traits = traitsOf(v.differences(tallies[g], nil), top)
	}
	return nil
}

// Sentences says which rows the named component sets apart at this end, and what they are like.
func (e End) Sentences(component string) string {
	sentences := fmt.Sprintf("%s sets apart %s (%s), and that accounts for %s of its variance.",
		component, words.Count(e.Rows, "row"), e.Test, words.RoughPercent(e.R2))
	traits := e.Words()
	switch {
	case traits == "":
		return sentences
	case e.Rows == 1:
		return sentences + " That row is " + traits + "."
	}
	return sentences + " They are " + traits + "."
}
