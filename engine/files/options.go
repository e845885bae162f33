package files

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/table"
)

// Options say how to read a table. The zero value works out the layout from the file.
type Options struct {
	Delimiter string // one character, or comma, semicolon, tab or space
	Decimal   string // "." or ","; the other one may then separate thousands
	Encoding  string // such as latin1; by default UTF-8, or what a byte order mark says
	Sheet     string // a workbook's sheet or an archive's array, by name or position
	Header    string // the line of the column names (5), several (5-7), or none

	// Columns are given as for [table.Match], by their names or positions in the file.
	Labels  []string // carried along, besides text, codes, an index and columns such as id and year
	Columns []string // the only features; labels stay
	Drop    []string // neither features nor labels
	Where   []string // conditions that rows must meet, as for [table.ParseCondition]

	Keep     []string   // names of labels that may be empty or mix words and numbers, and are never dropped
	Carry    []string   // names that the file may lack: labels if Columns or Drop would leave them out, or Features is given
	Divisor  string     // a feature whatever Columns and Drop say, and with Labels a label too
	Features []string   // exactly these features, by name and in this order; without a header, by position
	Fitted   mat.Matrix // the features that a map was fitted on, whose means then fill missing cells

	Missing   string                  // drop-rows, drop-columns, mean or zero; by default missing cells are an error
	MaxMemory int64                   // bytes that the numbers of text, Parquet or an array may take; 0 means no limit
	Threads   int                     // 0 means all cores
	Progress  func(done, total int64) // bytes read; total is 0 for a stream. Calls do not overlap.
}

// The policies for missing cells.
const (
	dropRows    = "drop-rows"
	dropColumns = "drop-columns"
	fillMean    = "mean"
	fillZero    = "zero"
)

// Validate reports a value that is wrong whatever the file holds.
func (o Options) Validate() error {
	if !slices.Contains([]string{"", "error", dropRows, dropColumns, fillMean, fillZero}, o.Missing) {
		return fmt.Errorf("--missing %q: choose drop-rows, drop-columns, mean or zero", o.Missing)
	}
	if _, err := htmlindex.Get(o.Encoding); err != nil && o.Encoding != "" {
		return fmt.Errorf("--encoding %q is unknown; try latin1, windows-1250, macintosh, shift_jis or utf-16le", o.Encoding)
	}
	if d := o.delimiter(); len(d) > 1 || d != "" && (d[0] == 0 || d[0] >= utf8.RuneSelf || strings.ContainsAny(d, "\"\r\n0123456789.+-eE")) {
		return fmt.Errorf("--delimiter %q: give comma, semicolon, tab, space or one character such as |", o.Delimiter)
	}
	if !slices.Contains([]string{"", ".", ","}, o.decimal()) {
		return fmt.Errorf("--decimal %q: give point or comma", o.Decimal)
	}
	if _, _, err := parseHeader(o.Header); err != nil {
		return err
	}
	for _, text := range o.Where {
		if _, err := table.ParseCondition(text); err != nil {
			return fmt.Errorf("--where: %w", err)
		}
	}
	return nil
}

var signs = strings.NewReplacer("comma", ",", "semicolon", ";", "tab", "\t", `\t`, "\t", "space", " ", "point", ".", "dot", ".")

func (o Options) delimiter() string { return signs.Replace(strings.ToLower(o.Delimiter)) }
func (o Options) decimal() string   { return signs.Replace(strings.ToLower(o.Decimal)) }
