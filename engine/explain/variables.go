package explain

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn"
)

// variables are the numeric columns of a map's table: the features as --per left them, and then
// the numeric labels.
type variables struct {
	rows, features, threads int

	names    []string
	unscaled *knn.Points // the features
	stored   any         // the same, row after row, in the type they came in
	factors  []float64   // what distances multiply each feature by; 0 if they leave it out
	labels   [][]float64 // NaN where missing
}

func variablesOf(ctx context.Context, m *engine.Map) (*variables, error) {
	t, opt, points := m.Table(), m.Options(), m.Points()
	if p := opt.Prepare; p.PCA > 0 || p.Metric.Angular() || opt.Directed != "" {
		// The map's points have other columns than its table, so stop before those steps.
		p = prepare.Options{Per: p.Per, PerExcept: p.PerExcept, Scale: cmp.Or(p.Scale, prepare.None), Weights: p.Weights}
		var err error
		if _, points, err = prepare.Fit(ctx, t.Matrix, t.Names, p, opt.Threads); err != nil {
			return nil, err
		}
	}
	v := &variables{threads: opt.Threads, names: slices.Clone(t.FeatureNames()), unscaled: points.Scaled(nil)}
	v.stored = v.unscaled.Packed()
	v.rows, v.features = points.Dims()
	if _, v.factors = points.Storage(); v.factors == nil {
		v.factors = slices.Repeat([]float64{1}, v.features)
	}
	for _, label := range t.Labels {
		if label.Values != nil && !slices.Contains(t.Names, label.Name) { // a divisor may be both
			v.names, v.labels = append(v.names, label.Name), append(v.labels, label.Values)
		}
	}
	return v, nil
}

// isLabel reports whether variable j took no part in the distances.
func (v *variables) isLabel(j int) bool { return j >= v.features || v.factors[j] == 0 }

// each calls visit on strips that hold a few variables, from first on, as rows. It may overwrite them.
func (v *variables) each(ctx context.Context, visit func(worker, first int, strip dense.Matrix)) error {
	height := simd.Lanes
	if len(v.names) < 2*height {
		height = 1 // so that a narrow table keeps all workers busy
	}
	buffers := make([]dense.Matrix, parallel.Threads(v.threads))
	return parallel.For(ctx, v.threads, len(v.names), height, func(worker, lo, hi int) {
		if buffers[worker].Rows == 0 {
			buffers[worker] = dense.New(height, v.rows)
		}
		strip := buffers[worker].RowRange(0, hi-lo)
		v.read(strip, lo)
		visit(worker, lo, strip)
	})
}

// read fills the rows of dst with the variables from first on.
func (v *variables) read(dst dense.Matrix, first int) {
	features := dst.RowRange(0, min(dst.Rows, max(0, v.features-first)))
	switch stored := v.stored.(type) {
	case []float64:
		transpose(features, stored, first, v.features)
	case []float32:
		transpose(features, stored, first, v.features)
	case []uint8:
		transpose(features, stored, first, v.features)
	}
	for j := features.Rows; j < dst.Rows; j++ {
		copy(dst.Row(j), v.labels[first+j-v.features])
	}
}

func transpose[T knn.Element](dst dense.Matrix, stored []T, first, columns int) {
	if dst.Rows == 0 {
		return
	}
	for i := range dst.Columns {
		for j, value := range stored[i*columns+first:][:dst.Rows] {
			dst.Data[j*dst.Stride+i] = float64(value)
		}
	}
}

func missing(value float64) bool { return math.IsNaN(value - value) }

// present returns the rows in which values has a finite number.
func present(values []float64) []int {
	var rows []int
	for i, value := range values {
		if !missing(value) {
			rows = append(rows, i)
		}
	}
	return rows
}

// standardize centres values and scales them to length 1, or to 0 if they are all equal. It returns
// their population deviation.
func standardize(values []float64) (deviation float64) {
	if len(values) == 0 {
		return 0
	}
	origin, size, sum := values[0], 0.0, 0.0
	for i, value := range values {
		value -= origin
		values[i], sum = value, sum+value
		if math.Abs(value) > size {
			size = math.Abs(value)
		}
	}
	n, unit := float64(len(values)), 1/size // in this unit no square overflows or vanishes
	if missing(unit) || missing(sum) {
		clear(values)
		return 0
	}
	mean := sum / n
	for i, value := range values {
		values[i] = (value - mean) * unit
	}
	length := math.Sqrt(dense.Dot(values, values))
	floats.Scale(1/length, values)
	return size * (length / math.Sqrt(n))
}
