package table

// This file finds the totals that offices mix in among their districts. Such a row is an outlier in
// every count, and ruins a map. There are three signs, from the surest: nested codes, a label that
// marks a few rows which hold as much as all the others, and one row that holds much of everything.

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// sampledFeatures is how many features stand for all, so that a wide table costs no more than a narrow one.
	sampledFeatures = 24
	cacheLine       = 8 // adjacent features, which take hardly longer to read than one
	// mostLevels is the most values of a label that gives each row's level, such as nation, state or county.
	mostLevels = 8
	// A total is at least totalToPart times as large as the mean of its parts.
	totalToPart = 5
)

// checkTotals names the rows that look like totals, and the condition that leaves them out.
func (d *draft) checkTotals() error {
	for _, find := range []func(j int) ([]int, notice.Phrase){d.totalsByCode, d.totalsByLevel} {
		for _, j := range d.labels() {
			if totals, remedy := find(j); totals != nil {
				d.advise(remedy, notice.Warnf(Totals, "By %q and their size, these are totals or parts of other rows, which ruin a map: %s. Leave them out with %s.",
					d.names[j], d.listRows(totals), remedy))
				return nil
			}
		}
	}
	d.checkGrandTotal()
	return nil
}

// checkGrandTotal warns of a row that no label marks, but that holds much of the sum of most columns.
func (d *draft) checkGrandTotal() {
	const leastShare = 0.24 // A nation has a quarter beside its states, counties and towns.
	share := max(leastShare, totalToPart/float64(len(d.kept)))
	columns, votes := d.someFeatures(cacheLine), map[int]int{}
	for _, j := range columns {
		values := d.cells.Values(d.kept, j)
		bound := share * floats.Norm(slices.DeleteFunc(slices.Clone(values), math.IsNaN), 1)
		for k, value := range values {
			if value > bound {
				votes[d.kept[k]]++
			}
		}
	}
	maps.DeleteFunc(votes, func(_, count int) bool { return count < 2 || 2*count <= len(columns) })
	if len(votes) == 0 {
		return
	}
	rows, remedy := slices.Sorted(maps.Keys(votes)), notice.Phrasef("{where}")
	if naming := vec.Filter(d.labels(), func(j int) bool { return 2*groupByColumn(d.cells, d.kept, j).count > len(d.kept) }); naming != nil {
		remedy = d.where(naming[0], "!=", d.cells.Texts(rows, naming[0]))
	}
	d.add(notice.Warnf(Totals, "In most columns, the other rows are dwarfed by %s: %s. Leave out any total, as with %s; other rows can stay once {per} divides the counts.",
		words.Count(len(rows), "row"), d.listRows(rows), remedy))
}

// totalsByLevel looks in label j for a level of totals: few rows that add up to as much as the rows of
// the most common level. Rows that are named as totals, or have no name, need only be much larger.
func (d *draft) totalsByLevel(j int) (totals []int, remedy notice.Phrase) {
	const tolerance = 0.05 // of the sums, since some parts may be missing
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
			isNamed := level == "" || totalGlob(level) != ""
			if math.Abs(share-1) <= tolerance || isNamed && share >= max(2*tolerance, totalToPart*float64(len(rows))/float64(len(parts))) {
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
	n = min(n, len(d.features))
	return vec.Generate(n, func(k int) int { return d.features[k/cacheLine*cacheLine*len(d.features)/n+k%cacheLine] })
}

// totalsByCode looks in label j for nested codes, such as 01 above 01001. The totals and parts are the
// rows with a code above or below one of the usual length, or with half of all there is.
func (d *draft) totalsByCode(j int) (totals []int, remedy notice.Phrase) {
	codes := d.cells.Columns[j].Text
	if !d.cells.Columns[j].Verbatim || !slices.ContainsFunc(codes, number.IsCode) {
		return nil, ""
	}
	rows, usual := map[int]int{}, 0 // by the length of their codes
	for _, i := range d.kept {
		if rows[len(codes[i])]++; rows[len(codes[i])] > rows[usual] {
			usual = len(codes[i])
		}
	}
	units, others := d.keptRows(func(i int) bool { return len(codes[i]) == usual }), d.keptRows(func(i int) bool { return len(codes[i]) != usual })
	// Among plain numbers 10 starts 100 too, so only a code with a leading zero shows nesting.
	padded := vec.Filter(others, func(i int) bool { return number.IsCode(codes[i]) })
	if padded == nil || len(units) <= len(others) {
		return nil, ""
	}
	isTotal := map[string]bool{}
	for length := range rows {
		for _, i := range units {
			isTotal[codes[i][:min(length, usual)]] = true
		}
	}
	if !slices.ContainsFunc(padded, func(i int) bool { return isTotal[codes[i]] }) {
		return nil, ""
	}
	for _, feature := range d.someFeatures(sampledFeatures) {
		sum := floats.Norm(d.numbers(units, feature), 1)
		for _, i := range vec.Filter(others, func(i int) bool { return sum > 0 && d.cells.Value(i, feature) > sum/2 }) {
			isTotal[codes[i]] = true
		}
	}
	keep := []string{strings.Repeat("?", usual)}
	for _, i := range others {
		if code := codes[i]; isTotal[code] || isTotal[code[:min(len(code), usual)]] {
			totals = append(totals, i)
		} else if keep = appendNew(keep, code); len(keep) > mostAnswers { // A few may stay, such as a city that is a state.
			return nil, ""
		}
	}
	return totals, d.where(j, "=", keep)
}
