package delimited

// This file decides whether a row of numbers at the top of a table is its header. Years and
// wavelengths are names if they follow a pattern that the rows below lack.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A series is the numbers of one record.
type series []float64

func newSeries(r record) (s series) {
	for j, cell := range r.cells {
		if r.kinds[j] == numeral {
			s = append(s, numeralValue(cell))
		}
	}
	return s
}

// steps reports whether s has several numbers, and each step from one to the next passes a test.
func (s series) steps(passes func(step float64) bool) bool {
	return len(s) > 1 && vec.All(floats.SubTo(make([]float64, len(s)-1), s[1:], s[:len(s)-1]), passes)
}

func (s series) consecutive() bool {
	return s.steps(func(step float64) bool { return step == 1 })
}

// counts reports whether s is from, from + 1, … with at least two numbers.
func (s series) counts(from float64) bool { return s.consecutive() && s[0] == from }

func (s series) monotonic() bool {
	return s.steps(func(step float64) bool { return step != 0 && step > 0 == (s[1] > s[0]) })
}

func (s series) evenlySpaced() bool {
	const rounding = 1e-9 // of a step
	return len(s) > 2 && s.steps(func(step float64) bool { return math.Abs(step-(s[1]-s[0])) < rounding*math.Abs(s[1]-s[0]) })
}

func (s series) years() bool {
	return len(s) > 0 && vec.All(s, number.IsYear)
}

func (s series) whole() bool {
	return vec.All(s, number.IsWhole)
}

func (s series) distinct() bool {
	return len(vec.SortedSet(s)) == len(s)
}

// longSeries is how many numbers are in order too rarely for that to be chance.
const longSeries = 8

// sampledCells below a row are enough to tell what is usual there.
const sampledCells = 10000

// rare is the share of rows under which a pattern is not one of the data.
const rare = 0.1

// below returns the share of the first rows of data under records[i] that have a property.
func (l *layout) below(i int, has func(series) bool) float64 {
	found, all := 0, 0
	for _, r := range l.data {
		if r.line > l.records[i].line && all*len(r.cells) < sampledCells {
			all++
			if has(newSeries(r)) {
				found++
			}
		}
	}
	return float64(found) / float64(all) // NaN, for which no comparison holds, if there are none
}

// A topRow is the first full row of numbers, with the signs by which it is judged.
type topRow struct {
	numbers series
	worded  bool // it has a word,
	named   bool // and that stands above numbers
	indexed bool // its first cell is blank and those below are not, as pandas and R write an index
	// alone reports whether the row follows a pattern, and the rows below hardly ever do.
	alone func(pattern func(series) bool) bool
}

func (l *layout) topRow(i int) topRow {
	r := l.records[i]
	numbers := newSeries(r)
	named, _ := l.names(r)
	blankBelow := slices.ContainsFunc(l.data, func(other record) bool { return other.line > r.line && other.kind(0) == blank })
	return topRow{
		numbers: numbers,
		worded:  slices.Contains(r.kinds, word),
		named:   named > 0,
		indexed: r.kinds[0] == blank && l.data[len(l.data)-1].line > r.line && !blankBelow,
		alone:   func(pattern func(series) bool) bool { return pattern(numbers) && l.below(i, pattern) < rare },
	}
}

// numbersAreNames decides whether the numbers of records[i] name columns. Under a heading of words
// only the surest patterns count. Without one, a weak pattern is a refusal.
func (l *layout) numbersAreNames(i int, underHeading bool) (bool, error) {
	r, top := l.records[i], l.topRow(i)
	switch {
	case underHeading && top.numbers.counts(1) && l.numbersText(r): // It numbers the columns.
		return false, nil
	case top.isYears(underHeading), top.isLongSeries():
		return true, nil
	case underHeading:
		return false, nil
	case top.isWrittenByAProgram():
		return true, nil
	case top.hasWeakPattern():
		return false, notice.Refusef(grid.Unreadable, "line %d (%s) could be column names or data: give {header %[1]d} or {header none}", r.line, words.List(r.cells, 4))
	}
	return false, nil
}

// isYears reports whether the row is years. One or two may be chance, unless there is another sign of a header.
func (t topRow) isYears(underHeading bool) bool {
	enough := len(t.numbers) > 2 || t.worded || t.indexed || underHeading
	return enough && (t.alone(series.years) || t.numbers.years() && t.alone(series.consecutive))
}

// isLongSeries reports whether the row is in order as wavelengths are.
func (t topRow) isLongSeries() bool {
	return len(t.numbers) >= longSeries && (t.alone(series.monotonic) || t.alone(series.evenlySpaced))
}

// isWrittenByAProgram reports whether the row is the positions or keys that pandas and R put over a matrix.
func (t topRow) isWrittenByAProgram() bool {
	s := t.numbers
	if t.indexed && (s.distinct() && t.alone(series.whole) || s[0] == 0 && (len(s) == 1 || s.consecutive())) {
		return true
	}
	return t.named && s.monotonic() || len(s) > 2 && s.counts(0) && t.alone(series.whole)
}

// hasWeakPattern reports whether the row differs from those below, but in too few numbers to be sure.
func (t topRow) hasWeakPattern() bool {
	s := t.numbers
	switch {
	case (s.counts(0) || t.worded && s.counts(1)) && t.alone(series.consecutive),
		len(s) > 1 && t.alone(series.years),
		(len(s) > 3 || t.worded) && t.alone(series.evenlySpaced),
		t.worded && len(s) > 1 && s.distinct() && t.alone(series.whole),
		t.named && len(s) >= longSeries && t.alone(series.whole):
		return true
	}
	return t.indexed && s.distinct()
}

// numbersTheColumns reports whether records[i], under a header, is the 1, 2, 3, … that offices print there.
func (l *layout) numbersTheColumns(i int) bool {
	r := l.records[i]
	s := newSeries(r)
	bracketed := vec.All(r.cells, func(cell string) bool { return cell == "" || cell[0] == '(' }) // These (1), (2), (3) were parsed as negative.
	if bracketed {
		floats.Scale(-1, s)
	}
	return s.counts(1) && (bracketed || l.numbersText(r) || r.numbers >= longSeries) && l.below(i, series.evenlySpaced) < rare
}

// numbersText reports whether r has a number in a column of text.
func (l *layout) numbersText(r record) bool { return len(l.inTextColumns(r, numeral)) > 0 }
