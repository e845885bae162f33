// Package input is the first stage: it views whatever matrix a caller gives as a sound table, and
// takes from it the columns that options name: the row weights, and the field of directed diffusion.
package input

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/pages"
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

// RowWeights returns one checked weight for each row of t, from the named column or else as given. It
// returns nil if there is neither. Where t is a selection of an input's rows, the given weights may be
// those of the whole input.
func RowWeights(t *table.Table, column string, given []float64) (weights []float64, err error) {
	rows, _ := t.Dims()
	switch {
	case column != "":
		if weights, err = t.Column(columnName(t, column)); err != nil {
			return nil, notice.Refusef(notice.BadOption, "{row-weights}: %w", err)
		}
	case given == nil:
		return nil, nil
	case len(given) == rows:
		weights = slices.Clone(given)
	case t.Places != nil && len(given) > slices.Max(t.Places):
		weights = vec.Pick(given, t.Places)
	default:
		return nil, notice.Refusef(notice.BadOption, "{row-weights} has %d weights for %d rows; give one for each row", len(given), rows)
	}
	for row, weight := range weights {
		switch {
		case weight < 0:
			return nil, notice.Refusef(notice.BadOption, "{row-weights}: %s has the weight %g; a weight must be 0 or more", t.RowName(row), weight).About([]int{row}, nil)
		case !vec.Finite(weight):
			return nil, notice.Refusef(notice.BadOption, "{row-weights}: the weight of %s is missing or infinite; give it a number, or 0 to place the row without fitting it",
				t.RowName(row)).About([]int{row}, nil)
		}
	}
	if vec.Count(weights, func(weight float64) bool { return weight > 0 }) < min(2, rows) {
		return nil, notice.Refusef(notice.BadOption, "{row-weights}: all weights are zero, or all but one, and a map needs at least 2 rows")
	}
	return weights, nil
}

// Directed returns the points with F/√ε as one more column, where F is the named column of t. Squared
// distances grow by ΔF²/ε, so the Gaussian kernel on these points is that of directed diffusion.
func Directed(ctx context.Context, p *points.Points, t *table.Table, column string, epsilon float64, limit int64) (*points.Points, error) {
	field, err := t.Column(columnName(t, column))
	if err != nil {
		return nil, notice.Refusef(notice.BadOption, "{directed}: %w", err)
	}
	rows, columns := p.Dims()
	if err := budget.Check(pages.DenseBytes(rows, columns+1), limit, notice.Phrasef("{directed} makes a dense copy of the rows; use {pca} first")); err != nil {
		return nil, err
	}
	wider := mat.NewDense(rows, columns+1, nil)
	for i, f := range field {
		if !vec.Finite(f) {
			return nil, notice.Refusef(notice.BadOption, "{directed}: column %q has no number in %s", column, t.RowName(i)).About([]int{i}, []string{column})
		}
		if i%vec.Chunk == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		p.Row(wider.RawRowView(i), i)[columns] = f / math.Sqrt(epsilon)
	}
	return points.FromMatrix(wider)
}
