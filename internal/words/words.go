// Package words puts numbers and lists into the sentences of messages.
package words

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Count writes "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List writes "a, b and c", or past the most items "a, b and 7 more".
func List(items []string, most int) string {
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprint(len(items)-most, " more"))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Quoted is List with each item in quotes.
func Quoted(items []string, most int) string {
	quoted := make([]string, len(items))
	for i, item := range items[:min(most, len(items))] {
		quoted[i] = strconv.Quote(item)
	}
	return List(quoted, most)
}

// Abridged writes "a, b, c", or of a long list the first five "and 7 more".
func Abridged(items []string) string {
	const few = 5
	if len(items) > few+1 {
		return List(items, few)
	}
	return strings.Join(items, ", ")
}

// Shorten returns text, or if it has more than the given number of characters its start and "…".
func Shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// Elide is Shorten that keeps the end too, where the names of similar columns tend to differ.
func Elide(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	start := (most - 1) / 2
	return string(runes[:start]) + "…" + string(runes[len(runes)-(most-1-start):])
}

var plainWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// ShellWord puts text in quotes if a shell would otherwise change it.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Size gives a number of bytes in a unit that suits it.
func Size(bytes int64) string {
	size := float64(bytes)
	for _, unit := range []string{"B", "KiB", "MiB", "GiB"} {
		if size < 1000 {
			return fmt.Sprintf("%.3g %s", size, unit)
		}
		size /= 1024
	}
	return fmt.Sprintf("%.1f TiB", size)
}

// RoughPercent writes a share in whole per cent, or with two digits if it is under a tenth.
func RoughPercent(share float64) string {
	if share >= 0.1 {
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", 100*share), 64) // it is a number
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// Percent writes a share of the rows as the option takes it, such as "1.2%".
func Percent(share float64) string { return fmt.Sprintf("%.6g%%", 100*share) }

// FirstRow is the number of the first row in messages and in options. The command sets it to 0, before
// any work, when the Python package runs it. Nothing else changes it.
var FirstRow = 1

// RowNumber returns the number by which the user knows row i, or column i of a square matrix.
func RowNumber(i int) int { return FirstRow + i }
