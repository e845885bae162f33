package parquet

// This file turns the values of one field in one row group, which the library decodes, into cells.

import (
	"errors"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A chunk reads the values of a field in order. Nulls and empty lists are values too, and each row
// starts with a value of repetition level 0.
type chunk struct {
	field   *field
	values  parquet.ValueReader
	widened bool // whether int32 come as int64; see hasNarrowDeltas
	buffer  [batchRows]parquet.Value
	pending []parquet.Value // the part of the buffer that is yet to be used
	err     error           // that ended the values
}

// openChunk starts to read a field in a row group that begins with the given row.
func (f *file) openChunk(of *field, group, row int) *chunk {
	c := &chunk{field: of}
	if of.leaf == nil || of.unwanted {
		c.values = parquet.ValueReaderFunc(func(values []parquet.Value) (int, error) {
			for k := 0; k < len(values) && !of.unwanted; k++ { // The values of an unwanted field stay null.
				values[k] = parquet.Int64Value(of.counted.at(row))
				row++
			}
			return len(values), nil
		})
		return c
	}
	described := f.File
	if c.widened = hasNarrowDeltas(f.chunkInfo(of, group)); c.widened {
		described = f.widened
	}
	stored := described.RowGroups()[group].ColumnChunks()[of.leaf.Index()].(*parquet.FileColumnChunk)
	c.values = parquet.NewColumnChunkValueReader(chunkIn{stored, f.content})
	return c
}

// more reports whether a value is pending, and reads on if none is.
func (c *chunk) more() bool {
	if len(c.pending) == 0 && c.err == nil {
		var count int
		count, c.err = c.values.ReadValues(c.buffer[:])
		c.pending = c.buffer[:count]
	}
	return len(c.pending) > 0
}

// firstListLength returns the length of the first list that is more than a null, or 0 if there is none.
func (c *chunk) firstListLength() (int, error) {
	length, hasValue := 0, false
	for ; c.more(); c.pending = c.pending[1:] {
		if c.pending[0].RepetitionLevel() == 0 {
			if hasValue || length > 1 {
				return length, nil
			}
			length = 0
		}
		hasValue = hasValue || !c.pending[0].IsNull()
		length++
	}
	if !errors.Is(c.err, io.EOF) {
		return 0, source.Damaged(c.err)
	}
	if hasValue || length > 1 {
		return length, nil
	}
	return 0, nil
}

// read fills the field's columns in some rows of the given width, which start with row first.
func (c *chunk) read(rows []float64, width, first int) error {
	f := c.field
	for i := range len(rows) / width {
		if !c.more() {
			return source.Damaged(c.err)
		}
		cells := rows[i*width+f.first:]
		if !f.isList {
			cells[0], c.pending = c.cell(&c.pending[0], 0, first+i), c.pending[1:]
		} else if err := c.readList(cells[:len(f.columns)], first+i); err != nil {
			return err
		}
	}
	return nil
}

// readList fills cells with the next row's list, or with NaN if that is null or empty.
func (c *chunk) readList(cells []float64, row int) error {
	length := 0
	for ; length == 0 || c.more() && c.pending[0].RepetitionLevel() > 0; length++ {
		if length == len(cells) {
			return c.field.errLists()
		}
		cells[length] = c.cell(&c.pending[0], length, row)
		c.pending = c.pending[1:]
	}
	if length < len(cells) && (length > 1 || !math.IsNaN(cells[0])) {
		return c.field.errLists()
	}
	for k := length; k < len(cells); k++ {
		cells[k] = c.cell(new(parquet.NullValue()), k, row)
	}
	return nil
}

// cell returns the number of a value in the field's column k, or NaN. It gives the column the value's
// text, if it keeps that, and lists a hole.
func (c *chunk) cell(value *parquet.Value, k, row int) (cell float64) {
	if c.widened && !value.IsNull() {
		*value = parquet.Int32Value(int32(value.Int64()))
	}
	text := ""
	if c.field.show != nil && !value.IsNull() {
		text = c.field.show(*value)
	}
	switch kind := value.Kind(); {
	case kind == parquet.Float: // Its shortest text would read as another float64.
		cell = float64(value.Float())
	case kind == parquet.Double:
		cell = value.Double()
	case c.field.show != nil || value.IsNull():
		cell = number.ParseOrNaN(text, number.Point)
	case kind == parquet.Int32:
		cell = float64(value.Int32())
	default:
		cell = float64(value.Int64())
	}
	column := &c.field.columns[k]
	if column.Verbatim {
		column.Text = append(column.Text, text)
	}
	if !vec.Finite(cell) {
		column.Holes = append(column.Holes, int32(row))
	}
	return cell
}

// close gives the library's buffers back for reuse.
func (c *chunk) close() {
	if values, ok := c.values.(io.Closer); ok {
		_ = values.Close() // It was only read.
	}
}
