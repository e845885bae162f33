package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// namingLabels is the most labels in a row's name: enough for a country, its code and a year.
	namingLabels = 3
	// nameShare of the rows differ in a label that holds names. A few places share theirs.
	nameShare = 0.8
	// judgedRows at the top are enough to measure that share.
	judgedRows = 1000
)

// RowName names row i in a message: by its first labels that tell rows apart. If it has none, or
// shares them with another row, the name gives its place in the input. It reads the labels of all
// rows; to name many, use RowNamer.
func (t *Table) RowName(i int) string { return t.RowNamer()(i) }

// RowNamer returns a function that gives the names of RowName, in constant time.
func (t *Table) RowNamer() func(i int) string {
	naming, sameName := t.naming()
	sizes := sameName.sizes()
	return func(i int) string {
		var parts []string
		for _, label := range naming {
			parts = append(parts, strings.Fields(label.Text[i])...)
		}
		name, place := strings.Join(parts, " "), i
		if t.Places != nil {
			place = t.Places[i]
		}
		switch {
		case name == "":
			return fmt.Sprintf("row %d", words.RowNumber(place))
		case sizes[sameName.group[i]] > 1:
			return fmt.Sprintf("row %d (%s)", words.RowNumber(place), name)
		}
		return name
	}
}

// NamingLabels returns the names of the labels whose cells RowName joins, in order.
func (t *Table) NamingLabels() []string {
	naming, _ := t.naming()
	return labelNames(naming)
}

// naming returns the labels that name rows, and the groups of rows that get the same name.
func (t *Table) naming() (naming []Label, sameName partition) {
	naming, sameName = chooseNaming(t.Labels)
	if sameName.count < len(sameName.group) { // Numeric codes may have used up the places before a label of names.
		inWords, others := chooseNaming(slices.DeleteFunc(slices.Clone(t.Labels), Label.holdsNumbers))
		if others.count > sameName.count {
			naming, sameName = inWords, others
		}
	}
	if len(naming) > 1 && leastRows*sameName.count < len(sameName.group) { // Several labels that many rows still share, such as answers, make no name.
		return nil, partition{}
	}
	return naming, sameName
}

// chooseNaming takes the first labels until they tell all rows apart. A label that tells no more rows
// apart is taken only if it is a name, as of a country or district after its code. A label with
// fractions is a measurement, and names nothing.
func chooseNaming(labels []Label) (naming []Label, sameName partition) {
	if len(labels) == 0 {
		return nil, partition{}
	}
	rows := len(labels[0].Text)
	sameName = singleGroup(rows)
	for _, label := range labels {
		apart := sameName.count == rows && naming != nil
		switch {
		case len(naming) == namingLabels && apart:
			return naming, sameName
		case vec.Constant(label.Text), slices.ContainsFunc(label.Values, number.HasFraction):
		case apart:
			if label.Values == nil && label.mostlyDiffers() {
				naming = append(naming, label)
			}
		case len(naming) < namingLabels:
			groups := label.groups(rows)
			finer := sameName.cross(groups)
			if finer.count > sameName.count || len(naming) == 1 && groups.count == sameName.count && !label.holdsNumbers() {
				naming, sameName = append(naming, label), finer
			}
		case label.mostlyDiffers(): // The labels so far leave rows alike, so this one replaces the last of them.
			return chooseNaming(append(naming[:namingLabels-1], label))
		}
	}
	return naming, sameName
}

// holdsNumbers reports whether the label is numeric, or has codes with leading zeros.
func (l Label) holdsNumbers() bool {
	return l.Values != nil || slices.ContainsFunc(l.Text, number.IsCode)
}

// groups divides the first so many rows by their text.
func (l Label) groups(rows int) partition {
	return partitionBy(rows, func(i int) string { return l.Text[i] })
}

// mostlyDiffers reports whether the label has a text of its own for nearly every row, as names do.
func (l Label) mostlyDiffers() bool {
	rows := min(len(l.Text), judgedRows)
	return float64(l.groups(rows).count) >= nameShare*float64(rows)
}
