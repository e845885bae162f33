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
	low, high := percentiles(values)
	if bulk := high - low; bulk > 0 && low-s.Min > longTail*bulk {
		s.Low = low
	}
	if bulk := high - low; bulk > 0 && s.Max-high > longTail*bulk {
		s.High = high
	}
	return s
}

// percentiles returns the finite values that have tailShare of all below them, and above them. It sorts
// only the values beyond two bounds, which a sample puts a little nearer to the middle.
func percentiles(values []float64) (low, high float64) {
	const sampled = 1000
	sample := []float64{math.Inf(-1), math.Inf(1)} // As bounds, these leave out nothing.
	for i := 0; i < len(values); i += 1 + len(values)/sampled {
		if vec.Finite(values[i]) {
			sample = append(sample, values[i])
		}
	}
	slices.Sort(sample)
	for depth := 1 + int(1.5*tailShare*float64(len(sample))); ; depth = min(2*depth, len(sample)-1) {
		lower, upper := tail{bound: sample[depth]}, tail{bound: -sample[len(sample)-1-depth]}
		count := 0
		for _, value := range values {
			if vec.Finite(value) {
				count++
				lower.add(value)
				upper.add(-value)
			}
		}
		if cut := int(tailShare * float64(count)); min(lower.count, upper.count) > cut {
			return lower.at(cut), -upper.at(cut)
		}
	}
}

// A tail holds the values below a bound, and also counts those that equal it.
type tail struct {
	bound float64
	below []float64
	count int
}

func (t *tail) add(value float64) {
	if value <= t.bound {
		t.count++
		if value < t.bound {
			t.below = append(t.below, value)
		}
	}
}

// at returns the value that has so many before it.
func (t *tail) at(rank int) float64 {
	slices.Sort(t.below)
	return append(t.below, t.bound)[min(rank, len(t.below))]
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
