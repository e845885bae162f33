package table

// This file stops for cells that are neither numbers nor missing, in columns that are otherwise numbers.

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// mostMarks distinct words may be marks for a missing number. More are a column of text, or a misread file.
const mostMarks = 30

// checkWords stops for the words among the features, all in one message.
func (d *draft) checkWords() error {
	var marks, places []string
	var columns []int
	cells := 0
	for _, j := range d.features {
		c := &d.cells.Columns[j]
		rows := vec.Filter(c.Holes, func(i int32) bool { return !d.out[i] && d.isWord(i, j) })
		if rows == nil {
			continue
		}
		if d.hasOtherMark(c.Text[rows[0]]) {
			return d.refuseMark(int(rows[0]), j)
		}
		for _, i := range rows {
			if len(marks) <= mostMarks && !slices.Contains(marks, c.Text[i]) {
				marks = append(marks, c.Text[i])
				places = append(places, fmt.Sprintf("%s: %.60q is not a number", d.cells.CellPlace(int(i), j), c.Text[i]))
			}
		}
		columns = append(columns, j)
		cells += len(rows)
	}
	if columns == nil {
		return nil
	}
	slices.Sort(columns) // New rows have their features in the order of the fit.
	remedy := notice.Phrasef("{labels %s}", d.columnsArgument(columns))
	advice := notice.Phrasef("correct the file, or give %s or {drop}", remedy)
	if len(marks) <= mostMarks {
		asMissing := notice.Phrasef("{na %s}", missingArgument(marks))
		advice = notice.Phrasef("if that means missing, give %s; otherwise %s", asMissing, advice)
		if len(marks) < repeated || !vec.All(marks, isValue) {
			remedy = asMissing
		}
	}
	where := strings.Join(places[:min(len(places), namedExamples)], "; ")
	if cells > min(len(places), namedExamples) {
		where += fmt.Sprintf(" (%d such cells in all, in %s)", cells, words.Count(len(columns), "column"))
	}
	d.advise(remedy, notice.Refusef(OddCells, "%s; %s", where, advice).About(nil, d.namesOf(columns)))
	return nil
}

// isValue reports whether a word, such as 3/2, is more likely a value than a mark for a missing one.
func isValue(word string) bool {
	return strings.ContainsFunc(word, unicode.IsDigit) && !bound.MatchString(word)
}

// hasOtherMark reports whether a word is a number with the decimal mark that the file does not use.
func (d *draft) hasOtherMark(word string) bool {
	_, isNumber := number.Parse(word, number.Other(d.cells.Mark))
	return isNumber
}

func (d *draft) refuseMark(i, j int) *notice.Notice {
	return notice.Refusef(OddCells, "%s: %q is not a number with the decimal mark %q; correct it, or give {decimal}, or {labels} for this column",
		d.cells.CellPlace(i, j), d.cells.Text(i, j), string(d.cells.Mark))
}

// checkSymbols stops for 50% in a column with 0.5, which may mean the same or not.
func (d *draft) checkSymbols() error {
	g := d.cells
	for _, j := range d.features {
		text := g.Columns[j].Text
		if text == nil || d.words[j] != nil {
			continue
		}
		first := -1
		for k, value := range g.Values(d.kept, j) {
			switch i := d.kept[k]; {
			case value == 0, math.IsNaN(value):
			case first < 0:
				first = i
			case number.Symbol(text[i]) != number.Symbol(text[first]):
				d.add(notice.Refusef(OddCells, "%s: %q may not be in the unit of %q in %s; write them alike", g.CellPlace(i, j), g.Text(i, j), g.Text(first, j), g.Place(first)))
				return nil
			}
		}
	}
	return nil
}

var (
	// measure matches a number with a unit, such as "12 kg" or "1.5m", but not a class such as "2C" or "1. Male".
	measure = regexp.MustCompile(`^[-+]?(?:\d+(?:[.,]\d+)*[\s\pZ]|\d+[.,]\d+)([^\d\s.,]{1,8}[23]?)$`)
	// bound matches what is printed for a number that is only known to lie beyond a limit.
	bound = regexp.MustCompile(`^(?:[<>≤≥]=?\s*[-+]?[\d.,]+|[\d.,]+\s*[+-])$`)
)

// allWords reports whether all words of column j pass a test, but for those in footnotes and headings.
func (d *draft) allWords(j int, test func(word string) bool) bool {
	c := &d.cells.Columns[j]
	return vec.All(c.Holes, func(i int32) bool { return d.numberless[i] || !d.isWord(i, j) || test(c.Text[i]) })
}

// checkText refuses to pass as a label what are numbers with a unit or the other decimal mark.
func (d *draft) checkText(j int) {
	c := &d.cells.Columns[j]
	first := int(c.Holes[slices.IndexFunc(c.Holes, func(i int32) bool { return !d.numberless[i] && d.isWord(i, j) })])
	unitOf := func(word string) string {
		if match := measure.FindStringSubmatch(word); match != nil {
			return match[1]
		}
		return ""
	}
	remedy := notice.Phrasef("{labels %s}", d.columnsArgument([]int{j}))
	if d.allWords(j, d.hasOtherMark) {
		d.advise(remedy, d.refuseMark(first, j))
	} else if unit := unitOf(c.Text[first]); unit != "" && d.allWords(j, func(word string) bool { return unitOf(word) == unit }) {
		d.advise(remedy, notice.Refusef(OddCells, "%s: %q has the unit %q; remove it from the cells, or give %s or {drop} for this column",
			d.cells.CellPlace(first, j), c.Text[first], unit, remedy))
	}
}
