package shapes_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/shapes"
	"github.com/diffmap/diffmap/engine/table"
)

func ExampleGenerate() {
	roll, err := shapes.Generate("roll", 500, 1)
	if err != nil {
		panic(err)
	}
	rows, _ := roll.Dims()
	fmt.Println(rows, roll.Names, roll.Labels[0].Name, roll.Labels[1].Name)
	// Output: 500 [x y z] true_length true_width
}

func generate(t *testing.T, kind string, rows int, seed uint64) *table.Table {
	t.Helper()
	shape, err := shapes.Generate(kind, rows, seed)
	if err != nil {
		t.Fatal(err)
	}
	return shape
}

func TestKindsAreSeededShuffledAndLabelled(t *testing.T) {
	for _, kind := range shapes.Kinds() {
		shape := generate(t, kind.Name, 0, 1)
		if rows, columns := shape.Dims(); rows != kind.Rows || columns != len(shape.Names) {
			t.Errorf("%s is %d × %d, with %d names", kind.Name, rows, columns, len(shape.Names))
		}
		if !mat.Equal(shape, generate(t, kind.Name, 0, 1)) || mat.Equal(shape, generate(t, kind.Name, 0, 2)) {
			t.Errorf("%s does not follow its seed", kind.Name)
		}
		for _, label := range shape.Labels {
			last, _ := strconv.ParseFloat(label.Text[kind.Rows-1], 64)
			if !strings.HasPrefix(label.Name, "true_") || last != label.Values[kind.Rows-1] || slices.IsSorted(label.Values) {
				t.Errorf("%s: label %s is misnamed, differs from its text, or is sorted", kind.Name, label.Name)
			}
		}
		generate(t, kind.Name, 1, 1)
	}
}

// Over short steps, distance in space is distance in the true parameters.
func TestParametersAreLengths(t *testing.T) {
	for _, kind := range []string{"roll", "helix", "curve"} {
		shape, checked := generate(t, kind, 1000, 1), 0
		for i := range 1000 {
			for j := range i {
				along := 0.0
				for _, label := range shape.Labels {
					along = math.Hypot(along, label.Values[i]-label.Values[j])
				}
				if along > 0.7 {
					continue
				}
				checked++
				if direct := floats.Distance(mat.Row(nil, i, shape), mat.Row(nil, j, shape), 2); math.Abs(direct-along) > 0.07 {
					t.Fatalf("%s: rows %d and %d are %g apart, but their parameters %g", kind, i, j, direct, along)
				}
			}
		}
		if checked < 100 {
			t.Errorf("%s: only %d close pairs", kind, checked)
		}
	}
}

func TestClockAtThree(t *testing.T) {
	clock := generate(t, "clock", 0, 1)
	minutes := clock.Labels[0].Values
	for i, got := range slices.Sorted(slices.Values(minutes)) {
		if got != float64(5*i) {
			t.Fatalf("image %d shows minute %g", i, got)
		}
	}
	image := mat.Row(nil, slices.Index(minutes, 0), clock)
	if lit := floats.Sum(image); lit != 80*12+120*4-2*6 || image[150*300+220] != 1 || image[40*300+150] != 1 {
		t.Errorf("%g pixels are lit, or the hands point elsewhere", lit)
	}
}

// Under the density e^−U, the mean of x·∂U/∂x is 1 for each coordinate.
func TestLangevinIsInEquilibrium(t *testing.T) {
	sample := generate(t, "langevin", 100_000, 1)
	x, y := mat.Col(nil, 0, sample), mat.Col(nil, 1, sample)
	for i := range x {
		x[i], y[i] = 12*x[i]*x[i]*(x[i]*x[i]-1), 4*y[i]*y[i]
	}
	if a, b := stat.Mean(x, nil), stat.Mean(y, nil); math.Abs(a-1) > 0.08 || math.Abs(b-1) > 0.02 {
		t.Errorf("the means are %g and %g", a, b)
	}
}

func TestBadRequests(t *testing.T) {
	for kind, rows := range map[string]int{"torus": 10, "roll": -1, "clock": 1_000_000, "helix": math.MaxInt} {
		if _, err := shapes.Generate(kind, rows, 1); err == nil || !strings.Contains(err.Error(), kind) {
			t.Errorf("%d rows of %s: %v", rows, kind, err)
		}
	}
}
