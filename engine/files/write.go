package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/disk"
	"github.com/diffmap/diffmap/internal/npy"
)

// An Output is a table of results. Its columns are Labels, then Text, then Values.
type Output struct {
	Labels   []table.Label // from the input; one whose name is taken gets "_input" added
	Text     []table.Label // results that are text, such as a class
	Names    []string      // of the columns of Values
	Values   mat.Matrix    // may be nil; NaN is an empty cell, or NA if the line would be blank
	Integers []string      // the Names that Parquet stores as integers; text never shows a ".0"
	Threads  int           // 0 means all cores
}

// Write writes out to path, whole or not at all, in the format that its extension names: .csv or
// .tsv, either also with .gz or .zst, .parquet, or .npy, which holds Values alone.
func Write(ctx context.Context, path string, out Output) error {
	if err := checkFormat(path); err != nil {
		return err
	}
	return writeFile(ctx, path, func(w io.Writer) error {
		switch format, _ := extensions(path); format {
		case ".npy":
			return writeArray(w, out.Values)
		case ".parquet":
			return writeParquet(ctx, w, out)
		case ".tsv":
			return writeText(ctx, w, out, '\t')
		}
		return WriteCSV(ctx, w, out)
	})
}

// CheckOutput reports whether Write knows the format of path, and may write there.
func CheckOutput(path string) error { return cmp.Or(checkFormat(path), disk.Check(path)) }

func checkFormat(path string) error {
	format, compression := extensions(path)
	known := format == ".csv" || format == ".tsv" || compression == "" && (format == ".npy" || format == ".parquet")
	if !known && !disk.IsStream(path) {
		return fmt.Errorf("cannot tell the format of %s: end it in .csv, .tsv (either also with .gz or .zst), .npy or .parquet", path)
	}
	return nil
}

// extensions splits the end of a name such as map.csv.gz.
func extensions(path string) (format, compression string) {
	path = strings.ToLower(path)
	if last := filepath.Ext(path); last == ".gz" || last == ".zst" {
		compression = last
	}
	return filepath.Ext(strings.TrimSuffix(path, compression)), compression
}

// writeFile writes atomically, and compresses as the extension says.
func writeFile(ctx context.Context, path string, write func(io.Writer) error) error {
	return disk.WriteAtomic(path, func(w io.Writer) (err error) {
		var compressor io.WriteCloser
		switch _, compression := extensions(path); compression {
		case ".gz":
			compressor = gzip.NewWriter(w)
		case ".zst":
			if compressor, err = zstd.NewWriter(w); err != nil {
				return err
			}
		}
		if compressor == nil {
			return cmp.Or(write(w), ctx.Err())
		}
		return cmp.Or(write(compressor), compressor.Close(), ctx.Err())
	})
}

func writeArray(w io.Writer, values mat.Matrix) error {
	if values == nil {
		return errors.New("an .npy file holds numbers alone, and this result has none; write .csv or .parquet")
	}
	rows, columns := values.Dims()
	dense, ok := values.(*mat.Dense)
	if !ok || dense.RawMatrix().Stride != columns {
		dense = mat.DenseCopyOf(values)
	}
	return npy.Write(w, npy.Array{Shape: []int{rows, columns}, Data: dense.RawMatrix().Data[:rows*columns]})
}

// layout checks that the parts of o fit, and returns its text columns, the names of all columns
// and the number of rows.
func (o Output) layout() (text []table.Label, names []string, rows int, err error) {
	text = slices.Concat(o.Labels, o.Text)
	columns := 0
	if o.Values != nil {
		rows, columns = o.Values.Dims()
	} else if len(text) > 0 {
		rows = len(text[0].Text)
	}
	if columns != len(o.Names) {
		return nil, nil, 0, fmt.Errorf("the output has %d names for %d columns", len(o.Names), columns)
	}
	for _, label := range text {
		if len(label.Text) != rows || label.Values != nil && len(label.Values) != rows {
			return nil, nil, 0, fmt.Errorf("label %q does not have the output's %d rows", label.Name, rows)
		}
		names = append(names, label.Name)
	}
	names = append(names, o.Names...)
	taken := map[string]bool{}
	for j := range slices.Backward(names) { // Results come last, and keep their names.
		for taken[strings.ToLower(names[j])] && j < len(o.Labels) {
			names[j] += "_input"
		}
		taken[strings.ToLower(names[j])] = true
	}
	return text, names, rows, nil
}
