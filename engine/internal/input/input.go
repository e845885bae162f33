// Package input is the first stage: it views whatever matrix a caller gives as a sound table, and
// has a recipe turn that into points.
package input

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// Table views x as a table in which the column named label, if any, is not a feature. A matrix that
// has to be copied is checked against the memory limit first.
func Table(ctx context.Context, x mat.Matrix, label string, limit int64) (*table.Table, error) {
	t := &table.Table{Matrix: x}
	switch x := x.(type) {
	case *table.Table:
		t = x
	case table.Table:
		t = &x
	}
	if err := Check(t); err != nil {
		return nil, err
	}
	features, err := stored(ctx, t.Matrix, limit)
	if err != nil {
		return nil, err
	}
	if features != nil {
		t = new(*t)
		t.Matrix = features
	}
	if label == "" {
		return t, nil
	}
	return WithLabel(t, "directed", label)
}

// stored returns x in a form that the stages read in place, or nil if x is one already.
func stored(ctx context.Context, x mat.Matrix, limit int64) (*points.Points, error) {
	switch x := x.(type) {
	case *mat.Dense:
		if raw := x.RawMatrix(); raw.Stride == raw.Cols {
			return nil, nil
		}
	case *points.Points:
		if x.Raw().Scale == nil {
			return nil, nil
		}
		// A search measures new rows with the fit's factors, so neither may bring factors of its own.
		return stored(ctx, struct{ mat.Matrix }{x}, limit)
	}
	return points.FromMatrixWithin(ctx, x, func(bytes int64) error {
		return budget.Check(bytes, limit, "the matrix has to be copied; give a *mat.Dense, a *sparse.CSR or knn.NewPoints")
	})
}

// WithLabel returns a table in which the column that an option names is a label.
func WithLabel(t *table.Table, option, name string) (*table.Table, error) {
	column, err := t.Label(columnName(t, name))
	if err != nil {
		return nil, notice.Refusef(notice.BadOption, "{%s}: %w", option, err)
	}
	if slices.ContainsFunc(t.Labels, func(l table.Label) bool { return l.Name == column.Name }) {
		return t, nil
	}
	if t, err = t.Without(column.Name); err != nil {
		return nil, err
	}
	if t.Names == nil {
		column.Name = arrayLabel + column.Name
	}
	t.Labels = append(slices.Clip(t.Labels), *column)
	return t, nil
}

// arrayLabel starts the name of a label that was a column of a bare array. Its position follows.
const arrayLabel = "column"

// columnName returns the name under which t has the column that an option names. Once a column of a bare
// array is a label, its position would name the feature that has moved up.
func columnName(t *table.Table, name string) string {
	if t.Names == nil && slices.ContainsFunc(t.Labels, func(l table.Label) bool { return l.Name == arrayLabel+name }) {
		return arrayLabel + name
	}
	return name
}

// Check refuses a table whose parts do not fit together, or whose matrix is a nil pointer.
func Check(t *table.Table) error {
	if IsNil(t) {
		return notice.Refusef(table.BadTable, "there is no matrix to map")
	}
	return t.Validate()
}

// IsNil reports whether x, or the table's matrix in it, is nil or a nil pointer.
func IsNil(x mat.Matrix) bool {
	if t, ok := x.(*table.Table); ok && t != nil {
		return IsNil(t.Matrix)
	}
	value := reflect.ValueOf(x)
	return x == nil || value.Kind() == reflect.Pointer && value.IsNil()
}

// NameRow adds the row's labels to an error that is about one row of t.
func NameRow(err error, t *table.Table) error {
	if bad, ok := errors.AsType[*prepare.RowError](err); ok && len(t.Labels) > 0 {
		return fmt.Errorf("%s: %w", t.RowName(bad.Row), err)
	}
	return err
}

// Bytes estimates what a table, its points, their index and the few numbers kept for each row take.
func Bytes(t *table.Table, prepared *points.Points) int64 {
	const (
		labelBytes = 32 // a short text and a number
		rowBytes   = 64 // its node, reach, degree and the like
	)
	// The index takes a byte for each number.
	bytes := prepared.Bytes() + int64(prepared.Entries()) + int64(prepared.Len())*int64(labelBytes*len(t.Labels)+rowBytes)
	if read, err := points.FromMatrix(t.Matrix); err == nil && !read.SharesStorage(prepared) {
		bytes += read.Bytes()
	}
	return bytes
}
