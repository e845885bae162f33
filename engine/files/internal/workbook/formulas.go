package workbook

// Libraries that write workbooks cannot calculate. They save a formula with no result, or with 0.

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// Uncalculated is the code of the notices about formulas that have no result.
const Uncalculated notice.Code = "uncalculated"

// unchecked matches formulas that could hide a failure of excelize: those that catch errors, and
// those that refer to another sheet, whose own formulas are not examined.
var unchecked = regexp.MustCompile(`(?i)IFERROR|ISERR|ISNUMBER|AGGREGATE|!`)

// placeholders returns the formulas whose saved result is 0 or empty, unless a spreadsheet has
// calculated the sheet. Then some formula has another result, and the workbook does not ask to be
// calculated on opening.
func (s *sheet) placeholders() (formulas []*cell) {
	hasResults := false
	for k, c := range s.cells {
		if c.isFormula && (c.text() == "" || c.text() == "0") {
			formulas = append(formulas, &s.cells[k])
		} else if c.isFormula && !number.IsMissing(c.text()) {
			hasResults = true
		}
	}
	settings, _ := s.book.GetCalcProps() // The workbook's part has been decoded before.
	if requested := settings.FullCalcOnLoad != nil && *settings.FullCalcOnLoad; hasResults && !requested {
		return nil
	}
	return formulas
}

// calculate gives results to formulas. If excelize cannot calculate one of them, others may depend
// on it, so all are emptied, and it reports false.
func (s *sheet) calculate(ctx context.Context, formulas []*cell) bool {
	// Excelize searches the merged ranges at every question about a cell, so they are removed first.
	ok := s.book.UnmergeCell(s.name, "A1", "XFD1048576") == nil
	for k := 0; k < len(formulas) && ok && ctx.Err() == nil; k++ {
		var result string
		result, ok = s.resultOf(formulas[k].name())
		formulas[k].set(result)
		formulas[k].kind = 's' // A writer's type for a result that it lacks says nothing.
		if _, err := strconv.ParseFloat(result, 64); err == nil {
			formulas[k].kind = 'n'
		}
	}
	if !ok {
		for _, c := range formulas {
			c.set("")
		}
	}
	return ok
}

func (s *sheet) resultOf(cell string) (result string, ok bool) {
	if formula, err := s.book.GetCellFormula(s.name, cell); err != nil || unchecked.MatchString(formula) {
		return "", false
	}
	result, err := s.book.CalcCellValue(s.name, cell)
	if err != nil { // These errors are results, and mean a missing cell.
		return err.Error(), slices.Contains([]string{"#DIV/0!", "#NUM!", "#N/A"}, err.Error())
	}
	return result, true
}

// reportUncalculated refuses formulas without a result where a feature would lack them. Of others, such
// as a row of totals, it makes a note. Failure is the error of finding the table, which they may have caused.
func reportUncalculated(g *grid.Grid, failure error, formulas []*cell) error {
	const remedy = "recalculate the workbook (Ctrl+Alt+F9 in Excel, Ctrl+Shift+F9 in LibreOffice) and save it as CSV"
	count := words.Count(len(formulas), "formula")
	if failure != nil {
		return fmt.Errorf("%w\nAlso: %w", failure, notice.Refusef(Uncalculated, "it has %s that no program has calculated; %s", count, remedy))
	}
	for _, c := range formulas {
		if c.column >= len(g.Columns) || g.Columns[c.column].Hint.NoFeature || g.Rows == 0 || c.row.Line < g.Line(0) || c.row.Numbers() == 0 {
			continue
		}
		name := g.Columns[c.column].Name
		return notice.Refusef(Uncalculated, "row %d, column %q has a formula that was never calculated; %s, or give {drop %q}", c.row.Line, name, remedy, name)
	}
	g.Notices = append(g.Notices, notice.Notef(Uncalculated, "Took %s that no program has calculated as empty, the first in row %d.", count, formulas[0].row.Line))
	return nil
}
