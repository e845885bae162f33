package table

// This file finds codes for missing values, such as -999 among incomes or 99 among answers from 1 to
// 5. Taken as values, they decide the map. Only the user knows for sure, so reading stops.
//
// A code has a form that people choose, and lies apart from the other values, at one end. Both are
// needed, since real counts reach 99 and real columns have outliers. Only columns whose least or
// greatest value has that form are looked at closely, so the check costs one pass over the numbers.

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
)

var (
	// A strong form is rare as a measure: -99, 999.9, -666666666, the ends of integer types, fill values.
	strongCode = regexp.MustCompile(`^(-9{2,}|-?9{2,}[0-9](\.9+)?|-?9+\.9{2,}|-9+\.9|-?(6{4,}|7{3,}|8{3,})|-(1{5,}|2{5,}|3{5,}|4{5,}|5{5,})|` +
		`-?3276[78]|65535|-?214748364[78]|-?(10{20}|1e\+3[0-8]|9\.9692\d*e\+36|3\.4028\d*e\+38))$`)
	// A weak form needs several cells: -1, 9, 77, 98, -200.
	weakCode = regexp.MustCompile(`^(-[1-9]|[89]|-?(66|77|88|9[5-9]|99\.9|666)|-[1-9]00+)$`)
)

func hasCodeForm(value float64) bool {
	text := number.Append(nil, value)
	return weakCode.Match(text) || strongCode.Match(text)
}

const (
	// pileUp cells with the same value are more than the tail of a distribution explains.
	pileUp = 3
	// A pile-up must lie nearGap times the range of the other values beyond them, and fewer cells farGap times.
	nearGap = 0.5
	farGap  = 5
	// In up to fewColumns features, a lone 99 that lies so far out is no coincidence. Among thousands of counts it is.
	fewColumns = 200
	// A lone −1 or 8 is too often real, and so must be at least this large.
	leastLoneCode = 9
	// A value in less than thinTail of the rows belongs to a tail.
	thinTail = 0.02
	// Where no other value is negative, a pile-up at or below lowestMeasure is a code, however wide the range.
	lowestMeasure = -7
)

// checkCodes stops for values that look like codes. Their cells then count as missing, so that the
// same message can ask for a policy. New rows, whose columns are settled, only get a warning.
func (d *draft) checkCodes() error {
	if d.cells.Array || slices.Contains(d.opt.NA, noCodes) {
		return nil
	}
	ranges, err := d.findRanges()
	if err != nil {
		return err
	}
	suspects := slices.DeleteFunc(slices.Clone(d.features), func(j int) bool {
		return d.words[j] != nil || d.asked.columns[j].category || !hasCodeForm(ranges[j].Low) && !hasCodeForm(ranges[j].High)
	})
	codes, err := parallel.Map(d.ctx, d.opt.Threads, len(suspects), 1, func(_, k, _ int) []float64 { return d.codesIn(suspects[k]) })
	if err != nil {
		return err
	}
	columnsOf := map[float64][]int{}
	for k, j := range suspects {
		for _, code := range codes[k] {
			columnsOf[code] = append(columnsOf[code], j)
		}
	}
	if len(columnsOf) == 0 {
		return nil
	}
	var findings, declarations []string
	var columns []int
	for _, code := range slices.Sorted(maps.Keys(columnsOf)) {
		finding, declared, err := d.describeCode(code, columnsOf[code])
		if err != nil {
			return err
		}
		findings = append(findings, finding)
		declarations = append(declarations, declared...)
		columns = append(columns, columnsOf[code]...)
	}
	slices.Sort(columns)
	remedy := notice.Phrasef("{na %s}", listArgument(declarations))
	finding := notice.Refusef(MissingCodes, "%s. Values of that form, so far from the others, are usually codes for a missing value: if so, give %s; if they are real, {na none}",
		strings.Join(findings[:min(len(findings), namedItems)], "; "), remedy).About(nil, d.names(slices.Compact(columns)))
	if d.opt.Like != nil {
		finding.Level = notice.Warning
	}
	d.advise(remedy, finding)
	return nil
}

// describeCode says where a code stands, and returns the values of NA that declare it. They name
// its columns if it may be a true value of others.
func (d *draft) describeCode(code float64, columns []int) (finding string, declarations []string, err error) {
	found, err := d.cells.Find(d.ctx, code, d.opt.Threads)
	if err != nil {
		return "", nil, err
	}
	text := strconv.FormatFloat(code, 'f', -1, 64)
	declarations = []string{text}
	certain := strongCode.MatchString(text)
	trueElsewhere := slices.ContainsFunc(d.features, func(j int) bool {
		inside := d.ranges[j].Low < code && code < d.ranges[j].High
		return found[j] != nil && !slices.Contains(columns, j) && (inside || code > 0 && !certain)
	})
	if trueElsewhere {
		declarations = nil
	}
	cells, first := 0, d.cells.Rows
	for _, j := range columns {
		first = min(first, int(found[j][0]))
		cells += len(found[j])
		if trueElsewhere {
			declarations = append(declarations, d.columnArgument(j)+"="+text)
		}
	}
	if d.opt.Like == nil {
		for _, j := range columns {
			d.cells.Clear(j, found[j])
		}
	}
	return fmt.Sprintf("%s stands in %s of %s, first in %s", text, words.Count(cells, "cell"), words.Quoted(d.names(columns), namedExamples), d.cells.Place(first)), declarations, nil
}

// codesIn returns the codes of column j.
func (d *draft) codesIn(j int) []float64 {
	cells := map[float64]int{}
	for _, value := range d.cells.Values(d.kept, j) {
		if !math.IsNaN(value) {
			cells[value]++
		}
	}
	// The ordinary values are distinct[lo:hi]. At first, these are all but those of that form at the ends.
	distinct := slices.Sorted(maps.Keys(cells))
	lo, hi := 0, len(distinct)
	for lo < hi && hasCodeForm(distinct[lo]) {
		lo++
	}
	for lo < hi && hasCodeForm(distinct[hi-1]) {
		hi--
	}
	if lo == hi {
		return nil
	}
	// Then they grow over the neighbours that do not lie apart, such as the 8 and 9 of a scale from 1 to 9.
	for {
		switch {
		case lo > 0 && !d.liesApart(distinct[:lo], distinct[lo-1], distinct[lo:hi], cells):
			lo--
		case hi < len(distinct) && !d.liesApart(distinct[hi:], distinct[hi], distinct[lo:hi], cells):
			hi++
		default:
			return slices.Concat(distinct[:lo], distinct[hi:])
		}
	}
}

// liesApart judges the suspects at one end of a column by the one nearest to the ordinary values.
func (d *draft) liesApart(suspects []float64, nearest float64, ordinary []float64, cells map[float64]int) bool {
	low, high := ordinary[0], ordinary[len(ordinary)-1]
	gap, span := max(low-nearest, nearest-high), high-low
	count := 0
	for _, value := range suspects {
		count += cells[value]
	}
	strong := strongCode.Match(number.Append(nil, nearest))
	switch {
	case len(ordinary) == 1: // there is no range to judge by, and any two values may be a yes and a no
		return strong && count < cells[low]
	case count < pileUp:
		telling := math.Abs(nearest) >= leastLoneCode && len(d.features) <= fewColumns && len(d.kept) >= 2*leastRows
		loneNegative := nearest < 0 && low >= 0
		return gap >= farGap*span && (strong || telling) || strong && loneNegative
	case low >= 0 && nearest <= lowestMeasure:
		return true
	}
	// The thin tail of a count has gaps too, while the last answer of a scale is common.
	if thin := float64(cells[high]) < thinTail*float64(len(d.kept)); thin && nearest > high && gap < span {
		return false
	}
	spacing := span / float64(len(ordinary)-1)
	return gap >= nearGap*span && (gap > 2*spacing || nearest < 0 && low > 0)
}
