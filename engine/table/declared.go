package table

// This file applies Options.NA, the values that the user declares missing.

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// noCodes, among the values of Options.NA, says that what looks like a code is a real value.
const noCodes = "none"

// A declaration makes a value missing.
type declaration struct {
	value   string
	columns []int // ascending; nil means all
}

func (m declaration) covers(j int) bool {
	return m.columns == nil || isAmong(m.columns, j)
}

// parseDeclarations reads VALUE and COLS=VALUE. Text before an equals sign that names no column is
// part of the value.
func parseDeclarations(names, values []string) []declaration {
	var all []declaration
	for _, text := range values {
		m := declaration{value: plainText(text)}
		if pattern, value, scoped := strings.Cut(text, "="); scoped && pattern != "" {
			if columns, err := Match(names, []string{pattern}); err == nil {
				m = declaration{plainText(value), slices.Sorted(slices.Values(columns))}
			}
		}
		if text != noCodes {
			all = append(all, m)
		}
	}
	return all
}

// isDeclared reports whether text is declared missing in column j.
func (d *draft) isDeclared(text string, j int) bool {
	return slices.ContainsFunc(d.declarations, func(m declaration) bool { return m.covers(j) && strings.EqualFold(m.value, plainText(text)) })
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

// isWord reports whether a hole holds text that does not stand for a missing number.
func (d *draft) isWord(i int32, j int) bool {
	c := &d.cells.Columns[j]
	return d.words[j] == nil && c.IsWord(i) && !d.isDeclared(c.Text[i], j)
}

// clearDeclared empties the cells of features whose numbers are declared missing. Labels stay as
// they came, since row 99 may well have the key 99.
func (d *draft) clearDeclared() error {
	var values, taken []string
	var columns []int
	cells := 0
	for _, m := range d.declarations {
		values = appendNew(values, m.value)
	}
	for _, text := range values {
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
		names := d.names(slices.Compact(slices.Sorted(slices.Values(columns))))
		d.add(notice.Notef(MissingCodes, "Took %s as missing in %s of %s.", words.List(taken, namedItems), words.Count(cells, "cell"), words.Quoted(names, namedExamples)).About(nil, names))
	}
	return nil
}

// savedDeclarations returns the values of NA with their columns by name, so that they hold for
// new rows whose columns stand elsewhere.
func (d *draft) savedDeclarations() (values []string) {
	if slices.Contains(d.opt.NA, noCodes) {
		values = append(values, noCodes)
	}
	for _, m := range d.declarations {
		if m.columns == nil {
			values = append(values, m.value)
		}
		for _, j := range m.columns {
			name := d.asked.names[j]
			if strings.Contains(name, "=") { // It would be cut there.
				name = strconv.Itoa(j + 1)
			}
			values = append(values, name+"="+m.value)
		}
	}
	return values
}
