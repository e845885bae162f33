package workbook

// Excelize's iterator over rows gives the values alone. Asked for the type or style of one cell, excelize
// decodes the whole sheet into a tree, which makes reading take three times the time and twice the
// memory. So what the tags say about the values is read here.

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// sheetXML returns the part of a workbook that holds a sheet.
func sheetXML(book *excelize.File, name string) ([]byte, error) {
	part := func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		content, _ := stored.([]byte)
		return content
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	err := xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &links)
	id := book.WorkBook.Sheets.Sheet[slices.Index(book.GetSheetList(), name)].ID
	for _, link := range links.Relationship {
		if link.ID == id {
			return part(path.Join("xl", strings.TrimPrefix(path.Clean(link.Target), "/xl/"))), err
		}
	}
	return nil, err
}

// tags visits the name of each start tag, without a namespace's prefix, and its attributes.
func tags(xml []byte) iter.Seq2[[]byte, attributes] {
	return func(yield func([]byte, attributes) bool) {
		for tag := range bytes.SplitSeq(xml, []byte("<")) {
			start, end := 0, 0
			for ; end < len(tag) && tag[end] > ' ' && tag[end] != '>' && tag[end] != '/'; end++ {
				if tag[end] == ':' {
					start = end + 1
				}
			}
			if end > 0 && !yield(tag[start:end], tag[end:]) {
				return
			}
		}
	}
}

// attributes are the text that follows the name of a tag.
type attributes []byte

// get returns the value of an attribute, or "" if there is none.
func (a attributes) get(name string) string {
	rest, _, _ := bytes.Cut(a, []byte(">"))
	for {
		key, after, _ := bytes.Cut(rest, []byte("="))
		if after = bytes.TrimSpace(after); len(after) == 0 {
			return ""
		}
		value, after, _ := bytes.Cut(after[1:], after[:1]) // It stands between single or double quotes.
		if string(bytes.TrimSpace(key)) == name {
			return string(value)
		}
		rest = after
	}
}

// A cell is a position in a sheet's rows, and what its tags say.
type cell struct {
	row       *delimited.Row
	column    int // from 0
	style     int
	kind      byte // the first letter of its type: n for a number, s for text, b for a truth value, d for a date
	isFormula bool
}

func (c cell) text() string { return c.row.Cells[c.column] }

func (c cell) set(text string) { c.row.Cells[c.column] = text }

// name returns the cell's reference, such as B7.
func (c cell) name() string {
	name, _ := excelize.CoordinatesToCellName(c.column+1, c.row.Line) // The position came from excelize.
	return name
}

// readTags lists the cells that s.rows hold, and the merged ranges. A row or cell that does not give its
// position follows the one before. At a fault in the XML excelize just stops, so it is an error if the
// sheet has more than the lines that were read, or no end.
func (s *sheet) readTags(linesRead int) error {
	xml, err := sheetXML(s.book, s.name)
	if err != nil {
		return err
	}
	s.cells = make([]cell, 0, vec.SumOf(s.rows, func(row delimited.Row) int { return len(row.Cells) }))
	line, column, isHeld := 0, 0, false // of the last cell
	for name, attributes := range tags(xml) {
		switch string(name) {
		case "row":
			given, _ := strconv.Atoi(attributes.get("r"))
			line, column = cmp.Or(given, line+1), 0
		case "c":
			column++
			if given, _, err := excelize.CellNameToCoordinates(attributes.get("r")); err == nil {
				column = given
			}
			i, found := s.findRow(line)
			if isHeld = found && column <= len(s.rows[i].Cells); isHeld {
				style, _ := strconv.Atoi(cmp.Or(attributes.get("s"), "0"))
				s.cells = append(s.cells, cell{row: &s.rows[i], column: column - 1, style: style, kind: cmp.Or(attributes.get("t"), "n")[0]})
			}
		case "f":
			if isHeld {
				s.cells[len(s.cells)-1].isFormula = true
			}
		case "mergeCell":
			s.merged = append(s.merged, attributes.get("ref"))
		}
	}
	if afterRows := xml[bytes.LastIndex(xml, []byte("sheetData"))+1:]; line > linesRead || !bytes.Contains(afterRows, []byte("worksheet>")) {
		return errors.New("its rows break off")
	}
	return nil
}
