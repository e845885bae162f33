package files_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/npy"
)

// randomOutput has counts, long floats, and labels with everything that needs quotes.
func randomOutput(rows, columns int) files.Output {
	random := rand.New(rand.NewPCG(3, 4))
	values := mat.NewDense(rows, columns, nil)
	out := files.Output{Labels: []table.Label{{Name: "name"}}, Values: values}
	for j := range columns {
		out.Names = append(out.Names, fmt.Sprint("v", j))
	}
	pieces := []string{"a", "ü", ",", ";", `"`, "\n", "\r\n", "\t", " ", "#"}
	for i := range rows {
		out.Labels[0].Text = append(out.Labels[0].Text, fmt.Sprintf("r%s%s%d", pieces[random.IntN(len(pieces))], pieces[random.IntN(len(pieces))], i))
		for j := range columns {
			if values.Set(i, j, float64(random.IntN(300))); j%4 == 0 {
				values.Set(i, j, random.NormFloat64())
			}
		}
	}
	return out
}

func TestRoundTripAcrossChunks(t *testing.T) {
	for name, shape := range map[string][2]int{
		"t.csv": {40000, 9}, "t.TSV.gz": {30000, 5}, "t.csv.zst": {99, 3}, "wide.csv": {14, 50000}, "t.parquet": {3000, 20}, "t.npy": {70000, 9},
	} {
		out, path := randomOutput(shape[0], shape[1]), filepath.Join(t.TempDir(), name)
		if err := files.Write(t.Context(), path, out); err != nil {
			t.Fatal(err)
		}
		var done, total int64
		got, err := files.Read(t.Context(), path, files.Options{Threads: 3, Progress: func(d, n int64) { done, total = d, n }})
		if err != nil {
			t.Fatal(err)
		}
		if !mat.Equal(got, out.Values) || len(got.Notices) > 0 || done != total || done == 0 {
			t.Errorf("%s: other numbers, or notes %q, or progress %d of %d", name, got.Notices, done, total)
		}
		if name != "t.npy" && (!slices.Equal(got.Names, out.Names) || !slices.Equal(got.Labels[0].Text, out.Labels[0].Text)) {
			t.Errorf("%s: other names or labels", name)
		}
	}
}

// A file's numbers go to memory that is reserved at once, and a stream's to memory that grows.
func TestFileAndStreamAgree(t *testing.T) {
	out, path := randomOutput(40000, 9), filepath.Join(t.TempDir(), "t.csv")
	out.Values.(*mat.Dense).Set(30000, 4, math.NaN())
	must(t, files.Write(t.Context(), path, out))
	content, _ := os.ReadFile(path)
	opt := files.Options{Drop: []string{"v1", "v5"}, Where: []string{"v0>-2"}, Missing: "mean"}
	file, errFile := files.Read(t.Context(), path, opt)
	stream, errStream := files.ReadFrom(t.Context(), bytes.NewReader(content), opt)
	must(t, errFile, errStream)
	if last := len(file.Places) - 1; !mat.Equal(filled(file), filled(stream)) || file.At(last, 6) != out.Values.At(file.Places[last], 8) {
		t.Error("the tables differ")
	}
}

// Lines that are no rows leave gaps between parts, and short rows make a part larger than its text suggests.
func TestUnevenPartsJoinUp(t *testing.T) {
	const rows = 400_000
	text := []byte("a,b,c\n")
	for i := range rows {
		if i < rows/8 {
			text = fmt.Appendf(text, "%d,%d.000000000000000000000000,1\n\n", 2*i, i%7)
		} else {
			text = fmt.Appendf(text, "%d,%d\n", 2*i, i%7)
		}
	}
	path := filepath.Join(folderOf(t, map[string]string{"t.csv": string(text)}), "t.csv")
	got, err := files.Read(t.Context(), path, files.Options{Columns: []string{"a", "b"}, Threads: 3})
	must(t, err)
	for i := range rows {
		if got.At(i, 0) != float64(2*i) || got.At(i, 1) != float64(i%7) {
			t.Fatalf("row %d is %v, %v", i, got.At(i, 0), got.At(i, 1))
		}
	}
}

func TestPastTheSample(t *testing.T) {
	const rows = 300_000
	start := "a;b\r\n" + strings.Repeat("10;2\r\n", rows)
	for end, want := range map[string]string{
		"3;four":         fmt.Sprintf(`line %d, column "b": "four"`, rows+2),
		"3;4;5":          fmt.Sprintf("line %d: it has 3 cells", rows+2),
		"3;\xff":         fmt.Sprintf("line %d: byte 0xFF", rows+2),
		"3;1.234":        "could be 1.234",
		"3;1.5":          "--decimal",
		"3;1.234\n3;1,5": "b ends in 1.5",
		"03;4":           "b ends in 4",
	} {
		read, err := files.ReadFrom(t.Context(), strings.NewReader(start+end), files.Options{})
		var got string
		if err != nil {
			got = render(nil, err)
		} else {
			last, _ := read.Dims()
			got = fmt.Sprint("b ends in ", read.At(last-1, 1))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", end, got, want)
		}
	}
}

// endless repeats a text.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte(e), len(p)/len(e))), nil
}

func TestLimits(t *testing.T) {
	bomb, _ := zstd.NewWriter(nil)
	frame := bomb.EncodeAll(bytes.Repeat([]byte("#"+strings.Repeat("a", 1<<16)+"\n"), 16), nil)
	for want, content := range map[string]io.Reader{
		"longer than the limit": endless("aaaaaaaa"),
		"limit of 1048576 col":  strings.NewReader(strings.Repeat("1,", 1<<20) + "1\n"),
		"far fewer cells":       strings.NewReader("a" + strings.Repeat(",a", 9999) + "\n" + strings.Repeat("1,2\n", 9999)),
		"times its size":        bytes.NewReader(append(bomb.EncodeAll([]byte(clean+strings.Repeat("a,1,2\n", 1e5)), nil), bytes.Repeat(frame, 1000)...)),
		"cut short":             bytes.NewReader(frame[:20]),
	} {
		if _, err := files.ReadFrom(t.Context(), content, files.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMaxMemory(t *testing.T) {
	const rows, columns = 20_000, 10
	out, folder := randomOutput(rows, columns), t.TempDir()
	values := npy.Array{Shape: []int{rows, columns}, Data: out.Values.(*mat.Dense).RawMatrix().Data}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must(t, npy.WriteMember(w, "x", values), w.Close(), os.WriteFile(filepath.Join(folder, "t.npz"), archive.Bytes(), 0o666))
	for _, name := range []string{"t.csv", "t.csv.gz", "t.parquet", "t.npy", "t.npz"} {
		path := filepath.Join(folder, name)
		if name != "t.npz" {
			must(t, files.Write(t.Context(), path, out))
		}
		if got, err := files.Read(t.Context(), path, files.Options{MaxMemory: 13 * rows * columns}); err != nil || !mat.Equal(got, out.Values) {
			t.Errorf("%s within the limit: other numbers, or %v", name, err)
		}
		if _, err := files.Read(t.Context(), path, files.Options{MaxMemory: 7 * rows * columns}); !strings.Contains(render(nil, err), "--max-memory") {
			t.Errorf("%s past the limit: got %v", name, err)
		}
	}
	for _, stream := range []endless{"7,2\n", npy.Magic + "\x01\x00"} {
		if _, err := files.ReadFrom(t.Context(), stream, files.Options{MaxMemory: 1 << 22}); !strings.Contains(render(nil, err), "--max-memory") {
			t.Errorf("endless %q: got %v", stream, err)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	opt := files.Options{Progress: func(done, _ int64) {
		if done > 3<<20 {
			cancel()
		}
	}}
	_, errEndless := files.ReadFrom(ctx, endless("7,2\n"), opt)
	silent, w, _ := os.Pipe()
	_, errSilent := files.ReadFrom(ctx, silent, files.Options{})
	folder := t.TempDir()
	errWrite := files.Write(ctx, filepath.Join(folder, "t.npy"), randomOutput(2, 2))
	for _, err := range []error{errEndless, errSilent, errWrite} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 || errors.Join(w.Close(), silent.Close()) != nil {
		t.Errorf("%v is left", left)
	}
}

func BenchmarkFormats(b *testing.B) {
	out := randomOutput(50_000, 100)
	for _, format := range []string{"csv", "csv.gz", "parquet", "npy"} {
		path := filepath.Join(b.TempDir(), "t."+format)
		write := func() error { return files.Write(b.Context(), path, out) }
		read := func() error { _, err := files.Read(b.Context(), path, files.Options{}); return err }
		if err := write(); err != nil {
			b.Fatal(err)
		}
		for name, step := range map[string]func() error{"write": write, "read": read} {
			b.Run("format="+format+"/step="+name, func(b *testing.B) {
				for b.Loop() {
					if err := step(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
