package analysis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// FindRow returns the row of m, counted from 0, that text names: by its number from 1 among the
// rows of the input, those left out included, or else by a label that only this row has, by its
// name in messages, or by several of its labels in their order. The form column=label looks in one column only.
func FindRow(m *engine.Map, text string) (int, error) {
	places := inputPlaces(m)
	last := slices.Max(places) + 1
	text = strings.TrimSpace(text)
	// A leading zero marks a code.
	if number, err := strconv.Atoi(text); err == nil && 1 <= number && number <= last && strconv.Itoa(number) == text {
		if row := slices.Index(places, number-1); row >= 0 {
			return row, nil
		}
		return 0, fmt.Errorf("--root %d is a row of the input that was left out of the map", number)
	}
	switch found := rowsNamed(m.Table(), text); len(found) {
	case 0:
		return 0, fmt.Errorf("--root %q is neither a label of a row nor a row number from %d to %d%s",
			text, slices.Min(places)+1, last, words.Nearest(labelTexts(m.Table(), text), text))
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("--root %q fits %d rows, such as row %d (%s) and row %d (%s); give more of the row's labels, or its number",
			text, len(found), places[found[0]]+1, m.RowName(found[0]), places[found[1]]+1, m.RowName(found[1]))
	}
}

// inputPlaces returns the place of each row of m among the rows of the input.
func inputPlaces(m *engine.Map) []int {
	if t := m.Table(); t != nil && t.Places != nil {
		return t.Places
	}
	rows, _ := m.Dims()
	return vec.Sequence[int](0, rows)
}

// rowsNamed returns the rows of t that have text as a label or as their whole name, or else those
// whose labels spell it.
func rowsNamed(t *table.Table, text string) (rows []int) {
	if t == nil || len(t.Labels) == 0 {
		return nil
	}
	name := t.RowNamer()
	var spelling []int
	for row := range t.Labels[0].Text {
		hasText := func(label table.Label) bool {
			return strings.TrimSpace(label.Text[row]) == strings.TrimPrefix(text, label.Name+"=")
		}
		if slices.ContainsFunc(t.Labels, hasText) || name(row) == text {
			rows = append(rows, row)
		} else if spells(t.Labels, row, text) {
			spelling = append(spelling, row)
		}
	}
	if rows == nil {
		return spelling
	}
	return rows
}

// spells reports whether text is some of a row's labels, in their order and with blanks between them.
func spells(labels []table.Label, row int, text string) bool {
	text += " "
	for _, label := range labels {
		text = strings.TrimPrefix(text, strings.Join(strings.Fields(label.Text[row]), " ")+" ")
	}
	return text == ""
}

// labelTexts returns the distinct texts that may have been meant, written as column=label if text is.
func labelTexts(t *table.Table, text string) (texts []string) {
	if t == nil {
		return nil
	}
	seen := map[string]bool{"": true}
	for _, label := range t.Labels {
		if label.Values != nil { // a number that looks like another is not near it
			continue
		}
		for _, cell := range label.Text {
			if cell = strings.TrimSpace(cell); cell != "" && strings.HasPrefix(text, label.Name+"=") {
				cell = label.Name + "=" + cell
			}
			if !seen[cell] {
				seen[cell], texts = true, append(texts, cell)
			}
		}
	}
	return texts
}
