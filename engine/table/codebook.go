package table

// This file takes the descriptions of columns from a codebook: a table with a row for each of them.

import (
	"maps"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

type codebook grid.Codebook

// describe gives the columns of g the codebook's words.
func (book *codebook) describe(g *grid.Grid) error {
	code, described := book.findCodes(g.Names())
	if len(described) == 0 {
		return notice.Refusef(Codebook, "{codebook}: no column of %s holds the names of this table's columns, such as %s", book.Name, words.Quoted(g.Names(), namedExamples))
	}
	rows := slices.Sorted(maps.Values(described))
	header := book.header(rows[0])
	text, err := lookup.Match(header, book.Text)
	if err != nil {
		return notice.Refusef(Codebook, "{codebook}: in %s, %w", book.Name, err)
	}
	if text == nil {
		text = book.columnWithMostText(rows, code)
	}
	if text == nil {
		return notice.Refusef(Codebook, "{codebook}: %s has no descriptions beside the names", book.Name)
	}
	for j, i := range described {
		g.Columns[j].Description = book.entry(i, text)
	}
	g.Notices = append(g.Notices, notice.Notef(Codebook, "Described %d of the %d columns by %s in %s.",
		len(described), len(g.Columns), words.Quoted(vec.Pick(header, text), namedItems), book.Name))
	return nil
}

// entry joins the given cells of row i, but for each with which the next begins, as a variable's
// label may with the title of its table.
func (book *codebook) entry(i int, columns []int) string {
	var parts []string
	for _, column := range columns {
		part := strings.Join(strings.Fields(book.Cells.Text(i, column)), " ")
		switch last := len(parts) - 1; {
		case part == "":
		case last >= 0 && (part == parts[last] || strings.HasPrefix(part, parts[last]+": ")):
			parts[last] = part
		default:
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

// findCodes returns the column of the codebook that holds most of the names, and for the position of
// each such name its first row there. An exact match goes before one in another case.
func (book *codebook) findCodes(names []string) (code int, described map[int]int) {
	position, lowerCase := lookup.Positions(names), lookup.Positions(vec.Map(names, strings.ToLower))
	for column := range book.Cells.Columns {
		rows := map[int]int{}
		for i := book.Cells.Rows - 1; i >= 0; i-- {
			cell := strings.TrimSpace(book.Cells.Text(i, column))
			if j, found := position[cell]; found {
				rows[j] = i
			} else if j, found := lowerCase[strings.ToLower(cell)]; found {
				rows[j] = i
			}
		}
		if len(rows) > len(described) {
			code, described = column, rows
		}
	}
	return code, described
}

// header returns the names of the codebook's columns: the first of the fullest rows above the entries.
func (book *codebook) header(firstEntry int) []string {
	names, fullest := book.Cells.Names(), 0
	for i := 0; i < firstEntry && !book.Cells.Named; i++ {
		row, filled := book.Cells.Names(), 0
		for j := range row {
			if cell := book.Cells.Text(i, j); cell != "" {
				row[j] = cell
				filled++
			}
		}
		if filled > fullest {
			names, fullest = row, filled
		}
	}
	return names
}

// columnWithMostText returns the column, other than that of the codes, with the most distinct text in the given
// rows, or nil. Distinct text favours what describes one variable over what describes its topic.
func (book *codebook) columnWithMostText(rows []int, code int) []int {
	var best []int
	most := 0
	for j := range book.Cells.Columns {
		length := 0
		for _, k := range groupByColumn(book.Cells, rows, j).firsts() {
			if book.Cells.Columns[j].IsHole(rows[k]) {
				length += len(book.Cells.Text(rows[k], j))
			}
		}
		if j != code && length > most {
			best, most = []int{j}, length
		}
	}
	return best
}
