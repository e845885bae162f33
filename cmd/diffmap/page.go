package main

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// A page is text for a terminal, in which adjacent lines of cells line up.
type page struct{ cells *tabwriter.Writer }

func printPage(write func(page)) error {
	var text bytes.Buffer
	p := page{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	write(p)
	if err := p.cells.Flush(); err != nil {
		return err
	}
	_, err := fmt.Println(regexp.MustCompile(" +\n").ReplaceAllString(strings.TrimSpace(text.String()), "\n")) // An empty last cell leaves blanks.
	return unlessPipeClosed(err)
}

// line adds a line whose cells the format separates by tabs. Texts among args can break neither.
func (p page) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(printable(text), "\n", " ")
		}
	}
	_, _ = fmt.Fprintf(p.cells, format+"\n", args...) // it writes to memory
}

// paragraph adds text that is wrapped, with its first line marked by lead.
func (p page) paragraph(lead, text string) {
	for line := range strings.SplitSeq(wrap(lead, text), "\n") {
		p.line("%s", line)
	}
}

// pageWidth is the number of characters at which running text is wrapped.
const pageWidth = 100

// wrap breaks text into lines that fit the page. The first starts with lead, and the others are indented as far.
func wrap(lead, text string) string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && utf8.RuneCountInString(lead+line+word) >= pageWidth {
			lines = append(lines, line)
			line = ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	return lead + strings.Join(append(lines, line), "\n"+strings.Repeat(" ", len(lead)))
}
