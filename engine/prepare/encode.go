package prepare

// This file turns answers into numbers. Ordered ones become their place on a scale. A column of
// unordered ones becomes an indicator for each answer, which is 1 in the rows that gave it. A
// periodic column becomes the cosine and sine of its angle.

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/words"
)

// maxAnswers limits a column of categories. With more it is a key or a measurement, and its
// indicators would fill the memory without bringing any rows together.
const maxAnswers = 1000

// noAnswer stands for a missing cell among the answers.
const noAnswer = ""

// An encoding is the step that replaces answers and periodic columns by variables.
type encoding struct {
	Questions []question `json:"questions"` // by ascending column
}

// A question is a column of answers, a periodic one, or both, as are the days of the week.
type question struct {
	Column  int      `json:"column"`
	Answers []string `json:"answers"`
	Ordered bool     `json:"ordered,omitempty"` // true for periodic numbers too
	Period  float64  `json:"period,omitempty"`
}

// variables returns the names of the variables that the question becomes, given that of its column.
func (q question) variables(name string) []string {
	switch {
	case q.Period > 0:
		return []string{"cos(" + name + ")", "sin(" + name + ")"}
	case q.Ordered:
		return []string{name}
	}
	return vec.Map(q.Answers, func(answer string) string { return name + " = " + cmp.Or(answer, "(missing)") })
}

// encode learns the answers of the columns that are in words or are named as categories.
func (f *fitter) encode(ctx context.Context) (step, error) {
	categories, err := f.matcher.match("categories", f.opt.Categories...)
	if err := cmp.Or(err, f.findPeriods()); err != nil {
		return nil, err
	}
	b, e := f.batch, new(encoding)
	kinds := make([]kind, b.rows.Width())
	var numbered, incomplete []int
	for j := range kinds {
		_, isCategory := slices.BinarySearch(categories, j)
		q := question{Column: j, Period: f.periods[j], Ordered: !isCategory}
		if isCategory || b.wordsOf(j) != nil {
			q.Answers = b.answers(j)
		}
		switch scale := scaleOf(q.Answers, f.opt.Levels...); {
		case q.Answers == nil && q.Period == 0:
			continue
		case q.Answers == nil:
		case scale != nil && !isCategory:
			q.Answers, kinds[j] = slices.Clone(scale), level
			numbered = append(numbered, j)
		case q.Period > 0:
			return nil, notice.Refusef(BadColumn, "{periodic}: column %s holds unordered answers; it needs numbers, or words that {levels} puts in order", title(b.names, j))
		case len(q.Answers) > maxAnswers:
			return nil, notice.Refusef(BadColumn, "{categories}: column %s has over %d different answers; make it a label with {labels}", title(b.names, j), maxAnswers)
		default:
			q.Ordered, kinds[j] = false, indicator
			if b.fill != "" && len(q.Answers) > 1 && q.Answers[0] == noAnswer {
				q.Answers = q.Answers[1:]
			} else if q.Answers[0] == noAnswer {
				incomplete = append(incomplete, j)
			}
		}
		if q.Period > 0 {
			kinds[j] = circular
		}
		e.Questions = append(e.Questions, q)
	}
	if err := cmp.Or(f.noteLevels(numbered), f.setVariables(e.sources(len(kinds)), kinds)); err != nil || e.Questions == nil {
		return nil, err
	}
	if incomplete != nil {
		text, names := listColumns(b.names, incomplete)
		b.say(notice.Notef(MissingAnswers, "A missing cell counts as an answer of its own in %s; {missing mean} would make it neutral.", text).About(nil, names))
	}
	return f.take(ctx, e)
}

func (f *fitter) findPeriods() error {
	f.periods = make([]float64, len(f.matcher.features))
	for _, cycle := range f.opt.Periodic {
		features, err := f.matcher.match("periodic", cycle.Columns...)
		if err != nil {
			return err
		}
		for _, j := range features {
			if f.periods[j] != 0 && f.periods[j] != cycle.Period {
				return notice.Refusef(BadColumn, "{periodic} gives column %s two periods, %g and %g", title(f.batch.names, j), f.periods[j], cycle.Period)
			}
			f.periods[j] = cycle.Period
		}
	}
	return nil
}

// noteLevels says which columns became numbers, since no option names them.
func (f *fitter) noteLevels(numbered []int) error {
	ordersLabel := func(label table.Label) bool {
		_, answers := codesOf(label)
		return scaleOf(answers, f.opt.Levels...) != nil
	}
	if len(f.opt.Levels) == 0 || numbered == nil && slices.ContainsFunc(f.batch.input.Labels, ordersLabel) {
		return nil
	}
	if numbered == nil {
		return notice.Refusef(BadColumn, "{levels}: no column has all its words on the scale %q; list every answer that occurs", strings.Join(f.opt.Levels[0], "<"))
	}
	text, names := listColumns(f.batch.names, numbered)
	f.batch.say(notice.Notef(LevelsNumbered, "Numbered the levels of %s, from 1 for the lowest.", text).About(nil, names))
	return nil
}

// wordsOf returns the words that the cells of column j stand for, or nil if they are numbers.
func (b *batch) wordsOf(j int) []string {
	if b.names == nil {
		return nil
	}
	return b.words[b.names[j]]
}

// answerOf returns the answer that a cell stands for, in a column with the given words or with none.
func answerOf(cell float64, columnWords []string) string {
	switch {
	case !vec.Finite(cell):
		return noAnswer
	case cell >= 0 && cell < float64(len(columnWords)):
		return columnWords[int(cell)]
	}
	return number.Format(cell + 0) // −0 + 0 is +0
}

// answers returns the different answers in column j, sorted. It stops once they are too many.
func (b *batch) answers(j int) []string {
	cells, found := map[uint64]bool{}, map[string]bool{}
	for i := 0; i < b.rows.Len() && len(found) <= maxAnswers; i++ {
		if cell := b.rows.At(i, j); !cells[math.Float64bits(cell)] {
			cells[math.Float64bits(cell)] = true
			found[answerOf(cell, b.wordsOf(j))] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// scaleOf returns the first of the scales on which all the answers lie. It returns nil if there is none, or
// if there are no answers.
func scaleOf(answers []string, scales ...[]string) []string {
	for _, scale := range scales {
		if answers != nil && vec.All(answers, func(answer string) bool { return answer == noAnswer || lookup.Level(scale, answer) > 0 }) {
			return scale
		}
	}
	return nil
}

// sources returns the column that each variable comes from.
func (e *encoding) sources(columns int) []int {
	counts := slices.Repeat([]int{1}, columns)
	for _, q := range e.Questions {
		counts[q.Column] = len(q.variables(""))
	}
	var sources []int
	for j, count := range counts {
		sources = append(sources, slices.Repeat([]int{j}, count)...)
	}
	return sources
}

func (e *encoding) width(columns int) int {
	previous := -1
	for _, q := range e.Questions {
		if q.Column <= previous || q.Column >= columns || !q.Ordered && (q.Period > 0 || len(q.Answers) == 0) {
			return 0
		}
		previous = q.Column
	}
	return len(e.sources(columns))
}

func (e *encoding) rename(names []string) []string {
	for _, q := range slices.Backward(e.Questions) {
		names = slices.Replace(names, q.Column, q.Column+1, q.variables(names[q.Column])...)
	}
	return names
}

func (e *encoding) apply(ctx context.Context, b *batch) error {
	sources := e.sources(b.rows.Width())
	rows, width := b.rows.Len(), len(sources)
	if err := b.afford(pages.DenseBytes(rows, width), notice.Phrasef("{categories}, {levels} and {periodic} make the rows dense, and the first adds a column for each answer; use fewer columns")); err != nil {
		return err
	}
	encoded, row := dense.New(rows, width), make([]float64, b.rows.Width())
	for i := range rows { // Each variable starts as the cell of its column.
		cells, variables := b.rows.Row(row, i), encoded.Row(i)
		for k, j := range sources {
			variables[k] = cells[j]
		}
	}
	for _, q := range e.Questions {
		first, _ := slices.BinarySearch(sources, q.Column)
		variables := encoded.ColumnRange(first, first+len(q.variables("")))
		if err := cmp.Or(ctx.Err(), q.numberAnswers(b, variables)); err != nil {
			return err
		}
		for i := 0; i < rows && q.Period > 0; i++ {
			point := variables.Row(i)
			point[0], point[1] = onCircle(point[0], q.Period)
		}
	}
	b.names = vec.Pick(b.names, sources)
	return b.setRows(encoded)
}

// place returns the place of an answer among those of the question, from 1, or 0 if it is not there.
func (q question) place(answer string) int {
	if q.Ordered {
		return lookup.Level(q.Answers, answer)
	}
	return 1 + slices.Index(q.Answers, answer)
}

// numberAnswers replaces the cells of the question, which are the first column of variables, by their levels
// or indicators. An unseen answer leaves all indicators at 0, and so is equally far from all known ones.
func (q question) numberAnswers(b *batch, variables dense.Matrix) error {
	column, columnWords := title(b.names, q.Column), b.wordsOf(q.Column)
	if q.Answers == nil && columnWords == nil {
		return nil
	}
	placeOf := map[uint64]int{} // by the bits of a cell, so that NaN is a key too
	var unseen []string
	var unseenRows []int
	for i := range variables.Rows {
		row := variables.Row(i)
		cell := row[0]
		clear(row)
		place, repeated := placeOf[math.Float64bits(cell)]
		if !repeated {
			place = q.place(answerOf(cell, columnWords))
			placeOf[math.Float64bits(cell)] = place
		}
		switch missing := !vec.Finite(cell); {
		case q.Ordered && place > 0:
			row[0] = float64(place)
		case q.Ordered && (missing || columnWords == nil): // New rows may have numbered the levels already.
			row[0] = cell
		case q.Ordered:
			return &RowError{Row: i, Problem: notice.Phrasef("column %s is %q, which is not on the scale of {levels}", column, answerOf(cell, columnWords))}
		case place > 0:
			row[place-1] = 1
		case missing && b.fill != "":
			floats.AddConst(math.NaN(), row)
		default:
			unseenRows = append(unseenRows, i)
			if !repeated {
				unseen = append(unseen, answerOf(cell, columnWords))
			}
		}
	}
	if unseen != nil {
		b.say(notice.Warnf(UnseenAnswers, "Column %s has answers that the fit had not, in %s: %s. They count as equally far from all the known ones.",
			column, words.Count(len(unseenRows), "row"), words.Quoted(unseen, namedColumns)).About(unseenRows, nil))
	}
	return nil
}

// onCircle returns the point of a value on the unit circle. The remainder is exact, so values that are whole
// periods apart get the same point.
func onCircle(value, period float64) (cos, sin float64) {
	turns := math.Remainder(value, period)/period + 0 // Adding 0 turns −0 into +0.
	if turns == -0.5 {
		turns = 0.5
	}
	sin, cos = math.Sincos(2 * math.Pi * turns)
	return cos, sin
}
