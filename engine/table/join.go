package table

// This file adds the columns of other tables to the rows with the same key.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A joined table is a grid.Join that has been decoded.
type joined struct {
	Cells    *grid.Grid
	Name, On string
}

// A match says how the rows of a joined table were found.
type match struct {
	name string
	keys []int   // the columns of the main table
	from []int32 // for each of its rows, that of the joined table, or -1
}

// keyNames returns the columns that On names in the main table, and in the joined one.
func keyNames(on string) (here, there []string) {
	for pair := range strings.SplitSeq(on, ",") {
		name, other, differ := strings.Cut(pair, "=")
		if !differ {
			other = name
		}
		here = append(here, name)
		there = append(there, other)
	}
	return here, there
}

// join adds the other table's columns, but for its key, to g. Every row of g stays, and several may
// have the same key.
func join(ctx context.Context, g *grid.Grid, other joined, threads int) (match, error) {
	m := match{name: other.Name}
	if other.On == "" {
		shared := slices.DeleteFunc(other.Cells.Names(), func(name string) bool { return named(g.Names(), name) == nil })
		if len(shared) == 0 {
			return m, notice.Refusef(Unmatched, "{join} needs {on KEY=OTHER}, the names of the key here and in %s", other.Name)
		}
		return m, notice.Refusef(Unmatched, "{join} needs the key, such as {on %s}", words.ShellWord(shared[0]))
	}
	names, otherNames := keyNames(other.On)
	var otherKeys []int
	for k := range names {
		j, err := matchOne(g.Names(), names[k])
		if err != nil {
			return m, notice.Refusef(BadColumn, "{on}: %w", err)
		}
		m.keys = append(m.keys, j)
		if j, err = matchOne(other.Cells.Names(), otherNames[k]); err != nil {
			return m, notice.Refusef(BadColumn, "{on}: in %s, %w; if the key has another name there, give {on KEY=OTHER}", other.Name, err)
		}
		otherKeys = append(otherKeys, j)
	}
	keys, offered := keysOf(g, m.keys), keysOf(other.Cells, otherKeys)
	var err error
	if m.from, err = matchKeys(keys, offered, other); err != nil {
		return m, err
	}
	for _, n := range other.Cells.Notices {
		g.Notices = append(g.Notices, notice.Notef(n.Code, "In %s: %s", other.Name, n.Phrase))
	}
	noteUnused(g, other.Name, offered, m.from)
	for _, j := range m.keys {
		g.Columns[j].Identifier = true
	}
	return m, addColumns(ctx, g, other, otherKeys, m.from, threads)
}

// keySeparator joins the cells of a key of several columns.
const keySeparator = "\t"

// keysOf returns each row's key, or "" if a cell of it is empty.
func keysOf(g *grid.Grid, columns []int) []string {
	keys := make([]string, g.Rows)
	cells := make([]string, len(columns))
	for i := range keys {
		for k, j := range columns {
			cells[k] = strings.TrimSpace(g.Text(i, j))
		}
		if !slices.Contains(cells, "") {
			keys[i] = strings.Join(cells, keySeparator)
		}
	}
	return keys
}

// matchKeys returns the position of each key among those offered, or -1. Keys match as text. What
// is left over matches as numbers, because spreadsheets make 1001 of 01001, and pandas 1001.0.
func matchKeys(keys, offered []string, other joined) ([]int32, error) {
	index := make(map[string]int32, len(offered))
	var doubled []string
	for i, key := range offered {
		if earlier, seen := index[key]; seen {
			doubled = append(doubled, fmt.Sprintf("%q (%s and %s)", key, other.Cells.Place(int(earlier)), other.Cells.Place(i)))
		} else if key != "" {
			index[key] = int32(i)
		}
	}
	if doubled != nil {
		return nil, notice.Refusef(Unmatched, "%s has %s more than once: %s; remove the repeats, or name all columns of the key, as in {on A,B}",
			other.Name, words.Count(len(doubled), "key"), words.List(doubled, namedRows))
	}
	from := make([]int32, len(keys))
	var byNumber map[string]int32
	matched := false
	for i, key := range keys {
		row, found := index[key]
		if !found && key != "" {
			if byNumber == nil {
				byNumber = indexByNumber(offered, keys)
			}
			row, found = byNumber[asNumbers(key)]
		}
		if !found {
			row = -1
		}
		from[i] = row
		matched = matched || row >= 0
	}
	if !matched {
		return nil, notice.Refusef(Unmatched, "no key is found in %s, which has %s, while here they are %s; check {on}",
			other.Name, words.Quoted(offered, namedRows), words.Quoted(keys, namedRows))
	}
	return from, nil
}

// indexByNumber indexes the offered keys as numbers, leaving out those that some key matches as text:
// beside 01, a key 001 means something else. A number that stands for two keys gets -1.
func indexByNumber(offered, keys []string) map[string]int32 {
	taken := make(map[string]bool, len(keys))
	for _, key := range keys {
		taken[key] = true
	}
	index := map[string]int32{}
	for i, key := range offered {
		if taken[key] || key == "" {
			continue
		}
		plain := asNumbers(key)
		if _, seen := index[plain]; seen {
			index[plain] = -1
		} else {
			index[plain] = int32(i)
		}
	}
	return index
}

// asNumbers strips leading zeros and a final ".0" from the cells of a key that are whole numbers.
func asNumbers(key string) string {
	cells := strings.Split(key, keySeparator)
	for k, cell := range cells {
		if digits := strings.TrimSuffix(cell, ".0"); number.IsCode("0" + digits) {
			cells[k] = "0" + strings.TrimLeft(digits, "0")
		}
	}
	return strings.Join(cells, keySeparator)
}

// noteUnused names the keys of a joined table that no row has.
func noteUnused(g *grid.Grid, name string, offered []string, from []int32) {
	unused := slices.Clone(offered)
	for _, row := range from {
		if row >= 0 {
			unused[row] = ""
		}
	}
	unused = slices.DeleteFunc(unused, func(key string) bool { return key == "" })
	if len(unused) > 0 {
		g.Notices = append(g.Notices, notice.Notef(Unmatched, "Did not use %s of %s, whose keys no row here has: %s.", words.Count(len(unused), "row"), name, words.Quoted(unused, namedRows)))
	}
}

// addColumns adds all columns of other but its key. One whose name is taken is left out if its cells
// are the same too, and otherwise gets a number.
func addColumns(ctx context.Context, g *grid.Grid, other joined, keys []int, from []int32, threads int) error {
	taken := map[string]int{}
	for j, name := range g.Names() {
		taken[name] = j
	}
	var columns []int
	var renamed []string
	for j, identifies := range identifiers(other.Cells) {
		c := &other.Cells.Columns[j]
		twin, clash := taken[c.Name]
		if slices.Contains(keys, j) || clash && sameCells(g, twin, other.Cells, j, from) {
			continue
		}
		name := c.Name
		for n := 2; clash; n++ {
			c.Name = fmt.Sprintf("%s_%d", name, n)
			_, clash = taken[c.Name]
		}
		if c.Name != name {
			renamed = append(renamed, c.Name)
		}
		c.Identifier = identifies
		taken[c.Name] = len(g.Columns) + len(columns)
		columns = append(columns, j)
	}
	if renamed != nil {
		g.Notices = append(g.Notices, notice.Notef(Reshaped, "Numbered the columns of %s whose names were taken: %s.", other.Name, words.Quoted(renamed, namedItems)))
	}
	return g.Append(ctx, other.Cells, columns, from, threads)
}

func sameCells(g *grid.Grid, j int, other *grid.Grid, otherColumn int, from []int32) bool {
	if j >= len(g.Columns) {
		return false
	}
	for i, row := range from {
		if row >= 0 && g.Value(i, j) != other.Value(int(row), otherColumn) && g.Text(i, j) != other.Text(int(row), otherColumn) {
			return false
		}
	}
	return true
}

// checkMatches warns of the rows that are kept and that a joined table lacks.
func (d *draft) checkMatches() error {
	for _, m := range d.matches {
		rows := slices.DeleteFunc(slices.Clone(d.kept), func(i int) bool { return m.from[i] >= 0 })
		if len(rows) > 0 {
			keys := vec.Pick(keysOf(d.cells, m.keys), rows)
			d.add(notice.Warnf(Unmatched, "%s lacks the key of %d of the %d rows, whose cells from there are missing: %s.",
				m.name, len(rows), len(d.kept), words.Quoted(keys, namedItems)))
		}
	}
	return nil
}
