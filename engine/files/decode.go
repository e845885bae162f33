package files

// This file chooses the decoder of an input, or names a format that has none.

import (
	"context"
	"io"
	"os"
	"regexp"

	"github.com/diffmap/diffmap/engine/files/internal/array"
	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/parquet"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/files/internal/sparsefile"
	"github.com/diffmap/diffmap/engine/files/internal/workbook"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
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

// signatureSize is how many bytes at the start of a file suffice to tell its format.
const signatureSize = 160

// foreignFormats are those that researchers' tables come in and that are not read. A signature
// matches the start of a file, with each byte taken as one character.
var foreignFormats = []struct {
	signature *regexp.Regexp
	message   string
}{
	{signature(`\xd0\xcf\x11\xe0`), "this is an old .xls workbook, or one with a password; save it as .xlsx or CSV"},
	{signature(`\xfd7zXZ|BZh[1-9]1AY|7z\xbc\xaf|Rar!\x1a`), "only gzip and zstd compression can be read; unpack the file first"},
	{signature(`PK\x03\x04.{26}mimetype.{0,40}application/vnd\.oasis\.opendocument`), "this is an OpenDocument spreadsheet (.ods); save it as .xlsx or CSV"},
	{signature(`<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00`),
		"this is a Stata file (.dta); convert it by 'export delimited table.csv' in Stata, or pandas.read_stata(FILE).to_parquet('table.parquet')"},
	{signature(`\$FL[23]@\(#\)`),
		"this is an SPSS file (.sav); save it as CSV in SPSS, or convert it by write.csv(haven::read_sav(FILE), 'table.csv') in R"},
	{signature(`\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB`),
		"this is a SAS file (.sas7bdat or .xpt); convert it by pandas.read_sas(FILE).to_csv('table.csv', index=False)"},
	{signature(`RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]`), "this is an R file (.rds or .RData); load it in R, and save the table by write.csv"},
	{signature(`\x89HDF\r\n`),
		"this is an HDF5 file, such as .h5ad or .h5; convert it by anndata.read_h5ad(FILE).to_df().to_parquet('table.parquet'), or save its array by numpy.save"},
	{signature(`ARROW1\x00|FEA1\x00`), "this is a Feather (Arrow) file; convert it by pandas.read_feather(FILE).to_parquet('table.parquet')"},
	{signature(`MATLAB \d\.\d MAT-file`), "this is a MATLAB file (.mat); save its matrix by writematrix(X, 'table.csv')"},
	{signature(`SQLite format 3\x00`), "this is an SQLite database; export a table by sqlite3 -header -csv FILE 'select * from TABLE'"},
	{signature(`\x80[\x02-\x05]`), "this is a Python pickle; convert it by pandas.read_pickle(FILE).to_parquet('table.parquet')"},
	{signature(`%PDF-`), "this is a PDF document; look for the same table as CSV or .xlsx"},
	{signature(`\s*(\[\s*)?\{\s*"|\s*\[\s*\[`), "this is JSON; convert it by pandas.read_json(FILE).to_csv('table.csv', index=False)"},
	{signature(`(?i)\s*<(!doctype html|html|\?xml)`), "this is a web page or XML, not a table; if it was downloaded, download the raw CSV or .xlsx instead"},
}

func signature(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:` + pattern + `)`) }

// refuseForeign names the format of a file that no decoder reads, and says how to convert it.
func refuseForeign(in *source.Input) error {
	start, _ := in.Peek(signatureSize) // a failure comes again when a decoder reads
	characters := string(vec.Map(start, func(b byte) rune { return rune(b) }))
	for _, format := range foreignFormats {
		if format.signature.MatchString(characters) {
			return notice.Refusef(grid.Unreadable, "%s", format.message)
		}
	}
	return nil
}
