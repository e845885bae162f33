package files_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/table"
)

// A parquetRow has each plain type of number: with and without nulls, a dictionary and other encodings.
type parquetRow struct {
	Name   string   `parquet:"name,dict"`
	Int32  int32    `parquet:"a,dict"`
	Int64  int64    `parquet:"b,delta"`
	Float  float32  `parquet:"c,split"`
	Double float64  `parquet:"d"`
	Often  *int64   `parquet:"e,optional,dict"`
	Seldom *float64 `parquet:"f,optional"`
	Runs   *float32 `parquet:"g,optional,dict"`
}

func TestParquetAcrossPagesAndRowGroups(t *testing.T) {
	const rows = 5000
	random := rand.New(rand.NewPCG(5, 6))
	stored, want := make([]parquetRow, rows), mat.NewDense(rows, 7, nil)
	var names []string
	for i := range stored {
		r := parquetRow{Name: fmt.Sprint("r", i%700), Int32: random.Int32N(int32(i+1)) - 9, Int64: -random.Int64N(1 << 40), Float: random.Float32(), Double: random.Float64()}
		numbers := []float64{float64(r.Int32), float64(r.Int64), float64(r.Float), r.Double, 0, 0, 0}
		if random.IntN(50) > 0 {
			r.Often = new(random.Int64N(40))
			numbers[4] = float64(*r.Often)
		}
		if random.IntN(5) == 0 {
			r.Seldom, numbers[5] = new(r.Double), r.Double
		}
		if i/2000 != 1 { // a whole row group is null
			r.Runs, numbers[6] = new(r.Float), float64(r.Float)
		}
		stored[i], names = r, append(names, r.Name)
		want.SetRow(i, numbers)
	}
	for _, version := range []int{1, 2} {
		var file bytes.Buffer
		must(t, parquet.Write(&file, stored, parquet.DataPageVersion(version), parquet.PageBufferSize(1500), parquet.MaxRowsPerRowGroup(2000)))
		got, err := files.ReadFrom(t.Context(), &file, files.Options{Missing: "zero"})
		must(t, err)
		if !mat.Equal(filled(got), want) || !slices.Equal(got.Labels[0].Text, names) {
			t.Errorf("pages of version %d: other numbers or labels; %v", version, got.Notices)
		}
	}
}

func TestParquetTypes(t *testing.T) {
	content := testdata(t, "types.parquet")
	check(t, []readCase{
		{name: "types", content: content, opt: files.Options{Drop: []string{"tags.*"}, Missing: "zero"},
			want: "name{a||c} zip{10115|20095|80331} id{9007199254740993|2|3} day{2024-06-09|2024-06-10|2024-06-11} " +
				"at{1969-06-09 12:30:00|1969-06-09 12:30:01|1969-06-09 12:30:02} ok{true|false|} " +
				"f8[1.234 0 -2.5] f4[0.5 1.5 2.5] f2[0.25 1 2] i1[-1 0 1] u4[4e+09 1 2] money[-12.5 0.05 1000]"},
		{name: "null", content: content, opt: files.Options{Drop: []string{"tags.*"}}, want: `error: row 2, column "f8"`},
		{name: "lists", content: content, want: `error: "tags": only lists of numbers, all of one length, can be features; give --drop 'tags.*'`},
		{name: "pandas", content: testdata(t, "pandas.parquet"), want: "class{20|10} wait{1 days 02:05:00|-1 days +23:59:59} " +
			"at{2020-01-01 00:00:00+01:00|2020-07-01 00:00:00+02:00} in Y{2020|2021} in Q{2020Q1|2020Q2} in M{2020-01|2020-02} " +
			"in W{2019-12-30/2020-01-05|2020-01-06/2020-01-12} in D{2020-01-05|2020-01-06} in h{2020-01-05 00:00|2020-01-05 01:00} run{10|5} x[0.5 2.5]"},
		{name: "a range index by name", content: testdata(t, "pandas.parquet"), opt: files.Options{Where: []string{"run<7"}, Drop: []string{"2-10"}}, want: "run{5} x[2.5]"},
		{name: "levels of an index", content: testdata(t, "levels.parquet"), want: "site{7|7} __index_level_1__{3.5|1} x[0.5 2.5]", note: `"nothing"`},
		{name: "cut short", content: content[:len(content)-9], want: "error: cut short"},
	})
}

func TestParquetDeltasOf33Bits(t *testing.T) {
	got, err := files.ReadFrom(t.Context(), strings.NewReader(testdata(t, "deltas.parquet")), files.Options{Labels: []string{"b"}})
	must(t, err)
	for i := range 300 {
		want := int64(i)*int64(i)*1234567891%(1<<32) - 1<<31
		text := fmt.Sprint(want)
		if i%7 == 3 {
			text = ""
		}
		if got.At(i, 0) != float64(want) || got.Labels[0].Text[i] != text {
			t.Fatalf("row %d has %v and %q, want %d", i, got.At(i, 0), got.Labels[0].Text[i], want)
		}
	}
}

func parquetOf[T any](t testing.TB, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	var file strings.Builder
	must(t, parquet.Write(&file, rows, options...))
	return file.String()
}

type listRow struct {
	X    float64   `parquet:"x"`
	List []float32 `parquet:"v,list"`
}

func TestParquetLists(t *testing.T) {
	even := parquetOf(t, []listRow{{7, nil}, {1, []float32{2, 3}}, {4, []float32{5, 6}}}, parquet.PageBufferSize(8))
	ragged := parquetOf(t, []listRow{{7, []float32{1, 2, 3}}, {1, []float32{2, 3}}})
	check(t, []readCase{
		{name: "one length", content: even, opt: files.Options{Missing: "zero"}, want: "x[7 1 4] v.1[0 2 5] v.2[0 3 6]"},
		{name: "an empty list", content: even, want: `error: row 1, column "v.1"`},
		{name: "two lengths", content: ragged, want: "error: --drop 'v.*'"},
		{name: "dropped", content: ragged, opt: files.Options{Drop: []string{"v.*"}}, want: "x[7 1]"},
		{name: "no rows", content: parquetOf(t, []listRow{}), want: "error: has no rows"},
	})
}

func TestParquetGroups(t *testing.T) {
	type withMap struct {
		X float64           `parquet:"x"`
		M map[int32]float64 `parquet:"m"`
	}
	type interval struct {
		Left  int64 `parquet:"left"`
		Right int64 `parquet:"right"`
	}
	type withInterval struct {
		X   float64  `parquet:"x"`
		Bin interval `parquet:"bin"`
	}
	mapped := parquetOf(t, []withMap{{7, map[int32]float64{1: 2, 3: 4}}, {1, map[int32]float64{1: 5, 3: 6}}})
	indexed := parquetOf(t, []withInterval{{7, interval{0, 10}}, {1, interval{10, 20}}}, parquet.KeyValueMetadata("pandas", `{"index_columns": ["bin"]}`))
	check(t, []readCase{
		{name: "a map", content: mapped, want: "error: --drop 'm.*'"},
		{name: "a dropped map", content: mapped, opt: files.Options{Drop: []string{"m.*"}}, want: "x[7 1]"},
		{name: "an index of intervals", content: indexed, want: "bin.left{0|10} bin.right{10|20} x[7 1]"},
	})
}

func TestLongKeysKeepTheirDigits(t *testing.T) {
	type row struct {
		Code int64   `parquet:"area_code"`
		X    float64 `parquet:"x"`
	}
	const want = "area_code{600000000000000001|7|600000000000000002} x[1.5 4 2]"
	check(t, []readCase{
		{name: "text", content: "area_code,x\n600000000000000001,1.5\n7,4\n600000000000000002,2\n", want: want},
		{name: "Parquet", content: parquetOf(t, []row{{600000000000000001, 1.5}, {7, 4}, {600000000000000002, 2}}), want: want},
	})
}

// A terse codec writes nothing for no bytes, as Spark does.
type terse struct{ compress.Codec }

func (c terse) Encode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Encode(dst, src)
}

// oldLZ4 writes LZ4 blocks under the code that the format has since given up.
type oldLZ4 struct{ compress.Codec }

func (oldLZ4) CompressionCodec() format.CompressionCodec { return format.Lz4 }

func TestParquetOfOtherWriters(t *testing.T) {
	type row struct {
		X float64  `parquet:"x"`
		Y *float32 `parquet:"y,optional"`
	}
	rows := []row{{X: 1.5}, {X: 4}}
	check(t, []readCase{
		{name: "an empty page", content: parquetOf(t, rows, parquet.Compression(terse{&parquet.Snappy})), want: "x[1.5 4]"},
		{name: "old LZ4", content: parquetOf(t, rows, parquet.Compression(oldLZ4{&parquet.Lz4Raw})), want: "x[1.5 4]"},
		{name: "a key without a value", content: parquetOf(t, rows, parquet.KeyValueMetadata("pandas", "")), want: "x[1.5 4]"},
		{name: "over the limit", content: parquetOf(t, make([]row, 100_000)), opt: files.Options{MaxMemory: 1 << 20}, want: "error: --max-memory"},
	})
}

func TestParquetIsWrittenPlain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(t, files.Write(t.Context(), path, files.Output{Labels: []table.Label{{Name: "town", Text: []string{"Aby", "Bree"}}}}))
	content, err := os.ReadFile(path)
	must(t, err)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	must(t, err)
	for _, pages := range file.Metadata().RowGroups[0].Columns[0].MetaData.EncodingStats {
		if pages.PageType != format.DataPage || pages.Encoding != format.Plain {
			t.Errorf("it has pages %+v", pages)
		}
	}
}

func FuzzParquet(f *testing.F) {
	for _, name := range []string{"types.parquet", "levels.parquet", "deltas.parquet", "pandas.parquet"} {
		f.Add([]byte(testdata(f, name)))
	}
	f.Add([]byte(parquetOf(f, []listRow{{7, nil}, {1, []float32{2, 3}}})))
	f.Fuzz(func(t *testing.T, content []byte) {
		checkSound(t, content, files.Options{Missing: "zero", MaxMemory: 1 << 26, Threads: 1})
	})
}

func BenchmarkParquet(b *testing.B) {
	for _, shape := range [][2]int{{100_000, 20}, {200, 10_000}} {
		b.Run(fmt.Sprintf("rows=%d/columns=%d", shape[0], shape[1]), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			values := mat.NewDense(shape[0], shape[1], nil)
			values.Apply(func(int, int, float64) float64 { return random.Float64() }, values)
			path := filepath.Join(b.TempDir(), "t.parquet")
			must(b, files.Write(b.Context(), path, files.Output{Names: (&table.Table{Matrix: values}).FeatureNames(), Values: values}))
			for b.Loop() {
				_, err := files.Read(b.Context(), path, files.Options{})
				must(b, err)
			}
		})
	}
}
