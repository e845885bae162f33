package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

// namedCategories is the most categories that are all named at one end of a component. Of more, only
// the most extreme are named, since the others may lie near the middle.
const namedCategories = 5

// categories are the groups of rows that share the value of a label.
type categories struct {
	moments.Categories
	label   string
	numeric bool
}

// unusedLabels returns the labels of a map, without those that it has made features of.
func unusedLabels(m *engine.Map) []table.Label {
	if m.Recipe() == nil {
		return m.Labels()
	}
	features := m.Recipe().Sources()
	return slices.DeleteFunc(slices.Clone(m.Labels()), func(l table.Label) bool { return slices.Contains(features, l.Name) })
}

// categoriesOf returns those of each label that has several, and not too many.
func categoriesOf(labels []table.Label) (all []categories) {
	for _, label := range labels {
		if c, ok := moments.Categorize(label.Text); ok {
			all = append(all, categories{c, label.Name, label.Values != nil})
		}
	}
	return all
}

// accountingLabel returns the categories that predict a component best, if they account for it.
func accountingLabel(all []categories, component, weights []float64) (best *categories, fit moments.Fit) {
	const tie = 1e-6 // A code and a name for the same categories differ only by rounding.
	z := slices.Clone(component)
	moments.Standardize(z, weights)
	for i, c := range all {
		if f := c.Fit(z, weights); f.HeldOut >= max(accounting, fit.HeldOut+tie) {
			best, fit = &all[i], f
		}
	}
	return best, fit
}

// sides names the categories above and below the widest step between their means, the most extreme first.
func (c categories) sides(means []float64) (high, low string) {
	order := vec.Sequence[int](0, len(means))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(means[b], means[a]) })
	cut := 1 + vec.Largest(len(order)-1, 1, func(i int) float64 { return means[order[i]] - means[order[i+1]] })[0]
	slices.Reverse(order[cut:])
	return nameSide(vec.Pick(c.Names, order[:cut])), nameSide(vec.Pick(c.Names, order[cut:]))
}

func nameSide(names []string) string {
	if len(names) > namedCategories {
		names = firstFew(names)
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
		if strings.TrimSpace(name) == "" {
			quoted[i] = "rows without a value"
		}
	}
	return enumerate(quoted)
}

// tellCategories names the label in words whose categories account for a component, if there is one.
// A label in numbers is told of as a variable.
func (r *Result) tellCategories(all []categories, component string, values, weights []float64) {
	inWords := slices.DeleteFunc(slices.Clone(all), func(c categories) bool { return c.numeric })
	if c, fit := accountingLabel(inWords, values, weights); c != nil {
		high, low := c.sides(fit.Means)
		r.say("The label %s accounts for %.0f%% of the variance of %s, which is highest in %s, and lowest in %s.",
			c.label, 100*fit.R2, component, high, low)
	}
}

// tellUnit points to Options.Unit if the rows look like those of a panel: a label with many values
// accounts for dc1, so rows that share a value are much alike.
func (r *Result) tellUnit(all []categories, dc1, weights []float64) {
	const fewestUnits = 10 // Fewer values are more likely kinds or batches.
	many := slices.DeleteFunc(slices.Clone(all), func(c categories) bool { return len(c.Names) < fewestUnits })
	if c, _ := accountingLabel(many, dc1, weights); c != nil {
		r.say("Rows with the same %[1]s are much alike, so they are each other's nearest, and halves of the rows agree too easily. "+
			"If they are one unit, as in a panel, use {unit %[1]s}.", c.label)
	}
}
