package prepare

import (
	"cmp"
	"fmt"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// The codes of this package's notices.
const (
	BadRow          notice.Code = "bad_row"          // a step cannot take one of the rows
	OutOfRange      notice.Code = "out_of_range"     // a cell is too large for distances in float64
	BadColumn       notice.Code = "bad_column"       // an option does not fit the columns
	AllEqual        notice.Code = "all_equal"        // the rows are all the same point
	MixedUnits      notice.Code = "mixed_units"      // a few columns hold most of the variance
	RawCounts       notice.Code = "raw_counts"       // the size of rows decides their distances
	NotACount       notice.Code = "not_a_count"      // a divided column does not grow with its divisor
	ConstantColumns notice.Code = "constant_columns" // they were left out
	FilledCells     notice.Code = "filled_cells"     // missing cells were filled
	MostlyFilled    notice.Code = "mostly_filled"    // some rows had few cells of their own
	MissingAnswers  notice.Code = "missing_answers"  // an empty cell counts as an answer
	UnseenAnswers   notice.Code = "unseen_answers"   // new rows have answers that the fit had not
	LevelsNumbered  notice.Code = "levels_numbered"  // which columns became 1, 2, 3
	NearlyLinear    notice.Code = "nearly_linear"    // a function hardly changes numbers so small
	LoneRows        notice.Code = "lone_rows"        // rows are centred within a group of one
	FewerComponents notice.Code = "fewer_components" // whitening left some out
)

// ErrAllEqual refuses rows that are all the same point.
var ErrAllEqual error = notice.Refusef(AllEqual, "all rows are equal, so there is nothing to map")

// A RowError is a fault in one row: a number that is not finite, a divisor of 0, or no direction
// for the metric to compare. Of several rows with that fault it names the first.
type RowError struct {
	Row     int           // from 0; the message counts from 1, and over the rows that the table left out
	Problem notice.Phrase // what is wrong with the row, and the fix

	code    notice.Code // if it is not BadRow
	skipped int         // rows of the input before it that the table left out
}

func (e *RowError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as a notice.
func (e *RowError) Unwrap() error {
	return notice.Refusef(cmp.Or(e.code, BadRow), "row %d: %s", words.RowNumber(e.skipped+e.Row), e.Problem).About([]int{e.Row}, nil)
}

// A MixedUnitsError says that one column of an unscaled table would decide the map alone.
type MixedUnitsError struct {
	Column string
	Share  float64 // of the total variance
}

func (e *MixedUnitsError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as a notice.
func (e *MixedUnitsError) Unwrap() error {
	return notice.Refusef(MixedUnits, "column %q holds %.1f%% of the variance, so the map would show little else; "+
		"use {scale standard} or {scale minmax} to put the columns in one unit, "+
		"{drop} to leave this one out, or {scale none} to go on as they are", e.Column, 100*e.Share).About(nil, []string{e.Column})
}

// title is how messages call column j: by its name, or else by its position from 1.
func title(names []string, j int) string {
	if names == nil {
		return fmt.Sprint(j + 1)
	}
	return fmt.Sprintf("%q", names[j])
}
