package explain

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// A Comparison says what sets one group of rows apart from another.
type Comparison struct {
	GroupRows   int          `json:"group_rows"`
	AgainstRows int          `json:"against_rows"`
	Differences []Difference `json:"differences"` // of all variables that vary, the largest in size first
}

// Compare sets the rows that meet all conditions of group against the others that meet all of
// against, which may be empty. Conditions are written as for table.ParseCondition, and may name
// the map's columns, such as dc1, besides those of its table. They may also name row, the place in the
// input from 1, which is row_added if the table has a column of that name.
func Compare(ctx context.Context, m *engine.Map, group, against []string) (*Comparison, error) {
	v, err := variablesOf(ctx, m)
	if err != nil {
		return nil, err
	}
	return v.compare(ctx, m, group, against)
}

func (v *variables) compare(ctx context.Context, m *engine.Map, group, against []string) (*Comparison, error) {
	inside, err := where(m, notice.Phrasef("{group}"), group)
	if err != nil {
		return nil, err
	}
	outside, err := where(m, notice.Phrasef("{against}"), against)
	if err != nil {
		return nil, err
	}
	outside = slices.DeleteFunc(outside, func(row int) bool {
		_, found := slices.BinarySearch(inside, row)
		return found
	})
	if len(outside) == 0 {
		return nil, notice.Refusef(EmptyGroup, "no row is left to compare with the %d of {group}; narrow {group}, or widen {against}", len(inside))
	}
	if vec.Sum(vec.Pick(v.weights, inside)) == 0 || vec.Sum(vec.Pick(v.weights, outside)) == 0 {
		return nil, notice.Refusef(EmptyGroup, "all rows on one side of {group} have the weight 0, so that side has no means")
	}
	tallies, err := v.tally(ctx, [][]int{inside, outside}, v.weights)
	if err != nil {
		return nil, err
	}
	all := v.differences(tallies[0], &tallies[1])
	slices.SortStableFunc(all, func(a, b Difference) int { return falling(math.Abs(a.Difference), math.Abs(b.Difference)) })
	return &Comparison{len(inside), len(outside), all}, nil
}

// Largest returns the top Differences, without exact copies of a variable that is listed already.
func (c *Comparison) Largest(top int) []Difference { return largest(c.Differences, top) }

// where returns the rows that meet the conditions of an option.
func where(m *engine.Map, option notice.Phrase, conditions []string) ([]int, error) {
	coordinates := m.Coordinates()
	mentions := strings.ToLower(strings.Join(conditions, " "))
	var components []table.Label
	for k, name := range m.Names() {
		label := table.Label{Name: name} // enough for an error to offer the name
		if strings.Contains(mentions, name) {
			label = table.NumericLabel(name, mat.Col(nil, k, coordinates))
		}
		components = append(components, label)
	}
	t := *m.Table()
	t.Levels = slices.Concat(m.Options().Prepare.Levels, t.Levels)
	if strings.Contains(mentions, "row") {
		components = append(components, rowNumbers(&t))
	}
	t.Labels = append(components, t.Labels...)
	rows, err := t.Where(conditions...)
	if err != nil {
		return nil, notice.Refusef(BadGroup, "%s: %w", option, err)
	}
	if len(rows) == 0 {
		return nil, notice.Refusef(EmptyGroup, "%s: no row has %s", option, strings.Join(conditions, " and "))
	}
	return rows, nil
}

// rowNumbers returns the places of the rows in the input, from 1.
func rowNumbers(t *table.Table) table.Label {
	name := "row"
	if slices.Contains(t.Names, name) || slices.ContainsFunc(t.Labels, func(l table.Label) bool { return l.Name == name }) {
		name += "_added"
	}
	rows, _ := t.Dims()
	places := t.Places
	if places == nil {
		places = vec.Sequence[int](0, rows)
	}
	return table.NumericLabel(name, vec.Map(places, func(place int) float64 { return float64(words.RowNumber(place)) }))
}
