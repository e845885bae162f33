package table

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// A Role is what a column is to a map.
type Role string

// The roles.
const (
	FeatureRole Role = "feature"
	LabelRole   Role = "label"
	UnusedRole  Role = "unused"
)

// An Inspection shows how a table would be read, even if reading would stop.
type Inspection struct {
	Rows     int            `json:"rows"` // that are kept
	Features int            `json:"features"`
	Columns  []ColumnReport `json:"columns"`
	Findings notice.List    `json:"findings"` // notes, warnings, and the refusals at which reading would stop
	// Advice has the options that give the likeliest reading of each finding.
	Advice []notice.Phrase `json:"-"`
}

// A ColumnReport describes one column of the input, in the rows that are kept.
type ColumnReport struct {
	Position    int      `json:"position"` // from 1
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Role        Role     `json:"role"`
	Reason      string   `json:"reason"`
	Min         *float64 `json:"min,omitempty"` // nil unless it holds numbers
	Max         *float64 `json:"max,omitempty"`
	Distinct    int      `json:"distinct,omitempty"` // how many different words, if it holds text
	Missing     int      `json:"missing"`
}

// Inspect is the second half of files.Inspect.
func (b builder) Inspect(ctx context.Context, in grid.Input, opt Options) (*Inspection, error) {
	d, err := decide(ctx, in, opt)
	if err != nil {
		return nil, err
	}
	report := &Inspection{Rows: len(d.kept), Features: len(d.features), Findings: d.notices, Advice: d.remedies}
	isFeature, ranges := marked(len(d.names), d.features), d.cells.Ranges(d.kept)
	for j, c := range d.cells.Columns {
		if d.reasons[j] == reasonPadding {
			break
		}
		column := ColumnReport{Position: j + 1, Name: c.Name, Description: c.Description, Role: UnusedRole, Reason: d.reasons[j], Missing: len(d.keptHoles(j))}
		if isFeature[j] {
			column.Role = FeatureRole
		} else if d.isLabel[j] {
			column.Role = LabelRole
		}
		if d.words[j] != nil || column.Role != FeatureRole && d.hasWords(j) {
			v := d.vocabularyOf(j, len(d.kept))
			column.Distinct = len(v.words)
			column.Missing = len(d.kept) - v.count
		} else if r := ranges[j]; r.Low <= r.High {
			column.Min, column.Max = &r.Low, &r.High
		}
		report.Columns = append(report.Columns, column)
	}
	if d.likelyPivot != "" { // what the wide table will need belongs in the same advice
		opt.Transpose, opt.Pivot = false, d.likelyPivot
		if wide, err := b.Inspect(ctx, grid.Input{Cells: func(grid.Hinter) (*grid.Grid, error) { return d.cells, nil }}, opt); err == nil {
			report.Advice = append(report.Advice, wide.Advice...)
		}
	} else if !d.mostlyZeros() && d.notices.Find(SquareTable) == nil && report.unitsDiffer() { // Scaling sparse counts would favour the rare ones.
		report.Advice = append(report.Advice, notice.Phrasef("{scale standard}"))
	}
	return report, nil
}

// mostlyZeros reports whether the features are sparse, or a sample of them holds over 90% zeros, as counts of words do.
func (d *draft) mostlyZeros() bool {
	columns := d.someFeatures(sampledFeatures)
	zerosIn := func(j int) int { return vec.Count(d.kept, func(i int) bool { return d.cells.Value(i, j) == 0 }) }
	return d.cells.IsSparse() || 10*vec.SumOf(columns, zerosIn) > 9*len(columns)*len(d.kept)
}

// unlikeRanges is the ratio between the widest and the narrowest range that suggests different units.
const unlikeRanges = 4

func (r *Inspection) unitsDiffer() bool {
	var spans []float64
	for _, c := range r.Columns {
		if c.Role == FeatureRole && c.Min != nil && *c.Max > *c.Min {
			spans = append(spans, *c.Max-*c.Min)
		}
	}
	return spans != nil && slices.Max(spans) > unlikeRanges*slices.Min(spans)
}
