package table

// This file applies Options.NA, the values that the user declares missing.

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// noCodes, among the values of Options.NA, says that what looks like a code is a real value.
const noCodes = "none"

// A declaration makes a value, in lower case, missing in a column.
type declaration struct {
	value  string
	column int // or everyColumn
}

const everyColumn = -1

// parseDeclarations reads VALUE and COLS=VALUE. Text before an equals sign that names no column is
// part of the value.
func (d *draft) parseDeclarations() {
	for _, text := range d.opt.NA {
		pattern, value, scoped := strings.Cut(text, "=")
		if !scoped || lookup.Expand(d.names, pattern) == nil {
			d.savedNA = append(d.savedNA, text)
			if text != noCodes {
				d.declared[declaration{strings.ToLower(plainText(text)), everyColumn}] = true
			}
			continue
		}
		for _, j := range lookup.Expand(d.names, pattern) {
			name := d.names[j]
			if strings.Contains(name, "=") { // Parsing would split the name at its equals sign.
				name = strconv.Itoa(j + 1)
			}
			d.savedNA = append(d.savedNA, name+"="+value)
			d.declared[declaration{strings.ToLower(plainText(value)), j}] = true
		}
	}
}

// checkDeclarations refuses a value of NA that was more likely meant to name columns: a misspelt COLS=VALUE
// that no cell holds, or the A of A,B=VALUE. New rows may lack the columns that the fit's values name.
func (d *draft) checkDeclarations() error {
	for k, text := range d.opt.NA {
		pattern, _, scoped := strings.Cut(text, "=")
		isCell := func(c grid.Column) bool {
			return slices.ContainsFunc(c.Text, func(cell string) bool { return strings.EqualFold(plainText(cell), text) })
		}
		_, err := lookup.Match(d.names, []string{pattern})
		meantColumns := scoped && err != nil || !scoped && slices.Contains(d.names, text) && strings.Contains(strings.Join(d.opt.NA[k:], ""), "=")
		switch {
		case !meantColumns, !strings.ContainsFunc(pattern, unicode.IsLetter), slices.ContainsFunc(d.cells.Columns, isCell):
		case scoped:
			return notice.Refusef(BadColumn, "{na %q}: %w", text, err)
		default:
			return notice.Refusef(BadColumn, "{na}: %q is a column; give each its own value, as in A=7,B=7, or name several by a range or a glob", text)
		}
	}
	return nil
}

// isDeclared reports whether text is declared missing in column j.
func (d *draft) isDeclared(text string, j int) bool {
	if len(d.declared) == 0 {
		return false
	}
	text = strings.ToLower(plainText(text))
	return d.declared[declaration{text, everyColumn}] || d.declared[declaration{text, j}]
}

// plainText returns a cell as a user would type it: without blanks around it, and with a space for each
// no-break space or control character.
func plainText(cell string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '\u00a0' || unicode.IsControl(r) {
			return ' '
		}
		return r
	}, cell))
}

// clearDeclared empties the cells of features whose numbers are declared missing. Labels stay as
// they came, since row 99 may well have the key 99.
func (d *draft) clearDeclared() error {
	var taken []string
	var columns []int
	cells := 0
	values := vec.Map(slices.Collect(maps.Keys(d.declared)), func(m declaration) string { return m.value })
	for _, text := range vec.SortedSet(values) {
		value, isNumber := number.Parse(text, number.Point)
		if !isNumber {
			value, isNumber = number.Parse(text, number.Comma)
		}
		if !isNumber {
			continue
		}
		if d.cells.IsSparse() {
			return notice.Refusef(notice.BadOption, "{na}: a sparse matrix can have no missing cells")
		}
		found, err := d.cells.Find(d.ctx, value, d.opt.Threads)
		if err != nil {
			return err
		}
		for _, j := range d.features {
			if found[j] != nil && d.words[j] == nil && d.isDeclared(text, j) {
				d.cells.Clear(j, found[j])
				taken, columns = appendNew(taken, text), append(columns, j)
				cells += len(found[j])
			}
		}
	}
	if cells > 0 {
		names := d.namesOf(vec.SortedSet(columns))
		d.add(notice.Notef(MissingCodes, "Took %s as missing in %s of %s.", words.List(taken, namedItems), words.Count(cells, "cell"), words.Quoted(names, namedExamples)).About(nil, names))
	}
	return nil
}
