package model

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/points"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// saveAndOpen returns the arrays of a saved table, and the features that come back from them.
func saveAndOpen(t *testing.T, x mat.Matrix) (bundle.Arrays, *points.Points) {
	t.Helper()
	arrays := bundle.Arrays{}
	h, err := encodeTable(t.Context(), &table.Table{Matrix: x}, arrays, 2)
	must(t, err)
	var file bytes.Buffer
	must(t, Format.Write(t.Context(), &file, h, arrays))
	h = new(tableHeader)
	arrays, err = Format.Read(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()), h)
	must(t, err)
	opened, err := decodeTable(t.Context(), h, arrays, 2)
	must(t, err)
	features, err := points.FromMatrix(opened.Matrix)
	must(t, err)
	return arrays, features
}

func TestOneCellDecidesItsColumnsType(t *testing.T) {
	last := []float64{255, 256, 65535, 65536, -1, math.Copysign(0, -1), 0.5, 0.1, 1<<24 + 1, 0, 0, 0, 0}
	want := []uint8{1, 2, 2, 4, 4, 4, 4, 8, 8, 1, 1, 1, 1}
	const rows = 50_000
	random := rand.New(rand.NewPCG(1, 2))
	x := mat.NewDense(rows, len(last), nil)
	x.Apply(func(int, int, float64) float64 { return float64(random.IntN(256)) }, x)
	x.SetRow(rows-1, last)
	arrays, features := saveAndOpen(t, x)
	if sizes := bundle.Values[uint8](arrays, sizesArray); !slices.Equal(sizes, want) {
		t.Errorf("the columns take %v bytes, want %v", sizes, want)
	}
	if got, ok := features.Raw().Data.([]float64); !ok || !bytes.Equal(pages.Bytes(got), pages.Bytes(x.RawMatrix().Data)) {
		t.Error("the features have changed")
	}
	for _, name := range []string{sizesArray, partArray(1), partArray(8)} {
		kept := arrays[name]
		arrays[name] = bundle.Vector([]uint8{1, 3})
		if _, err := widen[float64](t.Context(), arrays, 1); err == nil {
			t.Errorf("a changed %s passed", name)
		}
		arrays[name] = kept
	}
}

func TestSparseCountsComeBackInTheirType(t *testing.T) {
	counts := []float32{3, 200, 1}
	x, err := points.NewSparse(2, 5, []int{0, 2, 3}, []int32{0, 4, 2}, counts)
	must(t, err)
	arrays, features := saveAndOpen(t, x)
	if got, _ := features.Raw().Data.([]float32); !slices.Equal(got, counts) || !mat.Equal(features, x) || arrays[partArray(1)].Len() != 3 {
		t.Errorf("got %v from %v", got, arrays)
	}
}

func TestMeasurementsStayOneArray(t *testing.T) {
	x := mat.NewDense(2, 2, []float64{1, 0.1, 2, 0.3})
	if arrays, features := saveAndOpen(t, x); arrays["features"].Len() != 4 || !mat.Equal(features, x) {
		t.Errorf("got %v", arrays)
	}
}
