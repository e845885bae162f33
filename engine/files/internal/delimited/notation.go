package delimited

// This file reads the numbers that can be recognised only from the other cells of their columns: "8510 b" with a flag
// of Eurostat's, and "(91.28)" as accountants write a loss. Alone, the one may have a unit and the
// other be a footnote. So they are first taken as words, and read once the whole table is there.

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/internal/words"
)

// A notation is a way to write a number, or a missing one, that number.Parse does not take.
type notation struct {
	plain func(cell string) (text string, ok bool) // rewrites a cell that has the notation's form
	note  string                                   // a format for the count of cells and an example
}

var notations = []notation{
	{withoutFlags, "Read %s without their flags, such as %q."},
	{withMinus, "Read %s in brackets as negative, such as %q."},
}

// flagged matches a value, a blank and up to three of Eurostat's flags, such as b for a break in the
// series, e for estimated and p for provisional.
var flagged = regexp.MustCompile(`^(.*[\d:]) +(?:[bcdefinprsuvz]{1,3}|@?[CN])$`)

func withoutFlags(cell string) (string, bool) {
	if cell == "" || cell[0] > ':' { // as most words do
		return "", false
	}
	parts := flagged.FindStringSubmatch(cell)
	if parts == nil {
		return "", false
	}
	return parts[1], true
}

func withMinus(cell string) (string, bool) {
	symbol, inside, opened := strings.Cut(cell, "(")
	inside, closed := strings.CutSuffix(inside, ")")
	symbol = strings.TrimSpace(symbol)
	if !opened || !closed || symbol != number.Symbol(symbol) {
		return "", false
	}
	return "-" + symbol + inside, true
}

// read returns the number in a cell, NaN if it is missing, and the text that it would have in plain.
func (n notation) read(cell string, mark byte) (value float64, text string, ok bool) {
	text, ok = n.plain(cell)
	if !ok || text == ":" {
		return math.NaN(), "", ok
	}
	value, ok = number.Parse(text, mark)
	return value, text, ok
}

// apply reads the notation in the columns that are mostly numbers with it, provided that one of them
// has plain numbers too.
func (n notation) apply(g *grid.Grid) {
	rowsOf := map[int][]int32{}
	proven := false
	for j := range g.Columns {
		c := &g.Columns[j]
		if c.Text == nil || c.Hint.NoFeature {
			continue
		}
		if rows := n.find(g, c); rows != nil {
			rowsOf[j] = rows
			proven = proven || len(c.Holes) < g.Rows
		}
	}
	cells, example := 0, ""
	for j := 0; j < len(g.Columns) && proven; j++ {
		c := &g.Columns[j]
		for _, i := range rowsOf[j] {
			example = cmp.Or(example, c.Text[i])
			value, text, _ := n.read(c.Text[i], g.Mark)
			g.Set(int(i), j, value)
			if !c.Hint.Text || text == "" {
				c.Text[i] = text
			}
		}
		if rowsOf[j] != nil {
			c.Holes = slices.DeleteFunc(c.Holes, func(i int32) bool { return !math.IsNaN(g.Value(int(i), j)) })
		}
		cells += len(rowsOf[j])
	}
	if cells > 0 {
		g.Notef(n.note, words.Count(cells, "cell"), example)
	}
}

// find returns the rows in which a column has the notation, unless other words are the majority.
func (n notation) find(g *grid.Grid, c *grid.Column) (rows []int32) {
	others := 0
	for _, i := range c.Holes {
		if _, _, ok := n.read(c.Text[i], g.Mark); ok {
			rows = append(rows, i)
		} else if c.IsWord(i) {
			others++
		}
		if 2*others > g.Rows {
			return nil
		}
	}
	if others > len(rows)+g.Rows-len(c.Holes) {
		return nil
	}
	return rows
}
