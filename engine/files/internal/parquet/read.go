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
	// batchCells are read from one field before the next has its turn, so that the rows stay in the cache.
	batchCells = 256
	// blockCells make a block of the grid, whose memory is given back as soon as it has been gathered.
	blockCells = 1 << 21
	// cellsPerByte is how many cells a file may claim for each of its bytes before it has shown them.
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

// readRowGroup reads as many rows at a time as can be believed, which is usually all. A field then
// holds pages only while its strip is being read, however many fields there are.
func readRowGroup(ctx context.Context, g *grid.Grid, file *file, group int, fields []*field, threads int) error {
	width := len(g.Columns)
	chunks := make([]*chunk, len(fields))
	defer func() { closeAll(chunks) }()
	for left := file.RowGroups()[group].NumRows(); left > 0; {
		rows := int(min(left, 1+max(blockCells, cellsPerByte*file.Size())/int64(width)))
		left -= int64(rows)
		values := g.Arena.Take(rows * width)[:rows*width]
		failures, err := parallel.Map(ctx, threads, len(fields), stripFields, func(_, lo, hi int) (err error) {
			defer source.RecoverDamage(&err)
			for k := lo; k < hi; k++ {
				if chunks[k] == nil {
					chunks[k] = file.openChunk(fields[k], group)
				}
				if column := &fields[k].columns[0]; column.Verbatim {
					column.Text = slices.Grow(column.Text, rows)
				}
			}
			if left == 0 {
				defer closeAll(chunks[lo:hi])
			}
			return readStrip(ctx, chunks[lo:hi], values, width, g.Rows)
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
	rows := len(values) / width
	buffer := make([]float64, batchCells)
	for lo := 0; lo < rows; lo += batchCells {
		hi := min(lo+batchCells, rows)
		for _, c := range chunks {
			var err error
			if c.field.isList {
				err = readLists(c, values[lo*width:hi*width], width, first+lo)
			} else {
				err = readScalars(c, buffer[:hi-lo], values[lo*width:], width, first+lo)
			}
			if err != nil {
				return fmt.Errorf("column %q: %w", c.field.name, err)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// readScalars reads as many rows as the buffer holds, puts them in their column, and lists the holes.
func readScalars(c *chunk, buffer, values []float64, width, first int) error {
	if err := c.read(buffer, first); err != nil {
		return err
	}
	values = values[c.field.first:]
	for i, value := range buffer {
		values[i*width] = value
	}
	if grid.AllFinite(buffer) {
		return nil
	}
	column := &c.field.columns[0]
	for i, value := range buffer {
		if !vec.Finite(value) {
			column.Holes = append(column.Holes, int32(first+i))
		}
	}
	return nil
}

// readLists reads a list into each row of values, and lists the holes.
func readLists(c *chunk, values []float64, width, first int) error {
	f := c.field
	for i := range len(values) / width {
		list := values[i*width+f.first:][:len(f.columns)]
		if err := c.readList(list); err != nil {
			return err
		}
		if grid.AllFinite(list) {
			continue
		}
		for k, value := range list {
			if !vec.Finite(value) {
				f.columns[k].Holes = append(f.columns[k].Holes, int32(first+i))
			}
		}
	}
	return nil
}
