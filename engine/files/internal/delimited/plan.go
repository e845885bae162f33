package delimited

import (
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
)

// A plan says how to read the rows of a text or a sheet. It is made from a sample of them.
type plan struct {
	grid      *grid.Grid // with its columns, and as yet no rows
	delimiter byte       // 0 for a sheet
	firstLine int

	mark    byte // the decimal mark
	settled bool // whether the sample or the options leave no doubt about it

	verbatim []bool // by column: whether its numbers are kept as text too
	textual  []bool // by column: whether it is known to be a label
	runEnd   []int  // by column: the next that is verbatim
}

// newPlan returns a plan and the records that it applies to.
func newPlan(records []record, delimiter byte, opt source.Request) (*plan, []record, error) {
	if delimiter == blanks {
		for i, r := range records {
			if r.hash && r.cells[0] == "#" && len(r.cells) > 1 { // The # belongs to the first name.
				records[i].cells = append([]string{"# " + r.cells[1]}, r.cells[2:]...)
			}
		}
	}
	l, err := findLayout(records, opt.Header)
	if err != nil {
		return nil, nil, err
	}
	if delimiter == ',' && opt.Delimiter+opt.Decimal+opt.Header == "" && l.mayBeOneColumn() {
		return nil, nil, notice.Refusef(grid.Unreadable, "line %d could be two columns under a title ({delimiter comma}) or one with decimal commas ({decimal comma})", l.data[0].line)
	}
	names := l.columnNames(delimiter)
	headed := l.bottom > l.top
	if !headed {
		names = make([]string, l.width())
	}
	g, err := grid.New(names, headed, opt.Hint)
	if err != nil {
		return nil, nil, err
	}
	if delimiter != 0 {
		g.Unit = "line"
	}
	l.describe(g)
	l.describeColumns(g)
	p := &plan{grid: g, delimiter: delimiter, firstLine: records[l.body].line}
	p.findLabels(l)
	p.findMark(l, opt.Decimal)
	return p, records[l.body:], nil
}

// describe notes whatever differs from one line of names with data below.
func (l *layout) describe(g *grid.Grid) {
	span := func(records []record) string {
		if len(records) == 1 {
			return fmt.Sprintf("%s %d", g.Unit, records[0].line)
		}
		return fmt.Sprintf("%ss %d to %d", g.Unit, records[0].line, records[len(records)-1].line)
	}
	if l.top > 0 {
		g.Notef("Skipped %s, above the table.", span(l.records[:l.top]))
	}
	if header := l.records[l.top:l.bottom]; len(header) == 0 {
		g.Notef("There is no header, so the columns are named column1, column2, ….")
	} else if len(header) > 1 || header[0].numbers > 0 {
		g.Notef("Took the column names from %s.", span(header))
	}
	if l.body > l.bottom {
		g.Notef("Skipped %s, which numbers the columns.", span(l.records[l.bottom:l.body]))
	}
}

// findLabels finds the columns that are, or may turn out to be, labels.
func (p *plan) findLabels(l *layout) {
	width := len(p.grid.Columns)
	p.verbatim, p.textual, p.runEnd = make([]bool, width), make([]bool, width), make([]int, width)
	hasNumber := make([]bool, width)
	for _, r := range l.records[l.body:] {
		for j, kind := range r.kinds[:min(width, len(r.kinds))] {
			if r.numbers > 0 || l.wordy {
				hasNumber[j] = hasNumber[j] || kind == numeral
				p.verbatim[j] = p.verbatim[j] || kind == word || number.IsCode(r.cells[j])
			}
		}
	}
	end := width
	for j := range slices.Backward(p.verbatim) {
		c := &p.grid.Columns[j]
		p.textual[j] = c.Hint.NoFeature || hasNumber[j] && j < len(l.numeric) && !l.numeric[j] || p.verbatim[j] && !hasNumber[j]
		p.verbatim[j] = p.verbatim[j] || !hasNumber[j] || c.Hint.Text
		if p.verbatim[j] {
			end = j
		}
		c.Verbatim = p.verbatim[j]
		p.runEnd[j] = end
	}
}

// enoughVotes settle the decimal mark; more would only cost time.
const enoughVotes = 10000

// findMark lets the cells that are numbers with one decimal mark only vote for it.
func (p *plan) findMark(l *layout, given string) {
	if given != "" {
		p.mark = given[0]
		p.settled = true
		return
	}
	var votes [number.OnlyComma + 1]int
	doubtful := ""
	for _, r := range l.data {
		for j, cell := range r.cells[:min(len(r.cells), len(p.textual))] {
			if r.kinds[j] != numeral || p.textual[j] || !strings.ContainsAny(cell, ".,") {
				continue
			}
			evidence := number.Examine(cell)
			votes[evidence]++
			if evidence == number.Ambiguous && (doubtful == "" || strings.Contains(cell, ",")) {
				doubtful = cell
			}
		}
		if votes[number.OnlyPoint]+votes[number.OnlyComma] > enoughVotes {
			break
		}
	}
	p.mark = number.Point
	p.settled = votes[number.OnlyPoint]+votes[number.OnlyComma] > 0
	if votes[number.OnlyComma] > votes[number.OnlyPoint] || !p.settled && p.delimiter == ';' && !strings.Contains(doubtful, ".") {
		p.mark = number.Comma
	}
}
