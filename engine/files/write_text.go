package files

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/internal/parallel"
)

// WriteCSV writes out as comma-separated UTF-8 text. Numbers take the shortest form that reads
// back exactly. A label that a spreadsheet would run as a formula gets a leading apostrophe.
func WriteCSV(ctx context.Context, w io.Writer, out Output) error { return writeText(ctx, w, out, ',') }

func writeText(ctx context.Context, w io.Writer, out Output, delimiter byte) error {
	labels, names, rows, err := out.layout()
	if err != nil || len(names) == 0 {
		return err
	}
	var header []byte
	for _, name := range names {
		header = append(appendText(header, name), delimiter)
	}
	if _, err := w.Write(endLine(header)); err != nil {
		return err
	}
	return writeRows(ctx, w, out.Threads, rows, len(names), func(text []byte, i int) []byte {
		start := len(text)
		for _, label := range labels {
			text = append(appendText(text, label.Text[i]), delimiter)
		}
		for j := range out.Names {
			text = append(number.Append(text, out.Values.At(i, j)), delimiter)
		}
		if len(names) == 1 && len(bytes.TrimSpace(text[start:len(text)-1])) == 0 {
			return append(text[:start], "NA\n"...) // pandas and R skip a blank line, and R also "".
		}
		return endLine(text)
	})
}

// endLine turns the last delimiter into a line end.
func endLine(text []byte) []byte { return append(text[:len(text)-1], '\n') }

// writeRows formats batches of rows, each of about width cells, in parallel and writes them in order.
func writeRows(ctx context.Context, w io.Writer, threads, rows, width int, appendRow func(text []byte, i int) []byte) error {
	const (
		batchCells  = 8192 // about 100 kB of text, which stays in the cache
		batchesEach = 8    // for a worker between writes, which evens out their work
	)
	size := 1 + batchCells/width
	buffers := make([][]byte, batchesEach*parallel.Threads(threads))
	for first := 0; first < rows; first += size * len(buffers) {
		count := min(size*len(buffers), rows-first)
		err := parallel.For(ctx, threads, count, size, func(_, lo, hi int) {
			text := buffers[lo/size][:0]
			for i := lo; i < hi; i++ {
				text = appendRow(text, first+i)
			}
			buffers[lo/size] = text
		})
		if err != nil {
			return err
		}
		for _, text := range buffers[:parallel.Chunks(count, size)] {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

// harmless matches what starts with a sign and yet is no formula: a number, or the sign alone.
var harmless = regexp.MustCompile(`^\s*[-+]([\d.,]+([eE][-+]?\d+)?%?)?\s*$`)

// isFormula reports whether a spreadsheet would run a cell.
func isFormula(cell string) bool {
	start := strings.TrimLeft(cell, " \t\r\n")
	return start != "" && strings.IndexByte("=+-@", start[0]) >= 0 && !harmless.MatchString(cell)
}

// appendText appends a cell so that it stays text, and one cell under any usual delimiter.
func appendText(text []byte, cell string) []byte {
	if isFormula(cell) {
		cell = "'" + cell
	}
	if !strings.ContainsAny(cell, ",;\t\"\r\n") && !strings.HasPrefix(cell, "#") {
		return append(text, cell...)
	}
	text = append(text, '"')
	text = append(text, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(text, '"')
}
