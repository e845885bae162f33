package table

// This file finds codes for missing values, such as -999 among incomes or 9 among answers from 1 to
// 5. Taken as values, they decide the map. Only the user knows for sure, so reading stops.
//
// A code is the same value, many times or in several columns, far outside the other values. Once it is
// found in one column, it is a code wherever it lies outside the others, as in all items of a scale.

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A suspicion says how much one column speaks for a value being a code.
type suspicion int

const (
	inside  suspicion = iota // it may well be one of the column's values
	outside                  // it is a code here if it is one in another column
	remote                   // it is a code if it comes several times, in whatever columns
	piled                    // it is a code, since it comes too often for an outlier
)

const (
	// These say how far a value lies from 0, as a multiple of the farthest ordinary value.
	outsideRatio = 1.5 // as 8 does beyond a scale to 5
	farRatio     = 2   // Nearer than this, or after a scale, a pile of no conventional form is usually a cap or the top bracket.
	remoteRatio  = 5
	// leastCode is the least size of a code that is not set apart by its sign. Real scales may skip to 5 or 6.
	leastCode = 7
	// manyValues are more than a column has codes, and enough to show where its ordinary values end.
	manyValues = grid.TailLength / 2
)

// checkCodes stops for values that look like codes. Their cells then count as missing, so that the
// same message can ask for a policy. New rows, whose columns are settled, only get a warning.
func (d *draft) checkCodes() error {
	if slices.Contains(d.opt.NA, noCodes) {
		return nil
	}
	codes, err := d.findCodes()
	if len(codes) == 0 || err != nil {
		return err
	}
	var texts, declarations []string
	var columns []int
	cells, first := 0, d.cells.Rows
	for _, code := range slices.Sorted(maps.Keys(codes))[:min(len(codes), mostMarks)] { // Each takes a pass over the table.
		found, err := d.cells.Find(d.ctx, code, d.opt.Threads)
		if err != nil {
			return err
		}
		texts = append(texts, codeText(code))
		declarations = append(declarations, d.declare(codeText(code), codes[code], found)...)
		columns = append(columns, codes[code]...)
		for _, j := range codes[code] {
			cells, first = cells+len(found[j]), min(first, int(found[j][0]))
			if d.opt.Like == nil {
				d.cells.Clear(j, found[j])
			}
		}
	}
	names := d.namesOf(vec.SortedSet(columns))
	remedy := notice.Phrasef("{na %s}", declarationsArgument(declarations))
	finding := notice.Refusef(MissingCodes, "found %s far outside the other values, in %s of %s, first in %s. If that means missing, give %s; if it is real, {na none}",
		words.List(texts, namedItems), words.Count(cells, "cell"), words.Quoted(names, namedExamples), d.cells.Place(first), remedy).About(nil, names)
	if d.opt.Like != nil {
		finding.Level = notice.Warning
	}
	d.advise(remedy, finding)
	return nil
}

// declare returns the values of NA that make a code missing in its columns, and in no feature where it
// is a real value. Found has the rows that hold it, by column.
func (d *draft) declare(code string, columns []int, found [][]int32) []string {
	genuine := vec.Filter(d.features, func(j int) bool { return found[j] != nil && !isAmong(columns, j) })
	if len(genuine) == 0 {
		return []string{code}
	}
	joins := func(a, b int) bool { return !slices.ContainsFunc(genuine, func(j int) bool { return a < j && j < b }) }
	return vec.Map(d.columnRanges(columns, joins), func(within string) string { return within + "=" + code })
}

// findCodes returns each code with its columns, which ascend.
func (d *draft) findCodes() (map[float64][]int, error) {
	tails, err := d.cells.Tails(d.ctx, d.kept, d.opt.Threads)
	if err != nil {
		return nil, err
	}
	// Among thousands of columns of counts, a few have a pile or share an outlier by chance.
	const featuresPerOutlier = 200
	pile := max(repeated, 1+int(math.Ceil(math.Log10(float64(len(d.features))))))
	// Where most features have many negative values, a few in one column are not set apart by their sign.
	signed := 2*vec.Count(d.features, func(j int) bool { return len(tails[j].Negative) > manyValues }) > len(d.features)
	columns, cells, isCode := map[float64][]int{}, map[float64]int{}, map[float64]bool{}
	for _, j := range slices.Sorted(slices.Values(d.features)) {
		if d.words[j] != nil || d.asked[j].category {
			continue
		}
		t := tails[j]
		levels := slices.Concat(d.judgeTail(t.Positive, pile), d.judgeNegatives(j, t.Negative, pile, signed))
		for k, tally := range slices.Concat(t.Positive, t.Negative) {
			if levels[k] == inside || !isTyped(tally.Value) {
				continue
			}
			columns[tally.Value] = append(columns[tally.Value], j)
			if levels[k] == remote {
				cells[tally.Value] += min(tally.Cells, repeated-1) // Within one column, only a pile shows a code.
			}
			isCode[tally.Value] = isCode[tally.Value] || levels[k] == piled
		}
	}
	for value, count := range cells {
		byChance := featuresPerOutlier*count < len(d.features)
		if count >= repeated && !byChance || isSentinel(value) && (!byChance || value != 99) {
			isCode[value] = true
		}
	}
	// Codes come in runs, such as 7, 8 and 9, of which some are rare.
	maps.DeleteFunc(columns, func(value float64, _ []int) bool {
		inRun := isConventional(value) && (isCode[value-2] || isCode[value-1] || isCode[value+1] || isCode[value+2])
		return !isCode[value] && !inRun
	})
	return columns, nil
}

// judgeTail returns the suspicion of each value in a tail. It tries every cut of the tail into outer
// values and ordinary ones. A pile is one value in at least the given number of cells.
//
// A pile shows a code only if the ordinary values are consecutive, or are each far rarer than it. Where
// all values repeat, as prices in a list or the areas of countries in a panel do, a real outlier repeats too.
func (d *draft) judgeTail(tail []grid.Tally, pile int) []suspicion {
	levels := make([]suspicion, len(tail))
	for cut := 1; cut < len(tail) && cut <= manyValues; cut++ {
		outer, ordinary := tail[:cut], tail[cut:]
		nearest, edge := math.Abs(outer[cut-1].Value), math.Abs(ordinary[0].Value)
		scale, many := d.isScale(ordinary), len(ordinary) >= manyValues
		isOutside := nearest >= max(leastCode, outsideRatio*edge)
		isFar := isOutside && (scale || many) && (allConventional(outer) || cut == 1 && !scale && nearest > farRatio*edge)
		isRemote := isOutside && nearest >= remoteRatio*edge && (many || scale && len(ordinary) > 1 || nearest >= remoteRatio*remoteRatio*edge)
		usualCells := max(float64(ordinary[0].Cells), float64(cellsOf(ordinary))/float64(len(ordinary)))
		mayBeCodes := d.mayBeCodes(outer)
		for k, tally := range outer {
			level, piles := inside, mayBeCodes && tally.Cells >= pile
			switch {
			case piles && (isFar || isRemote) && float64(tally.Cells) > 2*usualCells, // as 9998 among incomes
				piles && isFar && scale && 2*tally.Cells < len(d.kept),         // as 9 among answers from 1 to 5
				piles && isRemote && span(ordinary) < 2*float64(len(ordinary)): // as 998 among ages
				level = piled
			case isRemote && mayBeCodes:
				level = remote
			case isOutside, scale && nearest > edge+1:
				level = outside
			}
			levels[k] = max(levels[k], level)
		}
	}
	return levels
}

// cellsOf counts the cells that hold the values of a tail.
func cellsOf(tail []grid.Tally) int {
	return vec.SumOf(tail, func(t grid.Tally) int { return t.Cells })
}

// span returns the distance between the ends of a tail.
func span(tail []grid.Tally) float64 { return math.Abs(tail[0].Value - tail[len(tail)-1].Value) }

// mayBeCodes tells some outer values from a group of rows that lies apart, or from a long tail. Those
// have many values, or adjacent ones. Codes are one value, or a few that repeat in a minority of the rows.
func (d *draft) mayBeCodes(outer []grid.Tally) bool {
	const mostCodes = 4
	few := len(outer) <= mostCodes && span(outer) > 2*float64(len(outer)) ||
		allConventional(outer) && (len(outer) < mostCodes || span(outer) > float64(len(outer)))
	strays := cellsOf(vec.Filter(outer, func(t grid.Tally) bool { return t.Cells < repeated }))
	return len(outer) == 1 || few && 4*strays <= cellsOf(outer) && 3*cellsOf(outer) < len(d.kept)
}

// isScale reports whether the values of a tail are consecutive whole numbers, of which the last is a
// common answer. The last value of a count is rare, and further ones may follow after a gap.
func (d *draft) isScale(tail []grid.Tally) bool {
	const commonShare = 0.02
	consecutive := span(tail) == float64(len(tail)-1) && (math.Abs(tail[len(tail)-1].Value) == 1 || len(tail) >= repeated)
	return consecutive && float64(tail[0].Cells) >= commonShare*float64(len(d.kept))
}

// judgeNegatives is judgeTail for the negative values of column j. If they are few, their sign alone
// may set them apart, as -9 among incomes or -1 among answers from 1, but not -1 before 0 and 1.
func (d *draft) judgeNegatives(j int, tail []grid.Tally, pile int, signed bool) []suspicion {
	levels := d.judgeTail(tail, pile)
	if len(tail) == 0 || len(tail) > manyValues || !vec.All(tail, func(t grid.Tally) bool { return t.Value <= -1 && isTyped(t.Value) }) {
		return levels
	}
	values := d.numbers(d.kept, j)
	slices.Sort(values)
	values, nearest := values[cellsOf(tail):], tail[len(tail)-1].Value
	ordinary := slices.Compact(slices.Clone(values))
	if len(ordinary) <= len(tail) {
		return levels
	}
	// The negative values lie apart if the gap below the ordinary ones differs from the step among those, and
	// so many cells lie beside the gap that sampling would not have left it empty.
	gap := ordinary[0] - nearest
	above, _ := slices.BinarySearch(values, ordinary[0]+gap)
	apart := (!signed || len(tail) == 1) && d.mayBeCodes(tail) && (nearest <= -leastCode || ordinary[0] > 0) && gap != ordinary[1]-ordinary[0] &&
		(above+tail[len(tail)-1].Cells >= leastRows || isSentinel(nearest))
	for k, tally := range tail {
		switch {
		case apart && tally.Cells >= repeated:
			levels[k] = piled
		case apart:
			levels[k] = max(levels[k], remote)
		case len(ordinary) > len(tail)+1: // A scale with 0 in its middle would have as many values on either side.
			levels[k] = max(levels[k], outside)
		}
	}
	return levels
}

// codeText writes a value as it was typed, even if a file holds it in single precision.
func codeText(value float64) string {
	if number.HasFraction(value) && float64(float32(value)) == value {
		return strconv.FormatFloat(value, 'f', -1, 32)
	}
	return number.Format(value)
}

// isTyped reports whether a value has at most two decimals. One with more was calculated, as the
// logarithm or the standard score of many zeros is.
func isTyped(value float64) bool {
	_, decimals, _ := strings.Cut(codeText(value), ".")
	return len(decimals) <= 2 || !number.HasFraction(value)
}

func digitsOf(value float64) string { return strings.ReplaceAll(codeText(math.Abs(value)), ".", "") }

// isConventional reports whether a value is written as codes are where a column has several: with the same
// digit throughout, as -8 and 77, or just below all nines, as 97 and 998.
func isConventional(value float64) bool {
	digits := digitsOf(value)
	return strings.Trim(digits, digits[:1]) == "" || slices.Contains([]string{"6", "7", "8"}, strings.TrimLeft(digits, "9"))
}

func allConventional(tail []grid.Tally) bool {
	return vec.All(tail, func(t grid.Tally) bool { return isConventional(t.Value) })
}

// isSentinel reports whether a value is no outlier even in a single cell, since chance hardly ever gives
// it: 99 or 999, a conventional code of four digits or more, or the limit of an integer type such as 32767.
func isSentinel(value float64) bool {
	limits := []float64{math.MaxInt16, -math.MaxInt16, math.MinInt16, math.MaxUint16, math.MaxInt32, -math.MaxInt32, math.MinInt32, math.MaxUint32}
	return math.Abs(value) == 99 || math.Abs(value) == 999 || len(digitsOf(value)) >= 4 && isConventional(value) || slices.Contains(limits, value)
}
