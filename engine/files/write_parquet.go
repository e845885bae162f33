package files

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

// rowGroupRows bounds the rows that the writer holds in memory.
const rowGroupRows = 1 << 20

// orderedGroup is a parquet.Group whose fields keep their order rather than the alphabet's.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// A parquetColumn is a type, and the values of that type by row.
type parquetColumn struct {
	node parquet.Node
	at   func(i int) parquet.Value
}

func writeParquet(ctx context.Context, w io.Writer, out Output) error {
	labels, names, rows, err := out.layout()
	if err != nil {
		return err
	}
	columns := vec.Map(labels, labelColumn)
	for j, name := range out.Names {
		columns = append(columns, numberColumn(slices.Contains(out.Integers, name), func(i int) float64 { return out.Values.At(i, j) }))
	}
	var schema orderedGroup
	for j, column := range columns {
		schema.fields = append(schema.fields, parquet.Group{names[j]: parquet.Optional(column.node)}.Fields()...)
	}
	// Plain values in pages of the first version are what every reader knows.
	writer := parquet.NewWriter(w, parquet.NewSchema("table", schema), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowGroupRows),
		parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1))
	const batchCells = 4096 // Each call of the writer costs as much as many cells.
	batch := make([]parquet.Row, max(1, batchCells/len(columns)))
	for first := 0; first < rows; first += len(batch) {
		batch = batch[:min(len(batch), rows-first)]
		for k := range batch {
			batch[k] = batch[k][:0]
			for j, column := range columns {
				value := column.at(first + k)
				defined := 1 // the definition level
				if value.IsNull() {
					defined = 0
				}
				batch[k] = append(batch[k], value.Level(0, defined, j))
			}
		}
		_, err := writer.WriteRows(batch)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return writer.Close()
}

// labelColumn stores a label as numbers if that loses nothing, and otherwise as text.
func labelColumn(label table.Label) parquetColumn {
	numeric := label.Values != nil
	whole := true
	for i, value := range label.Values {
		numeric = numeric && number.Format(value) == label.Text[i]
		whole = whole && (math.IsNaN(value) || number.IsWhole(value) && math.Abs(value) <= number.MaxExact)
	}
	if numeric {
		return numberColumn(whole, func(i int) float64 { return label.Values[i] })
	}
	return parquetColumn{parquet.String(), func(i int) parquet.Value { return parquet.ByteArrayValue([]byte(label.Text[i])) }}
}

func numberColumn(whole bool, at func(i int) float64) parquetColumn {
	node := parquet.Leaf(parquet.DoubleType)
	if whole {
		node = parquet.Int(64)
	}
	return parquetColumn{node, func(i int) parquet.Value {
		switch value := at(i); {
		case math.IsNaN(value):
			return parquet.NullValue()
		case whole:
			return parquet.Int64Value(int64(value))
		default:
			return parquet.DoubleValue(value)
		}
	}}
}
