package table

// This file writes the options that findings suggest, so that a shell takes them as they are.

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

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
	name := d.asked.names[j]
	if len(name) > longestName || strings.ContainsAny(name, `'"<=>,*?`) {
		return strconv.Itoa(j + 1)
	}
	return name
}

// columnsArgument names some ascending columns, and runs of three or more as ranges.
func (d *draft) columnsArgument(columns []int) string {
	var items []string
	for len(columns) > 0 {
		run := 1
		for run < len(columns) && columns[run] == columns[0]+run {
			run++
		}
		if run < 3 {
			run = 1
			items = append(items, d.columnArgument(columns[0]))
		} else {
			items = append(items, d.columnArgument(columns[0])+":"+d.columnArgument(columns[run-1]))
		}
		columns = columns[run:]
	}
	return listArgument(items)
}

// where writes the option that compares column j with alternatives.
func (d *draft) where(j int, operator string, values []string) notice.Phrase {
	plain := strings.NewReplacer("'", "?", `"`, "?", "|", "?", "\n", "?")
	alternatives := make([]string, len(values))
	for k, value := range values {
		alternatives[k] = plain.Replace(value)
	}
	return notice.Phrasef("{where '%s%s%s'}", d.columnArgument(j), operator, strings.Join(alternatives, "|"))
}

// A selection is the rows that have one of some values, or globs, in a label.
type selection struct {
	column int
	values []string
	rows   int
}

// Limits on what selectAmong offers, so that it is a pattern and not a list of rows.
const (
	mostSelected   = 4 // values
	leastSelected  = 3 // rows with each
	longestPrefix  = 3 // characters at the start of a code that may name its region
	prefixedLength = 4 // of the shortest code that has such a start
)

// selectAmong finds what some of the kept rows have in common: the values of one label, or the starts
// of its codes, whose rows are all, or at least the given share, among them. It returns the label that
// covers most of them, with the fewest values.
func (d *draft) selectAmong(rows []int, share float64) (best selection) {
	for j := range d.cells.Columns {
		if !d.isLabel[j] {
			continue
		}
		texts := d.cells.Texts(d.kept, j)
		for prefix := 0; prefix <= longestPrefix; prefix++ {
			if prefix > 0 && (len(texts[0]) < prefixedLength || !strings.ContainsAny(texts[0][1:prefixedLength], "0123456789")) {
				break
			}
			found := d.selectByText(texts, prefix, rows, share)
			found.column = j
			if found.rows > best.rows || found.rows == best.rows && len(found.values) < len(best.values) {
				best = found
			}
		}
	}
	return best
}

// rowsOf returns the kept rows that a selection holds.
func (d *draft) rowsOf(s selection) []int {
	return slices.DeleteFunc(slices.Clone(d.kept), func(i int) bool {
		return !slices.ContainsFunc(s.values, func(value string) bool { return glob(value, d.cells.Text(i, s.column)) })
	})
}

// selectByText is selectAmong for one label, given its text in the kept rows, cut to a prefix unless that is 0.
func (d *draft) selectByText(texts []string, prefix int, rows []int, share float64) (found selection) {
	start := func(k int) string {
		if prefix == 0 {
			return texts[k]
		}
		return texts[k][:min(prefix, len(texts[k]))]
	}
	groups := partitionBy(len(texts), start)
	sizes, firsts, among := groups.sizes(), groups.firsts(), make([]int, groups.count)
	for _, i := range rows {
		k, _ := slices.BinarySearch(d.kept, i)
		among[groups.group[k]]++
	}
	for group, count := range among {
		if count < min(leastSelected, len(rows)) || float64(count) < share*float64(sizes[group]) {
			among[group] = 0
		}
	}
	for _, group := range vec.Largest(groups.count, mostSelected, func(group int) float64 { return float64(among[group]) }) {
		if among[group] == 0 {
			break
		}
		value := start(firsts[group])
		if prefix > 0 {
			value += "*"
		}
		found.values = append(found.values, value)
		found.rows += among[group]
	}
	return found
}
