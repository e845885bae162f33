// Package files reads tables and graphs from the files people have, and writes results.
package files

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn"
)

// Read reads the table at path, or on standard input if path is "-".
func Read(ctx context.Context, path string, opt Options) (*table.Table, error) {
	if path == "-" {
		return ReadFrom(ctx, os.Stdin, opt)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	format, compression := extensions(path)
	if format == ".npy" {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		a, err := npy.Read(file, info.Size())
		if err != nil || len(a.Shape) != 2 {
			return nil, fmt.Errorf("%s is not a matrix: %w", path, err)
		}
		t := &table.Table{}
		switch data := a.Data.(type) {
		case []float32:
			t.Matrix, err = knn.NewPoints(a.Shape[0], a.Shape[1], data)
		case []uint8:
			t.Matrix, err = knn.NewPoints(a.Shape[0], a.Shape[1], data)
		default:
			t.Matrix = mat.NewDense(a.Shape[0], a.Shape[1], npy.As[float64](a))
		}
		return t, err
	}
	var r io.Reader = file
	if compression == ".gz" {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	if format == ".tsv" {
		opt.Delimiter = "tab"
	}
	return ReadFrom(ctx, r, opt)
}

// ReadFrom reads a table from r.
func ReadFrom(ctx context.Context, r io.Reader, opt Options) (*table.Table, error) {
	reader := csv.NewReader(bufio.NewReader(r))
	if d := opt.delimiter(); d != "" {
		reader.Comma = rune(d[0])
	}
	names, err := reader.Read()
	if err != nil {
		return nil, err
	}
	labels, err := table.Match(names, slices.Concat(opt.Labels, opt.Keep))
	if err != nil {
		return nil, err
	}
	t, rows, isLabel := &table.Table{}, 0, make([]bool, len(names))
	var data []float64
	for ; ctx.Err() == nil; rows++ {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		k := 0
		for j, cell := range record {
			value, err := strconv.ParseFloat(cell, 64)
			if rows == 0 {
				isLabel[j] = err != nil || slices.Contains(labels, j) || names[j] == "id" || names[j] == "year" || len(cell) > 1 && cell[0] == '0' && cell[1] != '.'
				if !isLabel[j] {
					t.Names = append(t.Names, names[j])
				} else if t.Labels = append(t.Labels, table.Label{Name: names[j]}); err == nil {
					t.Labels[k].Values = []float64{}
				}
			}
			if isLabel[j] {
				if t.Labels[k].Text = append(t.Labels[k].Text, strings.Clone(cell)); t.Labels[k].Values != nil {
					t.Labels[k].Values = append(t.Labels[k].Values, value)
				}
				k++
			} else if data = append(data, value); err != nil {
				return nil, fmt.Errorf("row %d, column %q: %w", rows+1, names[j], err)
			}
		}
	}
	if len(data) == 0 {
		return nil, errors.New("the table has no numbers")
	}
	t.Matrix = mat.NewDense(rows, len(t.Names), data)
	return t, ctx.Err()
}
