package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
)

// A Comparison says what sets one group of rows apart from another.
type Comparison struct {
	GroupRows   int          `json:"group_rows"`
	AgainstRows int          `json:"against_rows"`
	Differences []Difference `json:"differences"` // of all variables that vary, the largest in size first
}

// A Difference compares the means of one variable.
type Difference struct {
	Name  string `json:"name"`
	Label bool   `json:"label,omitempty"` // the variable took no part in the distances
	// Difference is GroupMean − AgainstMean, in standard deviations of the variable over all rows.
	Difference  float64 `json:"difference"`
	GroupMean   float64 `json:"group_mean"`
	AgainstMean float64 `json:"against_mean"`
}

// Compare sets the rows that meet all conditions of group against the others that meet all of
// against, which may be empty. Conditions are written as for table.ParseCondition, and may name
// the map's columns, such as dc1, besides those of its table.
func Compare(ctx context.Context, m *engine.Map, group, against []string) (*Comparison, error) {
	if m.Table() == nil {
		return nil, errors.New("--group compares variables, and the map of a given graph has none")
	}
	inside, err := where(m, "--group", group)
	if err != nil {
		return nil, err
	}
	outside, err := where(m, "--against", against)
	if err != nil {
		return nil, err
	}
	outside = slices.DeleteFunc(outside, func(row int) bool {
		_, found := slices.BinarySearch(inside, row)
		return found
	})
	if len(outside) == 0 {
		return nil, fmt.Errorf("no row is left to compare with the %d of --group; narrow --group, or widen --against", len(inside))
	}
	v, err := variablesOf(ctx, m)
	if err != nil {
		return nil, err
	}
	differences, err := v.differences(ctx, inside, outside)
	if err != nil {
		return nil, err
	}
	return &Comparison{len(inside), len(outside), differences}, nil
}

// where returns the rows that meet the conditions of an option.
func where(m *engine.Map, option string, conditions []string) ([]int, error) {
	t, coordinates := *m.Table(), m.Coordinates()
	var own []table.Label
	for k, name := range m.Names() {
		label := table.Label{Name: name} // enough for an error to offer the name
		if strings.Contains(strings.ToLower(strings.Join(conditions, " ")), name) {
			label = table.NumericLabel(name, mat.Col(nil, k, coordinates))
		}
		own = append(own, label)
	}
	t.Labels = append(own, t.Labels...)
	rows, err := t.Where(conditions...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: no row has %s", option, strings.Join(conditions, " and "))
	}
	return rows, nil
}

func (v *variables) differences(ctx context.Context, inside, outside []int) ([]Difference, error) {
	all := make([]Difference, len(v.names))
	err := v.each(ctx, func(_, first int, strip dense.Matrix) {
		for row := range strip.Rows {
			j, values := first+row, strip.Row(row)
			d := Difference{Name: v.names[j], Label: v.isLabel(j), GroupMean: mean(values, inside), AgainstMean: mean(values, outside)}
			d.Difference = (d.GroupMean - d.AgainstMean) / standardize(slices.DeleteFunc(values, missing))
			all[j] = d
		}
	})
	all = slices.DeleteFunc(all, func(d Difference) bool { return missing(d.Difference) }) // constant, or absent from a group
	slices.SortStableFunc(all, func(a, b Difference) int { return cmp.Compare(math.Abs(b.Difference), math.Abs(a.Difference)) })
	return all, err
}

// mean averages values over those of the rows that have one, and is NaN if none has.
func mean(values []float64, rows []int) float64 {
	var sum, count float64
	for _, row := range rows {
		if value := values[row]; !missing(value) {
			sum, count = sum+value, count+1
		}
	}
	return sum / count
}
