package files

// This file chooses the decoder of an input.

import (
	"context"
	"io"
	"os"

	"github.com/diffmap/diffmap/engine/files/internal/array"
	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/parquet"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/files/internal/sparsefile"
	"github.com/diffmap/diffmap/engine/files/internal/workbook"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/internal/npy"
)

// decode returns the cells that r holds. It may be a folder.
func decode(ctx context.Context, r io.Reader, opt source.Request) (*grid.Grid, error) {
	if file, ok := r.(*os.File); ok {
		sample, err := sparsefile.FindTenX(file.Name())
		if err != nil {
			return nil, err
		}
		if sample != nil {
			return sample.Read(ctx, opt)
		}
	}
	return source.Decode(ctx, r, opt, decodeByContent)
}

// decodeByContent calls the decoder that the first bytes ask for.
func decodeByContent(ctx context.Context, in *source.Input) (*grid.Grid, error) {
	if err := refuseForeign(in); err != nil {
		return nil, err
	}
	switch {
	case in.StartsWith(npy.Magic):
		return array.ReadNPY(ctx, in)
	case in.StartsWith(parquet.Magic):
		return parquet.Read(ctx, in)
	case sparsefile.Holds(in):
		return sparsefile.ReadRows(ctx, in)
	case in.StartsWith(source.ZipMagic):
		archive, err := in.Archive()
		if err != nil {
			return nil, err
		}
		if archive.Names() != nil {
			return array.ReadNPZ(ctx, in, archive)
		}
		return workbook.Read(ctx, in, archive)
	}
	return delimited.Read(ctx, in)
}
