package table

// This file finds the totals that offices mix in among their districts. Such a row is an outlier in
// every count, and ruins a map. There are three signs, from the surest: nested codes, a label that
// marks a few rows which hold as much as all the others, and sheer size.

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// sampledFeatures is how many features stand for all, so that a wide table costs no more than a narrow one.
	sampledFeatures = 24
	// mostLevels is the most values of a label that gives each row's level, such as nation, state or county.
	mostLevels = 8
)

// checkTotals names the rows that look like totals, and the condition that leaves them out.
func (d *draft) checkTotals() error {
	if d.cells.Array {
		return nil
	}
	for _, find := range []func(j int) ([]int, notice.Phrase){d.totalsByCode, d.totalsByLevel} {
		for _, j := range d.labels() {
			if totals, remedy := find(j); totals != nil {
				d.advise(remedy, notice.Warnf(Totals, "By %q and their size, these are totals or parts of other rows, which ruin a map: %s. Leave them out with %s.",
					d.asked.names[j], d.listRows(totals), remedy))
				return nil
			}
		}
	}
	if oversized := d.oversizedRows(); oversized != nil {
		d.add(notice.Warnf(Totals, "In nearly every column, most rows are dwarfed by %s: %s. Leave out any total, as with %s; other rows can stay once {per} divides the counts.",
			words.Count(len(oversized), "row"), d.listRows(oversized), d.whereNot(oversized[:min(len(oversized), namedRows)])))
	}
	return nil
}

// totalsByLevel looks in label j for a level of totals: few rows that add up to as much as the rows of
// the most common level. Rows that are named as totals, or have no name, need only be much larger.
func (d *draft) totalsByLevel(j int) (totals []int, remedy notice.Phrase) {
	const (
		tolerance = 0.05 // of the sums, since some parts may be missing
		larger    = 5    // times the mean of the parts
	)
	levels := d.levelsOf(j)
	var parts []int
	for _, rows := range levels {
		if 4*len(rows) >= 3*len(d.kept) {
			parts = rows
		}
	}
	if parts == nil || len(levels) == 1 {
		return nil, ""
	}
	columns, agreeing := d.someFeatures(sampledFeatures), map[string]int{}
	for _, feature := range columns {
		whole := floats.Norm(d.numbers(parts, feature), 1)
		for level, rows := range levels {
			if len(rows) == len(parts) {
				continue
			}
			share := floats.Norm(d.numbers(rows, feature), 1) / whole
			marked := level == "" || totalGlob(level) != ""
			if math.Abs(share-1) <= tolerance || marked && share >= max(2*tolerance, larger*float64(len(rows))/float64(len(parts))) {
				agreeing[level]++
			}
		}
	}
	maps.DeleteFunc(agreeing, func(_ string, count int) bool { return count < max(2, len(columns)/3) }) // Rates do not add up.
	for level := range agreeing {
		totals = append(totals, levels[level]...)
	}
	slices.Sort(totals)
	return totals, d.where(j, "!=", slices.Sorted(maps.Keys(agreeing)))
}

// levelsOf groups the rows by label j, under the value of a condition that selects each group. If the
// label has many values, the groups are the empty cells, the names of totals, and all others.
func (d *draft) levelsOf(j int) map[string][]int {
	texts, levels := d.cells.Texts(d.kept, j), map[string][]int{}
	for k := 0; k < len(texts) && len(levels) <= mostLevels; k++ {
		levels[texts[k]] = append(levels[texts[k]], d.kept[k])
	}
	if len(levels) > mostLevels {
		clear(levels)
		for k, text := range texts {
			if text != "" {
				text = cmp.Or(totalGlob(text), "*")
			}
			levels[text] = append(levels[text], d.kept[k])
		}
	}
	return levels
}

// totalGlob returns a glob for names like the given one, if that is what publishers call a total, or else "".
func totalGlob(name string) string {
	name = strings.ToLower(name)
	for _, word := range []string{"total", "world", "gesamt"} {
		if strings.Contains(name, word) {
			return "*" + word + "*"
		}
	}
	return ""
}

// someFeatures returns up to n features, in runs of a cache line that are spread over the table.
func (d *draft) someFeatures(n int) []int {
	const run = 8
	some := make([]int, min(n, len(d.features)))
	for k := range some {
		some[k] = d.features[k/run*run*len(d.features)/len(some)+k%run]
	}
	return some
}

// oversizedRows returns the rows that are many times the upper quartile in nearly every column, largest first.
func (d *draft) oversizedRows() []int {
	const (
		many          = 20  // times; in a small table, half the rows, which a total still reaches
		sampled       = 500 // rows give the quartile
		ordinaryShare = 0.3 // of the columns, the rates, in which a total may be like the rest
	)
	factor := min(many, float64(len(d.kept))/2)
	var sample, columns []int
	for k := 0; k < len(d.kept); k += 1 + len(d.kept)/sampled {
		sample = append(sample, d.kept[k])
	}
	var bounds []float64
	for _, j := range d.someFeatures(sampledFeatures) {
		sizes := d.numbers(sample, j)
		for k := range sizes {
			sizes[k] = math.Abs(sizes[k])
		}
		slices.Sort(sizes)
		if len(sizes) >= leastRows && sizes[len(sizes)*3/4] > 0 {
			columns = append(columns, j)
			bounds = append(bounds, factor*sizes[len(sizes)*3/4])
		}
	}
	if len(columns) < 2 {
		return nil
	}
	var oversized []int
	for _, i := range d.kept {
		spare := int(ordinaryShare * float64(len(columns)))
		for k := 0; k < len(columns) && spare >= 0; k++ {
			if !(d.cells.Value(i, columns[k]) > bounds[k]) { // negated so that a hole is ordinary
				spare--
			}
		}
		if spare >= 0 {
			oversized = append(oversized, i)
		}
	}
	size := func(i int) float64 { return d.cells.Value(i, columns[0]) }
	slices.SortStableFunc(oversized, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	return oversized
}

// totalsByCode looks in label j for nested codes, such as 01 above 01001. The totals are the rows with
// a code above or below one of the usual length, or with half of all there is.
func (d *draft) totalsByCode(j int) (totals []int, remedy notice.Phrase) {
	codes, usual := d.cells.Columns[j].Text, d.usualCodeLength(j)
	if usual == 0 {
		return nil, ""
	}
	isTotal := map[string]bool{}
	var units, odd []int
	for _, i := range d.kept {
		if len(codes[i]) != usual {
			odd = append(odd, i)
			continue
		}
		units = append(units, i)
		for end := 1; end <= usual; end++ {
			isTotal[codes[i][:end]] = true
		}
	}
	if !slices.ContainsFunc(odd, func(i int) bool { return isTotal[codes[i]] }) {
		return nil, ""
	}
	for _, feature := range d.someFeatures(sampledFeatures) {
		sum := floats.Norm(d.numbers(units, feature), 1)
		for _, i := range odd {
			isTotal[codes[i]] = isTotal[codes[i]] || sum > 0 && d.cells.Value(i, feature) > sum/2
		}
	}
	keep := []string{strings.Repeat("?", usual)}
	for _, i := range odd {
		switch code := codes[i]; {
		case isTotal[code], isTotal[code[:min(len(code), usual)]]:
			totals = append(totals, i)
		case len(keep) > mostAnswers: // So many other codes are no exceptions.
			return nil, ""
		default: // such as a city that is a state
			keep = appendNew(keep, code)
		}
	}
	return totals, d.where(j, "=", keep)
}

// usualCodeLength returns the length of most codes in label j if those with a leading zero come in
// several lengths, as padded numbers do not, and otherwise 0.
func (d *draft) usualCodeLength(j int) int {
	const longestCode = 31
	c := &d.cells.Columns[j]
	if !c.Verbatim || !slices.ContainsFunc(c.Text, number.IsCode) {
		return 0
	}
	rows, padded := map[int]int{}, map[int]bool{}
	for _, i := range d.kept {
		rows[len(c.Text[i])]++
		if number.IsCode(c.Text[i]) {
			padded[len(c.Text[i])] = true
		}
	}
	for length := range padded {
		if len(padded) > 1 && length <= longestCode && 2*rows[length] > len(d.kept) {
			return length
		}
	}
	return 0
}

// whereNot returns a condition that leaves out the given rows, by a label that tells most rows apart.
func (d *draft) whereNot(rows []int) notice.Phrase {
	for _, j := range d.labels() {
		if 2*groupByColumn(d.cells, d.kept, j).count > len(d.kept) {
			return d.where(j, "!=", appendNew(nil, d.cells.Texts(rows, j)...))
		}
	}
	return notice.Phrasef("{where}")
}
