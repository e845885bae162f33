package explain

// Tables are stored row after row, and ranks and moments need one variable at a time. So dense features are
// copied out a few at a time, as the rows of a strip, and sparse ones are regrouped once by column.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/points"
)

// A Variable is a feature as the map used it, before scaling, or a numeric label.
type Variable struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"` // from the codebook
	Label       bool   `json:"label,omitempty"`       // the variable took no part in the distances
}

// Title returns the name, and after it the description if there is one.
func (v Variable) Title() string {
	if v.Description == "" {
		return v.Name
	}
	return v.Name + " “" + v.Description + "”"
}

// MarkedTitle is Title, with a mark if the variable is a label.
func (v Variable) MarkedTitle() string {
	if v.Label {
		return v.Title() + " (label)"
	}
	return v.Title()
}

// variables are the numeric columns of a map's table: first the features, and then the numeric labels.
type variables struct {
	all           []Variable
	rows, threads int
	weights       []float64 // of the rows, as from weightsOf

	features *points.Points
	factors  []float64      // what distances multiply each feature by; 0 if they leave it out
	sparse   *points.Points // the features again, one in each row, if they are sparse; else nil
	labels   [][]float64    // NaN where missing

	filled      [][]int       // by feature, the rows whose value was filled in; nil if there are none at all
	filledInRow map[int][]int // the same cells as features by row
	overall     []overall     // by variable, once a tally has needed it
}

// A column holds the values of one variable with their weights. A sparse one has first the 0 of all
// unlisted rows with their total weight, and then the values of the listed rows.
type column struct {
	values, weights []float64
	sparse          bool
	rows            []int32 // those that are listed
}

// omit marks the values of some rows as missing.
func (c column) omit(rows []int) {
	for _, row := range rows {
		if !c.sparse {
			c.values[row] = math.NaN()
		} else if e, listed := slices.BinarySearch(c.rows, int32(row)); listed {
			c.values[1+e] = math.NaN()
		}
	}
}

func variablesOf(ctx context.Context, m *engine.Map) (*variables, error) {
	if m.Table() == nil {
		return nil, errNoTable
	}
	t, err := m.Variables(ctx)
	if err != nil {
		return nil, err
	}
	v, err := newVariables(ctx, t, m.Recipe().Factors(), weightsOf(m), m.Options().Threads)
	if err != nil {
		return nil, err
	}
	// A variable takes the plain description of its source column, since its name already says what was done to that.
	for j, source := range m.Recipe().Sources() {
		v.all[j].Description = m.Table().Describe(source)
	}
	for j, period := range m.Recipe().Periods() {
		if period > 0 { // A cosine, which its sine follows.
			v.all[j].Description = fmt.Sprintf("highest at 0, lowest at %g", period/2)
			v.all[j+1].Description = fmt.Sprintf("highest at %g, lowest at %g", period/4, 3*period/4)
		}
	}
	v.filled, err = m.Recipe().Filled(ctx, m.Table(), v.threads)
	for j, rows := range v.filled {
		for _, row := range rows {
			v.filledInRow[row] = append(v.filledInRow[row], j)
		}
	}
	return v, err
}

func newVariables(ctx context.Context, t *table.Table, factors, weights []float64, threads int) (*variables, error) {
	features, err := points.FromMatrix(t.Matrix)
	if err != nil {
		return nil, err
	}
	v := &variables{rows: features.Len(), threads: threads, features: features, factors: factors, weights: weights, filledInRow: map[int][]int{}}
	for j, name := range t.FeatureNames() {
		v.all = append(v.all, Variable{Name: name, Description: t.Describe(name), Label: factors[j] == 0})
	}
	for _, label := range t.Labels {
		if label.Values != nil && !slices.Contains(t.Names, label.Name) { // a divisor may be both
			v.all = append(v.all, Variable{Name: label.Name, Description: t.Describe(label.Name), Label: true})
			v.labels = append(v.labels, label.Values)
		}
	}
	if features.IsSparse() {
		v.sparse, err = features.Transposed(ctx)
	}
	return v, err
}

// eachColumn calls visit on every variable j, from several workers. It may overwrite the values.
func (v *variables) eachColumn(ctx context.Context, visit func(j int, c column)) error {
	if err := v.eachSparse(ctx, func(_, j int, c column) { visit(j, c) }); err != nil {
		return err
	}
	return v.eachStrip(ctx, func(_, first int, strip dense.Matrix) {
		for i := range strip.Rows {
			visit(first+i, column{values: strip.Row(i), weights: v.weights})
		}
	})
}

// eachSparse calls visit on every sparse variable j.
func (v *variables) eachSparse(ctx context.Context, visit func(worker, j int, c column)) error {
	if v.sparse == nil {
		return nil
	}
	const columnsAtATime = 64
	return parallel.For(ctx, v.threads, v.sparse.Len(), columnsAtATime, func(worker, lo, hi int) {
		reader := v.sparse.NewReader()
		for j := lo; j < hi; j++ {
			rows, values := reader.Entries(j)
			c := column{values: append([]float64{0}, values...), weights: append([]float64{0}, vec.Pick(v.weights, rows)...), sparse: true, rows: rows}
			// The weights have the mean 1. A trace of rounding in place of 0 would make a constant column vary.
			if unlisted := float64(v.rows) - vec.Sum(c.weights); unlisted > cutoff.Share*float64(v.rows) {
				c.weights[0] = unlisted
			}
			visit(worker, j, c)
		}
	})
}

// eachStrip calls visit on strips that hold a few of the dense variables, from first on, as rows.
// It may overwrite them.
func (v *variables) eachStrip(ctx context.Context, visit func(worker, first int, strip dense.Matrix)) error {
	firstDense := 0
	if v.sparse != nil {
		firstDense = v.sparse.Len()
	}
	count, height := len(v.all)-firstDense, simd.Lanes
	if count < 2*height {
		height = 1 // so that a narrow table keeps all workers busy
	}
	buffer := parallel.PerWorker(v.threads, func(int) *dense.Matrix { return new(dense.New(height, v.rows)) })
	return parallel.For(ctx, v.threads, count, height, func(worker, lo, hi int) {
		strip, first := buffer(worker).RowRange(0, hi-lo), firstDense+lo
		v.read(strip, first)
		visit(worker, first, strip)
	})
}

// read fills the rows of dst with the variables from first on.
func (v *variables) read(dst dense.Matrix, first int) {
	width := v.features.Width()
	features := dst.RowRange(0, min(dst.Rows, max(0, width-first)))
	if features.Rows > 0 {
		switch stored := v.features.Raw().Data.(type) {
		case []float64:
			transpose(features, v.features, stored[first:])
		case []float32:
			transpose(features, v.features, stored[first:])
		case []uint8:
			transpose(features, v.features, stored[first:])
		}
	}
	for i := features.Rows; i < dst.Rows; i++ {
		copy(dst.Row(i), v.labels[first+i-width])
	}
}

// transpose fills the rows of dst with columns of p. Its storage is given from the first of them on.
// It goes by blocks of rows: the short loop over the first column lets their cache misses overlap,
// and the other columns then find them in the cache. With Points.Columns, explain takes a sixth longer on the census.
func transpose[T points.Element](dst dense.Matrix, p *points.Points, stored []T) {
	const blockRows = 128
	starts := make([]int, 0, blockRows)
	for lo := 0; lo < dst.Columns; lo += blockRows {
		starts = starts[:0]
		for i := lo; i < min(lo+blockRows, dst.Columns); i++ {
			starts = append(starts, p.Raw().Row(i)*p.Width())
		}
		for j := range dst.Rows {
			values := dst.Row(j)[lo:]
			for i, start := range starts {
				values[i] = float64(stored[start+j])
			}
		}
	}
}
