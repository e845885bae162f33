package analysis_test

import (
	"math"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/prepare"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/table"
)

// labelledBox returns points in the unit square with the labels wave, step, side, noisy and rare.
func labelledBox(seed, rows int) *table.Table {
	s := box(seed, rows, 1, 1)
	wave, step, noisy, rare := make([]float64, rows), make([]float64, rows), make([]float64, rows), make([]float64, rows)
	side := make([]string, rows)
	for row := range rows {
		x, y := s.data[2*row], s.data[2*row+1]
		wave[row] = math.Sin(6*x) * math.Cos(4*y)
		step[row] = math.Floor(x + y)
		side[row] = []string{"low", "high"}[int(x+y)]
		noisy[row] = wave[row] + 0.3*s.random.NormFloat64()
		rare[row] = math.NaN()
		if row%10 == 0 {
			rare[row] = x * y
		}
	}
	return &table.Table{Matrix: s.matrix(), Names: []string{"x", "y"}, Labels: []table.Label{
		table.NumericLabel("wave", wave), table.NumericLabel("step", step), {Name: "side", Text: side},
		table.NumericLabel("noisy", noisy), table.NumericLabel("rare", rare),
	}}
}

func TestPredictionsAreCloseAndTheirErrorsHonest(t *testing.T) {
	m, fresh := must(engine.Fit(t.Context(), labelledBox(1, 1500), engine.Options{})), labelledBox(2, 3000)
	got := must(analysis.Predict(t.Context(), m, fresh, "*"))
	for i, most := range []float64{1e-3, 0.11, 0.02, 0.315, 1e-3} {
		want, label := fresh.Labels[i], got.Labels[i]
		var losses []float64
		for row, text := range want.Text {
			switch {
			case want.Values == nil && text == label.Text[row]:
				losses = append(losses, 0)
			case want.Values == nil:
				losses = append(losses, 1)
			case text != "":
				miss := want.Values[row] - label.Values[row]
				losses = append(losses, miss*miss)
			}
		}
		actual := stat.Mean(losses, nil)
		if want.Values != nil {
			actual = math.Sqrt(actual)
		}
		if told := got.HeldOut[i].Error; !(actual < most && math.Abs(told-actual) < most/2) {
			t.Errorf("%s: the error is %g, and is said to be %g", want.Name, actual, told)
		}
	}
	if columns := got.Columns(); columns.Text[0].Name != "side_predicted" || !slices.Equal(columns.Names[10:12], []string{"far", "wave_predicted"}) {
		t.Errorf("the columns are %v and %s", columns.Names, columns.Text[0].Name)
	}
}

// A row's copies must not vouch for it, or pure noise would seem predictable.
func TestCopiesAreHeldOutTogether(t *testing.T) {
	s := box(1, 200, 1, 1)
	noise := box(2, 200, 1).data
	m := must(engine.Fit(t.Context(), mat.NewDense(600, 2, slices.Repeat(s.data, 3)), engine.Options{}))
	e := must(analysis.Extend(t.Context(), m, slices.Repeat(noise, 3)))
	if e.HeldOut.Rows != 600 || e.HeldOut.Explained > 0.1 {
		t.Errorf("noise is said to be predicted as %+v", e.HeldOut)
	}
	if far := must(e.At(t.Context(), mat.NewDense(2, 2, []float64{5, 5, -1e9, 0}))); !(slices.Min(far) >= 0 && slices.Max(far) <= 1.25) {
		t.Errorf("far rows get %v, far beyond the known values", far)
	}
}

func TestExtendTakesSparseRows(t *testing.T) {
	const rows = 300
	counts, values := sparse.NewDOK(rows, rows+1), make([]float64, rows)
	for row := range rows {
		for column := max(row-5, 0); column <= row+1; column++ {
			counts.Set(row, column, 1)
		}
		values[row] = math.Sin(float64(row) / 40)
	}
	var estimates [][]float64
	for _, x := range []mat.Matrix{counts.ToCSR(), counts.ToDense()} {
		e := must(analysis.Extend(t.Context(), must(engine.Fit(t.Context(), x, engine.Options{Neighbors: 5})), values))
		estimates = append(estimates, must(e.At(t.Context(), x)))
	}
	if !floats.EqualApprox(estimates[0], estimates[1], 1e-6) || !floats.EqualApprox(estimates[0], values, 0.05) {
		t.Errorf("sparse rows give %.3f, and dense ones %.3f", estimates[0][:5], estimates[1][:5])
	}
}

func TestInverseGivesFeaturesInTheirOwnUnits(t *testing.T) {
	// Standardised, this is a sheet whose sides are about 2 to 1.
	sheet := func(seed, rows int) *table.Table {
		s, x := box(seed, rows, 1, 1), mat.NewDense(rows, 4, nil)
		for row := range rows {
			u, v := s.data[2*row], s.data[2*row+1]
			x.SetRow(row, []float64{1000 * u, 5 + u*u, -u, v / 100})
		}
		return &table.Table{Matrix: x, Names: []string{"a", "b", "c", "d"}}
	}
	m := must(engine.Fit(t.Context(), sheet(1, 2000), engine.Options{Prepare: prepare.Options{Scale: prepare.Standard}}))
	fresh := sheet(2, 200)
	places := must(m.Transform(t.Context(), fresh)).Coordinates
	got := must(analysis.Inverse(t.Context(), m, places.Slice(0, 200, 0, 4)))
	for column, name := range got.Names {
		if r2 := stat.RSquaredFrom(mat.Col(nil, column, got.Features), mat.Col(nil, column, fresh), nil); !(r2 > 0.99) {
			t.Errorf("%s comes back with R² %g", name, r2)
		}
	}
	if got.Explained < 0.99 || slices.Contains(got.Outside, true) {
		t.Errorf("%g is explained, with %v", got.Explained, got.Notices)
	}

	// Columns count by name. dc1 alone tells nothing of d, whose typical value is then its mean.
	named := &table.Table{Matrix: mat.NewDense(2, 2, []float64{7, 0, 7, 50}), Names: []string{"other", "dc1"}}
	got = must(analysis.Inverse(t.Context(), m, named))
	if middle := got.Features.RawRowView(0); math.Abs(middle[0]-500) > 80 || math.Abs(middle[3]-0.005) > 0.002 || math.Abs(got.Explained-0.75) > 0.03 {
		t.Errorf("the middle has the features %v, and dc1 explains %g", middle, got.Explained)
	}
	if !slices.Equal(got.Outside, []bool{false, true}) || got.Notices.Find(analysis.OutsideMap) == nil {
		t.Errorf("outside: %v", got.Outside)
	}
}

func TestInverseAveragesAnglesOnTheCircle(t *testing.T) {
	s := box(1, 1000, 360)
	angles := &table.Table{Matrix: s.matrix(), Names: []string{"angle"}}
	m := must(engine.Fit(t.Context(), angles, engine.Options{Prepare: prepare.Options{Periodic: []prepare.Cycle{{Columns: []string{"angle"}, Period: 360}}}}))
	got := must(analysis.Inverse(t.Context(), m, m.Coordinates()))
	for row, want := range s.data {
		if angle := got.Features.At(row, 0); angle < 0 || angle > 361 || !(math.Abs(math.Remainder(angle-want, 360)) < 3) {
			t.Fatalf("%g° comes back as %g°", want, angle)
		}
	}
}
