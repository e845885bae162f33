package workbook

// Libraries that write workbooks cannot calculate. They save a formula with no result, or with 0.

import (
	"context"
	"fmt"
	"regexp"
	"slices"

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

// calculate gives results to the formulas that have none. If excelize cannot calculate one of them,
// others may depend on it, so all are emptied and returned.
func (s *sheet) calculate(ctx context.Context) (uncalculated []cell) {
	formulas := s.placeholders(ctx)
	s.calculated = map[cell]bool{}
	for _, c := range formulas {
		result, ok := s.resultOf(c)
		if !ok || ctx.Err() != nil {
			for _, c := range formulas {
				c.set("")
			}
			return formulas
		}
		c.set(result)
		s.calculated[c] = true
	}
	return nil
}

func (s *sheet) resultOf(c cell) (result string, ok bool) {
	if unchecked.MatchString(s.formula(c)) {
		return "", false
	}
	result, err := s.book.CalcCellValue(s.name, c.name())
	if err != nil { // These errors are results, and mean a missing cell.
		return err.Error(), slices.Contains([]string{"#DIV/0!", "#NUM!", "#N/A"}, err.Error())
	}
	return result, true
}

// formula returns the formula of a cell, or "" if it has none.
func (s *sheet) formula(c cell) string {
	formula, _ := s.book.GetCellFormula(s.name, c.name()) // Only decoding the sheet can fail, which is done.
	return formula
}

// placeholders returns the formulas whose saved result is 0 or empty, unless a spreadsheet has
// calculated the sheet. Then some formula has another result, and the workbook does not ask to be
// calculated on opening.
func (s *sheet) placeholders(ctx context.Context) (formulas []cell) {
	settings, _ := s.book.GetCalcProps() // The workbook's part has been decoded before.
	requested := settings.FullCalcOnLoad != nil && *settings.FullCalcOnLoad
	for c := range s.cells(ctx) {
		if (c.text() == "" || c.text() == "0") && s.formula(c) != "" {
			formulas = append(formulas, c)
		}
	}
	if formulas == nil || requested {
		return formulas
	}
	for c := range s.cells(ctx) {
		if c.text() != "0" && !number.IsMissing(c.text()) && s.formula(c) != "" {
			return nil
		}
	}
	return formulas
}

// reportUncalculated refuses formulas without a result where a feature would lack them. Of others, such
// as a row of totals, it makes a note. Failure is the error of finding the table, which they may have caused.
func reportUncalculated(g *grid.Grid, failure error, formulas []cell) error {
	const remedy = "recalculate the workbook (Ctrl+Alt+F9 in Excel, Ctrl+Shift+F9 in LibreOffice) and save it as CSV"
	count := words.Count(len(formulas), "formula")
	if failure != nil {
		return fmt.Errorf("%w\nAlso: %w", failure, notice.Refusef(Uncalculated, "it has %s that no program has calculated; %s", count, remedy))
	}
	for _, c := range formulas {
		if c.column >= len(g.Columns) || g.Columns[c.column].Wish.NoFeature || g.Rows == 0 || c.row.Line < g.Line(0) || c.row.Numbers() == 0 {
			continue
		}
		name := g.Columns[c.column].Name
		return notice.Refusef(Uncalculated, "row %d, column %q has a formula that was never calculated; %s, or give {drop %q}", c.row.Line, name, remedy, name)
	}
	g.Notices = append(g.Notices, notice.Notef(Uncalculated, "Took %s that no program has calculated as empty, the first in row %d.", count, formulas[0].row.Line))
	return nil
}
