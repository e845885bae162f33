package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
)

// readParquet reads the columns side by side, a block of rows at a time, so that memory is taken
// only for rows that are really there.
func readParquet(ctx context.Context, in *input, opt Options) (g *grid, err error) {
	defer recoverDamage(&err)
	content, err := in.whole()
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, errDamaged(err)
	}
	var names []string
	for _, path := range file.Schema().Columns() {
		names = append(names, strings.Join(path, "."))
	}
	if len(names) == 0 {
		return nil, errNoNumbers
	}
	if g, err = newGrid(names, true, opt); err != nil {
		return nil, err
	}
	sources := make([]parquetSource, len(names))
	// The file's own list of leaves, unlike the library's schema, has all logical types.
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for j, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		c := &g.columns[j]
		if leaf.MaxRepetitionLevel > 0 && !c.asked.drop {
			return nil, fmt.Errorf("column %q holds lists; spread them over columns, or give --drop '%s.*'", path[0], path[0])
		}
		logical := elements[j].LogicalType.Value
		if converted := leaf.Node.Type().LogicalType(); logical == nil && converted != nil { // from an old writer
			logical = converted.Value
		}
		sources[j] = newParquetSource(c, leaf.Node.Type().Kind(), logical)
	}
	for _, group := range file.RowGroups() {
		if err := readRowGroup(ctx, g, group, sources, opt.Threads); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// recoverDamage turns the library's panics on damaged files into errors.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = errDamaged(fmt.Errorf("%v", cause))
	}
}

func readRowGroup(ctx context.Context, g *grid, group parquet.RowGroup, sources []parquetSource, threads int) error {
	const (
		strip = 8   // columns for one worker: a cache line of each row
		batch = 256 // rows that it reads from one column before it turns to the next
	)
	width := len(sources)
	for j, chunk := range group.ColumnChunks() {
		sources[j].values = parquet.NewColumnChunkValueReader(chunk)
		defer sources[j].values.Close() //nolint:errcheck // only read
	}
	for left := group.NumRows(); left > 0; {
		rows := int(min(left, int64(max(64, 1<<21/width))))
		if int64(g.rows+rows)*int64(width) > maxExpanded/8 {
			return fmt.Errorf("it expands to more than the limit of %d GiB", maxExpanded>>30)
		}
		values := pages.Make[float64](rows * width)
		pages.Take(values)
		failures, err := parallel.Map(ctx, threads, width, strip, func(_, lo, hi int) (err error) {
			defer recoverDamage(&err)
			var buffer [batch]parquet.Value
			for i := 0; i < rows; i += batch {
				for j := lo; j < hi && err == nil; j++ {
					err = sources[j].read(buffer[:min(batch, rows-i)], values[i*width+j:], width, g.rows+i)
				}
			}
			return err
		})
		if err = cmp.Or(err, cmp.Or(failures...), addRows(g, values, block{})); err != nil {
			return err
		}
		left -= int64(rows)
	}
	return nil
}

// A parquetSource fills a column of the grid.
type parquetSource struct {
	*column
	values parquet.ColumnChunkValueReader
	format func(parquet.Value) string // nil for plain numbers that are not needed as text
}

func newParquetSource(c *column, kind parquet.Kind, logical format.LogicalTypeValue) parquetSource {
	format, numeric := parquetFormat(kind, logical)
	c.tag = c.tag || !numeric
	if format == nil && c.needsText() {
		format = parquet.Value.String // exact even for 64-bit identifiers
		if kind == parquet.Double {
			format = func(v parquet.Value) string { return string(table.AppendNumber(nil, v.Double())) }
		}
	}
	c.verbatim = format != nil
	return parquetSource{column: c, format: format}
}

// read takes len(buffer) values for the rows from first on, and puts their numbers stride apart in dst.
func (s *parquetSource) read(buffer []parquet.Value, dst []float64, stride, first int) error {
	if s.asked.drop && !s.asked.tested {
		for i := range buffer {
			dst[i*stride], s.holes = math.NaN(), append(s.holes, int32(first+i))
		}
		return nil
	}
	for done := 0; done < len(buffer); {
		n, err := s.values.ReadValues(buffer[done:])
		if n == 0 || err != nil && !errors.Is(err, io.EOF) {
			return errDamaged(fmt.Errorf("column %q: %w", s.name, cmp.Or(err, io.ErrNoProgress)))
		}
		for i := done; i < done+n; i++ {
			value := s.number(&buffer[i])
			if dst[i*stride] = value; value*0 != 0 {
				s.holes = append(s.holes, int32(first+i))
			}
		}
		done += n
	}
	return nil
}

// number returns v as a number, or NaN, and keeps its text if that is needed.
func (s *parquetSource) number(v *parquet.Value) float64 {
	if s.format != nil {
		text := ""
		if !v.IsNull() {
			text = s.format(*v)
		}
		s.text = append(s.text, text)
		if v.Kind() != parquet.Float { // whose shortest text reads as another float64
			if value, ok := number.Parse(text, number.Point); ok {
				return value
			}
			return math.NaN()
		}
	}
	switch v.Kind() {
	case parquet.Double:
		return v.Double()
	case parquet.Float:
		return float64(v.Float())
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	}
	return math.NaN() // null
}
