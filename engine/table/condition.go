package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/dates"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A Condition is a test on the cells of one column.
type Condition struct {
	Column string // as it was written
	tests  []comparison
}

// A comparison is an operator and the value on its right.
type comparison struct {
	operator, text string
	number         float64           // NaN if text is no number
	matches        func(string) bool // text as a glob
	or             *comparison       // the next alternative, after a bar
}

var (
	operators = regexp.MustCompile(`<=|>=|!=|==|<|>|=`)
	mirror    = strings.NewReplacer("<", ">", ">", "<")

	sortableDate = regexp.MustCompile(`^\d{4}-\d\d(-\d\d\D|-\d\d$|$)`)
)

// ParseCondition reads COLUMN OPERATOR VALUE, with one of = != < <= > >=, or a chain such as
// -1.7<dc1<=-1.2. Numbers, which take a decimal point, are compared as numbers. Other values are
// compared as text: by = and != in any case and as globs (code=?????, name!=*total*), and by the
// rest in byte order, except as [Condition.Meets] says. After = and != a bar separates
// alternatives: code=?????|02|11.
func ParseCondition(text string) (Condition, error) {
	found := operators.FindAllString(text, -1)
	parts := operators.Split(text, 2)
	chain := len(found) == 2 && found[0][0] == found[1][0] && strings.ContainsAny(found[0], "<>")
	var c Condition
	switch {
	case chain:
		parts = operators.Split(text, 3)
		c = Condition{unquote(parts[1]), []comparison{compareWith(mirror.Replace(found[0]), parts[0]), compareWith(found[1], parts[2])}}
	case len(found) == 1 || len(found) > 1 && strings.ContainsAny(found[0][:1], "=!") && strings.IndexAny(parts[1], "<>=") != 0:
		c = Condition{unquote(parts[0]), []comparison{compareWith(found[0], parts[1])}}
	}
	if c.Column == "" || slices.ContainsFunc(c.tests, func(test comparison) bool { return test.text == "" && test.ordered() }) {
		return c, fmt.Errorf("%q is not a condition; write one like 'year>=1990', 'name!=*total*' or '0<x<1'", text)
	}
	return c, nil
}

func compareWith(operator, value string) comparison {
	c := comparison{operator: operator, text: unquote(value)}
	if first, rest, found := strings.Cut(value, "|"); found && !c.ordered() {
		c.text = unquote(first)
		c.or = new(compareWith(operator, rest))
	}
	c.matches = lookup.Glob(c.text)
	var err error
	c.number, err = strconv.ParseFloat(c.text, 64)
	if err != nil || !c.ordered() && number.IsCode(c.text) {
		c.number = math.NaN()
	}
	return c
}

func unquote(text string) string { return strings.Trim(strings.TrimSpace(text), `"'`) }

func (c comparison) ordered() bool { return strings.ContainsAny(c.operator, "<>") }

// Meets tests all cells of a column. Answers that lie on one of the scales are ordered by it, and dates by time.
func (c Condition) Meets(column Label, scales [][]string) []bool {
	meets := slices.Repeat([]bool{true}, len(column.Text))
	for _, test := range c.tests {
		numbers := column.Values
		if places, bound := test.order(column.Text, scales); places != nil {
			numbers, test.number = places, bound
		}
		for i, text := range column.Text {
			value := math.NaN()
			if numbers != nil {
				value = numbers[i]
			} else if parsed, err := strconv.ParseFloat(text, 64); err == nil {
				value = parsed
			}
			meets[i] = meets[i] && test.holds(strings.TrimSpace(text), value)
		}
	}
	return meets
}

// order returns the places of some cells and of c's value, if the cells are answers on a scale or
// dates. Otherwise, and if c asks for no order, places is nil. On a scale, the value of c may be a
// level or its number.
func (c comparison) order(texts []string, scales [][]string) (places []float64, bound float64) {
	if !c.ordered() || scales == nil && !math.IsNaN(c.number) {
		return nil, 0
	}
	different, codes := distinctTexts(texts)
	if math.IsNaN(c.number) {
		scales = vec.Filter(scales, func(scale []string) bool { return liesOn(scale, c.text) })
	}
	// In a column of numbers, a stray word makes no scale.
	numbers := vec.Count(different, func(text string) bool { return !math.IsNaN(number.ParseOrNaN(text, number.Point)) })
	if scale, levels := placeOnScale(different, scales, numbers); scale != nil {
		if liesOn(scale, c.text) {
			return vec.Pick(levels, codes), levelOf(scale, c.text)
		}
		return vec.Pick(levels, codes), c.number
	}
	days, bound := c.inTime(different)
	return vec.Pick(days, codes), bound
}

// distinctTexts returns the different texts, and the index of each text among those.
func distinctTexts(texts []string) (different []string, codes []int32) {
	cells := partitionBy(len(texts), func(i int) string { return texts[i] })
	return vec.Pick(texts, cells.firsts()), cells.group
}

// inTime returns different dates and the value of c as days. Dates such as 2024-06-09 are left to
// the order of their text, which goes by the clock of their own time zone.
func (c comparison) inTime(texts []string) (days []float64, bound float64) {
	if !math.IsNaN(c.number) || sortableDate.MatchString(c.text) && slices.ContainsFunc(texts, sortableDate.MatchString) {
		return nil, 0
	}
	texts = slices.Clone(texts)
	for k, text := range texts {
		if number.IsMissing(text) {
			texts[k] = ""
		}
	}
	if days = dates.Times(append(texts, c.text)); days != nil { // The column shows whether day or month comes first.
		return days[:len(texts)], days[len(texts)]
	}
	if alone := dates.Times([]string{c.text}); alone != nil {
		return dates.Times(texts), alone[0]
	}
	return nil, 0
}

func (c comparison) equals(text string, number float64) bool {
	return number == c.number || c.matches(text) || c.or != nil && c.or.equals(text, number)
}

func (c comparison) holds(text string, number float64) bool {
	if !c.ordered() {
		return c.equals(text, number) == (c.operator != "!=")
	}
	order := cmp.Compare(number, c.number)
	if math.IsNaN(c.number) {
		order = cmp.Compare(text, c.text)
	}
	if math.IsNaN(number) != math.IsNaN(c.number) || text == "" { // a number and a word have no order
		return false
	}
	return order == 0 && len(c.operator) == 2 || order < 0 && c.operator[0] == '<' || order > 0 && c.operator[0] == '>'
}

// Where returns the rows that meet all conditions, which are written as for [ParseCondition].
func (t *Table) Where(conditions ...string) ([]int, error) {
	count, _ := t.Dims()
	fails := make([]bool, count)
	for _, text := range conditions {
		condition, err := ParseCondition(text)
		if err != nil {
			return nil, err
		}
		label, err := t.Label(condition.Column)
		if err != nil {
			return nil, err
		}
		for i, meets := range condition.Meets(*label, t.Levels) {
			fails[i] = fails[i] || !meets
		}
	}
	return vec.Filter(vec.Sequence[int](0, count), func(i int) bool { return !fails[i] }), nil
}
