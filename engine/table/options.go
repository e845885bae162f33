package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/notice"
)

// Options say which rows and columns of a table count. The zero value works that out from the cells.
//
// A column is given by a pattern, which is tried as
//   - its name, in any case if no name matches exactly;
//   - its position in the input, from 1;
//   - a range of two names or positions, such as 3-7 or age:income, or 3- for all from there on;
//   - a glob in any case, where * stands for any text and ? for one character.
type Options struct {
	Labels  []string // carried along, besides text, codes, keys and columns such as year
	Columns []string // the only features; labels stay
	Drop    []string // neither features nor labels
	Where   []string // conditions that rows must meet, as for [ParseCondition]

	// Missing is drop-rows, drop-columns, mean or zero; by default missing cells are an error. With
	// the last two they stay NaN in the table, whose Fill tells the recipe of a map to fill them.
	Missing string
	// MaxMissing leaves out the rows that lack more than this share of their features, before Missing
	// deals with the rest. It lies between 0 and 1, and 0 sets no limit.
	MaxMissing float64
	// NA lists further values, numbers or words, that are missing in all features, or as COLS=VALUE in
	// some. The word "none" says that values which look like such codes are real.
	NA []string

	// These reshape the table, in this order, before the options above name its columns.
	Transpose bool     // the input's columns are the rows
	Pivot     string   // NAME=VALUE: a long table gets a column for each NAME
	PivotKey  []string // the columns that tell its rows apart; by default the fewest that do

	Needs
	MaxMemory int64 // bytes that a pivot may take; 0 means no limit
	Threads   int   // 0 means all cores
}

// Needs are what later steps ask of the columns. The options of a fit and a fitted map each have a
// method Needs that returns theirs.
type Needs struct {
	Divisors   []string   // features whatever Columns and Drop say, and with Labels labels too
	Features   []string   // features whatever screening would make of them
	Categories []string   // features of unordered answers, in words or numbers
	Levels     [][]string // scales of answers; a column whose words all lie on one is a feature

	Fill   string   // mean or zero: what Options.Missing is if it is not given
	Prefer []string // what Options.Columns is if it is not given, and the input has such columns

	Keep  []string // labels whatever the options say; they may be empty, or mix words and numbers
	Aside []string // names, which the input may lack, that are treated as those in Keep
	Carry []string // names or globs, which the input may lack, that are labels if Columns or Drop would leave them out

	// Like is the table that a map was fitted on. New rows get exactly its features, by name or,
	// without a header, by position, and those of its labels that they have.
	Like *Table
}

// And returns the needs of both.
func (n Needs) And(other Needs) Needs {
	n.Divisors = slices.Concat(n.Divisors, other.Divisors)
	n.Features = slices.Concat(n.Features, other.Features)
	n.Categories = slices.Concat(n.Categories, other.Categories)
	n.Levels = slices.Concat(n.Levels, other.Levels)
	n.Prefer = slices.Concat(n.Prefer, other.Prefer)
	n.Keep = slices.Concat(n.Keep, other.Keep)
	n.Aside = slices.Concat(n.Aside, other.Aside)
	n.Carry = slices.Concat(n.Carry, other.Carry)
	n.Fill = cmp.Or(other.Fill, n.Fill)
	n.Like = cmp.Or(other.Like, n.Like)
	return n
}

// features returns the names that Like prescribes, or nil.
func (n Needs) features() []string {
	if n.Like == nil {
		return nil
	}
	return n.Like.Names
}

// The policies for missing cells.
const (
	dropRows    = "drop-rows"
	dropColumns = "drop-columns"
	fillMean    = "mean"
	fillZero    = "zero"
)

// Validate reports a value that is wrong whatever the table holds.
func (o Options) Validate() error {
	if !slices.Contains([]string{"", "error", dropRows, dropColumns, fillMean, fillZero}, o.Missing) {
		return notice.Refusef(notice.BadOption, "{missing %q}: choose drop-rows, drop-columns, mean or zero", o.Missing)
	}
	if !(0 <= o.MaxMissing && o.MaxMissing <= 1) {
		return notice.Refusef(notice.BadOption, "{max-missing} is a share of a row's features, from 0 to 1, and not %g", o.MaxMissing)
	}
	if name, value, _ := strings.Cut(o.Pivot, "="); o.Pivot != "" && (name == "" || value == "") {
		return notice.Refusef(notice.BadOption, "{pivot %q}: give the column of names and the column of values, as in indicator=value", o.Pivot)
	}
	if o.PivotKey != nil && o.Pivot == "" {
		return notice.Refusef(notice.BadOption, "{pivot-key} needs {pivot NAME=VALUE}")
	}
	for _, text := range o.Where {
		if _, err := ParseCondition(text); err != nil {
			return notice.Refusef(notice.BadOption, "{where}: %w", err)
		}
	}
	return nil
}

// withDefaults fills in what the options leave open from their Needs, as far as that fits g.
func (o Options) withDefaults(g *grid.Grid) Options {
	if o.Columns == nil && o.Prefer != nil {
		if _, err := lookup.Match(g.Names(), o.Prefer); err == nil {
			o.Columns = o.Prefer
		}
	}
	if fit := o.Like; fit != nil {
		o.NA = slices.Concat(fit.NA, o.NA)
		o.MaxMissing = cmp.Or(o.MaxMissing, fit.MaxMissing)
		if fit.DropRows {
			o.Missing = cmp.Or(o.Missing, dropRows)
		}
	}
	o.Missing = cmp.Or(o.Missing, o.Fill)
	return o
}
