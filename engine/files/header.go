package files

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/number"
)

// parseHeader returns the lines that --header names; 0 means none.
func parseHeader(header string) (first, last int, err error) {
	if header == "" || header == "0" || strings.EqualFold(header, "none") {
		return 0, 0, nil
	}
	from, to, isRange := strings.Cut(header, "-")
	if !isRange {
		to = from
	}
	first, _ = strconv.Atoi(from)
	if last, _ = strconv.Atoi(to); first < 1 || last < first {
		return 0, 0, fmt.Errorf("--header %q: give the line of the column names, such as 5 or 5-7, or none", header)
	}
	return first, last, nil
}

// A series is the numbers of one record.
type series []float64

func newSeries(r record) (s series) {
	for j, cell := range r.cells {
		if r.kinds[j] == numeral {
			value, ok := number.Parse(cell, number.Point)
			if !ok {
				value, _ = number.Parse(cell, number.Comma)
			}
			s = append(s, value)
		}
	}
	return s
}

// counts reports whether s is from, from + 1, … with at least two numbers.
func (s series) counts(from float64) bool {
	for i, value := range s {
		if value != from+float64(i) {
			return false
		}
	}
	return len(s) > 1
}

func (s series) monotonic() bool {
	for i := 1; i < len(s); i++ {
		if s[i] == s[i-1] || s[i] > s[i-1] != (s[1] > s[0]) {
			return false
		}
	}
	return len(s) > 1
}

func (s series) evenlySpaced() bool {
	for i := 2; i < len(s); i++ {
		if math.Abs(s[i]-s[i-1]-(s[1]-s[0])) > 1e-9*math.Abs(s[1]-s[0]) {
			return false
		}
	}
	return len(s) > 2 && s.monotonic()
}

func (s series) years() bool {
	return len(s) > 0 && !slices.ContainsFunc(s, func(v float64) bool { return v < 1750 || v > 2100 || !number.IsWhole(v) })
}

func (s series) fractional() bool {
	return slices.ContainsFunc(s, func(v float64) bool { return !number.IsWhole(v) })
}

// rare is the share of rows under which a pattern is not one of the data.
const rare = 0.1

// below returns the share of the first rows of data under records[i] that have a property.
func (l *layout) below(i int, has func(series) bool) float64 {
	found, all := 0, 0
	for _, r := range l.data {
		if r.line > l.records[i].line && all*len(r.cells) < 10000 {
			if all++; has(newSeries(r)) {
				found++
			}
		}
	}
	return float64(found) / float64(all) // NaN, for which no comparison holds, if there are none
}

// numbersAreNames decides whether the numbers of records[i] name columns, as years, wavelengths
// and pandas's 0, 1, 2 do: they follow a pattern that the rows below lack.
func (l *layout) numbersAreNames(i int, underHeading bool) (bool, error) {
	r := l.records[i]
	s := newSeries(r)
	named, _ := l.names(r)
	words := slices.Contains(r.kinds, word)
	indexed := r.kinds[0] == blank && l.data[len(l.data)-1].kind(0) != blank
	switch {
	case underHeading && s.counts(1) && l.numbersText(r):
		return false, nil
	case s.years() && (len(s) > 2 || words || indexed || underHeading) && l.below(i, series.years) < rare,
		len(s) >= 8 && s.monotonic() && l.below(i, series.monotonic) < rare,
		len(s) >= 8 && s.evenlySpaced() && l.below(i, series.evenlySpaced) < rare:
		return true, nil
	case underHeading:
		return false, nil
	case indexed && (s.counts(0) || len(s) == 1 && s[0] == 0), named > 0 && s.monotonic(),
		len(s) > 2 && s.counts(0) && l.below(i, series.fractional) > 1-rare:
		return true, nil
	case s.counts(0) && l.below(i, func(s series) bool { return s.counts(s[0]) }) < rare,
		s.years() && len(s) > 1 && l.below(i, series.years) < rare,
		s.evenlySpaced() && (len(s) > 3 || words) && l.below(i, series.evenlySpaced) < rare:
		return false, fmt.Errorf("line %d (%s) could be column names or data: give --header %[1]d or --header none", r.line, list(r.cells, 4))
	}
	return false, nil
}

// numbersTheColumns reports whether records[i], under a header, is the 1, 2, 3, … that offices print there.
func (l *layout) numbersTheColumns(i int) bool {
	r := l.records[i]
	return newSeries(r).counts(1) && (l.numbersText(r) || r.numbers >= 8) && l.below(i, series.evenlySpaced) < rare
}

// numbersText reports whether r has a number in a column of text.
func (l *layout) numbersText(r record) bool {
	for j, numeric := range l.numeric {
		if !numeric && r.kind(j) == numeral {
			return true
		}
	}
	return false
}

// headerCells returns the names in r, without a comment's sign and with single spaces.
func headerCells(r record) []string {
	cells := make([]string, len(r.cells))
	for j, cell := range r.cells {
		cells[j] = strings.Clone(strings.Join(strings.Fields(cell), " "))
	}
	if r.hash && cells[0] != "#" {
		cells[0] = strings.TrimLeft(cells[0], "# ")
	}
	return cells
}

// columnNames returns the names from the header row that tells most columns apart. Where that is
// blank or repeats itself, all rows of the header are joined.
func (l *layout) columnNames(delimiter byte) []string {
	var rows [][]string
	var main map[string]int // how often each name occurs
	var names []string
	width := 0
	for _, r := range l.records[l.top:l.bottom] {
		cells, uses := headerCells(r), map[string]int{}
		for _, cell := range cells {
			uses[cell]++
		}
		if delete(uses, ""); main == nil || len(uses) > len(main) {
			main, names = uses, cells
		}
		rows, width = append(rows, cells), max(width, len(cells))
	}
	if len(rows) == 1 && l.hasRowNames(l.records[l.top], delimiter) {
		return append([]string{""}, names...)
	}
	names = append(slices.Clone(names), make([]string, width-len(names))...)
	for j, name := range names {
		if main[name] == 1 {
			continue
		}
		var parts []string
		for _, cells := range rows {
			if j < len(cells) && cells[j] != "" {
				parts = append(parts, cells[j])
			}
		}
		names[j] = strings.Join(slices.Compact(parts), " ")
	}
	return names
}

// hasRowNames recognises R's write.table, whose header lacks a cell for the distinct row names.
// Decimal commas between commas look the same, so there the header must have R's quotes.
func (l *layout) hasRowNames(header record, delimiter byte) bool {
	seen := map[string]bool{}
	for _, r := range l.data {
		if r.filled() != len(header.cells)+1 || seen[r.cells[0]] {
			return false
		}
		seen[r.cells[0]] = true
	}
	return len(seen) > 0 && (header.quoted || delimiter != ',' && len(header.cells) > 1)
}

// completeNames gives a name to the columns that have none, and numbers those that share one.
func completeNames(names []string) []string {
	complete, uses := make([]string, len(names)), make(map[string]int, len(names))
	for j, name := range names {
		if name == "" {
			name = "column" + strconv.Itoa(j+1)
		}
		for uses[name]++; uses[name] > 1; uses[name]++ {
			name += "_" + strconv.Itoa(uses[name])
		}
		complete[j] = name
	}
	return complete
}
