package prepare

import (
	"slices"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// A matcher finds the features that an option names. Positions and ranges count the columns of the
// file, as they do in the options for reading it.
type matcher struct {
	features []string
	header   []string // all columns of the file, or the features and then the labels
	labels   []string
}

func newMatcher(t *table.Table, features []string) matcher {
	m := matcher{features: features, header: t.Header, labels: vec.Map(t.Labels, func(l table.Label) string { return l.Name })}
	if t.Names == nil || m.header == nil {
		m.header = slices.Concat(features, m.labels)
	}
	return m
}

// match returns the features that the patterns of an option name. Each must name at least one.
func (m matcher) match(option string, patterns ...string) ([]int, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	place := lookup.Positions(m.features)
	var features []int
	for _, pattern := range lookup.Rejoin(m.header, patterns) {
		columns, err := lookup.Match(m.header, []string{pattern})
		before := len(features)
		for _, j := range columns {
			if feature, ok := place[m.header[j]]; ok {
				features = append(features, feature)
			}
		}
		if len(features) > before {
			continue
		}
		if feature, ok := place[pattern]; ok { // a program added it to the file's columns
			features = append(features, feature)
			continue
		}
		mention := notice.Phrasef("{%s}", option)
		switch {
		case err != nil:
			return nil, notice.Refusef(BadColumn, "%s: %w", mention, err)
		case slices.Contains(m.labels, m.header[columns[0]]):
			return nil, notice.Refusef(BadColumn, "%s: %q is a label, and this option is for features; take it out of %[1]s", mention, m.header[columns[0]])
		}
		return nil, notice.Refusef(BadColumn, "%s: %q is not among the features that {columns} and {drop} leave (%s); keep it as a feature, or take it out of %[1]s",
			mention, pattern, words.Quoted(m.features, namedColumns))
	}
	return vec.SortedSet(features), nil
}

// namedColumns is how many columns a message lists.
const namedColumns = 5

// namesOrPositions returns a copy of names, or if there are none the positions from 1.
func namesOrPositions(names []string, columns int) []string {
	if names != nil {
		return slices.Clone(names)
	}
	return lookup.Numbered("", columns)
}

// listColumns names the first few of some columns in a sentence. It also returns all their names.
func listColumns(names []string, columns []int) (text string, listed []string) {
	// The variables of one feature have its name, and are listed once.
	titles := slices.Compact(vec.Map(columns, func(j int) string { return title(names, j) }))
	if listed = titles; names != nil {
		listed = slices.Compact(vec.Pick(names, columns))
	}
	if len(titles) == 1 {
		return "column " + titles[0], listed
	}
	return "columns " + words.Abridged(titles), listed
}

// allWithin reports whether each of the columns exists in rows of the given width.
func allWithin(width int, columns ...int) bool {
	return !slices.ContainsFunc(columns, func(j int) bool { return j < 0 || j >= width })
}

// widthIf is the result of step.width for a step that keeps the columns if it fits them.
func widthIf(fits bool, columns int) int {
	if fits {
		return columns
	}
	return 0
}
