package view

// This file decides which labels are categories, and gives those an order and colours.

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/dates"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

// Categories are the distinct texts of a label.
type Categories struct {
	Names  []string `json:"names"`  // in order; numbers by their value, and dates by time
	Legend []Entry  `json:"legend"` // the categories that a legend lists, in that order too
	// Ordered categories are coloured along the ramp, also those between the entries of Legend.
	Ordered bool `json:"ordered,omitempty"`

	Codes  []int     `json:"-"` // for each row, the index of its name
	Colors []Color   `json:"-"` // by code; Gray for a category without a colour of its own
	Values []float64 `json:"-"` // by code: the number, or the date in days; nil for other text
}

// An Entry is a category in a legend.
type Entry struct {
	Code  int   `json:"code"`
	Color Color `json:"color"`
}

// Categorize returns the categories of a label. Ordered ones are coloured along the ramp. Of others,
// the favoured and then the largest get the colours of the palette. Empty text gets no colour.
func Categorize(label table.Label, favoured ...string) Categories {
	c := Categories{Codes: make([]int, len(label.Text)), Legend: []Entry{}}
	c.Names, c.Values = sortedNames(label)
	c.Colors = slices.Repeat([]Color{Gray}, len(c.Names))
	codeOf := lookup.Positions(c.Names)
	priority := make([]float64, len(c.Names))
	for row, text := range label.Text {
		c.Codes[row] = codeOf[text]
		priority[c.Codes[row]]++
	}
	for _, name := range favoured {
		priority[codeOf[name]] = math.Inf(1)
	}
	known := vec.Where[int](len(c.Names), func(code int) bool { return c.Names[code] != "" && (c.Values == nil || !math.IsNaN(c.Values[code])) })
	c.Ordered = c.areOrdered(label.Name, known)
	if !c.Ordered {
		chosen := vec.Largest(len(known), len(palette), func(i int) float64 { return priority[known[i]] })
		for i, code := range slices.Sorted(slices.Values(vec.Pick(known, chosen))) {
			c.Colors[code] = palette[i]
			c.Legend = append(c.Legend, Entry{code, palette[i]})
		}
		return c
	}
	for i, code := range known {
		c.Colors[code] = Ramp(float64(i) / float64(len(known)-1))
	}
	listed := min(len(known), mostCodes)
	for i := range listed {
		code := known[i*(len(known)-1)/(listed-1)]
		c.Legend = append(c.Legend, Entry{code, c.Colors[code]})
	}
	return c
}

// areOrdered reports whether the categories with the given codes have an order: they are answers on
// a scale, dates, a few bands such as 18–24, or numbers that do not name classes. Two categories need no order.
func (c Categories) areOrdered(column string, codes []int) bool {
	switch names := vec.Pick(c.Names, codes); {
	case len(names) < 3:
		return false
	case c.Values == nil:
		return len(names) <= mostCodes && vec.All(names, band.MatchString)
	case vec.All(names, digits.MatchString):
		return !namesClasses.MatchString(column)
	}
	return true
}

// namesClasses matches the name of a column whose numbers only tell classes apart, such as "leiden_0.5" or
// "cluster_input". Nothing else tells them from a rating. The map's own results come as text, and are never ordered.
var namesClasses = regexp.MustCompile(`(?i)(^|[^a-z])(cluster|leiden|louvain|kmeans|branch|class|label|target|digit|type|kind|category|batch|region|code|id)(e?s)?([^a-z]*|_input)$`)

var digits = regexp.MustCompile(`^\d+$`)

// band matches text that starts with a number and goes on, such as "65+" or "2 cars".
var band = regexp.MustCompile(`^\d+\D`)

// sortedNames returns Names and Values for [Categories].
func sortedNames(label table.Label) (names []string, values []float64) {
	rowOf := map[string]int{}
	for row, text := range label.Text {
		rowOf[text] = row
	}
	names = slices.SortedFunc(maps.Keys(rowOf), compareNaturally)
	if label.Values == nil {
		values = dates.Times(names)
	} else {
		values = vec.Map(names, func(name string) float64 { return label.Values[rowOf[name]] })
	}
	if values == nil {
		return names, nil
	}
	order := vec.Order(len(names), func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return vec.Pick(names, order), vec.Pick(values, order)
}

// compareNaturally compares text in byte order, except that "wave 9" comes before "wave 10".
func compareNaturally(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	m, n := len(number.LeadingDigits(a[same:])), len(number.LeadingDigits(b[same:]))
	if m != n && (min(m, n) > 0 || same > 0 && number.LeadingDigits(a[same-1:]) != "") {
		return m - n // The texts first differ within a number, and the longer number is the larger.
	}
	return cmp.Compare(a[same:], b[same:])
}

// Whole reports whether a column holds whole numbers only, missing ones aside.
func Whole(values []float64) bool { return !slices.ContainsFunc(values, number.HasFraction) }

// mostCodes is the number of different whole numbers up to which they are likely to be codes, such
// as months, and not amounts.
const mostCodes = 12

// IsCategorical reports whether a label is coloured by category: it is text, or a few whole numbers.
func IsCategorical(label table.Label) bool {
	if label.Values == nil || label.Text == nil {
		return label.Values == nil
	}
	seen := map[string]bool{}
	for _, text := range label.Text {
		seen[text] = true
		if len(seen) > mostCodes {
			return false
		}
	}
	return Whole(label.Values)
}
