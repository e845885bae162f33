package prepare

import (
	"errors"
	"fmt"
)

// ErrAllEqual refuses rows that are all the same point.
var ErrAllEqual = errors.New("all rows are equal, so there is nothing to map")

// A RowError is a fault in one row: a number that is not finite, a divisor of 0, or no direction
// for the metric to compare. Of several such rows it names the first.
type RowError struct {
	Row     int    // from 0; the message counts from 1
	Problem string // what is wrong with the row, and the fix
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s", e.Row+1, e.Problem) }

// A MixedUnitsError says that one column of an unscaled table would decide the map alone.
type MixedUnitsError struct {
	Column string
	Share  float64 // of the total variance
}

func (e *MixedUnitsError) Error() string {
	return fmt.Sprintf("column %q holds %.1f%% of the variance, so the map would show little else; "+
		"use --scale standard or --scale minmax to put the columns in one unit, "+
		"--drop to leave this one out, or --scale none to go on as they are", e.Column, 100*e.Share)
}
