package explain

// Comparisons, portraits and likenesses all set the weighted mean of each variable in some rows against
// that in others. Missing and filled cells count on neither side.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/variance"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
)

// A Difference compares the means of one variable in two groups of rows, without missing or filled cells.
type Difference struct {
	Variable
	// Difference is GroupMean − AgainstMean, in standard deviations of the variable over all rows.
	Difference  float64 `json:"difference"`
	GroupMean   float64 `json:"group_mean"`
	AgainstMean float64 `json:"against_mean"`

	fingerprint float64 // of the variable, as in overall
}

func (d Difference) isCopyOf(other Difference) bool {
	return sameSize(d.Difference, other.Difference) && sameSize(d.fingerprint, other.fingerprint)
}

// Traits are the variables that set a group most apart from all other rows.
type Traits struct {
	High []Difference `json:"high"` // the highest first
	Low  []Difference `json:"low"`  // the lowest first
}

const (
	// notableDifference is the least difference, in deviations, that is put in words. At that, a
	// row of the group lies on the named side of another row in about 58% of all pairs.
	notableDifference = 0.3
	// lesserDifference is the share of a group's largest difference below which others would distract.
	lesserDifference = 0.25
)

// Words returns the clearest traits as in "high in a and b, and low in c", the stronger side first,
// or "" if none is clear.
func (t Traits) Words() string {
	least := notableDifference
	for _, d := range slices.Concat(t.High, t.Low) {
		least = max(least, lesserDifference*math.Abs(d.Difference))
	}
	var parts []string
	add := func(side string, differences []Difference) {
		if notable := vec.Filter(firstFew(differences), func(d Difference) bool { return math.Abs(d.Difference) >= least }); notable != nil {
			parts = append(parts, side+" in "+enumerate(vec.Map(notable, Difference.MarkedTitle)))
		}
	}
	add("high", t.High)
	add("low", t.Low)
	if len(parts) == 2 && -t.Low[0].Difference > t.High[0].Difference {
		slices.Reverse(parts)
	}
	return strings.Join(parts, ", and ")
}

// overall describes a variable in all rows that have it.
type overall struct {
	moments.Moments
	// fingerprint is the dot product of the variable's z-scores with fixed random numbers. Only copies of
	// the variable share it, whereas different counts or answers often have the same means.
	fingerprint float64
}

// measureOverall fills in v.overall, unless that was done.
func (v *variables) measureOverall(ctx context.Context) error {
	if v.overall != nil {
		return nil
	}
	random := rand.New(rand.NewPCG(1, 1))
	noise := vec.Center(vec.Map(v.weights, func(float64) float64 { return random.Float64() }))
	v.overall = make([]overall, len(v.all))
	return v.eachColumn(ctx, func(j int, c column) {
		if j < len(v.filled) {
			c.omit(v.filled[j])
		}
		o := overall{Moments: moments.Standardize(c.values, c.weights)}
		for e, z := range c.values {
			switch {
			case missing(z):
			case !c.sparse:
				o.fingerprint += noise[e] * z
			case e > 0: // The noise sums to 0, so the value of the unlisted rows can be taken from all.
				o.fingerprint += noise[c.rows[e-1]] * (z - c.values[0])
			}
		}
		v.overall[j] = o
	})
}

// A tally holds, for each variable, the weighted sum of its values in some rows, and their weight.
type tally struct{ sums, weights []float64 }

// mean is NaN if no row of any weight has the variable.
func (t tally) mean(j int) float64 {
	if t.weights[j] <= 0 {
		return math.NaN()
	}
	return t.sums[j] / t.weights[j]
}

// tally adds up the variables in each group of rows. With nil weights every row counts once.
func (v *variables) tally(ctx context.Context, groups [][]int, weights []float64) ([]tally, error) {
	if err := v.measureOverall(ctx); err != nil {
		return nil, err
	}
	width := v.features.Width()
	return parallel.Map(ctx, v.threads, len(groups), 1, func(_, g, _ int) tally {
		t := tally{make([]float64, len(v.all)), make([]float64, len(v.all))}
		reader, total := v.features.NewReader(), 0.0
		for _, row := range groups[g] {
			w := moments.Weight(weights, row)
			total += w
			variance.AddRow(t.sums[:width], reader, row, w)
			for _, j := range v.filledInRow[row] {
				t.sums[j] -= w * v.features.At(row, j)
				t.weights[j] -= w
			}
			for l, values := range v.labels {
				if !missing(values[row]) {
					t.sums[width+l] += w * values[row]
					t.weights[width+l] += w
				}
			}
		}
		floats.AddConst(total, t.weights[:width])
		return t
	})
}

// differences compares a group with other rows, or with all others if against is nil, in each variable
// that varies and that both sides have.
func (v *variables) differences(group tally, against *tally) []Difference {
	all := make([]Difference, 0, len(v.all))
	for j, o := range v.overall {
		d := Difference{Variable: v.all[j], GroupMean: group.mean(j), fingerprint: o.fingerprint}
		if against != nil {
			d.AgainstMean = against.mean(j)
			d.Difference = (d.GroupMean - d.AgainstMean) / o.Deviation
		} else {
			d.Difference = o.Difference(d.GroupMean, group.weights[j])
			d.AgainstMean = d.GroupMean - d.Difference*o.Deviation
		}
		if math.Abs(d.AgainstMean) < cutoff.Share*o.Deviation { // This is what rounding leaves of 0.
			d.AgainstMean = 0
		}
		if !missing(d.Difference) {
			all = append(all, d)
		}
	}
	return all
}

// largest returns the top differences in size, without exact copies of a variable that is listed already.
func largest(all []Difference, top int) []Difference {
	return ranked(all, top, func(d Difference) float64 { return math.Abs(d.Difference) }, Difference.isCopyOf)
}

// traitsOf keeps the top differences on each side.
func traitsOf(all []Difference, top int) Traits {
	side := func(sign float64) []Difference {
		best := ranked(all, top, func(d Difference) float64 { return sign * d.Difference }, Difference.isCopyOf)
		return slices.DeleteFunc(best, func(d Difference) bool { return sign*d.Difference <= 0 })
	}
	return Traits{High: side(1), Low: side(-1)}
}
