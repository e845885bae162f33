// Package table holds rows of numbers together with their column names and labels, and decides
// what the cells of an input mean: it reshapes them, gives each column a role, picks rows by condition,
// and screens for what would silently spoil a map. build.go lists the steps, and draft.go has the state
// that they share.
package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn/points"
)

// A Table is a matrix of features, the columns that make up distances, beside labels, the
// columns that are only carried along. As a mat.Matrix it is its features.
type Table struct {
	mat.Matrix `json:"-"` // the features: a *mat.Dense, or *points.Points for float32 and uint8
	Names      []string   `json:"names,omitempty"` // of the features; nil for a bare array
	Labels     []Label    `json:"labels,omitempty"`
	Places     []int      `json:"places,omitempty"` // each row's place among the input's rows, from 0; nil if none was left out

	// Header has the names of all the input's columns, in their order, so that later options can
	// name a column by its position there. It is nil for a bare array.
	Header []string `json:"header,omitempty"`
	// Words has the answers of each feature that was given in words. Its cells are indices into them.
	Words map[string][]string `json:"words,omitempty"`
	// Levels has the scales of answers that the table was read with, by which conditions order them.
	Levels [][]string `json:"levels,omitempty"`
	// Fill asks a recipe to fill the missing cells, which are NaN here: "mean" or "zero".
	Fill string `json:"fill,omitempty"`
	// These say how the table was read, so that new rows are read in the same way.
	NA         []string `json:"na,omitempty"`          // the values that were declared missing
	MaxMissing float64  `json:"max_missing,omitempty"` // as in Options
	DropRows   bool     `json:"drop_rows,omitempty"`   // whether rows with a missing cell are left out
	Used       []bool   `json:"used,omitempty"`        // which columns of an input without names are features; nil if all are

	Descriptions map[string]string `json:"descriptions,omitempty"` // a codebook's words, by column name
	Notices      notice.List       `json:"notices,omitempty"`      // what reading skipped or dropped, and what looks wrong
	// Notes and Warnings are the sentences of those notices, as in a map's summary.
	Notes, Warnings []string `json:"-"`
}

// Validate refuses a table whose parts do not fit together, with the code BadTable.
func (t *Table) Validate() error {
	if t == nil || t.Matrix == nil {
		return notice.Refusef(BadTable, "the table has no matrix")
	}
	rows, columns := t.Dims()
	switch {
	case rows == 0:
		return notice.Refusef(BadTable, "the table has no rows")
	case t.Names != nil && len(t.Names) != columns:
		return notice.Refusef(BadTable, "the table has %d columns but %d names", columns, len(t.Names))
	case t.Places != nil && len(t.Places) != rows:
		return notice.Refusef(BadTable, "the table has %d rows but %d places", rows, len(t.Places))
	}
	for _, label := range t.Labels {
		if len(label.Text) != rows || label.Values != nil && len(label.Values) != rows {
			return notice.Refusef(BadTable, "the label %q does not have one entry for each of the %d rows", label.Name, rows)
		}
	}
	return nil
}

// SetNotices sets Notices, Notes and Warnings.
func (t *Table) SetNotices(notices notice.List) {
	t.Notices = notices
	t.Notes, t.Warnings = notices.Texts(notice.Note), notices.Texts(notice.Warning)
}

// Describe returns the codebook's words for a column, or "" if there are none.
func (t *Table) Describe(name string) string { return t.Descriptions[name] }

// A Label is a column that is carried to the output as it came in.
type Label struct {
	Name   string    `json:"name"`
	Text   []string  `json:"text"` // one for each row
	Values []float64 `json:"-"`    // the same as numbers, NaN where missing; nil unless the column is numeric
}

func labelNames(labels []Label) []string {
	return vec.Map(labels, func(l Label) string { return l.Name })
}

// Take returns the given rows of the label.
func (l Label) Take(rows []int) Label {
	return Label{Name: l.Name, Text: vec.Pick(l.Text, rows), Values: vec.Pick(l.Values, rows)}
}

// NumericLabel returns a label of the given values, with their shortest exact text.
func NumericLabel(name string, values []float64) Label {
	return Label{Name: name, Text: vec.Map(values, number.Format), Values: values}
}

// FeatureNames returns Names, or for a bare array the columns' positions "1", "2", ….
func (t *Table) FeatureNames() []string {
	if t.Names != nil {
		return t.Names
	}
	_, columns := t.Dims()
	return lookup.Numbered("", columns)
}

// Name returns the name of the label or feature that a user means, by its name in any case, by a glob
// that fits no other, or by its position in Header.
func (t *Table) Name(pattern string) (string, error) {
	names := append(labelNames(t.Labels), t.FeatureNames()...)
	if j := lookup.Locate(t.Header, pattern); j >= 0 && lookup.Named(names, pattern) == nil {
		pattern = t.Header[j]
	}
	return lookup.FindOne(names, names, pattern)
}

// find returns the label that a user means, or else nil and the index of the feature.
func (t *Table) find(pattern string) (*Label, int, error) {
	name, err := t.Name(pattern)
	if err != nil {
		return nil, 0, err
	}
	if k := slices.IndexFunc(t.Labels, func(label Label) bool { return label.Name == name }); k >= 0 {
		return &t.Labels[k], 0, nil
	}
	return nil, slices.Index(t.FeatureNames(), name), nil
}

// Column returns a copy of the values of a feature or of a numeric label.
func (t *Table) Column(name string) ([]float64, error) {
	label, j, err := t.find(name)
	switch {
	case err != nil:
		return nil, err
	case label == nil:
		return mat.Col(nil, j, t.Matrix), nil
	case label.Values == nil:
		for _, text := range label.Text {
			if _, isNumber := number.Parse(text, number.Point); !isNumber && !number.IsMissing(text) {
				return nil, fmt.Errorf("column %q holds text, not numbers, such as %.60q", label.Name, text)
			}
		}
		return nil, fmt.Errorf("column %q holds text, not numbers", label.Name)
	}
	return slices.Clone(label.Values), nil
}

// Label returns the label of the given name, or a feature in the form of one.
func (t *Table) Label(name string) (*Label, error) {
	label, j, err := t.find(name)
	if err != nil || label != nil {
		return label, err
	}
	return new(NumericLabel(t.FeatureNames()[j], mat.Col(nil, j, t.Matrix))), nil
}

// Without returns a table with a copy of all features but those that the patterns of [Options] name, in
// the type they are stored in. It shares everything else with t.
func (t *Table) Without(patterns ...string) (*Table, error) {
	names := t.FeatureNames()
	unwanted, errNames := lookup.Match(names, patterns)
	numbers, errNumbers := points.FromMatrix(t.Matrix)
	if err := cmp.Or(errNames, errNumbers); err != nil {
		return nil, err
	}
	isUnwanted := marked(len(names), unwanted)
	columns := vec.Where[int](len(names), func(j int) bool { return !isUnwanted[j] })
	if len(columns) == 0 {
		return nil, fmt.Errorf("no feature is left without %s", strings.Join(patterns, ", "))
	}
	less := *t
	less.Matrix, less.Used = grid.AsMatrix(numbers.Columns(columns)), nil
	less.Names = vec.Pick(t.Names, columns)
	return &less, nil
}

// Take returns a table of the given rows, in the given order. It views t's numbers without a copy.
func (t *Table) Take(rows []int) (*Table, error) {
	numbers, err := points.FromMatrix(t.Matrix)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || slices.Min(rows) < 0 || slices.Max(rows) >= numbers.Len() {
		return nil, fmt.Errorf("cannot take these %d rows from a table of %d", len(rows), numbers.Len())
	}
	taken := *t
	taken.Matrix = numbers.Select(vec.Narrow(rows))
	taken.Places = slices.Clone(rows)
	if t.Places != nil {
		taken.Places = vec.Pick(t.Places, rows)
	}
	taken.Labels = vec.Map(t.Labels, func(l Label) Label { return l.Take(rows) })
	return &taken, nil
}
