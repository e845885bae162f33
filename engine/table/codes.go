package table

import "github.com/diffmap/diffmap/engine/notice"

// The codes of this package's notices.
const (
	BadTable       notice.Code = "bad_table"       // the parts of a table do not fit together
	BadColumn      notice.Code = "bad_column"      // an option names no column, or one that does not suit it
	NoFeatures     notice.Code = "no_features"     // no column is left to make a map from
	SkippedRows    notice.Code = "skipped_rows"    // rows hold no data, or fail a condition
	DroppedRows    notice.Code = "dropped_rows"    // rows of data were lost to missing cells; a quiet program should still say so
	DroppedColumns notice.Code = "dropped_columns" // columns are empty, or were lost to missing cells
	MissingCells   notice.Code = "missing_cells"   // features have cells without a number
	OddCells       notice.Code = "odd_cells"       // a column of numbers has words, or several units
	Totals         notice.Code = "totals"          // rows are sums of other rows
	Keys           notice.Code = "keys"            // columns of numbers identify rows or classes
	Margins        notice.Code = "margins"         // columns are margins of error
	MissingCodes   notice.Code = "missing_codes"   // values such as -999 stand for missing cells
	LongTable      notice.Code = "long_table"      // there is a line for each value, or a pivot has no clear key
	SquareTable    notice.Code = "square_table"    // the table looks like distances between its rows
	Answers        notice.Code = "answers"         // columns hold answers in words
	Reshaped       notice.Code = "reshaped"        // what a pivot, a transposition or a join did
	Unmatched      notice.Code = "unmatched"       // the keys of a join are absent or doubled
	Codebook       notice.Code = "codebook"        // what a codebook describes
)
