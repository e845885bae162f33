// Package view holds what the report and the figures agree on: columns, colours and scales.
package view

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A Spread says where the finite values of a column lie. It is zero if there are none.
type Spread struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	// Low and High are the ends of the colour scale. They are Min and Max, except that a long
	// tail is cut at the 2nd or 98th percentile, or else it would leave all other rows one colour.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

const (
	// tailShare is the share of the rows, at either end, that may lie beyond a colour scale.
	tailShare = 0.02
	// longTail is the length, relative to the other rows' range, from which a tail is cut. A shorter
	// one costs them too few colours to matter.
	longTail = 0.25
	// axisMargin is the share of its range that an axis adds at either end, so that no dot touches it.
	axisMargin = 0.04
)

// RangeOf returns the spread of values with no tail cut.
func RangeOf(values []float64) Spread {
	low, high := math.Inf(1), math.Inf(-1)
	for _, value := range values {
		if (value < low || value > high) && vec.Finite(value) {
			low, high = min(low, value), max(high, value)
		}
	}
	if low > high {
		return Spread{}
	}
	return Spread{low, high, low, high}
}

// SpreadOf returns the spread of values.
func SpreadOf(values []float64) Spread {
	s := RangeOf(values)
	if s.Min == s.Max {
		return s
	}
	low, high := percentile(values, 1), percentile(values, -1)
	if low < high && low-s.Min > longTail*(high-low) {
		s.Low = low
	}
	if low < high && s.Max-high > longTail*(high-low) {
		s.High = high
	}
	return s
}

// percentile returns the value with tailShare of the finite ones below it, or for the sign −1 above it.
// It sorts only the values beyond a bound, which it takes from a sample and moves inwards if need be.
func percentile(values []float64, sign float64) float64 {
	sample := []float64{math.Inf(1)}
	for i := 0; i < len(values); i += 1 + len(values)/1000 {
		if vec.Finite(values[i]) {
			sample = append(sample, sign*values[i])
		}
	}
	slices.Sort(sample)
	for depth := int(1.5 * tailShare * float64(len(sample))); ; depth = min(2*depth+1, len(sample)-1) {
		var beyond []float64
		bound, atBound, inside := sample[depth], 0, 0
		for _, value := range values {
			switch value *= sign; {
			case !vec.Finite(value):
			case value > bound:
				inside++
			case value < bound:
				beyond = append(beyond, value)
			default:
				atBound++
			}
		}
		slices.Sort(beyond)
		if cut := int(tailShare * float64(len(beyond)+atBound+inside)); cut < len(beyond)+atBound {
			return sign * append(beyond, bound)[min(cut, len(beyond))]
		}
	}
}

// Padded returns the ends of an axis that shows all values with a margin.
func Padded(values []float64) (low, high float64) {
	s := RangeOf(values)
	margin := axisMargin * (s.Max - s.Min)
	const rounding = 1e-9 // Values that differ by no larger a share are drawn as one.
	if margin <= rounding*math.Abs(s.Max) {
		margin = cmp.Or(axisMargin*math.Abs(s.Max), 1)
	}
	return s.Min - margin, s.Max + margin
}

// A Tick is a labelled value on an axis.
type Tick struct {
	Value float64
	Label string
}

// MostSteps is the number of steps between ticks beyond which an axis looks crowded.
const MostSteps = 7

// Ticks returns round values from low to high, with at most so many steps between them.
func Ticks(low, high float64, steps int) []Tick {
	rough := (high - low) / float64(steps)
	const finest = 1e-15 // share of a value, below which a float64 could not tell the ticks apart
	if !(rough > finest*math.Abs(high)) || !vec.Finite(rough) {
		return []Tick{{low, Number(low, 6)}}
	}
	unit := math.Pow(10, math.Floor(math.Log10(rough)))
	factors := []float64{1, 2, 5, 10}
	step := 10 * unit
	if i := slices.IndexFunc(factors, func(f float64) bool { return f*unit >= rough }); i >= 0 {
		step = factors[i] * unit
	}
	var ticks []Tick
	for i := int64(math.Ceil(low / step)); float64(i)*step <= high; i++ {
		ticks = append(ticks, Tick{float64(i) * step, Number(float64(i)*step, 14)})
	}
	return ticks
}

// Number writes value for reading, with at most so many significant digits and a true minus sign.
func Number(value float64, digits int) string {
	text := strconv.FormatFloat(value, 'g', digits, 64)
	if size := math.Abs(value); 1e-5 <= size && size < 1e7 {
		rounded, _ := strconv.ParseFloat(text, 64) // FormatFloat wrote it
		text = strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return numberStyle.Replace(text)
}

var numberStyle = strings.NewReplacer("e-0", "e−", "e+0", "e", "e+", "e", "-", "−")
