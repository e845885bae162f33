package files

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/words"
)

// assignRoles makes each column a label, a feature or neither.
func (g *grid) assignRoles(opt Options) error {
	holes := g.holesByRow(vec.Sequence[int](0, len(g.columns)))
	wordy := func(i int32) bool { return int(holes[i]) == len(g.columns) } // such as a footnote
	given := g.features != nil
	for j := range g.columns {
		c := &g.columns[j]
		wanted := !given && (len(opt.Columns) == 0 || c.asked.chosen)
		switch {
		case c.asked.label:
			if c.label = true; c.asked.divisor && !given {
				g.features = append(g.features, j)
			}
		case c.asked.drop, given && c.asked.chosen:
		case !c.asked.singled && (c.tag || g.holdsCodes(j)):
			c.label = true
		case g.holdsText(j, wordy):
			if c.asked.divisor {
				return fmt.Errorf("--per: column %q holds text, not numbers", c.name)
			}
			if err := g.checkText(j, wordy); err != nil && wanted {
				return err
			}
			c.label = true
		case wanted:
			g.features = append(g.features, j)
		}
	}
	if g.features == nil {
		return errors.New("no column of numbers is left to make a map from; check --columns, --labels and --drop, or --delimiter and --decimal")
	}
	if len(opt.Features) > 0 && len(g.features) != len(opt.Features) {
		return fmt.Errorf("it has %s without names, and the map was fitted on %d", words.Count(len(g.features), "column"), len(opt.Features))
	}
	return nil
}

// holesByRow counts the cells without a number that each row has in the given columns.
func (g *grid) holesByRow(columns []int) []int32 {
	holes := make([]int32, g.rows)
	for _, j := range columns {
		for _, i := range g.columns[j].holes {
			holes[i]++
		}
	}
	return holes
}

// holdsCodes reports whether a column has digits with a leading zero, and nothing that no code could be.
func (g *grid) holdsCodes(j int) bool {
	if c := &g.columns[j]; len(c.holes) == g.rows || !slices.ContainsFunc(c.text, number.IsCode) {
		return false
	}
	for i := range g.rows {
		if value := g.value(i, j); !math.IsNaN(value) && (value < 0 || !number.IsWhole(value)) {
			return false
		}
	}
	return true
}

// holdsText tells text from numbers with stray words: its words outnumber its numbers, and are
// no less varied.
func (g *grid) holdsText(j int, ignore func(i int32) bool) bool {
	c := &g.columns[j]
	numbers, texts := g.rows-len(c.holes), 0
	if !c.verbatim || c.text == nil {
		return false
	}
	for _, i := range c.holes {
		if !ignore(i) && c.isWord(i) {
			if texts++; texts > numbers {
				break
			}
		}
	}
	if numbers == 0 || texts <= numbers {
		return texts > numbers
	}
	distinct := map[bool]map[string]bool{true: {}, false: {}}
	for i, text := range c.text {
		if !number.IsMissing(text) {
			distinct[math.IsNaN(g.value(i, j))][text] = true
		}
	}
	return len(distinct[true]) >= len(distinct[false])
}

// skipEmptyColumns leaves out the columns in which no row that is kept has a number or a word.
func (g *grid) skipEmptyColumns(opt Options) error {
	rows := len(g.kept)
	var empty []int
	for j := range g.columns {
		c := &g.columns[j]
		if len(c.holes) < rows || c.asked.label || c.asked.drop || c.asked.chosen && len(opt.Features) > 0 {
			continue
		}
		if !g.hasWords(j) && len(g.keptHoles(j)) == rows && (g.named || len(opt.Features) == 0) {
			c.label, empty = false, append(empty, j)
		}
	}
	g.removeFeatures(empty)
	// Delimiters at the ends of lines make columns that nobody meant, and so nobody misses.
	for last := len(g.columns) - 1; len(empty) > 0 && empty[len(empty)-1] == last && g.isPadding(last); last-- {
		empty = empty[:len(empty)-1]
	}
	if len(empty) > 0 {
		g.note("Skipped %s with no number: %s.", words.Count(len(empty), "column"), words.Quoted(g.names(empty), 3))
	}
	return nil
}

// isPadding reports whether a column of text or of a sheet has no name, and no number in any row.
func (g *grid) isPadding(j int) bool {
	return !g.array && g.columns[j].nameless && len(g.columns[j].holes) == g.rows
}

// removeFeatures takes out columns, which are given in ascending order.
func (g *grid) removeFeatures(columns []int) {
	g.features = slices.DeleteFunc(g.features, func(j int) bool {
		_, found := slices.BinarySearch(columns, j)
		return found
	})
}

func (g *grid) hasWords(j int) bool {
	c := &g.columns[j]
	return slices.ContainsFunc(c.holes, func(i int32) bool { return !g.out[i] && c.isWord(i) })
}

func (g *grid) keptHoles(j int) []int32 {
	return slices.DeleteFunc(slices.Clone(g.columns[j].holes), func(i int32) bool { return g.out[i] })
}
