package files

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// A request is what the options say about one column.
type request struct {
	label, drop bool
	chosen      bool // by Columns or Features,
	singled     bool // and on its own rather than by a glob or range
	tested      bool // by Where
	divisor     bool
}

// carry makes a label of a column in Options.Carry.
func (r *request) carry(opt Options) {
	if opt.Features != nil {
		r.label = r.label || !r.drop
	} else if r.drop || opt.Columns != nil && !r.chosen {
		r.label, r.drop = true, false
	}
}

// tagNames are the names of columns that identify rows, also those that pandas and R give an index,
// and those of the parameters of a test shape, which would give its map away.
var tagNames = []string{
	"id", "year", "#", "unnamed: 0", "__index_level_0__", "row.names",
	"true_length", "true_width", "true_angle", "true_ring", "true_minutes", "true_well", "true_potential",
}

// newGrid returns a grid without rows. A name may be empty.
func newGrid(names []string, named bool, opt Options) (*grid, error) {
	if len(names) > maxColumns {
		return nil, errTooWide
	}
	g := &grid{columns: make([]column, len(names)), named: named, unit: "row", mark: number.Point}
	complete, leading := fillNames(names), true
	if named {
		numberRepeats(complete)
	}
	for j, name := range complete {
		leading = leading && names[j] == ""
		g.columns[j] = column{name: name, tag: named && (leading || slices.Contains(tagNames, strings.ToLower(name)))}
	}
	return g, g.resolve(complete, opt)
}

// resolve finds the columns that the options name.
func (g *grid) resolve(names []string, opt Options) (err error) {
	each := func(option string, patterns []string, mark func(r *request, alone bool)) {
		for _, pattern := range rejoin(names, patterns) {
			found, failure := table.Match(names, []string{pattern})
			if failure != nil && err == nil {
				err = fmt.Errorf("%s%w", option, failure)
			}
			for _, j := range found {
				mark(&g.columns[j].asked, len(found) == 1)
			}
		}
	}
	each("--columns: ", opt.Columns, func(r *request, alone bool) { r.chosen, r.singled = true, r.singled || alone })
	each("--labels: ", opt.Labels, func(r *request, _ bool) { r.label = true })
	each("--drop: ", opt.Drop, func(r *request, _ bool) { r.drop, r.label = true, false })
	each("", opt.Keep, func(r *request, _ bool) { r.drop, r.label = false, true })
	if opt.Divisor != "" {
		each("--per: ", []string{opt.Divisor}, func(r *request, _ bool) { r.divisor, r.chosen, r.singled, r.drop = true, true, true, false })
	}
	for _, name := range opt.Carry {
		if j, absent := table.Find(names, name); absent == nil && (g.named || opt.Features == nil) {
			g.columns[j].asked.carry(opt)
		}
	}
	for _, text := range opt.Where {
		condition, _ := table.ParseCondition(text)
		found, failure := table.Match(names, []string{condition.Column})
		if failure == nil && len(found) > 1 {
			failure = fmt.Errorf("%q names %d columns", condition.Column, len(found))
		}
		if failure != nil {
			return fmt.Errorf("--where: %w", failure)
		}
		g.columns[found[0]].asked.tested = true
		g.tests = append(g.tests, test{condition, found[0], text})
	}
	if err != nil || !g.named || len(opt.Features) == 0 {
		return err
	}
	return g.resolveFeatures(names, opt.Features)
}

// rejoin puts together the names that a list was split in at their own commas.
func rejoin(names, parts []string) (patterns []string) {
	const mostCommas = 8
	for len(parts) > 0 {
		n := min(len(parts), 1+mostCommas)
		for n > 1 && !slices.Contains(names, strings.Join(parts[:n], ",")) {
			n--
		}
		patterns, parts = append(patterns, strings.Join(parts[:n], ",")), parts[n:]
	}
	return patterns
}

func (g *grid) resolveFeatures(names, features []string) (err error) {
	index := make(map[string]int, len(names))
	for j, name := range names {
		index[name] = j
	}
	for _, name := range features {
		j, found := index[name]
		if !found {
			if j, err = table.Find(names, name); err != nil {
				return fmt.Errorf("a column that the map was fitted on is missing: %w", err)
			}
		}
		g.features = append(g.features, j)
		g.columns[j].asked.chosen, g.columns[j].asked.singled = true, true
	}
	return nil
}

// needsText reports whether the column's cells are wanted as text whatever they hold.
func (c *column) needsText() bool { return c.asked.label || c.asked.tested || c.tag && !c.asked.drop }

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
	if empty != nil {
		g.note("Skipped %s with no number: %s.", words.Count(len(empty), "column"), words.Quoted(g.names(empty), 3))
		g.removeFeatures(empty)
	}
	return nil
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
