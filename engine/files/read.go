// Package files reads tables and graphs from the files people have, and writes results.
//
// Every format becomes a grid of cells, and one set of rules makes a [table.Table] of that: which
// columns are labels, which rows are data, what happens to missing cells. Whatever is left out is
// told in the table's Notes, and whatever is ambiguous is an error that names the option to give.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/words"
)

// Limits on the input.
const (
	maxLine     = 64 << 20 // bytes
	maxColumns  = 1 << 20
	maxExpanded = npy.MaxMember // bytes that compressed input may expand to
	maxRatio    = 500           // times its size that it may expand to, past ratioFree bytes
	ratioFree   = 32 << 20
	maxWorkbook = 2 << 30 // bytes of XML
)

var errTooWide = fmt.Errorf("the table has more than the limit of %d columns", maxColumns)

// Read reads the table at path, or on standard input if path is "-". It may be delimited text, an
// .xlsx workbook, Parquet, .npy or .npz, and compressed by gzip or zstd; the content decides.
func Read(ctx context.Context, path string, opt Options) (*table.Table, error) {
	return fromPath(ctx, path, func(r io.Reader) (*table.Table, error) { return ReadFrom(ctx, r, opt) })
}

// ReadFrom is like Read for the content of r.
func ReadFrom(ctx context.Context, r io.Reader, opt Options) (*table.Table, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	in, err := openInput(ctx, r, opt)
	if err != nil {
		return nil, err
	}
	defer in.close()
	g, err := readGrid(ctx, in, opt)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return g.table(ctx, opt)
}

const zipMagic = "PK\x03\x04"

func readGrid(ctx context.Context, in *input, opt Options) (*grid, error) {
	switch {
	case in.startsWith(npy.Magic):
		return readNPY(ctx, in, opt)
	case in.startsWith("PAR1\x15"):
		return readParquet(ctx, in, opt)
	case in.startsWith(zipMagic):
		archive, err := in.archive()
		if err != nil {
			return nil, err
		}
		if archive.Names() != nil {
			return readNPZ(ctx, in, archive, opt)
		}
		return readWorkbook(ctx, in.content, archive, opt)
	case in.startsWith("\xd0\xcf\x11\xe0"):
		return nil, errors.New("this is an old .xls workbook, or one with a password; save it as .xlsx or CSV")
	case in.startsWith("\xfd7zXZ"), in.startsWith("BZh91AY"), in.startsWith("7z\xbc\xaf"):
		return nil, errors.New("only gzip and zstd compression can be read; unpack the file first")
	case in.startsWith(marketMagic):
		return nil, errors.New("this is a Matrix Market file; to embed it as a graph, give --graph")
	}
	return readText(ctx, in, opt)
}

// pick returns the sheet or array that --sheet names.
func pick(names []string, wanted string) (string, error) {
	found, err := table.Match(names, []string{wanted})
	if err != nil || len(found) != 1 {
		return "", fmt.Errorf("--sheet %q: the choices are %s", wanted, words.Quoted(names, 20))
	}
	return names[found[0]], nil
}
