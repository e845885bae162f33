package delimited

// This file cuts text into records and cells. encoding/csv will not do: it copies every cell, knows
// neither runs of blanks nor R's escapes, and cannot say where a chunk of whole records ends.

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
)

// blanks is the delimiter that stands for any run of spaces and tabs.
const blanks = ' '

// A splitter cuts text into cells. A line ends with LF, CRLF or CR. A quote is special only at
// the start of a cell, and blanks around a cell do not count.
type splitter struct {
	text      []byte
	delimiter byte
	at        int
	line      int // line ends passed
	err       error
}

func (s *splitter) more() bool { return s.at < len(s.text) && s.err == nil }

func isBlank(c, delimiter byte) bool {
	return c == ' ' || c == '\t' && delimiter != '\t'
}

func isBoundary(c, delimiter byte) bool {
	return c == delimiter || c == '\n' || c == '\r' || c == '\t' && delimiter == blanks
}

func (s *splitter) skipBlanks() {
	for s.at < len(s.text) && isBlank(s.text[s.at], s.delimiter) {
		s.at++
	}
}

// cell returns the next cell, which may share memory with the text, and whether it ends its line.
func (s *splitter) cell() (cell string, last bool) {
	s.skipBlanks()
	breaks := 0
	if s.at < len(s.text) && s.text[s.at] == '"' {
		end, backslashed := closingQuote(s.text, s.at, s.delimiter)
		if end < 0 {
			s.err = errQuote
			return "", true
		}
		inside := s.text[s.at+1 : end]
		escape := `""`
		if backslashed {
			escape = `\"`
		}
		cell = strings.ReplaceAll(view(inside), escape, `"`)
		breaks = source.CountLines(inside)
		s.at = end + 1
	}
	start := s.at
	for s.at < len(s.text) && !isBoundary(s.text[s.at], s.delimiter) {
		s.at++
	}
	rest := strings.TrimRight(view(s.text[start:s.at]), " \t")
	if rest != "" && breaks > 0 { // An unclosed quote has matched one that opens a cell in a later row.
		s.err = errQuote
		return "", true
	}
	s.line += breaks
	if s.delimiter == blanks {
		s.skipBlanks()
		if s.at < len(s.text) && !isBoundary(s.text[s.at], blanks) {
			return cell + rest, false
		}
	}
	if s.at < len(s.text) && s.text[s.at] == s.delimiter {
		s.at++
		return cell + rest, false
	}
	if bytes.HasPrefix(s.text[s.at:], []byte("\r\n")) {
		s.at++
	}
	s.at = min(s.at+1, len(s.text))
	s.line++
	return cell + rest, true
}

var errQuote = errors.New(`a quote (") opens a cell and is not closed`)

func inLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// record returns the cells of the next line.
func (s *splitter) record() record {
	r := record{line: s.line + 1, offset: s.at, hash: s.text[s.at] == '#', quoted: s.text[s.at] == '"'}
	for last := false; !last; {
		var cell string
		cell, last = s.cell()
		r.cells = append(r.cells, cell)
		if len(r.cells) > grid.MaxColumns {
			s.err = grid.ErrTooWide
			break
		}
	}
	return r
}

// closingQuote returns the index of the quote that closes the one at text[open], or -1. A quote
// inside the cell is doubled, as in CSV, or follows a backslash, as R's write.table has it, but one
// cell does not mix the two.
func closingQuote(text []byte, open int, delimiter byte) (end int, backslashed bool) {
	doubled := false
	for at := open + 1; at < len(text); at++ {
		switch {
		case text[at] != '"':
		case text[at-1] == '\\' && !doubled && (backslashed || isEscaped(text[at+1:], delimiter)):
			backslashed = true
		case at+1 < len(text) && text[at+1] == '"':
			doubled = true
			at++
		default:
			return at, backslashed
		}
	}
	return -1, false
}

// isEscaped decides, by what comes after it, whether the first quote behind a backslash is R's. It is
// not if CSV would make sense of it: as the end of a cell such as "C:\", or as half of a doubled quote.
func isEscaped(after []byte, delimiter byte) bool {
	endsCell := func(text []byte) bool { return len(text) == 0 || isBoundary(text[0], delimiter) }
	switch {
	case delimiter == blanks && len(after) > 0 && after[0] == ' ': // In R's own format, more words of the cell follow.
		return true
	case len(after) > 0 && after[0] == '"':
		return delimiter != ',' && delimiter != ';' && endsCell(after[1:]) // With these two delimiters R doubles quotes, as CSV does.
	}
	return !endsCell(bytes.TrimLeft(after, " "))
}

// wholeRecords returns the length of the records in text that are sure to be complete.
func wholeRecords(text []byte, delimiter byte) (length int) {
	text = bytes.TrimSuffix(text, []byte("\r")) // a line feed may follow
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			next = len(text) - at
		}
		quote := at + next
		for end := quote; end > at; end-- {
			if text[end-1] == '\n' || text[end-1] == '\r' {
				length = end
				break
			}
		}
		if quote == len(text) {
			return length
		}
		if startsCell(text[:quote], delimiter) {
			quote, _ = closingQuote(text, quote, delimiter)
			if quote < 0 {
				return length
			}
		}
		at = quote + 1
	}
}

// startsCell reports whether a cell starts right after before.
func startsCell(before []byte, delimiter byte) bool {
	for _, c := range slices.Backward(before) {
		if isBoundary(c, delimiter) || !isBlank(c, delimiter) {
			return isBoundary(c, delimiter)
		}
	}
	return true
}

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// sampleRecords splits the start of text: at least sampleLines records, and then up to size bytes.
func sampleRecords(text []byte, delimiter byte, size int, complete bool) ([]record, error) {
	if !complete {
		text = text[:wholeRecords(text, delimiter)]
	}
	var records []record
	s := splitter{text: text, delimiter: delimiter}
	for s.more() && (s.at < size || len(records) < sampleLines) {
		r := s.record()
		if s.err != nil {
			return records, inLine(r.line, s.err)
		}
		records = append(records, r)
	}
	return records, nil
}
