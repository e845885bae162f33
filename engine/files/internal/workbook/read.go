// Package workbook decodes a sheet of an .xlsx workbook, whose values excelize reads.
//
// A cell gives its value, not its display. Only dates, durations, truth values and codes padded with
// zeros, whose stored numbers mean something else, come as text (values.go, by what tags.go finds).
// Formulas that were saved without a result are calculated (formulas.go). Package delimited then finds
// the table among the rows, as it does in a file of text.
package workbook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/npy"
)

// maxWorkbook is the most bytes that a workbook may unpack to.
const maxWorkbook = 2 << 30

var errNoWorkbook = errors.New("this zip file is neither an .xlsx workbook nor an .npz archive; unpack it, or save it as .xlsx or CSV")

// Read decodes the workbook that in holds, given its opened archive.
func Read(ctx context.Context, in *source.Input, archive *npy.Archive) (g *grid.Grid, err error) {
	defer source.RecoverDamage(&err)
	sheetTrees, err := reserveMemory(in, archive)
	if err != nil {
		return nil, err
	}
	// With this limit excelize keeps the sheets in memory, and writes no temporary files.
	book, err := excelize.OpenReader(in, excelize.Options{RawCellValue: true, UnzipXMLSizeLimit: maxWorkbook})
	if err != nil {
		return nil, source.Damaged(err)
	}
	sheets := len(book.GetSheetList())
	if sheets == 0 {
		return nil, errNoWorkbook
	}
	name, err := chooseSheet(ctx, in, book)
	if err != nil {
		return nil, err
	}
	g, err = (&sheet{book: book, name: name}).readTable(ctx, in, sheetTrees)
	if err != nil {
		return nil, fmt.Errorf("sheet %q: %w", name, err)
	}
	if sheets > 1 && in.Sheet == "" {
		g.Notices = slices.Insert(g.Notices, 0, notice.Notef(grid.Layout, "Read sheet %q, of %d; {sheet} chooses another.", name, sheets))
	}
	return g, nil
}

// reserveMemory refuses a workbook that excelize cannot hold within the limit. Excelize unpacks all
// parts, and decodes the shared strings and the styles into trees. It does so with the sheets only
// to calculate formulas, so the memory of their trees is returned.
func reserveMemory(in *source.Input, archive *npy.Archive) (sheetTrees float64, err error) {
	unpacked := 0.0
	for _, part := range archive.File {
		unpacked += float64(part.UncompressedSize64)
		if part.Name == "xl/workbook.bin" {
			return 0, errors.New("this is a binary workbook (.xlsb); save it as .xlsx or CSV")
		}
	}
	if unpacked > maxWorkbook {
		return 0, fmt.Errorf("it expands to more than the limit of %d GiB", maxWorkbook>>30)
	}
	if err := in.Reserve(2 * unpacked); err != nil { // Excelize copies each part once, as its buffer grows.
		return 0, err
	}
	otherTrees := 0.0
	for _, part := range archive.File {
		content, err := archive.Bytes(part.Name) // This verifies the checksum.
		switch {
		case err != nil:
			return 0, source.Damaged(err)
		case strings.Contains(part.Name, "worksheets"):
			sheetTrees += treeBytes(content)
		default:
			otherTrees += treeBytes(content)
		}
	}
	return sheetTrees, in.Reserve(otherTrees)
}

// treeBytes estimates the memory of a decoded part from its XML. In a sheet, excelize fills each row
// with cells up to the last one that is stored, even if that has only a colour.
func treeBytes(xml []byte) float64 {
	const tagBytes, cellBytes = 60, 240 // measured, with what the decoder leaves for the collector
	cells := 0
	for row := range bytes.SplitSeq(xml, []byte("row>")) {
		const reference = `c r="`
		if at := bytes.LastIndex(row, []byte(reference)); at >= 0 {
			name, _, _ := bytes.Cut(row[at+len(reference):], []byte(`"`))
			column, _, _ := excelize.CellNameToCoordinates(string(name))
			cells += max(column, 0)
		}
	}
	return tagBytes*float64(bytes.Count(xml, []byte("<"))) + cellBytes*float64(cells)
}

// Sheets are compared by the numbers in their first sampleRows rows. Covers and notes have fewer than
// one for every coverRatio of the fullest sheet.
const (
	sampleRows = 50
	coverRatio = 10
)

// chooseSheet by default takes the first visible sheet that is no cover.
func chooseSheet(ctx context.Context, in *source.Input, book *excelize.File) (string, error) {
	names := book.GetSheetList()
	if in.Sheet != "" {
		return in.Pick(names)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		visible, err := book.GetSheetVisible(name)
		return err == nil && !visible
	})
	if len(names) == 0 {
		return "", notice.Refusef(grid.Unreadable, "all sheets are hidden; choose one with {sheet}")
	}
	numbers := make([]int, len(names))
	for k, name := range names {
		sample := sheet{book: book, name: name}
		if _, err := sample.readRows(ctx, sampleRows, in.Afford); err != nil {
			return "", fmt.Errorf("sheet %q: %w", name, err)
		}
		numbers[k] = vec.SumOf(sample.rows, delimited.Row.Numbers)
	}
	most := slices.Max(numbers)
	return names[slices.IndexFunc(numbers, func(count int) bool { return coverRatio*count >= most })], nil
}
