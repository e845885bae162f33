package workbook

// A sheet stores truth values, dates, durations and codes as plain numbers, which only the cell's
// type and number format tell apart. This file turns such cells into text.

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/dates"
	"github.com/diffmap/diffmap/engine/internal/number"
)

// interpret rewrites the cells whose stored values mean something else, and returns the decimal mark.
// Numbers that are stored as text decide that, unless it is given, and true numbers are made to match.
func (s *sheet) interpret(mark string) (string, error) {
	properties, err := s.book.GetWorkbookProps()
	if err != nil {
		return "", source.Damaged(err)
	}
	date1904 := properties.Date1904 != nil && *properties.Date1904 // as on early Macs
	formats := map[int]numberFormat{}                              // by style
	var fractions []*string
	var votes [number.OnlyComma + 1]int
	var doubt error
	for _, c := range s.cells {
		text := c.text()
		switch {
		case text == "":
		case c.kind == 'n':
			if _, known := formats[c.style]; !known {
				formats[c.style] = s.formatOf(c.style)
			}
			if shown, ok := formats[c.style].show(text, date1904); ok {
				c.set(shown)
			} else if strings.Contains(text, ".") {
				fractions = append(fractions, &c.row.Cells[c.column])
			}
		case c.kind == 'b':
			truth, _ := strconv.ParseBool(text)
			c.set(strings.ToUpper(strconv.FormatBool(truth)))
		case c.kind == 'd':
			c.set(strings.TrimSuffix(strings.Replace(strings.TrimSuffix(text, "Z"), "T", " ", 1), " 00:00:00"))
		case strings.ContainsAny(text, ".,"):
			evidence := number.Examine(text)
			votes[evidence]++
			if evidence == number.Ambiguous && doubt == nil {
				doubt = fmt.Errorf("row %d, column %d: the text %w", c.row.Line, c.column+1, delimited.ErrAmbiguous(text))
			}
		}
	}
	switch {
	case mark == "," || mark == "" && votes[number.OnlyComma] > votes[number.OnlyPoint]:
		for _, text := range fractions {
			*text = strings.Replace(*text, ".", ",", 1)
		}
		return ",", nil
	case mark == "" && votes[number.OnlyPoint] == 0:
		return ".", doubt
	}
	return ".", nil
}

// A numberFormat is what a format says about the meaning of a number. The zero value is a plain one.
type numberFormat struct {
	date    bool   // a day, a time of day or both
	elapsed string // the units of a duration, from the largest: a run of "hms"
	digits  int    // the least digits of a code that is padded with zeros, or of a duration's first unit
}

var (
	literals    = regexp.MustCompile(`"[^"]*"|[\\_*].|general`) // what a format prints as it is
	bracketed   = regexp.MustCompile(`\[[^\]]*\]`)              // colours, conditions and languages
	elapsedUnit = regexp.MustCompile(`\[(h+|m+|s+)\]`)          // a unit that does not roll over
	onlyZeros   = regexp.MustCompile(`^0{2,64}$`)
)

// formatOf classifies the number format of a style. The built-in formats are known by their numbers
// in ECMA-376, section 18.8.30; those from 27 to 36 and from 50 to 58 are East Asian dates.
func (s *sheet) formatOf(index int) numberFormat {
	style, err := s.book.GetStyle(index)
	switch {
	case err != nil:
		return numberFormat{}
	case style.CustomNumFmt != nil:
		return parseFormat(*style.CustomNumFmt)
	case style.NumFmt == 46:
		return parseFormat("[h]:mm:ss")
	}
	id := style.NumFmt
	return numberFormat{date: 14 <= id && id <= 22 || 27 <= id && id <= 36 || 45 <= id && id <= 47 || 50 <= id && id <= 58}
}

func parseFormat(code string) numberFormat {
	code = literals.ReplaceAllString(strings.ToLower(code), "")
	first := elapsedUnit.FindStringSubmatch(code)
	code = bracketed.ReplaceAllString(code, "")
	switch {
	case first != nil:
		units := "hms"[strings.IndexByte("hms", first[1][0]):]
		last := strings.LastIndexAny(units, code+units[:1])
		return numberFormat{elapsed: units[:last+1], digits: min(len(first[1]), 2)}
	case onlyZeros.MatchString(code):
		return numberFormat{digits: len(code)}
	}
	return numberFormat{date: strings.ContainsAny(code, "ymdhs")}
}

// show returns the text of a number, if the format makes it more than a number. Dates are written in
// full, since their display may leave parts out. Durations are counted in days too.
func (f numberFormat) show(stored string, date1904 bool) (text string, ok bool) {
	if f == (numberFormat{}) {
		return "", false
	}
	value, err := strconv.ParseFloat(stored, 64)
	const lastDay = 2958466 // the first day of the year 10,000, which no date reaches
	switch {
	case err != nil:
	case f.elapsed != "":
		return f.showDuration(value), math.Abs(value) < lastDay
	case f.digits > 0:
		return fmt.Sprintf("%0*.0f", f.digits, value), value >= 0 && number.IsWhole(value)
	case f.date && value < lastDay:
		moment, err := excelize.ExcelDateToTime(value, date1904)
		if moment = moment.Round(time.Second); value < 1 {
			return moment.Format(time.TimeOnly), err == nil
		}
		return dates.Format(moment), err == nil
	}
	return "", false
}

// showDuration prints as the format does, such as 26:05 for [h]:mm. Excelize's own display is wrong
// for negative durations, and in workbooks that count from 1904.
func (f numberFormat) showDuration(days float64) (text string) {
	seconds := int64(math.Round(math.Abs(days) * 24 * 60 * 60))
	form := "%0" + strconv.Itoa(f.digits) + "d"
	if days < 0 {
		text = "-"
	}
	for _, unit := range f.elapsed {
		size := map[rune]int64{'h': 60 * 60, 'm': 60, 's': 1}[unit]
		text += fmt.Sprintf(form, seconds/size)
		form, seconds = ":%02d", seconds%size
	}
	return text
}
