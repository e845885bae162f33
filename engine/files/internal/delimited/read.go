// Package delimited decodes text whose cells lie between delimiters, and finds the table among the
// titles, headers and comments of such a text or of a sheet.
//
// A sample from the start gives the delimiter (delimiter.go), the layout (layout.go) and the decimal
// mark, which together are a plan (plan.go). The text is then parsed in parallel, each chunk into a
// part (parse.go, part.go), and the parts are merged into a grid (merge.go).
package delimited

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

const (
	sampleSize  = 128 << 10 // bytes of text from which the layout is found,
	sampleLines = 12        // or as many as these lines take
)

// Read decodes delimited text.
func Read(ctx context.Context, in *source.Input) (*grid.Grid, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding, err := htmlindex.Get(in.Encoding); err == nil {
		decoder = encoding.NewDecoder()
	}
	text := transform.NewReader(in, unicode.BOMOverride(decoder))
	p, firstRows, err := planText(text, in.Request)
	if err != nil {
		return nil, err
	}
	body := &body{plan: p, in: in, line: p.firstLine}
	parser := source.Parser[*part]{Whole: func(text []byte) int { return wholeRecords(text, p.delimiter) }, Start: body.start, Collect: body.collect}
	if err := parser.Parse(ctx, io.MultiReader(bytes.NewReader(firstRows), text), in.Threads); err != nil {
		return nil, err
	}
	return p.merge(body.parts, body.values)
}

// planText finds the layout from the start of a text. It returns what it has read from the first row of data on.
func planText(text io.Reader, opt source.Request) (*plan, []byte, error) {
	var sample []byte
	ended := false
	for size := 2 * sampleSize; !ended && size <= source.MaxLine && source.CountLines(sample) < sampleLines; size *= 2 {
		more, err := io.ReadAll(io.LimitReader(text, int64(size-len(sample))))
		if err != nil {
			return nil, nil, err
		}
		sample = append(sample, more...)
		ended = len(sample) < size
	}
	const startBytes = 512 // UTF-16 has a zero in every other byte, and a quarter of these shows it.
	switch start := sample[:min(len(sample), startBytes)]; {
	case len(bytes.TrimSpace(sample)) == 0 && ended:
		return nil, nil, errors.New("the file is empty")
	case bytes.Count(start, []byte{0}) > len(start)/4:
		return nil, nil, notice.Refusef(grid.Unreadable, "this is not text; if it is UTF-16 without a byte order mark, give {encoding utf-16le}")
	case !ended && source.CountLines(sample) < 2:
		return nil, nil, source.ErrLongLine
	}
	delimiter := opt.Delimiter
	if delimiter == "" {
		delimiter = string(findDelimiter(sample, ended, opt.Decimal))
	}
	records, err := sampleRecords(sample, delimiter[0], sampleSize, ended)
	if len(records) > 0 {
		err = cmp.Or(checkEncoding(sample[:records[len(records)-1].offset], 1), err)
	}
	if err != nil {
		return nil, nil, err
	}
	p, body, err := newPlan(records, delimiter[0], opt)
	if err != nil {
		return nil, nil, err
	}
	return p, sample[body[0].offset:], nil
}

// ErrNotUTF8 is the cause of a refusal that a given encoding would avoid.
var ErrNotUTF8 = errors.New("not UTF-8")

// checkEncoding checks a text whose first line has the given number.
func checkEncoding(text []byte, line int) error {
	if utf8.Valid(text) {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return inLine(line+source.CountLines(text[:at]),
				notice.Refusef(grid.Unreadable, "byte 0x%X is %w; give the file's encoding, such as {encoding latin1}", text[at], ErrNotUTF8))
		}
		at += size
	}
}

// A Row is the cells of one row of a sheet.
type Row struct {
	Line  int // from 1
	Cells []string
}

// Numbers counts the cells that are numbers, with either decimal mark.
func (row Row) Numbers() int {
	r := record{cells: row.Cells}
	r.classify()
	return r.numbers
}

// ReadRows finds the table in the rows of a sheet, which all have the same number of cells.
func ReadRows(rows []Row, opt source.Request) (*grid.Grid, error) {
	records := vec.Map(rows, func(row Row) record { return record{line: row.Line, cells: row.Cells} })
	p, body, err := newPlan(records, 0, opt)
	if err != nil {
		return nil, err
	}
	cells := len(body) * len(body[0].cells)
	all := p.newPart(make([]float64, 0, cells), len(body), cells)
	for _, r := range body {
		all.addRecord(r)
	}
	if all.err != nil {
		return nil, all.err
	}
	return p.merge([]*part{all}, all.values)
}
