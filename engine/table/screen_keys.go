package table

// This file finds the columns of numbers that identify rows rather than measure them, and makes
// them labels. As a feature, a key would order the map by the accident of numbering.
//
// A column is a key only if its name says so and its values agree. Each test of the values is
// given them sorted, so the order of the rows cannot matter.

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// These match names as snakeCase writes them. The less a name says, the more its values must.
var (
	keyName = regexp.MustCompile(`(^|_)(id|code|key|fips|geoid|zip|zipcode|postcode|plz|ags|idno|uid|seqn|sumlev|kennziffer|\w*schl(ü|ue)ssel)$|^(fips|geoid)_|` +
		`^(respondent|resp|case|user|person|household|hh|subject|patient|customer|student|school|item|obs|row|object)id$|^unnamed_\d|^level_0$|` +
		`^(state|county|region|division|district|tract|country|province|municipality|label|class|cluster|group|category|target|month|quarter)$`)
	indexName = regexp.MustCompile(`^(index|idx|no|nr|serial|row|rownames?|obs|case|subject|respondent|participant|x|x_\d|\d+)$|^id_|\pLcode$|` +
		`^(row|case|serial|record|subject|respondent|participant|sample|lfd|sl|s)_(no|nr|num|number|index|names?)$`)
	counterName = regexp.MustCompile(`^([a-w]{1,2}|column1|row|col|column|object|subject|pose|frame|trial|step|iter|iteration|time|period)$|(id|_no|nr|num|number)$`)
	yearName    = regexp.MustCompile(`^(yr|jahr|année|annee|año|ano|anno|time|period|time_period|date)$`)

	wordBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

// snakeCase makes "respondent_id" of "RespondentID" and of "Respondent ID".
func snakeCase(name string) string {
	name = strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2"))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), "_")
}

// Screening takes a pattern for more than chance if it holds in leastRows rows, and a value if it fills so many
// cells as repeated says.
const (
	leastRows = 10
	repeated  = 3
)

// findKeys makes labels of the features that are keys.
func (d *draft) findKeys() error {
	var keys, counters []int
	for _, j := range d.features {
		if d.asked[j].namedAlone || d.words[j] != nil {
			continue
		}
		// Most measurements show a fraction in their first cells, which saves a pass over all rows.
		glance := d.numbers(d.kept[:min(len(d.kept), leastRows)], j)
		if slices.ContainsFunc(glance, number.HasFraction) {
			continue
		}
		name := snakeCase(d.names[j])
		switch {
		case keyName.MatchString(name) && !strings.Contains(name, "_of_code") && d.holdsWhole(j, func([]float64) bool { return true }):
			d.makeLabel(j, "a key, by its name")
		case yearName.MatchString(name) && d.holdsWhole(j, func(values []float64) bool { return vec.All(values, number.IsYear) }):
			d.makeLabel(j, "years")
		case vec.All(glance, isDate) && d.holdsWhole(j, func(values []float64) bool { return len(values) > 2 && vec.All(values, isDate) }):
			d.makeLabel(j, "dates")
		case name == "day" && d.hasColumn("month") && d.holdsWhole(j, func(values []float64) bool { return slices.Max(values) <= 31 }):
			d.makeLabel(j, "dates")
		case indexName.MatchString(name) && d.mayBeIndex(j) && d.holdsWhole(j, allDiffer):
			d.makeLabel(j, "an index, by its name")
		case counterName.MatchString(name) && d.holdsWhole(j, isCounter):
			counters = append(counters, j)
			continue
		default:
			continue
		}
		keys = append(keys, j)
	}
	// The coordinates of a regular grid count evenly too. They stay features unless other features outnumber them.
	if others := len(d.features) - len(keys) - len(counters); others > len(counters) {
		for _, j := range counters {
			d.makeLabel(j, "it numbers the rows")
		}
		keys = vec.SortedSet(append(keys, counters...))
	}
	if keys != nil {
		names := d.removeFeatures(keys)
		d.add(notice.Notef(Keys, "Carried along as keys, and not used: %s. To use one, name it and the other features in {columns}.", words.Quoted(names, namedItems)).About(nil, names))
	}
	return nil
}

// holdsWhole reports whether column j has whole numbers from 0 up, which pass a test when sorted.
func (d *draft) holdsWhole(j int, test func(sorted []float64) bool) bool {
	values := d.numbers(d.kept, j)
	slices.Sort(values)
	return len(values) > 0 && values[0] >= 0 && !slices.ContainsFunc(values, number.HasFraction) && test(values)
}

// mayBeIndex tells the "X" or "...1" that R calls a column of row numbers from the x of a point, and
// from a column that is named by a number, such as a year.
func (d *draft) mayBeIndex(j int) bool {
	name := d.names[j]
	_, err := strconv.Atoi(name)
	return len(d.features) > 1 && err != nil && name != "x" && (name != "X" || lookup.Named(d.names, "Y") == nil)
}

// allDiffer reports whether no value comes twice. It overwrites the values.
func allDiffer(sorted []float64) bool { return len(slices.Compact(sorted)) == len(sorted) }

// isCounter reports whether the values count from 0 or 1 with few gaps, and each comes equally
// often: once for a row number, or once in each group of rows. Measurements are never so even.
func isCounter(sorted []float64) bool {
	const filledShare = 0.9 // of the numbers up to the largest
	distinct := slices.Compact(slices.Clone(sorted))
	repeats := len(sorted) / len(distinct)
	return len(distinct) >= leastRows && sorted[0] <= 1 && float64(len(distinct)) >= filledShare*slices.Max(distinct) &&
		slices.Equal(sorted, slices.Sorted(slices.Values(slices.Repeat(distinct, repeats))))
}

// isDate reports whether a value is a day written as 20200131.
func isDate(value float64) bool {
	if !number.IsYear(math.Floor(value / 1e4)) {
		return false
	}
	_, err := time.Parse("20060102", strconv.Itoa(int(value)))
	return err == nil
}
