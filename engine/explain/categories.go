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

// unusedLabels returns the labels of a map, without those that it has made features of.
func unusedLabels(m *engine.Map) []table.Label {
	return slices.DeleteFunc(slices.Clone(m.Labels()), func(l table.Label) bool { return m.Recipe() != nil && slices.Contains(m.Recipe().Sources(), l.Name) })
}

// categoriesOf returns those of each label that has several but not too many, and is in words unless numbers are wanted too.
func categoriesOf(labels []table.Label, numbers bool) (all []moments.Categories) {
	for _, label := range labels {
		if c, ok := moments.Categorize(label.Name, label.Text); ok && (numbers || label.Values == nil) {
			all = append(all, c)
		}
	}
	return all
}

// accountingLabel returns the categories that predict a component best, if they account for it.
func accountingLabel(all []moments.Categories, component, weights []float64) (*moments.Categories, moments.Fit) {
	z := slices.Clone(component)
	moments.Standardize(z, weights)
	return moments.BestLabel(all, z, weights, accounting)
}

// sides names the categories above and below the widest step between their means, the most extreme first.
func sides(names []string, means []float64) (high, low string) {
	order := vec.Order(len(means), func(a, b int) int { return cmp.Compare(means[b], means[a]) })
	cut := 1 + vec.Largest(len(order)-1, 1, func(i int) float64 { return means[order[i]] - means[order[i+1]] })[0]
	slices.Reverse(order[cut:])
	return nameSide(vec.Pick(names, order[:cut])), nameSide(vec.Pick(names, order[cut:]))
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

// tellCategories names the label whose categories account for a component, if there is one.
func (r *Result) tellCategories(all []moments.Categories, component string, values, weights []float64) {
	if c, fit := accountingLabel(all, values, weights); c != nil {
		high, low := sides(c.Names, fit.Means)
		r.say("The label %s accounts for %.0f%% of the variance of %s, which is highest in %s, and lowest in %s.", c.Label, 100*fit.R2, component, high, low)
	}
}

// tellUnit points to Options.Unit if the rows look like those of a panel: a label with many values
// accounts for dc1, so rows that share a value are much alike.
func (r *Result) tellUnit(labels []table.Label, dc1, weights []float64) {
	const fewestUnits = 10 // Fewer values are more likely kinds or batches.
	many := slices.DeleteFunc(categoriesOf(labels, true), func(c moments.Categories) bool { return len(c.Names) < fewestUnits })
	if c, _ := accountingLabel(many, dc1, weights); c != nil {
		r.say("Rows with the same %[1]s are much alike, so they are each other's nearest, and halves of the rows agree too easily. "+
			"If they are one unit, as in a panel, use {unit %[1]s}.", c.Label)
	}
}
