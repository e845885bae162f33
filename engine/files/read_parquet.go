package files

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/files/internal/pages"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/npy"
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
	for j, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		c := &g.columns[j]
		if leaf.MaxRepetitionLevel > 0 && !c.asked.drop {
			return nil, fmt.Errorf("column %q holds lists; spread them over columns, or give --drop '%s.*'", path[0], path[0])
		}
		sources[j] = newParquetSource(c, leaf.Node.Type())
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
		values := make([]float64, rows*width)
		pages.Prepare(values)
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
		if err = cmp.Or(err, cmp.Or(failures...), g.addValues(values)); err != nil {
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

func newParquetSource(c *column, kind parquet.Type) parquetSource {
	format, numeric := parquetFormat(kind)
	c.tag = c.tag || !numeric
	if format == nil && c.needsText() {
		format = parquet.Value.String // exact even for 64-bit identifiers
		if kind.Kind() == parquet.Double {
			format = func(v parquet.Value) string { return string(table.AppendNumber(nil, v.Double())) }
		}
	}
	c.verbatim = format != nil
	return parquetSource{column: c, format: format}
}

// parquetFormat returns how to print the values of a type, unless they are plain numbers.
func parquetFormat(kind parquet.Type) (text func(parquet.Value) string, numeric bool) {
	var logical format.LogicalTypeValue
	if kind.LogicalType() != nil {
		logical = kind.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.DateType:
		return func(v parquet.Value) string { return formatTime(time.Unix(86400*int64(v.Int32()), 0).UTC()) }, false
	case *format.TimestampType:
		return func(v parquet.Value) string { return formatTime(sinceEpoch(v.Int64(), logical.Unit)) }, false
	case *format.TimeType:
		return func(v parquet.Value) string { return sinceEpoch(v.Int64(), logical.Unit).Format("15:04:05.999999999") }, false
	case *format.DecimalType:
		return func(v parquet.Value) string { return formatDecimal(v, int(min(max(logical.Scale, 0), 76))) }, true
	case *format.Float16Type:
		return func(v parquet.Value) string {
			return string(table.AppendNumber(nil, float64(npy.Half(binary.LittleEndian.Uint16(v.ByteArray())))))
		}, true
	case *format.UUIDType:
		return func(v parquet.Value) string { return hex.EncodeToString(v.ByteArray()) }, false
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth >= 32 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64()&(1<<logical.BitWidth-1), 10) }, true
		}
	}
	switch kind.Kind() {
	case parquet.Int32, parquet.Int64, parquet.Float, parquet.Double:
		return nil, true
	case parquet.Int96: // an old timestamp: nanoseconds, then the Julian day
		return func(v parquet.Value) string {
			t := v.Int96()
			return formatTime(time.Unix(86400*(int64(t[2])-2440588), int64(t[1])<<32|int64(t[0])).UTC())
		}, false
	}
	return parquet.Value.String, false
}

func sinceEpoch(ticks int64, unit format.TimeUnit) time.Time {
	perSecond := int64(time.Second / unit.Value.Duration())
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(unit.Value.Duration())).UTC()
}

func formatDecimal(v parquet.Value, scale int) string {
	digits := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(int64Of(v))
	} else if raw := v.ByteArray(); digits.SetBytes(raw).Bit(max(0, 8*len(raw)-1)) == 1 { // two's complement
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return new(big.Rat).SetFrac(digits, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}

func int64Of(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// read takes len(buffer) values for the rows from first on, and puts their numbers stride apart in dst.
func (s *parquetSource) read(buffer []parquet.Value, dst []float64, stride, first int) error {
	if s.asked.drop && !s.asked.tested {
		for i := range buffer {
			s.holes = append(s.holes, int32(first+i))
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
