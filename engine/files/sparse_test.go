package files_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn/points"
)

const coordinates = "%%MatrixMarket matrix coordinate real general\n"

// folderOf writes files, and compresses those whose names ask for it.
func folderOf(t testing.TB, contents map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range contents {
		data := []byte(content)
		if strings.HasSuffix(name, ".gz") {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, err := w.Write(data)
			must(t, err, w.Close())
			data = packed.Bytes()
		}
		must(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	return folder
}

func TestSparseRows(t *testing.T) {
	const square = "1[1 0 3] 2[2 0 0] 3[0 0.5 0]"
	check(t, []readCase{
		{name: "csc", content: testdata(t, "csc.npz"), want: square},
		{name: "coo", content: testdata(t, "coo.npz"), want: square},
		{name: "any order", content: coordinates + "2 3 4\n2 3 1\n1 2 0.1\n% note\n2 1 4\n  2\t3 2", want: "1[0 4] 2[0.1 0] 3[0 3]"},
		{name: "a sum beyond float32", content: coordinates + "2 1 2\n1 1 16777216\n1 1 1\n", want: "1[1.6777217e+07 0]"},
		{name: "array", content: "%%MatrixMarket matrix array real general\n2 3\n1\n2\n3\n4\n5\n6\n", want: "1[1 2] 2[3 4] 3[5 6]"},
		{name: "symmetric", content: coordinates + "2 2 2\n1 2 5\n2 1 5\n", want: "error: (--graph), distances (--distances) or rows of features (--columns '*')"},
		{name: "symmetric rows", content: coordinates + "2 2 2\n1 2 5\n2 1 5\n", opt: files.Options{Columns: []string{"*"}}, want: "1[0 5] 2[5 0]"},
		{name: "too many", content: coordinates + "2 3 1\n1 2 5\n2 1 5\n", want: "error: more than the 1 entries"},
		{name: "too large", content: coordinates + "2 3 100000000\n", opt: files.Options{MaxMemory: 1 << 20}, want: "error: --max-memory"},
	})
}

// marketText returns a random matrix, and its entries in random order.
func marketText(rows, columns, entries int) (*mat.Dense, string) {
	random := rand.New(rand.NewPCG(1, 2))
	want := mat.NewDense(rows, columns, nil)
	text := fmt.Appendf(nil, "%s%d %d %d\n", coordinates, rows, columns, entries)
	for range entries {
		i, j, value := random.IntN(rows), random.IntN(columns), random.NormFloat64()
		want.Set(i, j, want.At(i, j)+value)
		text = fmt.Appendf(text, "%d %d %v\n", i+1, j+1, value)
	}
	return want, string(text)
}

func TestMatrixMarketAcrossChunks(t *testing.T) {
	want, text := marketText(700, 300, 100_000)
	for _, threads := range []int{1, 3} {
		got, err := files.ReadFrom(t.Context(), strings.NewReader(text), files.Options{Threads: threads})
		must(t, err)
		if !got.Matrix.(*points.Points).IsSparse() || !mat.Equal(got, want) {
			t.Errorf("%d threads: the rows are dense, or have other numbers", threads)
		}
	}
	check(t, []readCase{{name: "a late fault", content: text + "x\n", want: "error: line 100003"}})
}

func TestTenX(t *testing.T) {
	const counts = "%%MatrixMarket matrix coordinate integer general\n%metadata\n3 2 4\n3 1 900\n1 1 5\n2 2 1\n1 2 7\n"
	read := func(path string) string { return render(files.Read(t.Context(), path, files.Options{})) }
	recent := folderOf(t, map[string]string{
		"matrix.mtx.gz": counts, "barcodes.tsv.gz": "AC-1\nGT-1\n",
		"features.tsv.gz": "E1\tSox\tGene Expression\nE2\tSox\tGene Expression\nA1\tCD3\tAntibody Capture\n",
	})
	samples := folderOf(t, map[string]string{
		"a_matrix.mtx": counts, "a_barcodes.tsv": "AC-1\r\nGT-1\r\n", "a_genes.tsv": "E1\tSox\nE2\tPax\nE3\tHox\n",
		"b_matrix.mtx": counts, "b_barcodes.tsv": "AC-1\n", "b_genes.tsv": "E1\nE2\nE3\n",
	})
	series := folderOf(t, map[string]string{"s1_matrix.mtx": counts, "s1_barcodes.tsv": "AC-1\nGT-1\n", "all_features.tsv": "E1\nE2\nE3\n"})
	lacking := folderOf(t, map[string]string{"s1_matrix.mtx": counts, "s1_barcodes.tsv": "AC-1\nGT-1\n"})
	for path, want := range map[string]string{
		series:                                  "barcode{AC-1|GT-1} E1[5 7] E2[0 1] E3[900 0]",
		filepath.Join(lacking, "s1_matrix.mtx"): "s1_features.tsv beside them",
		recent:                                  "barcode{AC-1|GT-1} Sox_E1[5 7] Sox_E2[0 1]",
		filepath.Join(samples, "a_matrix.mtx"):  "barcode{AC-1|GT-1} Sox[5 7] Pax[0 1] Hox[900 0]",
		filepath.Join(samples, "b_matrix.mtx"):  "b_barcodes.tsv: it does not have one line for each of the matrix's 2 columns",
		samples:                                 `name one of "a_matrix.mtx" and "b_matrix.mtx"`,
		t.TempDir():                             "name a file",
	} {
		if got := read(path); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNewCellsMatchDoubledGenesByID(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"matrix.mtx": coordinates + "3 2 3\n1 1 2\n2 1 1\n3 2 9\n", "barcodes.tsv": "A\nC\n", "features.tsv": "E2\tSox\nE1\tSox\nE3\tPax\n",
	})
	for want, fitted := range map[string][]string{
		"Sox_E1[1 0] Sox_E2[2 0] Pax_E3[0 9]": {"Sox_E1", "Sox_E2", "Pax_E3"},
		"Sox[2 0] Sox_2[1 0] Pax[0 9]":        {"Sox", "Sox_2", "Pax"}, // as format 2 named them
	} {
		if got := render(files.Read(t.Context(), folder, files.Options{Needs: like(fitted...)})); got != "barcode{A|C} "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDoubledTruthValuesStayTrue(t *testing.T) {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, member := range map[string]any{"shape": []int64{2, 3}, "row": []int32{0, 0, 1}, "col": []int32{1, 1, 2}} {
		must(t, npy.WriteMember(archive, name, npy.Array{Shape: []int{reflect.ValueOf(member).Len()}, Data: member}))
	}
	must(t, npy.WriteMember(archive, "format", npy.Array{Data: "coo"}))
	data, err := archive.Create("data.npy")
	must(t, err)
	_, err = io.WriteString(data, strings.Replace(array(t, []uint8{1, 1, 1}, 3), "u1", "b1", 1))
	must(t, err, archive.Close())
	check(t, []readCase{{name: "coo", content: content.String(), want: "1[0 0] 2[1 0] 3[0 1]"}})
}

func TestDistances(t *testing.T) {
	const bare, named = "1[0 1 2] 2[1 0 1] 3[2 1 0]", "{a|b|c} a[0 1 2] b[1 0 1] c[2 1 0]"
	for content, want := range map[string]string{
		"0,1,2\n1,0,1\n2,1,0\n":                              bare,
		array(t, []float32{0, 1, 2, 1, 0, 1, 2, 1, 0}, 3, 3): bare,
		coordinates + "3 3 4\n1 2 1\n2 1 1\n3 1 2\n1 3 0\n":  "1[0 1 2] 2[1 0 0] 3[0 0 0]",
		"a,0,1,2\nb,1,0,1\nc,2,1,0\n":                        "column1{a|b|c} " + bare,
		"a,b,c\n0,1,2\n1,0,1\n2,1,0\n":                       "name" + named,
		",a,b,c\na,0,1,2\nb,1,0,1\nc,2,1,0\nSource: a map\n": "column1" + named,
		"a b c\na 0 1 2\nb 1 0 1\nc 2 1 0\n":                 "column1" + named,
		"0,1,2\n0,1,2\n1,0,1\n2,1,0\n":                       "name{0|1|2} 0[0 1 2] 1[1 0 1] 2[2 1 0]",
		",0,1\n0,0,5\n1,5,0\n":                               "column1{0|1} 0[0 5] 1[5 0]",
		"zip,70,31,55\n70,0,1,2\n31,1,0,1\n55,2,1,0\n":       "zip{70|31|55} 70[0 1 2] 31[1 0 1] 55[2 1 0]",
		"id,year,kind\n0,3,x\n3,0,y\n":                       "kind{x|y} id[0 3] year[3 0]",
		"a,b\n1,2\n3,4\n5,6\n7,8\n":                          "this one is 4 × 2",
		"a,b,c,d,e\n1,2,3,4,5\n3,4,5,6,7\n":                  "this one is 2 × 5",
	} {
		got, err := files.ReadDistances(t.Context(), filepath.Join(folderOf(t, map[string]string{"d": content}), "d"), files.Options{})
		if text := render(got, err); text != want && (err == nil || !strings.HasSuffix(text, want)) {
			t.Errorf("%q:\n got %s\nwant %s", content, text, want)
		}
		if err != nil {
			continue
		}
		if stored, ok := got.Matrix.(*points.Points); strings.HasPrefix(content, coordinates) && (!ok || stored.Entries() != 4) {
			t.Error("the stored zero is lost")
		}
	}
}

func BenchmarkMatrixMarket(b *testing.B) {
	_, text := marketText(5000, 2000, 1_000_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_, err := files.ReadFrom(b.Context(), strings.NewReader(text), files.Options{})
		must(b, err)
	}
}
