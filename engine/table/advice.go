package table

// This file writes parts of messages: the names of rows, and the options that findings suggest, so that
// a shell takes them as they are.

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// Limits that keep a message short.
const (
	namedItems    = 5  // of the columns or keys that it is about
	namedExamples = 3  // of rows, and of items that only illustrate it
	namingWidth   = 48 // characters for the name of a row or a question
)

// listRows names the first rows by place and by their words, but for those that all rows share.
func (d *draft) listRows(rows []int) string {
	names := make([]string, len(rows))
	for k, i := range rows[:min(len(rows), namedExamples)] {
		var text string
		for j, c := range d.cells.Columns {
			isName := c.Text != nil && !number.IsMissing(c.Text[i]) && !number.HasFraction(d.cells.Value(i, j))
			if isName && len(text) <= utf8.UTFMax*namingWidth && !vec.Constant(c.Text) {
				text += " " + c.Text[i]
			}
		}
		if names[k] = d.cells.Place(i); text != "" {
			names[k] += fmt.Sprintf(" %q", words.Shorten(strings.Join(strings.Fields(text), " "), namingWidth))
		}
	}
	return words.List(names, namedExamples)
}

// listArgument writes the value of an option that takes a list, which is a line of CSV.
func listArgument(items []string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{items}) // a builder does not fail
	return words.ShellWord(strings.TrimSuffix(line.String(), "\n"))
}

// longestName is the most bytes of a column's name that a suggestion spells out.
const longestName = 24

// columnArgument names column j, by its position if its name is long or would be taken for a pattern.
func (d *draft) columnArgument(j int) string {
	name := d.names[j]
	if len(name) > longestName || strings.ContainsAny(name, `'"<=>,*?`) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Itoa(j + 1)
	}
	return name
}

// columnsArgument names some ascending columns, and adjacent ones as ranges.
func (d *draft) columnsArgument(columns []int) string {
	return listArgument(d.columnRanges(columns, func(a, b int) bool { return b == a+1 }))
}

// columnRanges names some ascending columns. Those that may be joined to the next make a range.
func (d *draft) columnRanges(columns []int, joins func(a, b int) bool) (items []string) {
	for len(columns) > 0 {
		item, run := d.columnArgument(columns[0]), 1
		for run < len(columns) && joins(columns[run-1], columns[run]) {
			run++
		}
		if run > 1 {
			item += ":" + d.columnArgument(columns[run-1])
		}
		items, columns = append(items, item), columns[run:]
	}
	return items
}

// missingArgument writes the value of NA that makes some words missing. A word with an equals sign
// would be read as COLS=VALUE, so it is declared for all columns.
func missingArgument(marks []string) string {
	items := make([]string, len(marks))
	for k, mark := range marks {
		if items[k] = plainText(mark); strings.Contains(mark, "=") {
			items[k] = "*=" + items[k]
		}
	}
	return declarationsArgument(items)
}

// declarationsArgument writes the value of NA. Values for all columns come first, since the command
// takes a value that follows COLS= to be for those columns too.
func declarationsArgument(items []string) string {
	slices.SortStableFunc(items, func(a, b string) int { return strings.Count(a, "=") - strings.Count(b, "=") })
	return listArgument(items)
}

// thenFill returns the option that fills missing cells, if there will be some and no policy is given.
func (d *draft) thenFill(needed bool) notice.Phrase {
	if !needed || d.opt.Missing != "" {
		return ""
	}
	return notice.Phrasef(" {missing mean}")
}

// where writes the option that compares column j with alternatives. A character that would have a
// meaning there, or cannot be typed, becomes the glob for any character.
func (d *draft) where(j int, operator string, values []string) notice.Phrase {
	plain := func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`'"|<=>`, r) {
			return '?'
		}
		return r
	}
	alternatives := vec.Map(values, func(value string) string { return strings.Map(plain, value) })
	return notice.Phrasef("{where '%s%s%s'}", d.columnArgument(j), operator, strings.Join(alternatives, "|"))
}
