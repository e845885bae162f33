package delimited

import (
	"bytes"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A delimiter is judged by how it splits the start of the text.
const (
	delimiterSample = 1 << 14 // bytes
	scoredCells     = 1000    // of a line
	headerWeight    = 4       // how much more a split counts if a line of names has the same width
)

// findDelimiter returns the delimiter that best splits the start of text into numbers, or, in a
// table of words, that splits all lines alike.
func findDelimiter(text []byte, complete bool, decimal string) byte {
	best, bestScore := byte(','), 0
	if decimal == "," {
		best = ';' // for a single column
	}
	evenest, mostCells := byte(0), 0
	for _, delimiter := range []byte("\t;|, ") {
		if bytes.IndexByte(text, delimiter) < 0 {
			continue
		}
		records, _ := sampleRecords(text, delimiter, delimiterSample, complete)
		score := scoreSplit(records, delimiter, decimal)
		if delimiter == blanks && best == '\t' { // Blanks also split at tabs, and would win by the 12 of "Area 12".
			score /= headerWeight
		}
		if delimiter == blanks && evenest != 0 && !splitsEvenly(records) { // The numbers stand inside sentences.
			score = 0
		}
		if score > bestScore {
			best, bestScore = delimiter, score
		}
		if delimiter != blanks && string(delimiter) != decimal && splitsEvenly(records) && len(records[0].cells) > mostCells {
			evenest, mostCells = delimiter, len(records[0].cells)
		}
	}
	if bestScore == 0 && evenest != 0 {
		return evenest
	}
	return best
}

// splitsEvenly reports whether all records but blank ones have the same number of cells, and several.
func splitsEvenly(records []record) bool {
	return len(records) > 1 && len(records[0].cells) > 1 &&
		vec.All(records, func(r record) bool { return len(r.cells) == len(records[0].cells) || r.filled() == 0 })
}

// scoreSplit counts the characters that end up in numbers, over lines of equal width. A line of
// names of that width is strong evidence. Blanks, which also occur inside labels, are weak.
func scoreSplit(records []record, delimiter byte, decimal string) (best int) {
	type tally struct {
		digits, lines int
		named         bool
	}
	byWidth, lines := map[int]tally{}, 0
	for _, r := range records {
		t, digits := byWidth[len(r.cells)], 0
		for _, cell := range r.cells[:min(len(r.cells), scoredCells)] {
			if isNumeral(cell) {
				digits += len(cell) - strings.Count(cell, ",") - strings.Count(cell, " ")
			}
		}
		if digits > 0 {
			t.digits += digits
			t.lines++
			lines++
		}
		t.named = t.named || t.digits == 0 && !r.hash
		byWidth[len(r.cells)] = t
	}
	for width, t := range byWidth {
		score := 2 * t.digits
		switch {
		case width == 1, !t.named && string(delimiter) == decimal, delimiter == blanks && 2*t.lines <= lines:
			continue
		case delimiter == blanks:
			score /= 2
		}
		if t.named {
			score *= headerWeight
		}
		best = max(best, score)
	}
	return best
}
