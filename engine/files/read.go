// Package files reads tables and graphs from the files people have, and writes results.
//
// It only decodes and encodes. The decoder of each format, a package under this one, returns a
// grid of cells, and package table decides what they mean: which columns are labels, which rows
// are data, what happens to missing cells. Whatever is left out is told in the table's Notices, and
// whatever is ambiguous is an error that names the option to give.
package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/files/internal/workbook"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/hook"
	"github.com/diffmap/diffmap/internal/words"
)

// The codes of this package's notices. Package table declares those on what the cells mean.
const (
	Layout       = grid.Layout           // where in its file a table was found
	Unreadable   = grid.Unreadable       // a file cannot be read, or not in one way only
	Uncalculated = workbook.Uncalculated // a workbook does not store the results of its formulas
)

// tables gives decoded cells their meaning, which is no part of the public API of package table.
var tables = hook.Tables.(interface {
	Build(context.Context, grid.Input, table.Options) (*table.Table, error)
	Inspect(context.Context, grid.Input, table.Options) (*table.Inspection, error)
	Annotate(context.Context, *table.Table, grid.Input, table.Options) (*table.Table, error)
})

// Read reads the table at path, or on standard input if path is "-". It may be delimited text, an
// .xlsx workbook, Parquet, .npy or .npz, and compressed by gzip or zstd; the content decides.
func Read(ctx context.Context, path string, opt Options) (*table.Table, error) {
	return source.FromPath(ctx, path, func(r io.Reader) (*table.Table, error) { return ReadFrom(ctx, r, opt) })
}

// ReadFrom is like Read for the content of r.
func ReadFrom(ctx context.Context, r io.Reader, opt Options) (*table.Table, error) {
	in, err := input(ctx, r, opt)
	if err != nil {
		return nil, err
	}
	return tables.Build(ctx, in, opt.table())
}

// Inspect reports how Read would take the table at path: the role of each column, and all findings,
// even those at which Read would stop.
func Inspect(ctx context.Context, path string, opt Options) (*table.Inspection, error) {
	return source.FromPath(ctx, path, func(r io.Reader) (*table.Inspection, error) {
		in, err := input(ctx, r, opt)
		if err != nil {
			return nil, err
		}
		return tables.Inspect(ctx, in, opt.table())
	})
}

// Annotate returns a table, such as that of a saved map, with the columns of opt.Join as further
// labels, and with the descriptions of opt.Codebook. It ignores the options for rows and columns.
func Annotate(ctx context.Context, t *table.Table, opt Options) (*table.Table, error) {
	in, err := input(ctx, nil, opt)
	if err != nil {
		return nil, err
	}
	return tables.Annotate(ctx, t, in, opt.table())
}

// input returns the decoders of r and of the joined files, and the decoded codebook.
func input(ctx context.Context, r io.Reader, opt Options) (in grid.Input, err error) {
	if err := opt.Validate(); err != nil {
		return in, err
	}
	in.Cells = func(hint grid.Hinter) (*grid.Grid, error) {
		request := opt.request()
		request.Hint = hint
		cells, err := decode(ctx, r, request)
		if err != nil || opt.Names == "" {
			return cells, err
		}
		return cells, nameColumns(cells, opt.Names)
	}
	if opt.Codebook != "" {
		path, text := opt.codebook()
		// Every row is an entry, or the header; decimal marks do not matter.
		cells, err := decodeBeside(ctx, path, source.Request{Header: "none", Decimal: ".", Hint: hintText}, opt)
		if err != nil {
			return in, err
		}
		in.Codebook = &grid.Codebook{Cells: cells, Name: filepath.Base(path), Text: text}
	}
	for k, path := range opt.Join {
		cells := func(hint grid.Hinter) (*grid.Grid, error) {
			return decodeBeside(ctx, path, source.Request{Hint: hint}, opt)
		}
		in.Joins = append(in.Joins, grid.Join{Cells: cells, Name: filepath.Base(path), On: opt.on(k)})
	}
	return in, nil
}

// nameColumns gives the columns of a bare array the names in the lines of a file.
func nameColumns(g *grid.Grid, path string) error {
	if !g.Array || g.Named {
		return notice.Refusef(notice.BadOption, "{names} is for an array or a sparse matrix whose columns have none")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	names := vec.Map(slices.Collect(strings.Lines(string(text))), strings.TrimSpace)
	if len(names) != len(g.Columns) {
		return notice.Refusef(notice.BadOption, "{names}: the file has %s for %s", words.Count(len(names), "name"), words.Count(len(g.Columns), "column"))
	}
	named, err := grid.New(names, true, nil) // which makes doubled names distinct
	if err != nil {
		return err
	}
	for j, c := range named.Columns {
		g.Columns[j].Name, g.Columns[j].Nameless = c.Name, c.Nameless
	}
	g.Named = true
	return nil
}

// decodeBeside decodes a joined table or a codebook, whose layout is its own. The options for the
// encoding and the decimal mark apply to it only if it cannot be read without them.
func decodeBeside(ctx context.Context, path string, request source.Request, opt Options) (*grid.Grid, error) {
	request.MaxMemory, request.Threads = opt.MaxMemory, opt.Threads
	for {
		cells, err := source.FromPath(ctx, path, func(r io.Reader) (*grid.Grid, error) { return decode(ctx, r, request) })
		switch {
		case errors.Is(err, delimited.ErrNotUTF8) && request.Encoding != opt.Encoding:
			request.Encoding = opt.Encoding
		case errors.Is(err, delimited.ErrUnsettled) && request.Decimal != sign(opt.Decimal):
			request.Decimal = sign(opt.Decimal)
		default:
			return cells, err
		}
	}
}

// hintSquare tells the decoder of a square matrix which columns are no part of it. The first may name the rows.
func (o Options) hintSquare(g *grid.Grid) error {
	names := g.Names()
	labels, errLabels := lookup.Match(names, lookup.Rejoin(names, o.Labels))
	dropped, errDrop := lookup.Match(names, lookup.Rejoin(names, o.Drop))
	if err := cmp.Or(errLabels, errDrop); err != nil {
		return notice.Refusef(table.BadColumn, "{labels} or {drop}: %w", err)
	}
	for j := range g.Columns {
		isLabel, isDropped := slices.Contains(labels, j), slices.Contains(dropped, j)
		g.Columns[j].Hint = grid.Hint{Text: (isLabel || j == 0 && g.Named) && !isDropped, NoFeature: isLabel || isDropped}
	}
	return nil
}

func hintText(g *grid.Grid) error {
	for j := range g.Columns {
		g.Columns[j].Hint = grid.Hint{Text: true, NoFeature: true}
	}
	return nil
}
