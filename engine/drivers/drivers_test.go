package drivers

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

const rows = 600

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// study returns a table of the variables v0, v1, …, whose cells depend on a hidden value of each row.
func study(columns int, hidden func(row int, random *rand.Rand) float64, cell func(h float64, column int, random *rand.Rand) float64) (*table.Table, []float64) {
	random, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, columns, nil)
	t, values := &table.Table{Matrix: x}, make([]float64, rows)
	for j := range columns {
		t.Names = append(t.Names, "v"+strconv.Itoa(j))
	}
	for i := range values {
		values[i] = hidden(i, random)
		for j := range columns {
			x.Set(i, j, cell(values[i], j, random))
		}
	}
	return t, values
}

func uniform(_ int, random *rand.Rand) float64 { return random.Float64() }

func labelOf(name string, code func(row int) int) table.Label {
	label := table.Label{Name: name}
	for row := range rows {
		label.Text = append(label.Text, "g"+strconv.Itoa(code(row)))
	}
	return label
}

func find(t *testing.T, x *table.Table, opt prepare.Options, weights []float64, components ...[]float64) []Driver {
	t.Helper()
	opt.Scale = prepare.None
	recipe, _, err := prepare.Fit(t.Context(), x, x.Names, opt, 2)
	if err != nil {
		t.Fatal(err)
	}
	return must(Find(t.Context(), x, recipe, opt, components, weights, 2))
}

func TestTheBestVariableIsNamedInAnyOrderAndStorage(t *testing.T) {
	x, hidden := study(5, uniform, func(h float64, j int, random *rand.Rand) float64 {
		return math.Round(float64(j%3)*3*h + random.NormFloat64())
	})
	for row := range rows {
		x.Matrix.(*mat.Dense).Set(row, 4, 1e6-x.At(row, 2)) // a complement, which ties with v2
	}
	weights, second := make([]float64, rows), must(x.Column("v0"))
	for row := range weights {
		weights[row] = float64(row % 5)
	}
	want := math.Pow(stat.Correlation(must(x.Column("v2")), hidden, weights), 2)
	sparse := *x
	sparse.Matrix = must(must(points.FromMatrix(x.Matrix)).Sparse(t.Context(), 1))
	backwards := func(values []float64) []float64 {
		values = slices.Clone(values)
		slices.Reverse(values)
		return values
	}
	var order []int
	for row := range rows {
		order = append(order, rows-1-row)
	}
	for name, found := range map[string][]Driver{
		"dense":    find(t, x, prepare.Options{}, weights, hidden, second),
		"sparse":   find(t, must(sparse.Without("v4")), prepare.Options{}, weights, hidden, second),
		"reversed": find(t, must(x.Take(order)), prepare.Options{}, backwards(weights), backwards(hidden), backwards(second)),
	} {
		if found[0].Variable != "v2" || math.Abs(found[0].R2-want) > 1e-12 || found[1].Variable != "v0" || Notices(found) != nil {
			t.Errorf("%s: got %+v, want R² %g", name, found, want)
		}
	}
}

func wantNote(t *testing.T, found []Driver, kind notice.Code, advice string) {
	t.Helper()
	notes := Notices(found).For(notice.CommandLine)
	if len(notes) != 1 || notes[0].Code != kind || !strings.Contains(notes[0].Text, advice) {
		t.Errorf("%+v gives the notes %v, want one with %q", found, notes, advice)
	}
}

func TestABatchIsNamedOnce(t *testing.T) {
	x, batch := study(6, func(row int, _ *rand.Rand) float64 { return float64(row % 2) },
		func(h float64, _ int, random *rand.Rand) float64 { return 4*h + random.NormFloat64() })
	x.Labels = []table.Label{labelOf("pair", func(row int) int { return row % 200 }), labelOf("batch", func(row int) int { return row % 2 })}
	dose := slices.Clone(batch) // the same groups, as a measurement
	floats.Scale(0.5, dose)
	x.Labels = slices.Insert(x.Labels, 0, table.NumericLabel("dose", dose))
	for row := range batch {
		batch[row] += 0.05 * math.Sin(float64(row*row))
	}
	wantNote(t, find(t, x, prepare.Options{}, nil, batch, batch), Label, "--within batch")
}

func TestALabelWithManyValuesDoesNotWinByChance(t *testing.T) {
	x, hidden := study(3, uniform, func(_ float64, _ int, random *rand.Rand) float64 { return random.NormFloat64() })
	x.Labels = []table.Label{labelOf("name", func(row int) int { return row }), labelOf("household", func(row int) int { return row / 3 })}
	spike := make([]float64, rows)
	spike[7] = 1
	if notes := Notices(find(t, x, prepare.Options{}, nil, hidden, spike)); notes != nil {
		t.Errorf("noise gives %v", notes)
	}
}

func TestTotalsAreNamedUnlessTheyAreRemoved(t *testing.T) {
	x, size := study(80, uniform, func(h float64, j int, random *rand.Rand) float64 {
		if j == 0 || random.Float64() < h/2 {
			return 1
		}
		return 0
	})
	wantNote(t, find(t, x, prepare.Options{}, nil, size), RowTotals, "--metric cosine")
	if notes := Notices(find(t, x, prepare.Options{Metric: prepare.Cosine}, nil, size)); notes != nil {
		t.Errorf("the cosine metric gives %v", notes)
	}
}

func TestFilledCellsAreNamed(t *testing.T) {
	x, emptiness := study(40, uniform, func(h float64, _ int, random *rand.Rand) float64 {
		if random.Float64() < 0.8*h {
			return math.NaN()
		}
		return random.NormFloat64()
	})
	wantNote(t, find(t, x, prepare.Options{Fill: prepare.Mean}, nil, emptiness), FilledCells, "--max-missing")
}

func TestTotalsThatDecideTheDistancesAreNamed(t *testing.T) {
	x, _ := study(500, uniform, func(h float64, _ int, random *rand.Rand) float64 {
		return math.Floor(random.Float64() + 0.01*math.Pow(10, h))
	})
	wantNote(t, find(t, x, prepare.Options{}, nil), RowTotals, "explain distances")
	x, _ = study(20, uniform, func(h float64, _ int, random *rand.Rand) float64 { return 10 + h + random.NormFloat64() })
	if found := find(t, x, prepare.Options{}, nil); found != nil {
		t.Errorf("measurements give %+v", found)
	}
}
