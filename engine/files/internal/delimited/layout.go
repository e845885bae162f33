package delimited

// This file finds the table in a sample of records, among titles, comments and several rows of names.
// It starts from the numbers: rows that have about as many as is typical are data, the columns in which
// they stand are numeric, and the header is the nearest row above that has words in those columns.

import (
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// A layout says where in a sample of records the table is.
type layout struct {
	records []record
	data    []record // those that hold more than half as many numbers as is typical
	wordy   bool     // whether hardly any record has a measurement; data are then those of the usual width
	numeric []bool   // by column: whether data has mainly numbers there

	top, bottom int // the header is records[top:bottom]
	body        int // the first record of data
}

func findLayout(records []record, header string) (*layout, error) {
	l := &layout{records: records}
	l.survey()
	if l.data == nil {
		return nil, grid.ErrNoNumbers
	}
	first, last, _ := ParseHeader(header)
	switch {
	case header == "" && l.wordy:
		l.findHeaderOfWords()
	case header == "":
		if err := l.findHeader(); err != nil {
			return nil, err
		}
	case first > 0:
		l.top = slices.IndexFunc(records, func(r record) bool { return r.line >= first })
		l.bottom = slices.IndexFunc(records, func(r record) bool { return r.line > last })
		l.body = l.bottom
		if l.top < 0 || l.bottom <= l.top {
			return nil, notice.Refusef(grid.Unreadable, "{header %s}: no names with data below them start there", header)
		}
	}
	if l.bottom > l.top && l.body < len(records) && l.numbersTheColumns(l.body) {
		l.body++
	}
	if l.body == len(records) || l.data[len(l.data)-1].line < records[l.body].line {
		return nil, grid.ErrNoNumbers
	}
	l.data = slices.DeleteFunc(l.data, func(r record) bool { return r.line < records[l.body].line })
	return l, nil
}

// votes make a column numeric unless it has 1.5 times as many words as numbers.
var votes = [...]int{numeral: 3, word: -2}

// survey finds the rows and columns that hold the numbers.
func (l *layout) survey() {
	var counts []int
	for i := range l.records {
		l.records[i].classify()
		if l.records[i].numbers > 0 {
			counts = append(counts, l.records[i].numbers)
		}
	}
	if l.surveyWords() {
		return
	}
	slices.Sort(counts)
	var balance []int
	for _, r := range l.records {
		if r.numbers == 0 || 2*r.numbers <= counts[len(counts)/2] {
			continue
		}
		l.data = append(l.data, r)
		balance = append(balance, make([]int, max(0, len(r.kinds)-len(balance)))...)
		for j, kind := range r.kinds {
			balance[j] += votes[kind]
		}
	}
	l.numeric = vec.Map(balance, func(b int) bool { return b > 0 })
}

// fewNumbers is the share of the records below which those with numbers are exceptions, and the table is one of words.
const fewNumbers = 0.1

// surveyWords finds the rows of a table of words, such as a survey's answers or a codebook, and
// reports whether this is one.
func (l *layout) surveyWords() bool {
	byWidth, usual := map[int]int{}, 0
	for _, r := range l.records {
		if width := r.filled(); width > 1 && !r.isRemark() {
			byWidth[width]++
			if byWidth[width] > byWidth[usual] {
				usual = width
			}
		}
	}
	if usual == 0 || float64(l.countMeasured()) >= fewNumbers*float64(byWidth[usual]) {
		return false
	}
	l.wordy = true
	l.data = vec.Filter(l.records, func(r record) bool { return 2*r.filled() > usual && !r.isRemark() })
	return true
}

// countMeasured counts the records that have a number in a column of numbers. A number among answers, such
// as the age "60" among "18 - 29" and "30 - 44", is outvoted by them. Only repeated words vote, since headings are words too.
func (l *layout) countMeasured() int {
	type answer struct {
		column int
		text   string
	}
	var balance []int
	seen := map[answer]bool{}
	for _, r := range l.records {
		balance = append(balance, make([]int, max(0, len(r.kinds)-len(balance)))...)
		for j, kind := range r.kinds {
			if kind == word && !seen[answer{j, r.cells[j]}] {
				seen[answer{j, r.cells[j]}] = true
			} else {
				balance[j] += votes[kind]
			}
		}
	}
	return vec.Count(l.records, func(r record) bool {
		for j, kind := range r.kinds {
			if kind == numeral && balance[j] > 0 {
				return r.numbers > 0 // A remark has none.
			}
		}
		return false
	})
}

// findHeaderOfWords takes the first row as the header, unless most of its cells come again below, as answers do.
func (l *layout) findHeaderOfWords() {
	first := l.data[0]
	recurring := len(vec.Where[int](len(first.cells), func(j int) bool { return l.recurs(first, j) }))
	l.top = slices.IndexFunc(l.records, func(r record) bool { return r.line == first.line })
	l.bottom = l.top
	if 2*recurring <= len(first.cells) {
		l.bottom++
	}
	l.body = l.bottom
}

// names counts the numeric columns in which r has a name, and all numeric columns. A blank first
// cell counts, since pandas leaves its index unnamed. So does a single x; several stand for missing numbers.
func (l *layout) names(r record) (named, all int) {
	xs := 0
	for j, numeric := range l.numeric {
		if !numeric {
			continue
		}
		all++
		if r.kind(j) == word {
			named++
		} else if r.kind(j) == placeholder && strings.EqualFold(r.cells[j], "x") {
			xs++
		}
	}
	if xs == 1 && r.numbers == 0 {
		named++
	}
	if named > 0 && l.numeric[0] && r.kind(0) == blank {
		named++
	}
	return named, all
}

// isHeading reports whether records[i] names most numeric columns.
func (l *layout) isHeading(i int) bool {
	named, all := l.names(l.records[i])
	if 2*named <= all || i == 0 {
		return 2*named > all
	}
	above, _ := l.names(l.records[i-1])
	return 2*above <= all || !l.hasLabelsOfData(l.records[i])
}

// hasLabelsOfData reports whether r has labels, and all of them come again in the data. Under a
// heading, such a row is data whose numbers are mistyped, and no second heading.
func (l *layout) hasLabelsOfData(r record) bool {
	labels := l.inTextColumns(r, word)
	return len(labels) > 0 && vec.All(labels, func(j int) bool { return l.recurs(r, j) })
}

// inTextColumns returns the columns that are not numeric and in which r has a cell of the given kind.
func (l *layout) inTextColumns(r record, kind cellKind) []int {
	return vec.Where[int](len(l.numeric), func(j int) bool { return !l.numeric[j] && r.kind(j) == kind })
}

// recurs reports whether a later row of data has the same cell as r in column j.
func (l *layout) recurs(r record, j int) bool {
	return slices.ContainsFunc(l.data, func(other record) bool {
		return other.line > r.line && other.kind(j) != blank && other.cells[j] == r.cells[j]
	})
}

// findHeader takes the headings nearest above the first full row of numbers, and that row too if
// its numbers are names.
func (l *layout) findHeader() error {
	first := l.firstFullRow()
	last := first - 1
	for last >= 0 && (!l.isHeading(last) || l.records[last].isRemark()) {
		last--
	}
	if last < 0 && first > 0 && l.isWeakHeading(l.records[first-1]) {
		last = first - 1
	}
	if last < 0 || !l.namesEach(l.records[last]) {
		isNames, err := l.numbersAreNames(first, last >= 0)
		if err != nil {
			return err
		}
		if isNames {
			last = first
		}
	}
	if last < 0 {
		for l.body = first; l.body > 0 && len(l.records[l.body-1].cells) == len(l.records[first].cells); {
			l.body--
		}
		l.top, l.bottom = l.body, l.body
		return nil
	}
	l.top, l.bottom, l.body = last, last+1, last+1
	// Where years repeat in the header, the row of words under them belongs to it too.
	if last == first && !l.namesEach(l.records[last]) && last+1 < len(l.records) && l.records[last+1].numbers == 0 && l.isHeading(last+1) {
		l.bottom++
		l.body++
	}
	for l.top > 0 && l.continuesHeader(l.records[l.top-1]) {
		l.top--
	}
	return nil
}

// firstFullRow passes over headings with some numbers, and column numbers above a heading.
func (l *layout) firstFullRow() int {
	at := 0
	for _, r := range l.data {
		for l.records[at].line < r.line {
			at++
		}
		next := at + 1 + slices.IndexFunc(l.records[at+1:], func(below record) bool { return below.filled() > 0 }) // at, if there is none
		if !l.isHeading(at) && (!l.isHeading(next) || !newSeries(r).counts(1)) {
			break
		}
	}
	return at
}

// isWeakHeading accepts, if no row names most columns, a row that names a few columns, or a comment with a
// name for each, as NumPy writes.
func (l *layout) isWeakHeading(r record) bool {
	named, _ := l.names(r)
	if r.isRemark() {
		return named > 0 && len(r.cells) == l.width()
	}
	return named > 0 && (r.filled() > 1 || r.quoted)
}

// mayBeOneColumn reports whether the table is pairs of whole numbers under a single name.
func (l *layout) mayBeOneColumn() bool {
	return l.top == l.bottom && l.top > 0 && len(l.records[l.top-1].cells) == 1 && l.records[l.top-1].kind(0) != blank &&
		!l.records[l.top-1].hash && l.width() == 2 &&
		!slices.ContainsFunc(l.data, func(r record) bool { return !isNumeral(strings.Join(r.cells, ",")) })
}

// width is the number of cells in a typical row of data.
func (l *layout) width() int { return len(l.data[len(l.data)/2].cells) }

// namesEach reports whether r alone gives each numeric column a name of its own.
func (l *layout) namesEach(r record) bool {
	seen := map[string]bool{}
	for j, cell := range r.cells[:min(len(r.cells), len(l.numeric))] {
		if l.numeric[j] && (seen[cell] || j > 0 && r.kinds[j] == blank) {
			return false
		}
		seen[cell] = true
	}
	return true
}

// continuesHeader tells a row of the header from a title, which sits in the first cell.
func (l *layout) continuesHeader(r record) bool {
	named, _ := l.names(r)
	return named > 0 && r.filled() > 1 && !r.hash
}
