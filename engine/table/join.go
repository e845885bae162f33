package table

// This file adds the columns of other tables to the rows with the same key.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A joined table is a grid.Join that has been decoded.
type joined struct {
	cells    *grid.Grid
	name, on string

	keys  []int   // the columns of the main table that hold the key
	from  []int32 // for each row of the main table, that of this one, or -1
	added []int   // the columns that the main table has got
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

// addTo adds the table's columns, but for its key, to g. Every row of g stays, and several may have the same key.
func (other *joined) addTo(ctx context.Context, g *grid.Grid, threads int) error {
	if other.on == "" {
		if shared := vec.Filter(other.cells.Names(), func(name string) bool { return lookup.Named(g.Names(), name) != nil }); shared != nil {
			return notice.Refusef(Unmatched, "{join} needs the key, such as {on %s}", words.ShellWord(shared[0]))
		}
		return notice.Refusef(Unmatched, "{join} needs {on KEY=OTHER}, the names of the key here and in %s", other.name)
	}
	names, otherNames := keyNames(other.on)
	var otherKeys []int
	for k := range names {
		here, err := lookup.MatchOne(g.Names(), names[k])
		if err != nil {
			return notice.Refusef(BadColumn, "{on}: %w", err)
		}
		there, err := lookup.MatchOne(other.cells.Names(), otherNames[k])
		if err != nil {
			return notice.Refusef(BadColumn, "{on}: in %s, %w; if the key has another name there, give {on KEY=OTHER}", other.name, err)
		}
		other.keys, otherKeys = append(other.keys, here), append(otherKeys, there)
		g.Columns[here].Identifier = true
	}
	unused, err := other.matchKeys(keysOf(g, other.keys), keysOf(other.cells, otherKeys))
	if err != nil {
		return err
	}
	for _, n := range other.cells.Notices {
		g.Notices = append(g.Notices, notice.Notef(n.Code, "In %s: %s", other.name, n.Phrase))
	}
	if unused != nil {
		g.Notices = append(g.Notices, notice.Notef(Unmatched, "Did not use %s of %s, whose keys no row here has: %s.",
			words.Count(len(unused), "row"), other.name, words.Quoted(unused, namedExamples)))
	}
	return other.addColumns(ctx, g, otherKeys, threads)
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

// matchKeys finds each key among those that the joined table offers, and returns the offered ones that
// stay unused. Keys match as text. Those that are left over on both sides then match as numbers,
// because spreadsheets make 1001 of 01001, and pandas 1001.0.
func (other *joined) matchKeys(keys, offered []string) (unused []string, err error) {
	byText := make(map[string]int32, len(offered))
	var doubled []string
	for row, key := range offered {
		if earlier, seen := byText[key]; seen {
			doubled = append(doubled, fmt.Sprintf("%q (%s and %s)", key, other.cells.Place(int(earlier)), other.cells.Place(row)))
		} else if key != "" {
			byText[key] = int32(row)
		}
	}
	if doubled != nil {
		return nil, notice.Refusef(Unmatched, "%s has %s more than once: %s; remove the repeats, or name all columns of the key, as in {on A,B}",
			other.name, words.Count(len(doubled), "key"), words.List(doubled, namedExamples))
	}
	left := slices.Clone(offered) // A key that has been used becomes "".
	other.from = slices.Repeat([]int32{-1}, len(keys))
	for i, key := range keys {
		if row, found := byText[key]; found {
			other.from[i], left[row] = row, ""
		}
	}
	byNumber := map[string][]int32{}
	for _, row := range vec.Where[int32](len(left), func(row int) bool { return left[row] != "" }) {
		byNumber[asNumbers(left[row])] = append(byNumber[asNumbers(left[row])], row)
	}
	for _, i := range vec.Where[int](len(keys), func(i int) bool { return other.from[i] < 0 && keys[i] != "" }) {
		if rows := byNumber[asNumbers(keys[i])]; len(rows) == 1 {
			other.from[i], left[rows[0]] = rows[0], ""
		}
	}
	if slices.Max(other.from) < 0 {
		return nil, notice.Refusef(Unmatched, "no key is found in %s, which has %s, while here they are %s; check {on}",
			other.name, words.Quoted(offered, namedExamples), words.Quoted(keys, namedExamples))
	}
	return vec.Filter(left, func(key string) bool { return key != "" }), nil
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

// addColumns adds all columns but the keys. One whose name is taken is left out if its cells are the
// same too, and otherwise gets a number.
func (other *joined) addColumns(ctx context.Context, g *grid.Grid, keys []int, threads int) error {
	names, position := g.Names(), lookup.Positions(g.Names())
	columns := vec.Where[int](len(other.cells.Columns), func(j int) bool {
		twin, taken := position[other.cells.Columns[j].Name]
		return !slices.Contains(keys, j) && (!taken || !other.repeats(j, g, twin))
	})
	both, err := grid.New(slices.Concat(names, vec.Pick(other.cells.Names(), columns)), true, nil) // It numbers doubled names.
	if err != nil {
		return err
	}
	other.added = vec.Sequence[int](len(names), len(both.Columns))
	identifies := identifiers(other.cells)
	var renamed []string
	for k, j := range columns {
		c, name := &other.cells.Columns[j], both.Columns[other.added[k]].Name
		if name != c.Name {
			renamed = append(renamed, name)
		}
		c.Name, c.Identifier = name, identifies[j]
	}
	if renamed != nil {
		g.Notices = append(g.Notices, notice.Notef(Reshaped, "Numbered the columns of %s whose names were taken: %s.", other.name, words.Quoted(renamed, namedItems)))
	}
	return g.Append(ctx, other.cells, columns, other.from, threads)
}

// repeats reports whether column j has the same cells as the column twin of g, in the rows that match.
func (other *joined) repeats(j int, g *grid.Grid, twin int) bool {
	for i, row := range other.from {
		if row >= 0 && g.Value(i, twin) != other.cells.Value(int(row), j) && g.Text(i, twin) != other.cells.Text(int(row), j) {
			return false
		}
	}
	return true
}

// checkMatches warns of the rows that are kept and that a joined table lacks.
func (d *draft) checkMatches() error {
	for _, other := range d.joins {
		if rows := d.keptRows(func(i int) bool { return other.from[i] < 0 }); rows != nil {
			d.add(notice.Warnf(Unmatched, "%s lacks the key of %d of the %d rows, whose cells from there are missing: %s.",
				other.name, len(rows), len(d.kept), words.Quoted(vec.Pick(keysOf(d.cells, other.keys), rows), namedItems)))
		}
	}
	return nil
}
