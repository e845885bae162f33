package report

import (
	"encoding/binary"
	"math"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/table"
)

// A column is what page/data.js calls a Column: numbers, texts or both.
type column struct {
	Name        string   `json:"name"`
	Role        role     `json:"role"`
	Per         string   `json:"per,omitempty"`
	Categorical bool     `json:"categorical,omitempty"`
	Numbers     *numbers `json:"numbers,omitempty"`
	Texts       *texts   `json:"texts,omitempty"`
}

type role string

const (
	axisRole    role = "axis"
	pcaRole     role = "pca"
	rowRole     role = "row"
	resultRole  role = "result"
	labelRole   role = "label"
	featureRole role = "feature"
)

func encodeLabel(label table.Label, r role, width int) column {
	c := column{Name: label.Name, Role: r, Categorical: view.IsCategorical(label)}
	if label.Values != nil {
		c.Numbers = encodeNumbers(label.Values, width)
	}
	if label.Text != nil && view.Whole(label.Values) { // text, or numbers such as years and keys
		c.Texts = encodeTexts(label)
	}
	return c
}

// A block is an array in the payload, little-endian.
type block struct {
	Offset int `json:"offset"`
	Count  int `json:"count"`
	Width  int `json:"width"` // of an entry, in bytes
	data   []byte
}

// exact is the width of a float64. Narrower entries are unsigned codes.
const exact = 8

func newBlock(count, width int, entry func(i int) uint64) block {
	data := make([]byte, count*width+8)
	for i := range count {
		binary.LittleEndian.PutUint64(data[i*width:], entry(i)) // the next entry overwrites the excess
	}
	return block{Count: count, Width: width, data: data[:(count*width+7)&^7]} // arrays must start aligned
}

type texts struct {
	block
	view.Categories
}

func encodeTexts(label table.Label) *texts {
	categories, width := view.Categorize(label), 1
	for len(categories.Names) > 1<<(8*width) {
		width *= 2
	}
	return &texts{newBlock(len(label.Text), width, func(i int) uint64 { return uint64(categories.Codes[i]) }), categories}
}

type numbers struct {
	block
	view.Spread
	Coding *coding `json:"coding,omitempty"` // nil for floats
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

func (c *coding) position(value float64) float64 {
	if c.Scale == 0 {
		return value
	}
	z := (value - c.Center) / c.Scale
	return math.Copysign(math.Log(math.Abs(z)+math.Sqrt(z*z+1)), z) // asinh z, faster than math.Asinh
}

// encodeNumbers stores values in at most width bytes each. Whole numbers that fit stay exact.
func encodeNumbers(values []float64, width int) *numbers {
	s := view.SpreadOf(values)
	steps := func(width int) float64 { return math.Exp2(8*float64(width)) - 2 }
	n := &numbers{Spread: s, Coding: &coding{Start: s.Min, Step: 1}}
	switch c, span := n.Coding, s.Max-s.Min; {
	case span == 0 || span <= steps(1) && view.Whole(values):
		width = 1
	case width > 1 && span <= steps(2) && view.Whole(values):
		width = 2
	case width == exact:
		n.Coding = nil
	default:
		c.Center, c.Scale = s.Low/2+s.High/2, max(s.High/4-s.Low/4, s.Max/1e9-s.Min/1e9)
		c.Start = c.position(s.Min)
		c.Step = (c.position(s.Max) - c.Start) / steps(width)
	}
	n.block = newBlock(len(values), width, func(i int) uint64 {
		switch c, finite := n.Coding, vec.Finite(values[i]); {
		case c == nil && finite:
			return math.Float64bits(values[i])
		case c == nil:
			return math.Float64bits(math.NaN())
		case finite:
			return uint64((c.position(values[i])-c.Start)/c.Step + 1.5)
		}
		return 0
	})
	return n
}
