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
	// blockCells make a block of the grid, whose memory is given back as soon as it has been gathered.
	blockCells = 1 << 21
	// cellsPerByte is how many cells a file may claim for each of its bytes before they have been decoded.
	cellsPerByte = 16
)

// Read decodes the file that in holds.
func Read(ctx context.Context, in *source.Input, opt source.Request) (g *grid.Grid, err error) {
	defer source.RecoverDamage(&err)
	file, err := open(in)
	if err != nil {
		return nil, err
	}
	if file.rows() == 0 {
		return nil, errors.New("the table has no rows")
	}
	notes := readPandasNotes(file)
	fields, err := file.fields(notes)
	if err != nil {
		return nil, err
	}
	g, err = newGrid(fields, opt.Wish)
	if err != nil {
		return nil, err
	}
	cells := file.rows() * float64(len(g.Columns))
	if cells > source.MaxExpanded/8 {
		return nil, fmt.Errorf("it expands to more than the limit of %d GiB", source.MaxExpanded>>30)
	}
	needed := file.footerBytes
	for _, f := range fields {
		needed += f.bytes(file)
	}
	if err := in.Afford(needed); err != nil {
		return nil, err
	}
	g.Arena = grid.NewArena(cells)
	for group := range file.RowGroups() {
		if err := readRowGroup(ctx, g, file, group, fields, opt.Threads); err != nil {
			return nil, err
		}
	}
	for _, f := range fields {
		f.settleRole()
	}
	return g, nil
}

// readRowGroup takes memory for no more rows at a time than the file's size makes plausible, which is
// usually all. A field then holds pages only while its strip is being read.
func readRowGroup(ctx context.Context, g *grid.Grid, file *file, group int, fields []*field, threads int) error {
	width := len(g.Columns)
	chunks := make([]*chunk, len(fields))
	for left := file.RowGroups()[group].NumRows(); left > 0; {
		rows := int(min(left, 1+max(blockCells, cellsPerByte*file.Size())/int64(width)))
		left -= int64(rows)
		values := g.Arena.Take(rows * width)[:rows*width]
		failures, err := parallel.Map(ctx, threads, len(fields), stripFields, func(_, lo, hi int) (err error) {
			defer source.RecoverDamage(&err)
			for k := lo; k < hi && chunks[k] == nil; k++ {
				chunks[k] = file.openChunk(fields[k], group, g.Rows)
			}
			err = readStrip(ctx, chunks[lo:hi], values, width, g.Rows)
			for k := lo; k < hi && left == 0; k++ {
				chunks[k].close()
				chunks[k] = nil
			}
			return err
		})
		if err := cmp.Or(err, cmp.Or(failures...)); err != nil {
			return err
		}
		for block := range slices.Chunk(values, (1+blockCells/width)*width) {
			if err := grid.AddRows(g, block, nil); err != nil {
				return err
			}
		}
	}
	return nil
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
