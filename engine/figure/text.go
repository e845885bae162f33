package figure

// This file sets the fonts, and makes users' text fit. A text that is too long is wrapped. If that is
// not enough it loses words, first those that it shares with most of the other names in its list,
// since those do not help to tell the names apart.

import (
	"cmp"
	"image/color"
	"regexp"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/words"
)

// The sizes of text, in points.
const (
	titleSize     = vg.Length(12)
	axisTitleSize = vg.Length(10)
	labelSize     = vg.Length(9)
	nameSize      = vg.Length(7) // of a marked row
	lineHeight    = vg.Length(11.5)
)

// centerDigits is the alignment that centres text without a descent.
const centerDigits = -0.35

func textStyle(size vg.Length, x draw.XAlignment, y draw.YAlignment) draw.TextStyle {
	return draw.TextStyle{
		Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler, XAlign: x, YAlign: y,
	}
}

func labelStyle(x draw.XAlignment) draw.TextStyle { return textStyle(labelSize, x, centerDigits) }

// linesIn returns the number of lines that fit a height, and at least 1.
func linesIn(height vg.Length, style draw.TextStyle) int {
	const rounding = 1e-6
	lines := 1
	for lines < mostTitleLines && style.Height(strings.Repeat("x\n", lines)+"x") <= height+rounding {
		lines++
	}
	return lines
}

// word matches a word with the spaces or the punctuation at which a line may break after it.
var word = regexp.MustCompile(`[^ _/-]*[ _/-]*`)

// longestText is the number of characters that are looked at, which is more than any place holds.
const longestText = 600

// splitWords returns the words of a user's text, in characters that XML allows.
func splitWords(text string) []string {
	isBreak := func(r rune) bool { return r == ' ' || !unicode.IsGraphic(r) }
	parts := strings.FieldsFunc(strings.ToValidUTF8(words.Shorten(text, longestText), "\ufffd"), isBreak)
	return word.FindAllString(strings.Join(parts, " "), -1)
}

// fit returns text in at most so many lines of the given width.
func fit(text string, style draw.TextStyle, width vg.Length, lines int) string {
	return fitAll([]string{text}, style, width, lines)[0]
}

// fitAll is fit for names that must stay different from each other.
func fitAll(names []string, style draw.TextStyle, width vg.Length, lines int) []string {
	split, sharedBy := vec.Map(names, splitWords), map[string]int{}
	for _, parts := range split {
		for _, w := range vec.SortedSet(parts) {
			sharedBy[w]++
		}
	}
	fitted := make([]string, len(names))
	for i, parts := range split {
		dropped := make([]bool, len(parts))
		wrapped := wrap(parts, style, width)
		lastShared := 0
		for _, k := range droppingOrder(parts, sharedBy) {
			// The words that most names share go together, so that the names are all cut alike.
			together := sharedBy[parts[k]] == lastShared && lastShared > max(1, len(names)/2)
			if len(wrapped) <= lines && !together {
				break
			}
			lastShared = sharedBy[parts[k]]
			dropped[k] = true
			wrapped = wrap(elide(parts, dropped), style, width)
		}
		fitted[i] = strings.Join(wrapped, "\n")
		if len(wrapped) > lines {
			fitted[i] = squeeze(strings.Join(wrapped, " "), style, width)
		}
	}
	return fitted
}

// droppingOrder lists all words but one, the most widely shared first. Of equals, those near the
// middle go first, since names tend to start with their topic and end with their detail.
func droppingOrder(parts []string, sharedBy map[string]int) []int {
	offCenter := func(k int) int { return max(2*k-len(parts)+1, len(parts)-1-2*k) }
	order := vec.Order(len(parts), func(a, b int) int {
		return cmp.Or(sharedBy[parts[b]]-sharedBy[parts[a]], offCenter(a)-offCenter(b))
	})
	return order[:max(0, len(order)-1)]
}

// elide puts one ellipsis in place of each run of dropped words.
func elide(parts []string, dropped []bool) (kept []string) {
	for k, part := range parts {
		if !dropped[k] {
			kept = append(kept, part)
		} else if k == 0 || !dropped[k-1] {
			kept = append(kept, "… ")
		}
	}
	return kept
}

// wrap fills lines with words.
func wrap(parts []string, style draw.TextStyle, width vg.Length) (lines []string) {
	line := ""
	for _, part := range parts {
		if line != "" && style.Width(strings.TrimSpace(line+part)) > width {
			lines = append(lines, squeeze(line, style, width))
			line = ""
		}
		line += part
	}
	return append(lines, squeeze(line, style, width))
}

// squeeze takes characters from the middle of a line until it fits.
func squeeze(line string, style draw.TextStyle, width vg.Length) string {
	line = strings.TrimSpace(line)
	runes := []rune(line)
	for kept := len(runes) - 1; kept > 1 && style.Width(line) > width; kept-- {
		line = string(runes[:(kept+1)/2]) + "…" + string(runes[len(runes)-kept/2:])
	}
	return line
}
