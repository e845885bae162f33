package files

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/internal/words"
)

// Offices mix totals in among their districts, and such rows ruin a map.

// someFeatures returns up to n features, in runs of a cache line that are spread over the table.
func (g *grid) someFeatures(n int) []int {
	some := make([]int, min(n, len(g.features)))
	for k := range some {
		some[k] = g.features[k/8*8*len(g.features)/len(some)+k%8]
	}
	return some
}

// endsInTotal reports whether the last row is, in most columns, the sum of the others, and has a
// cell that is no number, as the word "Total" or an empty label.
func (g *grid) endsInTotal(rows []int) bool {
	last, others := rows[len(rows)-1], rows[:len(rows)-1]
	if len(others) < 3 || !slices.ContainsFunc(g.columns, func(c column) bool {
		_, found := slices.BinarySearch(c.holes, int32(last))
		return found
	}) {
		return false
	}
	columns, sums := g.someFeatures(7), 0
	for _, j := range columns {
		total, sum, terms := g.value(last, j), 0.0, 0
		for _, i := range others {
			if value := g.value(i, j); value != 0 && !math.IsNaN(value) {
				sum, terms = sum+value, terms+1
			}
			if math.Abs(sum) > 10*math.Abs(total) {
				break
			}
		}
		if terms >= 3 && math.Abs(sum-total) < 1e-6*math.Abs(total) {
			sums++
		}
	}
	return 2*sums > len(columns) && (sums > 1 || len(others) >= 10)
}

// giants returns the rows that are many times the upper quartile in nearly every column, largest first.
func (g *grid) giants() []int {
	rows, columns := g.kept, g.someFeatures(24)
	factor := min(20, float64(len(rows))/2)
	var bounds []float64
	columns = slices.DeleteFunc(columns, func(j int) bool {
		var sample []float64
		for k := 0; k < len(rows); k += 1 + len(rows)/500 {
			if value := g.value(rows[k], j); !math.IsNaN(value) {
				sample = append(sample, math.Abs(value))
			}
		}
		if slices.Sort(sample); len(sample) < 8 || sample[len(sample)*3/4] == 0 {
			return true
		}
		bounds = append(bounds, factor*sample[len(sample)*3/4])
		return false
	})
	var giants []int
	for _, i := range rows {
		b := &g.blocks[g.blockOf(i)]
		spare := len(columns) * 3 / 10 // columns in which a giant may be ordinary
		for k := 0; k < len(columns) && spare >= 0; k++ {
			if !(b.At(i-b.first, columns[k]) > bounds[k]) {
				spare--
			}
		}
		if spare >= 0 && len(columns) > 1 {
			giants = append(giants, i)
		}
	}
	size := func(i int) float64 { return g.value(i, columns[0]) }
	slices.SortStableFunc(giants, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	return giants
}

// warnOfTotals names the rows that look like totals, and the --where that leaves them out.
func (g *grid) warnOfTotals() []string {
	for j := range g.columns {
		if totals, keep := g.totalsByCode(j); totals != nil {
			return []string{fmt.Sprintf("By their codes, these are totals or parts of other rows, which ruin a map: %s. Leave them out with %s.",
				g.listRows(totals), g.where(j, "=", keep))}
		}
	}
	giants := g.giants()
	if giants == nil {
		return nil
	}
	return []string{fmt.Sprintf("In nearly every column, the rest are dwarfed by %s: %s. Totals ruin a map; leave out any with %s.",
		words.Count(len(giants), "row"), g.listRows(giants), g.whereNot(giants))}
}

// totalsByCode looks for nested codes in column j, such as 01 above 01001. It returns the rows with
// a code above or below one of the usual length, or with half of all there is, and globs for the others.
func (g *grid) totalsByCode(j int) (totals []int, keep []string) {
	codes, usual := g.columns[j].text, g.usualCodeLength(j)
	if usual == 0 {
		return nil, nil
	}
	isTotal := map[string]bool{}
	var units, odd []int
	for _, i := range g.kept {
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
		return nil, nil
	}
	for _, feature := range g.someFeatures(24) {
		sum := 0.0
		for _, i := range units {
			if value := g.value(i, feature); !math.IsNaN(value) {
				sum += math.Abs(value)
			}
		}
		for _, i := range odd {
			isTotal[codes[i]] = isTotal[codes[i]] || sum > 0 && g.value(i, feature) > sum/2
		}
	}
	keep = []string{strings.Repeat("?", usual)}
	for _, i := range odd {
		switch glob := codes[i]; {
		case isTotal[glob], isTotal[glob[:min(len(glob), usual)]]:
			totals = append(totals, i)
		case len(keep) > 20: // these are no exceptions
			return nil, nil
		case !slices.Contains(keep, glob): // such as a city that is a state
			keep = append(keep, glob)
		}
	}
	return totals, keep
}

// usualCodeLength returns the length of most codes in column j if those with a leading zero come in
// several lengths, as padded numbers do not, and otherwise 0.
func (g *grid) usualCodeLength(j int) int {
	c := &g.columns[j]
	if !c.label || !c.verbatim || !slices.ContainsFunc(c.text, number.IsCode) {
		return 0
	}
	rows, padded := map[int]int{}, map[int]bool{}
	for _, i := range g.kept {
		if rows[len(c.text[i])]++; number.IsCode(c.text[i]) {
			padded[len(c.text[i])] = true
		}
	}
	for length := range padded {
		if len(padded) > 1 && length < 32 && 2*rows[length] > len(g.kept) {
			return length
		}
	}
	return 0
}

// whereNot returns an option that leaves out the given rows: all by a label that they lack and most
// rows have, or else the first few by the label that tells most rows apart.
func (g *grid) whereNot(rows []int) string {
	best, most := -1, len(g.kept)/2
	for j, c := range g.columns {
		if !c.label {
			continue
		}
		uses := map[string]int{}
		for _, i := range g.kept {
			uses[g.text(i, j)]++
		}
		if 4*uses[""] < len(g.kept) && !slices.ContainsFunc(rows, func(i int) bool { return g.text(i, j) != "" }) {
			return g.where(j, "!=", nil)
		}
		if len(uses) > most {
			best, most = j, len(uses)
		}
	}
	if best < 0 {
		return "--where"
	}
	var names []string
	for _, i := range rows[:min(len(rows), namedRows)] {
		names = append(names, g.text(i, best))
	}
	return g.where(best, "!=", names)
}

// where writes the option that compares column j with alternatives, so that a shell takes it.
func (g *grid) where(j int, operator string, values []string) string {
	column := g.columns[j].name
	if strings.ContainsAny(column, `'"<=>`) {
		column = strconv.Itoa(j + 1)
	}
	plain := strings.NewReplacer("'", "?", `"`, "?", "|", "?", "\n", "?")
	for k, value := range values {
		values[k] = plain.Replace(value)
	}
	return "--where '" + column + operator + strings.Join(values, "|") + "'"
}
