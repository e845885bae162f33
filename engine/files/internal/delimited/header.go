package delimited

import (
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// ParseHeader returns the lines that the option Header names; 0 means none.
func ParseHeader(header string) (first, last int, err error) {
	if header == "" || header == "0" || strings.EqualFold(header, "none") {
		return 0, 0, nil
	}
	from, to, isRange := strings.Cut(header, "-")
	if !isRange {
		to = from
	}
	first, _ = strconv.Atoi(from)
	last, _ = strconv.Atoi(to)
	if first < 1 || last < first {
		return 0, 0, notice.Refusef(notice.BadOption, "{header %q}: give the line of the column names, such as 5 or 5-7, or none", header)
	}
	return first, last, nil
}

// headerCells returns the names in r, without a comment's sign and with single spaces.
func headerCells(r record) []string {
	cells := vec.Map(r.cells, func(cell string) string { return strings.Clone(strings.Join(strings.Fields(cell), " ")) })
	if r.hash && cells[0] != "#" {
		cells[0] = strings.TrimLeft(cells[0], "# ")
	}
	return cells
}

// columnNames returns the names from the header row that tells most columns apart. Where that is
// blank or repeats itself, all rows of the header are joined.
func (l *layout) columnNames(delimiter byte) []string {
	var rows [][]string
	var main map[string]int // how often each name occurs
	var names []string
	width := 0
	for _, r := range l.records[l.top:l.bottom] {
		cells, uses := headerCells(r), map[string]int{}
		for _, cell := range cells {
			uses[cell]++
		}
		delete(uses, "")
		if main == nil || len(uses) > len(main) {
			main, names = uses, cells
		}
		rows = append(rows, cells)
		width = max(width, len(cells))
	}
	if len(rows) == 1 && l.hasRowNames(l.records[l.top], delimiter) {
		return append([]string{""}, names...)
	}
	names = append(slices.Clone(names), make([]string, width-len(names))...)
	for j, name := range names {
		if main[name] == 1 {
			continue
		}
		var parts []string
		for _, cells := range rows {
			if j < len(cells) && cells[j] != "" {
				parts = append(parts, cells[j])
			}
		}
		names[j] = strings.Join(slices.Compact(parts), " ")
	}
	return names
}

// describeColumns takes the second of two rows of names as descriptions, if it too has a different cell
// for every column. That is how the US Census Bureau and survey tools put words under their codes.
func (l *layout) describeColumns(g *grid.Grid) {
	if l.bottom-l.top != 2 {
		return
	}
	cells := headerCells(l.records[l.top+1])
	cells = cells[:min(len(cells), len(g.Columns))]
	distinct := vec.SortedSet(cells)
	for j := 0; j < len(cells) && len(distinct) == len(cells); j++ {
		if c := &g.Columns[j]; !strings.HasSuffix(c.Name, cells[j]) && !isNumeral(cells[j]) {
			c.Description = cells[j]
		}
	}
}

// hasRowNames recognises R's write.table, whose header lacks a cell for the distinct row names.
// Decimal commas between commas look the same, so there the header must have R's quotes.
func (l *layout) hasRowNames(header record, delimiter byte) bool {
	width := len(header.cells) + 1
	seen := map[string]bool{}
	full := 0 // the other rows end in a missing cell
	for _, r := range l.data {
		if len(r.cells) < width || r.filled() > width || seen[r.cells[0]] {
			return false
		}
		seen[r.cells[0]] = true
		if r.filled() == width {
			full++
		}
	}
	return (2*full > len(seen) || full > 0 && header.quoted) && (header.quoted || delimiter != ',' && len(header.cells) > 1)
}
