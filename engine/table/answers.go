package table

// This file makes features of answers in words. Their cells become indices into a list of words,
// which a recipe turns into indicators or ranks. The column stays a label too.

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// answer returns the cell in row i of column j, or "" if it is no answer. Unlike among numbers,
// "x" and "none" are answers, and so is whatever stands on a scale.
func (d *draft) answer(i, j int) string {
	text := plainText(d.cells.Text(i, j))
	if d.isDeclared(text, j) || number.IsMissing(text) && !strings.EqualFold(text, "x") && !strings.EqualFold(text, "none") &&
		!slices.ContainsFunc(d.opt.Levels, func(scale []string) bool { return liesOn(scale, text) }) {
		return ""
	}
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return text
	}
	// Each format has its own spelling of these two. They get that of the fit, or else lower case.
	if fit := d.opt.Like; fit != nil {
		if known := vec.Filter(fit.Words[d.names[j]], func(word string) bool { return strings.EqualFold(word, text) }); known != nil {
			return known[0]
		}
	}
	return strings.ToLower(text)
}

func liesOn(scale []string, word string) bool { return !math.IsNaN(levelOf(scale, word)) }

// levelOf returns the place of a word on a scale, from 1, or NaN.
func levelOf(scale []string, word string) float64 {
	if level := lookup.Level(scale, plainText(word)); level > 0 {
		return float64(level)
	}
	return math.NaN()
}

// placeOnScale returns the scale that holds most of some different answers, and their levels on it. It
// returns nil unless that scale holds more than the given number of them.
func placeOnScale(answers []string, scales [][]string, moreThan int) (best []string, places []float64) {
	for _, scale := range scales {
		levels := vec.Map(answers, func(answer string) float64 { return levelOf(scale, answer) })
		if placed := vec.Count(levels, vec.Finite); placed > moreThan {
			best, places, moreThan = scale, levels, placed
		}
	}
	return best, places
}

// OnScale returns each row's level, from 1, on the scale that holds most of the label's different
// words, and NaN for a word off it. It returns nil unless that scale holds several, and over half.
func (l Label) OnScale(scales [][]string) []float64 {
	different, codes := distinctTexts(l.Text)
	answers := vec.Count(different, func(text string) bool { return text != "" })
	_, levels := placeOnScale(different, scales, max(1, answers/2))
	return vec.Pick(levels, codes)
}

// isFootnote reports whether a row has one cell at most, in a table where that is too little for data.
func (d *draft) isFootnote(i int) bool {
	const leastColumns = 3
	filled := 0
	for j := 0; j < len(d.cells.Columns) && filled < 2; j++ {
		if c := &d.cells.Columns[j]; c.Text != nil && c.Text[i] != "" || !c.IsHole(i) {
			filled++
		}
	}
	return filled < 2 && len(d.cells.Columns) >= leastColumns
}

// A vocabulary is the answers in one column.
type vocabulary struct {
	words []string       // sorted, so that their indices do not depend on the order of the rows
	cells map[string]int // how many rows have each
	byRow []string       // "" for no answer
	count int            // of the rows that have one
}

// vocabularyOf returns the answers of column j in the rows that are kept. It gives up, and returns
// none, past the most words.
func (d *draft) vocabularyOf(j, most int) vocabulary {
	v := vocabulary{cells: map[string]int{}, byRow: make([]string, d.cells.Rows)}
	for _, i := range d.kept {
		if word := d.answer(i, j); word != "" && (j > 0 || !d.isFootnote(i)) {
			v.byRow[i] = word
			v.cells[word]++
			v.count++
		}
		if len(v.cells) > most {
			return vocabulary{}
		}
	}
	v.words = slices.Sorted(maps.Keys(v.cells))
	return v
}

// takeAnswers numbers the words of column j if the options make a feature of them, and reports whether they do.
// Wanted says whether Columns allows it.
func (d *draft) takeAnswers(j int, wanted bool) bool {
	g, asked := d.cells, d.asked[j]
	var v vocabulary
	switch {
	case asked.hadWords, asked.category && (d.hasAnswers(j) || d.holdsCodes(j)):
		v = d.vocabularyOf(j, g.Rows)
	case wanted && d.opt.Levels != nil && d.hasAnswers(j):
		v = d.vocabularyOf(j, 2*len(slices.Concat(d.opt.Levels...))+mostAnswers)
		if !d.fitsScale(j, v) {
			return false
		}
	default:
		return false
	}
	indices := slices.Repeat([]float64{math.NaN()}, g.Rows)
	for i, word := range v.byRow {
		if k, found := slices.BinarySearch(v.words, word); found {
			indices[i] = float64(k)
		}
	}
	c := &g.Columns[j]
	c.Text = g.Texts(vec.Sequence[int](0, g.Rows), j)
	c.Verbatim = true
	g.Replace(j, indices)
	d.words[j] = append([]string{}, v.words...)
	d.makeLabel(j, "answers in words")
	return true
}

// hasAnswers reports whether column j has an answer that is no number.
func (d *draft) hasAnswers(j int) bool {
	c := &d.cells.Columns[j]
	return c.Text != nil && slices.ContainsFunc(c.Holes, func(i int32) bool { return d.answer(int(i), j) != "" && !d.isFootnote(int(i)) })
}

// fitsScale reports whether the words of column j lie on one of the scales. If only most of them do,
// the column would silently be lost, so the others are recorded for checkScales.
func (d *draft) fitsScale(j int, v vocabulary) bool {
	scale, _ := placeOnScale(v.words, d.opt.Levels, 0)
	strays := vec.Filter(v.words, func(word string) bool { return !liesOn(scale, word) })
	strayCells := vec.SumOf(strays, func(word string) int { return v.cells[word] })
	onScale := len(v.words) - len(strays)
	if len(strays) > 0 && (onScale > len(strays) || onScale > 1 && 2*strayCells < v.count) {
		d.offScale[j] = strays
	}
	return scale != nil && len(strays) == 0
}

// warnOfRefusals points out answers such as "Don't know" that were given a place on a scale.
func (d *draft) warnOfRefusals() error {
	var refusals []string
	for _, j := range d.features {
		if !d.asked[j].category {
			refusals = appendNew(refusals, vec.Filter(d.words[j], noOpinion.MatchString)...)
		}
	}
	if refusals != nil {
		d.add(notice.Warnf(Answers, "A scale of {levels} ranks %s. If that is no answer, give {na %s}.", words.Quoted(refusals, namedExamples), missingArgument(refusals)))
	}
	return nil
}

// checkScales stops for the words that keep a column off its scale.
func (d *draft) checkScales() error {
	if len(d.offScale) == 0 {
		return nil
	}
	columns := slices.Sorted(maps.Keys(d.offScale))
	var strays []string
	for _, j := range columns {
		strays = appendNew(strays, d.offScale[j]...)
	}
	remedy := notice.Phrasef("{na %s}", missingArgument(strays)) + d.thenFill(true)
	d.remedies = append(d.remedies, remedy)
	return notice.Refusef(Answers, "most answers in %s lie on a scale of {levels}, but not %s: add them to it, or give %s if they are no answers, or {labels %s}",
		words.Quoted(d.namesOf(columns), namedExamples), words.Quoted(strays, mostAnswers), remedy, d.columnsArgument(columns)).About(nil, d.namesOf(columns))
}
