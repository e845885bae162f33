// Package parquet decodes Parquet files. The library decodes the pages. This package decides what
// each column's type means (field.go, types.go), also by what pandas and Arrow have noted in the file
// (pandas.go, arrow.go), and turns the columns into the rows of a grid (read.go, chunk.go).
package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
)

// signature starts and ends a Parquet file.
const signature = "PAR1"

// Magic starts a Parquet file: its signature, and the first byte of a Thrift structure.
const Magic = signature + "\x15"

const (
	// stripFields are read by one worker side by side, which fills a cache line of each row.
	stripFields = 8
	// batchRows are read from one field before the next has its turn, so that the rows stay in the cache.
	batchRows = 256
	// A file may claim freeCells, or cellsPerByte for each of its bytes, before they have been decoded.
	freeCells, cellsPerByte = 1 << 21, 16
)

// Read decodes the file that in holds.
func Read(ctx context.Context, in *source.Input) (g *grid.Grid, err error) {
	defer source.RecoverDamage(&err)
	file, err := open(in)
	if err != nil {
		return nil, err
	}
	if file.rows() == 0 {
		return nil, errors.New("the table has no rows")
	}
	fields, err := file.fields(readPandasNotes(file))
	if err != nil {
		return nil, err
	}
	g, err = newGrid(fields, in.Hint)
	if err != nil {
		return nil, err
	}
	if file.rows()*float64(len(g.Columns)) > source.MaxExpanded/8 {
		return nil, fmt.Errorf("it expands to more than the limit of %d GiB", source.MaxExpanded>>30)
	}
	if err := in.Afford(file.footerBytes + vec.SumOf(fields, file.cellBytes)); err != nil {
		return nil, err
	}
	values, err := file.readValues(ctx, in, fields, len(g.Columns))
	if err != nil {
		return nil, err
	}
	// A column of words alone is not marked as a label, so that it can hold answers, as in a file of text.
	for _, f := range fields {
		c := &f.columns[0]
		c.Identifier = f.role == identity || f.role == category && len(c.Holes) < len(c.Text)
	}
	return g, grid.SetRows(g, values)
}

// readValues returns the rows of all row groups, which have the given width.
func (f *file) readValues(ctx context.Context, in *source.Input, fields []*field, width int) (values []float64, err error) {
	values = in.Room(f.rows() * float64(width))
	for group, described := range f.RowGroups() {
		chunks := make([]*chunk, len(fields))
		for left := described.NumRows(); left > 0; {
			rows := min(left, 1+max(freeCells, cellsPerByte*f.Size())/int64(width)) // usually all
			left -= rows
			start := len(values)
			if values, err = in.Extend(values, int(rows)*width); err != nil {
				return nil, err
			}
			failures, err := parallel.Map(ctx, in.Threads, len(fields), stripFields, func(_, lo, hi int) (err error) {
				defer source.RecoverDamage(&err)
				for k := lo; k < hi && chunks[k] == nil; k++ {
					chunks[k] = f.openChunk(fields[k], group, start/width)
				}
				err = readStrip(ctx, chunks[lo:hi], values[start:], width, start/width)
				for k := lo; k < hi && left == 0; k++ { // A field holds pages only while it is being read.
					chunks[k].close()
					chunks[k] = nil
				}
				return err
			})
			if err := cmp.Or(err, cmp.Or(failures...)); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// readStrip fills some fields' columns of values, whose rows have the given width and start with row first.
func readStrip(ctx context.Context, chunks []*chunk, values []float64, width, first int) error {
	for batch := range slices.Chunk(values, batchRows*width) {
		for _, c := range chunks {
			if err := c.read(batch, width, first); err != nil {
				return fmt.Errorf("column %q: %w", c.field.name, err)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		first += batchRows
	}
	return nil
}
