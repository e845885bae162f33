// Package number reads numbers as tables print them.
package number

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// The decimal marks. Where one is the mark, the other may separate thousands.
const (
	Point byte = '.'
	Comma byte = ','
)

// Other returns the decimal mark that mark is not.
func Other(mark byte) byte { return Point + Comma - mark }

// Parse reads a finite number such as -1.5e3, 1.631,4, 1 234, − 4,2, 12% or $5 as it is printed.
// Separators must divide true groups of thousands, so a date such as 31.12.1995 is no number.
func Parse(cell string, mark byte) (value float64, ok bool) {
	cell = strings.TrimSpace(cell)
	if cell == "" || cell[0]|0x20 >= 'a' && cell[0]|0x20 <= 'z' {
		return 0, false
	}
	if cell[0] == "０"[0] { // Full-width digits and signs, such as －１２．５, all start with this byte.
		cell = width.Narrow.String(cell)
	}
	if symbol := Symbol(cell); symbol != "" {
		cell = strings.TrimSpace(strings.Replace(cell, symbol, "", 1))
	}
	plain := make([]byte, 0, 40)
	for _, sign := range [...]string{"-", "+", "−", "–"} {
		if rest, found := strings.CutPrefix(cell, sign); found {
			cell = strings.TrimLeft(rest, " ")
			if sign != "+" {
				plain = append(plain, '-')
			}
			break
		}
	}
	whole := LeadingDigits(cell)
	plain = append(plain, whole...)
	cell = cell[len(whole):]
	if whole != "" && len(whole) <= 3 && whole[0] != '0' {
		plain, cell = appendGroups(plain, cell, mark)
	}
	if cell != "" && cell[0] == mark {
		fraction := LeadingDigits(cell[1:])
		plain = append(append(plain, '.'), fraction...)
		cell = cell[1+len(fraction):]
	}
	if len(cell) > 2 && cell[0]|0x20 == 'd' && (cell[1] == '+' || cell[1] == '-') && bytes.IndexByte(plain, '.') >= 0 {
		cell = "e" + cell[1:] // Fortran's 4.1D+00
	}
	if cell != "" && (cell[0]|0x20 != 'e' || strings.Contains(cell, "_")) {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(append(plain, cell...)), 64)
	return value, err == nil
}

// appendGroups moves groups of thousands from the start of text to plain. As in India's
// 1,23,456, groups before the last may have two digits.
func appendGroups(plain []byte, text string, mark byte) (longer []byte, rest string) {
	longer, rest = plain, text
	separator := ""
	for _, candidate := range [...]string{",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"} {
		if candidate[0] != mark && strings.HasPrefix(text, candidate) {
			separator = candidate
		}
	}
	for separator != "" && strings.HasPrefix(text, separator) {
		group := LeadingDigits(text[len(separator):])
		if len(group) != 3 && (len(group) != 2 || separator != ",") {
			break
		}
		plain = append(plain, group...)
		text = text[len(separator)+len(group):]
		if len(group) == 3 {
			longer, rest = plain, text
		}
	}
	return longer, rest
}

// LeadingDigits returns the digits that text starts with.
func LeadingDigits(text string) string {
	n := 0
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return text[:n]
}

// Symbol returns the per cent or currency sign at either end of cell, if there is one.
func Symbol(cell string) string {
	cell = strings.TrimPrefix(strings.TrimSpace(cell), "-")
	if cell == "" || cell[0]-'0' < 10 && cell[len(cell)-1]-'0' < 10 {
		return ""
	}
	for _, symbol := range [...]string{"%", "$", "€", "£", "¥"} {
		if strings.HasPrefix(cell, symbol) || strings.HasSuffix(cell, symbol) {
			return symbol
		}
	}
	return ""
}

// Evidence says what a cell tells about the decimal mark of its file.
type Evidence uint8

// The kinds of evidence.
const (
	NoNumber  Evidence = iota
	Either             // 12: the same with either mark
	Ambiguous          // 20.282: a different number with each
	OnlyPoint          // 1.5
	OnlyComma          // 1.631,4
)

// Examine reads cell with both marks.
func Examine(cell string) Evidence {
	withPoint, point := Parse(cell, Point)
	if point && !strings.ContainsAny(cell, ".,") {
		return Either
	}
	switch withComma, comma := Parse(cell, Comma); {
	case point && comma && withPoint != withComma:
		return Ambiguous
	case point && comma:
		return Either
	case point:
		return OnlyPoint
	case comma:
		return OnlyComma
	}
	return NoNumber
}

// IsCode reports whether cell is all digits with a leading zero, such as 01001.
func IsCode(cell string) bool {
	return len(cell) > 1 && cell[0] == '0' && LeadingDigits(cell) == cell
}

// MaxExact is where float64 starts to skip integers.
const MaxExact = 1 << 53

// IsRounded reports whether cell is an integer too long for its value to be exact, as a key may be.
func IsRounded(cell string, value float64) bool {
	digits := strings.TrimPrefix(cell, "-")
	return math.Abs(value) >= MaxExact && LeadingDigits(digits) == digits
}

// IsMissing reports whether cell is empty, or what programs and statistical offices print in
// place of a number.
func IsMissing(cell string) bool {
	switch strings.ToUpper(strings.TrimSpace(cell)) {
	case "", ".", "..", "...", "…", "·", "-", "--", "–", "—", "X", "/", ":", "?",
		"NA", "N/A", "N.A.", "<NA>", "NAN", "-NAN", "NULL", "NONE", `\N`,
		"INF", "+INF", "-INF", "INFINITY", "+INFINITY", "-INFINITY",
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!",
		"#ERROR!", "#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#BUSY!", "#CONNECT!", "#UNKNOWN!", "#PYTHON!", "#GETTING_DATA":
		return true
	}
	return false
}

// IsWhole reports whether value has no fraction.
func IsWhole(value float64) bool { return value == math.Trunc(value) }

// HasFraction reports whether value lies between two whole numbers, which NaN does not.
func HasFraction(value float64) bool { return value > math.Floor(value) }

// ParseOrNaN is Parse that returns NaN for a cell that is no number.
func ParseOrNaN(cell string, mark byte) float64 {
	if value, ok := Parse(cell, mark); ok {
		return value
	}
	return math.NaN()
}

// Append appends the shortest text that reads back as value, and nothing for NaN. Only very small
// and very large numbers get an exponent.
func Append(text []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return text
	case size == 0 || 1e-4 <= size && size < 1e21:
		return strconv.AppendFloat(text, value, 'f', -1, 64)
	}
	return strconv.AppendFloat(text, value, 'e', -1, 64)
}

// Format returns the text that Append appends.
func Format(value float64) string { return string(Append(nil, value)) }

// IsYear reports whether value may be a year of a statistical series.
func IsYear(value float64) bool { return 1750 <= value && value <= 2100 && IsWhole(value) }
