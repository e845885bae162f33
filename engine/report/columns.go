package report

// This file turns one column into bytes, which page/data.js reads back.

import (
	"encoding/binary"
	"math"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
)

// A column is what page/data.js calls a Column: numbers, texts or both.
type column struct {
	Name        string   `json:"name"`
	Role        role     `json:"role"`
	Description string   `json:"description,omitempty"`
	Unused      bool     `json:"unused,omitempty"` // a variable that took no part in the distances
	Categorical bool     `json:"categorical,omitempty"`
	Numbers     *numbers `json:"numbers,omitempty"`
	Texts       *texts   `json:"texts,omitempty"`
}

// A role says where a column comes from.
type role string

const (
	axisRole    role = "axis"
	pcaRole     role = "pca"
	rowRole     role = "row"
	resultRole  role = "result"
	labelRole   role = "label"
	featureRole role = "feature"
	groundRole  role = "ground"
	weightRole  role = "weight"
)

// A block is an array in the payload, little-endian.
type block struct {
	Offset int `json:"offset"`
	Count  int `json:"count"`
	Width  int `json:"width"` // of an entry, in bytes
	data   []byte
}

// The widths of numbers. All but the exact one are unsigned codes.
const (
	coarse = 1
	fine   = 2
	exact  = 8 // a float64
)

func newBlock(count, width int, entry func(i int) uint64) block {
	data := make([]byte, count*width+exact)
	for i := range count {
		binary.LittleEndian.PutUint64(data[i*width:], entry(i)) // The next entry overwrites the excess.
	}
	aligned := (count*width + exact - 1) / exact * exact // A typed array must start at a multiple of its width.
	return block{Count: count, Width: width, data: data[:aligned]}
}

// codeWidth returns the narrowest width that has so many codes.
func codeWidth(codes int) int {
	width := 1
	for uint64(codes) > 1<<(8*width) {
		width *= 2
	}
	return width
}

// wholeBlock stores numbers from 0 up to most.
func wholeBlock(count, most int, entry func(i int) int) block {
	return newBlock(count, codeWidth(most+1), func(i int) uint64 { return uint64(entry(i)) })
}

// texts are stored as the code of each row's category.
type texts struct {
	block
	view.Categories
	Days []float64 `json:"days,omitempty"` // by code, if the texts are dates
}

func encodeTexts(label table.Label) *texts {
	t := &texts{Categories: view.Categorize(label)}
	t.block = wholeBlock(len(t.Codes), len(t.Names)-1, func(i int) int { return t.Codes[i] })
	if label.Values == nil {
		t.Days = t.Values
	}
	if t.Days != nil && t.Names[0] == "" {
		t.Days[0] = 0 // JSON has no NaN, and the page knows the empty text by itself.
	}
	return t
}

type numbers struct {
	block
	view.Spread
	Coding  *coding         `json:"coding,omitempty"` // nil for floats
	Moments moments.Moments `json:"moments,omitzero"` // only for a variable; over all rows, before any rounding
}

// A coding says that code c stands for Center + Scale·sinh(u), or for u if Scale is 0, where
// u = Start + (c − 1)·Step. Code 0 is a missing value. With sinh the steps are even across the
// bulk of a column and grow in its tails, so outliers are neither clipped nor use up the codes.
type coding struct {
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"`
	Start  float64 `json:"start"`
	Step   float64 `json:"step"`
}

// position returns u for a value.
func (c *coding) position(value float64) float64 {
	if c.Scale == 0 {
		return value
	}
	return asinh((value - c.Center) / c.Scale)
}

// asinh is faster than math.Asinh. It is less accurate near 0, but by far less than one step of a code.
func asinh(z float64) float64 { return math.Copysign(math.Log(math.Abs(z)+math.Sqrt(z*z+1)), z) }

// stepsOf returns the number of steps from the lowest code of a width to the highest.
func stepsOf(width int) float64 { return math.Exp2(8*float64(width)) - 2 }

// leastScale, as a share of the range, keeps the steps finite where the bulk is one value.
const leastScale = 1e-9

// encodeNumbers stores the first count values in at most width bytes each. Whole numbers that fit stay exact.
func encodeNumbers(values []float64, count, width int) *numbers {
	spread := view.SpreadOf(values)
	n := &numbers{Spread: spread}
	span := spread.Max - spread.Min
	switch {
	case span == 0 || span <= stepsOf(min(width, 4)) && view.Whole(values):
		width = codeWidth(int(span) + 2)
		n.Coding = &coding{Start: spread.Min, Step: 1}
	case width != exact:
		c := &coding{Center: spread.Low/2 + spread.High/2} // Halving first cannot overflow.
		c.Scale = max(spread.High/4-spread.Low/4, spread.Max*leastScale-spread.Min*leastScale)
		c.Start = c.position(spread.Min)
		c.Step = (c.position(spread.Max) - c.Start) / stepsOf(width)
		n.Coding = c
	}
	n.block = newBlock(count, width, func(i int) uint64 { return n.Coding.entry(values[i]) })
	return n
}

// entry returns the code of a value, or without a coding its bits.
func (c *coding) entry(value float64) uint64 {
	switch finite := vec.Finite(value); {
	case c == nil && finite:
		return math.Float64bits(value)
	case c == nil:
		return math.Float64bits(math.NaN())
	case finite:
		return 1 + uint64((c.position(value)-c.Start)/c.Step+0.5)
	}
	return 0
}
