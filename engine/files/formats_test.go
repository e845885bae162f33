package files_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn/points"
)

func must(t testing.TB, failures ...error) {
	t.Helper()
	if err := errors.Join(failures...); err != nil {
		t.Fatal(err)
	}
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(content)
}

func array(t testing.TB, data any, shape ...int) string {
	t.Helper()
	var file strings.Builder
	must(t, npy.Write(&file, npy.Array{Shape: shape, Data: data}))
	return file.String()
}

func TestArrays(t *testing.T) {
	gaps := array(t, []float32{1, 2, 3, 4, float32(math.Inf(1)), 6, 7, 8, 9}, 3, 3)
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	must(t, npy.WriteMember(w, "x", npy.Array{Shape: []int{1, 2}, Data: []int32{-1, 2}}), npy.WriteMember(w, "y", npy.Array{Data: "a"}), w.Close())
	check(t, []readCase{
		{name: "vector", content: array(t, []float64{1e308, 1e308}, 2), want: "1[1e+308 1e+308]"},
		{name: "images", content: array(t, []uint8{1, 2, 3, 4}, 2, 1, 2), want: "1[1 3] 2[2 4]", note: "rows of 2"},
		{name: "no rows", content: array(t, []uint8{}, 0, 2), want: "error: no rows"},
		{name: "cut short", content: gaps[:len(gaps)-1], want: "error: cut short"},
		{name: "not finite", content: gaps, want: "error: row 2, column 2"},
		{name: "a row of NaN", content: array(t, []float64{1, math.NaN()}, 2), want: "error: row 2, column 1"},
		{name: "mean", content: gaps, opt: files.Options{Missing: "mean"}, want: "1[1 4 7] 2[2 5 8] 3[3 6 9]"},
		{name: "options", content: gaps, opt: files.Options{Labels: []string{"3"}, Drop: []string{"2"}, Where: []string{"1>1"}}, want: "column3{6|9} 1[4 7]"},
		{name: "features", content: gaps, opt: files.Options{Needs: like("a", "b", "c"), Missing: "drop-rows"}, want: "1[1 7] 2[2 8] 3[3 9]"},
		{name: "several", content: archive.String(), want: `error: "x" and "y"; choose one with --sheet`},
		{name: "one of several", content: archive.String(), opt: files.Options{Sheet: "X"}, want: "1[-1] 2[2]"},
		{name: "sparse", content: testdata(t, "csr.npz"), want: "1[1 0 3] 2[2 0 0] 3[0 0.5 0]", note: "--graph"},
	})
	for want, data := range map[string]any{"[]uint8": []int64{0, 255}, "[]float32": []int32{-1, 1 << 24}, "": []int32{0, 1<<24 + 1}} {
		read, err := files.ReadFrom(t.Context(), strings.NewReader(array(t, data, 2)), files.Options{})
		must(t, err)
		got := ""
		if p, ok := read.Matrix.(*points.Points); ok {
			stored := p.Raw().Data
			got = fmt.Sprintf("%T", stored)
		}
		if got != want || read.Names != nil {
			t.Errorf("%v is stored as %q, with names %v", data, got, read.Names)
		}
	}
}

func TestWriteKeepsTextAsText(t *testing.T) {
	out := files.Output{
		Labels: []table.Label{{Name: "class", Text: []string{"=1+1", "-1.5", " @a", "-2+3", "-", `a,"b"`}}},
		Text:   []table.Label{{Name: "class", Text: []string{"a", "b", "", "+c", "d", "e"}}},
		Names:  []string{"n"}, Integers: []string{"n"},
		Values: mat.NewDense(6, 1, []float64{1e6, -2, math.NaN(), 0, 1, 2}),
	}
	var text strings.Builder
	must(t, files.WriteCSV(t.Context(), &text, out))
	if want := "class_input,class,n\n'=1+1,a,1000000\n-1.5,b,-2\n' @a,,\n'-2+3,'+c,0\n-,d,1\n\"a,\"\"b\"\"\",e,2\n"; text.String() != want {
		t.Errorf("got %q", text.String())
	}
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(t, files.Write(t.Context(), path, out))
	if got := render(files.Read(t.Context(), path, files.Options{})); got != `class_input{=1+1|-1.5|-2+3|-|a,"b"} class{a|b|+c|d|e} n[1e+06 -2 0 1 2]` {
		t.Errorf("got %s", got)
	}
	for _, path := range []string{"t.xls", "t", "t.parquet.gz", filepath.Join("absent", "t.csv")} {
		if files.CheckOutput(path) == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

func TestNoLineIsBlank(t *testing.T) {
	for want, out := range map[string]files.Output{
		"cluster\n1\nNA\n2\n": {Names: []string{"cluster"}, Values: mat.NewDense(3, 1, []float64{1, math.NaN(), 2})},
		"class\nNA\na\nNA\n":  {Text: []table.Label{{Name: "class", Text: []string{"", "a", " "}}}},
	} {
		var text strings.Builder
		must(t, files.WriteCSV(t.Context(), &text, out))
		if text.String() != want {
			t.Errorf("got %q, want %q", text.String(), want)
		}
	}
}

// checkSound requires that whatever reads at all is a consistent table of finite numbers.
func checkSound(t *testing.T, content []byte, opt files.Options) {
	t.Helper()
	read, err := files.ReadFrom(t.Context(), bytes.NewReader(content), opt)
	if err != nil {
		return
	}
	if slices.ContainsFunc(mat.DenseCopyOf(read).RawMatrix().Data, func(v float64) bool { return math.IsInf(v, 0) || math.IsNaN(v) && read.Fill == "" }) {
		t.Errorf("not finite: %s", render(read, nil))
	}
	must(t, files.WriteCSV(t.Context(), new(bytes.Buffer), files.Output{Labels: read.Labels, Names: read.FeatureNames(), Values: read}))
}

func FuzzArray(f *testing.F) {
	f.Add([]byte(array(f, []float32{1, 2, float32(math.NaN()), 4, 5, 6}, 3, 2)))
	f.Add([]byte(array(f, []int32{1, 2, 3, 4}, 2, 1, 2)))
	f.Fuzz(func(t *testing.T, content []byte) {
		checkSound(t, content, files.Options{Missing: "mean"})
		checkSound(t, content, files.Options{Missing: "drop-rows", Labels: []string{"1"}})
	})
}
