// Package prepare turns the rows of a table into the points between which distances are measured.
//
// [Fit] learns a [Recipe], which is a list of fitted steps, and [Recipe.Apply] takes the same steps
// on new rows. The first steps make variables of the features: they encode answers and angles, divide,
// fill missing cells, apply functions, centre within groups and clip. The others make points of the
// variables: they scale and weigh, project on principal components, and apply the metric. Every metric
// is a change of the points, so one Euclidean search serves all.
package prepare

import (
	"maps"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// Options says how to prepare rows. The zero value leaves them as they are. The fields are in the
// order of the steps. Columns are given as for [table.Options].
type Options struct {
	// Levels lists scales of ordered answers, each from its lowest to its highest. A column whose
	// words all lie on one becomes 1, 2, 3.
	Levels [][]string `json:"levels,omitempty"`
	// Categories lists columns of unordered answers, in words or numbers. Each becomes a variable for
	// each answer, and these together weigh as one numeric column does.
	Categories []string `json:"categories,omitempty"`
	// Periodic lists columns such as angles and hours. Each becomes a circle whose circumference is
	// its period, with a cosine and a sine as its variables, and is scaled as one column.
	Periodic []Cycle `json:"periodic,omitempty"`

	// Per is a column, such as residents, that divides the others and is no feature itself, or Sum.
	Per string `json:"per,omitempty"`
	// PerGroups gives some columns a divisor of their own.
	PerGroups []Group `json:"per_groups,omitempty"`
	// PerExcept lists columns that are not divided.
	PerExcept []string `json:"per_except,omitempty"`

	// Fill says what replaces missing cells. If it is empty, the table's own Fill holds.
	Fill  Fill        `json:"fill,omitempty"`
	Apply []Transform `json:"apply,omitempty"`
	// Within names a label, such as a batch. Each variable is centred among the rows that share its value.
	Within string `json:"within,omitempty"`
	// Clip, if not 0, limits values to so many standard deviations from their column's mean.
	Clip float64 `json:"clip,omitempty"`

	Scale Scale `json:"scale,omitempty"`
	// Weights multiply columns after scaling. A weight of 0 leaves its column out.
	Weights map[string]float64 `json:"weights,omitempty"`
	// PCA, if not 0, replaces the columns by that many principal components.
	PCA int `json:"pca,omitempty"`
	// Whiten gives each principal component the variance 1.
	Whiten bool   `json:"whiten,omitempty"`
	Metric Metric `json:"metric,omitempty"`

	// RowWeights, if not nil, says how much each row stands for in all that the steps learn. Only ratios
	// matter, and a row of weight 0 is prepared as a new row is. The engine sets it from its own options.
	RowWeights []float64 `json:"-"`
	// MaxMemory, if not 0, refuses a step whose copy of the rows would not fit in so many bytes
	// beside them. The engine sets it from its own limit.
	MaxMemory int64 `json:"-"`
}

// Sum is the divisor that stands for the sum of the divided columns, unless a column has that name.
const Sum = "sum"

// A Group is some columns and their divisor, which is a column or Sum.
type Group struct {
	Columns []string `json:"columns"`
	Per     string   `json:"per"`
}

// A Cycle is some columns and their period, such as 360 for degrees.
type Cycle struct {
	Columns []string `json:"columns"`
	Period  float64  `json:"period"`
}

// Fill says what replaces a cell that is NaN or infinite.
type Fill string

// The ways to fill. With the empty Fill such a cell is an error.
const (
	Mean Fill = "mean" // of the column's fitted rows, after dividing
	Zero Fill = "zero"
)

// A Transform applies a function to some columns. Without any, it takes all numeric columns that
// no other Transform names.
type Transform struct {
	Columns  []string `json:"columns,omitempty"`
	Function Function `json:"function"`
}

// A Function shortens the long tail of a column.
type Function string

// The functions.
const (
	Log   Function = "log"
	Log1p Function = "log1p" // log(1 + x)
	Sqrt  Function = "sqrt"
	Asinh Function = "asinh"
	Rank  Function = "rank" // the share of the fitted rows that lie below, with half of those that tie
)

// Scale says how columns are brought to a common unit.
type Scale string

// The scales. The empty Scale is None, except that a table in mixed units is refused.
const (
	None     Scale = "none"
	Standard Scale = "standard" // mean 0 and population deviation 1
	MinMax   Scale = "minmax"   // from 0 to 1
)

// Metric says how rows are compared.
type Metric string

// The metrics. The empty Metric is Euclidean. The others map rows to unit vectors, between which
// d² = 2(1 − similarity).
const (
	Euclidean Metric = "euclidean"
	Cosine    Metric = "cosine"
	Pearson   Metric = "pearson"
	Spearman  Metric = "spearman" // tied values share their mean rank
)

// Angular reports whether m maps rows to unit vectors.
func (m Metric) Angular() bool { return m == Cosine || m == Pearson || m == Spearman }

// Divisors returns all that Per and PerGroups divide by. A reader must keep these columns as features.
func (o Options) Divisors() []string {
	return vec.Map(o.groups(), func(g Group) string { return g.Per })
}

// PeriodicColumns returns the columns of Periodic. A reader must keep these as features too.
func (o Options) PeriodicColumns() []string {
	return slices.Concat(vec.Map(o.Periodic, func(c Cycle) []string { return c.Columns })...)
}

// groups returns PerGroups, and after them Per as a group without columns.
func (o Options) groups() []Group {
	if o.Per == "" {
		return o.PerGroups
	}
	return append(slices.Clip(o.PerGroups), Group{Per: o.Per})
}

// Clone returns a copy that shares nothing with o.
func (o Options) Clone() Options {
	o.Levels = vec.Map(o.Levels, slices.Clone)
	o.PerGroups = vec.Map(o.PerGroups, func(g Group) Group { return Group{slices.Clone(g.Columns), g.Per} })
	o.Apply = vec.Map(o.Apply, func(t Transform) Transform { return Transform{slices.Clone(t.Columns), t.Function} })
	o.Periodic = vec.Map(o.Periodic, func(c Cycle) Cycle { return Cycle{slices.Clone(c.Columns), c.Period} })
	o.RowWeights = slices.Clone(o.RowWeights)
	o.Categories = slices.Clone(o.Categories)
	o.PerExcept = slices.Clone(o.PerExcept)
	o.Weights = maps.Clone(o.Weights)
	return o
}

// Validate returns an error for options that would be wrong for any input.
func (o Options) Validate() error {
	switch {
	case !slices.Contains([]Scale{"", None, Standard, MinMax}, o.Scale):
		return badOption("{scale %q} is unknown; use none, standard or minmax", o.Scale)
	case o.Metric != "" && o.Metric != Euclidean && !o.Metric.Angular():
		return badOption("{metric %q} is unknown; use euclidean, cosine, pearson or spearman", o.Metric)
	case o.Fill != "" && o.Fill != Mean && o.Fill != Zero:
		return badOption("missing cells cannot be filled with %q; use mean or zero", o.Fill)
	case len(o.groups()) == 0 && len(o.PerExcept) > 0:
		return badOption("{per-except} needs {per}, the column to divide by")
	case slices.ContainsFunc(o.PerGroups, func(g Group) bool { return len(g.Columns) == 0 || g.Per == "" }):
		return badOption("each group of {per} needs its columns and their divisor")
	case !vec.All(o.Periodic, func(c Cycle) bool { return len(c.Columns) > 0 && c.Period > 0 && vec.Finite(c.Period) }):
		return badOption("{periodic} needs columns and their period above 0, such as 360 for degrees or 24 for hours")
	case o.Clip < 0 || !vec.Finite(o.Clip):
		return badOption("{clip %g} is no limit; give a number of standard deviations, such as 3", o.Clip)
	case o.PCA < 0:
		return badOption("{pca %d} is negative; give the number of principal components to keep", o.PCA)
	case o.Whiten && o.PCA == 0:
		return badOption("{whiten} needs {pca}, the number of principal components to keep")
	}
	for _, column := range slices.Sorted(maps.Keys(o.Weights)) {
		if weight := o.Weights[column]; weight < 0 || !vec.Finite(weight) {
			return badOption("{weights} gives %q the weight %g; use a finite number, 0 or more", column, weight)
		}
	}
	for _, transform := range o.Apply {
		if transform.Function != Rank && functions[transform.Function].of == nil {
			return badOption("{apply %q} is unknown; use log, log1p, sqrt, asinh or rank", transform.Function)
		}
	}
	for _, levels := range o.Levels {
		repeated := vec.Where[int](len(levels), func(k int) bool { return lookup.Level(levels, levels[k]) <= k })
		if len(levels) < 2 || len(repeated) > 0 || lookup.Level(levels, noAnswer) > 0 {
			return badOption("{levels %q} needs two or more different answers, from the lowest to the highest", strings.Join(levels, "<"))
		}
	}
	return nil
}

func badOption(format string, args ...any) error {
	return notice.Refusef(notice.BadOption, format, args...)
}
