package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/table"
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
		g.columns[j] = column{name: name, nameless: names[j] == "", tag: named && (leading || slices.Contains(tagNames, strings.ToLower(name)))}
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
