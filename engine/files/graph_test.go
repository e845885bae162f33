package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/npy"
)

const banner = "%%MatrixMarket matrix "

func graphOf(t *testing.T, content string) (*sparse.CSR, error) {
	path := filepath.Join(t.TempDir(), "graph")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadGraphWith(t.Context(), path, Options{MaxMemory: 1 << 28})
}

func TestDenseGraphs(t *testing.T) {
	want := mat.NewDense(3, 3, []float64{1, 2, 0, 2, 1, 3, 0, 3, 1})
	var array strings.Builder
	if err := npy.Write(&array, npy.Array{Shape: []int{3, 3}, Data: want.RawMatrix().Data}); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{
		array.String(), "1,2,0\n2,1,3\n0,3,1\n", "0,1,2\n1,2,0\n2,1,3\n0,3,1\n", ",0,1,2\n0,1,2,0\n1,2,1,3\n2,0,3,1\n",
		"a,1,2,0\nb,2,1,3\nc,0,3,1\n", "a b c\na 1 2 0\nb 2 1 3\nc 0 3 1\n", "id,70,31,55\n70,1,2,0\n31,2,1,3\n55,0,3,1\n",
	} {
		if graph, err := graphOf(t, content); err != nil || !mat.Equal(graph, want) || graph.NNZ() != 7 {
			t.Errorf("%q: got %v, %v", content, graph, err)
		}
	}
	for content, want := range map[string]string{"a,b,c\n0,1,1\n1,0,\n1,1,0\n": "row 2, column 3", "from,to\n1,2\n2,3\n3,1\n": "3 × 2"} {
		if _, err := graphOf(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestGraphFormats(t *testing.T) {
	want := mat.NewDense(3, 3, []float64{1, 2, 0, 0, 0, 0.5, 3, 0, 0})
	for from, to := range map[string]string{"csr.npz": "g.mtx", "csc.npz": "g.mtx.gz", "coo.npz": "g.npz"} {
		graph, err := ReadGraph(t.Context(), filepath.Join("testdata", from))
		if err != nil || !mat.Equal(graph, want) {
			t.Fatalf("%s: got %v, %v", from, graph, err)
		}
		path := filepath.Join(t.TempDir(), to)
		if err := WriteGraph(t.Context(), path, graph); err != nil {
			t.Fatal(err)
		}
		if graph, err = ReadGraph(t.Context(), path); err != nil || !mat.Equal(graph, want) {
			t.Errorf("%s: got %v, %v", to, graph, err)
		}
	}
}

func TestMatrixMarket(t *testing.T) {
	for text, want := range map[string][]float64{
		"coordinate real general\r\n% note\r\n2 2 4\r\n1 2 .5\r\n2 2 0\r\n1 1 3\r\n\r\n1 2 1e0\r\n": {3, 1.5, 0, 0},
		"coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n":                                           {0, 1, 1, 1},
		"array integer general\n2 2\n1\n2\n3\n4\n":                                                  {1, 3, 2, 4},
		"array real symmetric\n2 2\n1\n2\n3\n":                                                      {1, 2, 2, 3},
	} {
		graph, err := graphOf(t, banner+text)
		if err != nil || !mat.Equal(graph, mat.NewDense(2, 2, want)) || slices.Contains(graph.RawMatrix().Data, 0) {
			t.Errorf("%q: got %v, %v", text, graph, err)
		}
	}
	for text, want := range map[string]string{
		"real general\n2 3 0\n": "square", "real general\n2 2 1\n3 1 1\n": "outside", "real general\n2 2 1\n0 1 1\n": "outside",
		"real general\n2 2 999999\n1 1 1\n": "cut short", "real general\n9999999999 9999999999 0\n": "claims",
		"real general\n2 2 1\n1 1 nan\n": "NaN", "real general\n2 2 1\n1 1\n": "line 3", "complex general\n": "must be real",
	} {
		if _, err := graphOf(t, banner+"coordinate "+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzGraph(f *testing.F) {
	f.Add([]byte(banner + "coordinate real symmetric\n2 2 2\n2 1 0.5\n2 2 1\n"))
	f.Add([]byte(banner + "array real general\n1 1\n2\n"))
	for _, name := range []string{"csr.npz", "coo.npz"} {
		content, _ := os.ReadFile(filepath.Join("testdata", name))
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		graph, err := graphOf(t, string(content))
		if err != nil {
			return
		}
		raw := graph.RawMatrix()
		for i := range raw.I {
			if row := raw.Ind[raw.Indptr[i]:raw.Indptr[i+1]]; !slices.IsSorted(row) || len(row) > 0 && (row[0] < 0 || row[len(row)-1] >= raw.J) {
				t.Fatalf("row %d has the columns %v", i, row)
			}
		}
	})
}
