package analysis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// FindRow is FindRows for a text that must name just one row.
func FindRow(m *engine.Map, text string) (int, error) {
	rows, err := FindRows(m, text)
	if err != nil {
		return 0, err
	}
	if len(rows) > 1 {
		return 0, notice.Refusef(NoRoot, "%q fits %d rows; give more of the row's labels, or its number", text, len(rows))
	}
	return rows[0], nil
}

// FindRows returns the rows of m, counted from 0, that text names. A test such as column=label, written as for
// [table.ParseCondition], names all rows that meet it. Any other text must name one row: by its number,
// from 1, among the rows of the input, those left out included, or else by a label, by its name in
// messages, or by several of its labels in their order.
func FindRows(m *engine.Map, text string) ([]int, error) {
	t, places := labelled(m), inputPlaces(m)
	last := words.RowNumber(slices.Max(places))
	text = strings.TrimSpace(text)
	number, err := strconv.Atoi(text)
	if err == nil && words.RowNumber(0) <= number && number <= last && strconv.Itoa(number) == text { // A leading zero marks a code.
		if row := slices.Index(places, number-words.RowNumber(0)); row >= 0 {
			return []int{row}, nil
		}
		return nil, notice.Refusef(NoRoot, "%d is a row of the input that was left out of the map", number)
	}
	if group := rowsMeeting(t, text); len(group) > 0 {
		return group, nil
	}
	found := rowsNamed(t, text)
	switch len(found) {
	case 0:
		return nil, notice.Refusef(NoRoot, "%q is neither a label of a row nor a row number from %d to %d%s",
			text, words.RowNumber(slices.Min(places)), last, hint(labelTexts(t, text), text))
	case 1:
		return found, nil
	}
	numbered := func(row int) string {
		name, number := m.RowName(row), fmt.Sprintf("row %d (", words.RowNumber(places[row]))
		if strings.HasPrefix(name, number) { // A row whose labels are not unique is already named by its number.
			return name
		}
		return number + name + ")"
	}
	return nil, notice.Refusef(NoRoot, "%q fits %d rows, such as %s and %s; "+
		"give more of the row's labels or its number, or COLUMN=LABEL for a group",
		text, len(found), numbered(found[0]), numbered(found[1]))
}

// rowsMeeting returns the rows of t that meet text, if that is a test of one of its columns.
func rowsMeeting(t *table.Table, text string) []int {
	condition, errTest := table.ParseCondition(text)
	column, errColumn := t.Label(condition.Column)
	if errTest != nil || errColumn != nil {
		return nil
	}
	meets := condition.Meets(*column, t.Levels)
	return vec.Where[int](len(meets), func(row int) bool { return meets[row] })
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
	if len(t.Labels) == 0 {
		return nil
	}
	name := t.RowNamer()
	var spelling []int
	for row := range t.Labels[0].Text {
		hasText := func(label table.Label) bool { return strings.TrimSpace(label.Text[row]) == text }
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

// hint offers the labels that are spelled nearly like text, or else those that hold its first word.
func hint(labels []string, text string) string {
	const mostListed = 4
	if nearest := words.Nearest(labels, text); nearest != "" {
		return nearest
	}
	first, _, _ := strings.Cut(strings.ToLower(text), " ")
	labels = slices.DeleteFunc(labels, func(label string) bool {
		return !slices.Contains(strings.Fields(strings.ReplaceAll(strings.ToLower(label), ",", " ")), first)
	})
	if len(labels) == 0 {
		return ""
	}
	return "; labels with its first word are " + words.Quoted(labels, mostListed)
}

// labelTexts returns the distinct texts that may have been meant, written as column=label if text is.
// Numbers are not offered, since one that looks like another is not near it.
func labelTexts(t *table.Table, text string) (texts []string) {
	for _, label := range t.Labels {
		prefix := label.Name + "="
		if !strings.HasPrefix(text, prefix) {
			prefix = ""
		}
		for _, cell := range label.Text {
			if cell = strings.TrimSpace(cell); cell != "" && label.Values == nil {
				texts = append(texts, prefix+cell)
			}
		}
	}
	texts, _ = vec.Encode(texts)
	return texts
}
