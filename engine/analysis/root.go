package analysis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/table"
)

// FindRow returns the row of m, counted from 0, that text names: by its number from 1 among the
// rows of the map, or else by a label that only this row has, or by its name in messages.
// The form column=label looks in one column only.
func FindRow(m *engine.Map, text string) (int, error) {
	rows, _ := m.Dims()
	text = strings.TrimSpace(text)
	// A leading zero marks a code.
	if number, err := strconv.Atoi(text); err == nil && 1 <= number && number <= rows && strconv.Itoa(number) == text {
		return number - 1, nil
	}
	switch found := rowsNamed(m.Table(), text); len(found) {
	case 0:
		return 0, fmt.Errorf("--root %q is neither a label of a row nor a row number from 1 to %d", text, rows)
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("--root %q fits %d rows, such as rows %d and %d; give a row number", text, len(found), found[0]+1, found[1]+1)
	}
}

// rowsNamed returns the rows of t that have text as a label or as their whole name.
func rowsNamed(t *table.Table, text string) (rows []int) {
	if t == nil || len(t.Labels) == 0 {
		return nil
	}
	for row := range t.Labels[0].Text {
		hasText := func(label table.Label) bool {
			return strings.TrimSpace(label.Text[row]) == strings.TrimPrefix(text, label.Name+"=")
		}
		if slices.ContainsFunc(t.Labels, hasText) || t.RowName(row) == text {
			rows = append(rows, row)
		}
	}
	return rows
}
