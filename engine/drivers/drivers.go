// Package drivers says what decides a map: for each of its first components, the variable that
// accounts for most of it. Screening cannot know that a column is a position or a code, nor that
// rows come in batches, so every fit reports this in its summary.
package drivers

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/points"
)

// leading is the number of components whose drivers are found.
const leading = 2

// Distances is the Component of a further Driver, which is there only if the rows' totals decide how far
// each row lies from the mean of all. It has no Variable.
const Distances = "distances"

// A Driver says what accounts for one component.
type Driver struct {
	Component string `json:"component"` // such as dc1
	// Variable is the feature, as it was used, with the largest R2: the share of the component's
	// variance that a straight line in it explains. A periodic column counts with its cosine and
	// sine together. Variable is empty if the component is constant.
	Variable string  `json:"variable"`
	R2       float64 `json:"r2"`
	// Confounder, if not nil, accounts for the component clearly better than any variable does.
	Confounder *Confounder `json:"confounder,omitempty"`
}

// A Confounder is a property of the rows that is no feature, and may have shaped the map unasked.
type Confounder struct {
	Kind  notice.Code `json:"kind"`            // RowTotals, FilledCells or Label
	Label string      `json:"label,omitempty"` // the name of that label
	R2    float64     `json:"r2"`
}

// The kinds of confounder, which are also the codes of their notes.
const (
	RowTotals   notice.Code = "follows_totals"       // the sum of a row's variables
	FilledCells notice.Code = "follows_filled_cells" // the number of a row's missing cells
	Label       notice.Code = "follows_label"        // the values of a label, such as a batch
)

const (
	// clearGain is the share of the variance left by the best variable that a confounder must explain
	// besides. Without it, a total that is mostly one variable would be named for beating that one.
	clearGain = 0.1
	// nearlyAll is the R² from which the totals are said to decide the distances.
	nearlyAll = 0.9
)

// Find returns the drivers of the first components, which hold a value for each row of t. The recipe
// is that of t, opt are its options, and weights may be nil. Without components it judges only the distances.
func Find(ctx context.Context, t *table.Table, recipe *prepare.Recipe, opt prepare.Options, components [][]float64, weights []float64, threads int) ([]Driver, error) {
	variables, err := recipe.Variables(ctx, t, threads)
	if err != nil {
		return nil, err
	}
	cells, err := points.FromMatrix(variables.Matrix)
	if err != nil {
		return nil, err
	}
	var z [leading][]float64
	for k := range z {
		z[k] = make([]float64, cells.Len())
		if k < len(components) {
			copy(z[k], components[k])
			moments.Standardize(z[k], weights)
		}
	}
	measured, err := correlate(ctx, cells, recipe.Factors(), z, weights, threads)
	if err != nil {
		return nil, err
	}
	var amounts []amount
	// Totals measure size only among amounts, and say nothing new once rows are divided or normalised.
	sized := opt.Divisors() == nil && !opt.Metric.Angular() && slices.Min(measured.totals) >= 0
	if sized {
		amounts = append(amounts, amount{RowTotals, measured.totals})
	}
	if recipe.Notices().Find(prepare.FilledCells) != nil {
		counts, err := countMissing(ctx, t, threads)
		if err != nil {
			return nil, err
		}
		amounts = append(amounts, amount{FilledCells, counts})
	}
	labels := groupingLabels(t.Labels, append(recipe.Sources(), opt.Within))

	var found []Driver
	for k := range min(len(components), leading) {
		d := Driver{Component: "dc" + strconv.Itoa(k+1)}
		if j, r2, _ := moments.BestWave(cells, recipe.Periods(), z[k], weights); j >= 0 {
			d.Variable, d.R2 = recipe.Sources()[j], r2
		}
		for j, name := range variables.FeatureNames() {
			if r2 := measured.r2[k][j]; r2 > d.R2+moments.Tie {
				d.Variable, d.R2 = name, r2
			}
		}
		d.Confounder = strongest(amounts, labels, z[k], weights, d.R2+clearGain*(1-d.R2))
		found = append(found, d)
	}
	if !sized || opt.PCA > 0 {
		return found, nil
	}
	// Among rows that are mostly zeros, a distance is little more than the sum of two totals. The smallest rows
	// are then everybody's neighbours (hubs), and the map is noise that follows nothing, not even the totals.
	distances, err := remoteness(ctx, cells, recipe.Factors(), measured.means, threads)
	if totals := strongest(amounts[:1], nil, distances, weights, nearlyAll); totals != nil {
		found = append(found, Driver{Component: Distances, Confounder: totals})
	}
	return found, err
}

// An amount is a confounder that has a number for each row.
type amount struct {
	kind   notice.Code
	values []float64
}

// groupingLabels takes the labels that divide the rows into groups, other than those that are used. A label
// with fractions is a measurement, however often its values repeat.
func groupingLabels(labels []table.Label, used []string) (all []moments.Categories) {
	for _, label := range labels {
		if slices.Contains(used, label.Name) || slices.ContainsFunc(label.Values, func(value float64) bool { return value > math.Floor(value) }) {
			continue
		}
		if categories, ok := moments.Categorize(label.Name, label.Text); ok {
			all = append(all, categories)
		}
	}
	return all
}

// strongest returns the confounder that explains most of z, or nil if none has an R² above least once
// what chance gives is taken off. For labels, z must be z-scores.
func strongest(amounts []amount, labels []moments.Categories, z, weights []float64, least float64) (best *Confounder) {
	for _, a := range amounts {
		r2 := math.Pow(moments.Correlation(a.values, z, weights), 2)
		if adjusted := r2 - (1-r2)/float64(max(1, len(z)-2)); adjusted > least+moments.Tie {
			best, least = &Confounder{Kind: a.kind, R2: r2}, adjusted
		}
	}
	if c, fit := moments.BestLabel(labels, z, weights, least); c != nil {
		return &Confounder{Label, c.Label, fit.R2}
	}
	return best
}

// Notices returns a note for each confounder, with the option that removes it.
func Notices(found []Driver) (notes notice.List) {
	found = vec.Filter(found, func(d Driver) bool { return d.Confounder != nil })
	for len(found) > 0 {
		c := found[0].Confounder
		same := func(d Driver) bool { return d.Confounder.Kind == c.Kind && d.Confounder.Label == c.Label }
		names := vec.Map(vec.Filter(found, same), func(d Driver) string { return fmt.Sprintf("%s (R² %.2f)", d.Component, d.Confounder.R2) })
		notes = append(notes, c.note(words.List(names, len(names))))
		found = slices.DeleteFunc(found, same)
	}
	return notes
}

func (c *Confounder) note(components string) *notice.Notice {
	const unmeant = " better than any variable. If that is not meant, "
	switch c.Kind {
	case RowTotals:
		return notice.Notef(c.Kind, "The rows' totals explain %s"+unmeant+"use {per sum}, or {metric cosine} without {scale}.", components)
	case FilledCells:
		return notice.Notef(c.Kind, "The rows' numbers of filled cells explain %s"+unmeant+"leave out the emptiest rows with {max-missing}.", components)
	}
	return notice.Notef(c.Kind, "The label %[1]s explains %[2]s better than any variable. To map what varies within its groups, use {within %[1]s}.",
		c.Label, components).About(nil, []string{c.Label})
}
