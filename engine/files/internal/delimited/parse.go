package delimited

// This file is the inner loop. Runs of plain numbers go through number.Scan, which reads eight bytes at
// a time. Any other cell is cut out by the splitter, and parsed in full by part.set.

import (
	"bytes"

	"github.com/diffmap/diffmap/engine/internal/number"
)

// parse fills a new part from a text whose first line has the given number.
func (p *part) parse(text []byte, first int) {
	p.err = checkEncoding(text, first)
	padded := text[:len(text)+number.Padding]
	clear(padded[len(text):])
	s := splitter{text: text, delimiter: p.delimiter, line: first - 1}
	for s.more() && p.err == nil {
		line := s.line + 1
		if c := text[s.at]; c == '#' || c <= ' ' && startsBlankLine(text[s.at:]) {
			p.addRecord(s.record())
		} else if row := p.startRow(line); row != nil {
			p.endRow(p.parseRow(row, &s, padded))
		}
		if s.err != nil {
			p.err = inLine(line, s.err)
		}
	}
}

func startsBlankLine(text []byte) bool {
	text = bytes.TrimLeft(text, " \t")
	return len(text) == 0 || text[0] == '\n' || text[0] == '\r'
}

// parseRow fills row from one record and returns how many cells that has.
func (p *part) parseRow(row []float64, s *splitter, padded []byte) (cells int) {
	mark := p.mark
	if !p.settled && !p.sure && p.delimiter != ',' || mark == p.delimiter {
		mark = 0xff // No UTF-8 text has this byte, so Scan leaves each cell with a mark to part.set.
	}
	for ended := false; !ended; cells++ {
		s.skipBlanks()
		if p.delimiter == blanks && startsBlankLine(s.text[s.at:]) {
			s.cell() // blanks at the end of a line make no cell
			return cells
		}
		if cells < len(row) && !p.verbatim[cells] {
			var n int
			n, s.at, ended = number.Scan(row[cells:p.runEnd[cells]], padded, s.at, p.delimiter, mark)
			if ended {
				s.line++
				return cells + n
			}
			if n > 0 {
				cells += n - 1
				continue
			}
		}
		var cell string
		cell, ended = s.cell()
		p.set(cells, cell)
	}
	return cells
}
