// Package searchtest generates tables for the tests of the search.
package searchtest

import (
	"math"
	"math/rand/v2"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/points"
)

// A Shape fills a row, given its number. Shapes draw what their rows share from a fixed seed.
type Shape func(r *rand.Rand, i int, row []float64)

func fill(row []float64, value func(c int) float64) {
	for c := range row {
		row[c] = value(c)
	}
}

// Noise has no structure.
func Noise(r *rand.Rand, _ int, row []float64) {
	fill(row, func(int) float64 { return r.NormFloat64() })
}

// Wave is a fixed pattern that looks random.
func Wave(a, c int) float64 { return float64((a+1)*(c+1)*(a+c+7)*7919%2003)/1001 - 1 }

// Factors has a few strong directions above weak noise.
func Factors(r *rand.Rand, _ int, row []float64) {
	fill(row, func(int) float64 { return 0.05 * r.NormFloat64() })
	for a := range 12 {
		weight := r.NormFloat64() / math.Sqrt(float64(1+a))
		fill(row, func(c int) float64 { return row[c] + weight*Wave(a, c) })
	}
}

func changed(base Shape, change func(r *rand.Rand, i, c int, value float64) float64) Shape {
	return func(r *rand.Rand, i int, row []float64) {
		base(r, i, row)
		fill(row, func(c int) float64 { return change(r, i, c, row[c]) })
	}
}

func times(factor float64) Shape {
	return changed(Factors, func(_ *rand.Rand, _, _ int, v float64) float64 { return v * factor })
}

// Shapes holds data that is ordinary, and data that strains the bounds.
var Shapes = []struct {
	Name string
	Fill Shape
}{
	{"noise", Noise},
	{"factors", Factors},
	{"tiny", times(1e-100)},
	{"huge", times(1e100)},
	{"underflow", times(1e-160)},
	{"heavy tails", changed(Noise, func(r *rand.Rand, _, _ int, v float64) float64 { return v / r.NormFloat64() })},
	{"offset", changed(Factors, func(_ *rand.Rand, _, _ int, v float64) float64 { return float64(float32(1e6 + 10*v)) })},
	{"ties", changed(Noise, func(_ *rand.Rand, _, _ int, v float64) float64 { return math.Round(v) })},
	{"copies", func(_ *rand.Rand, i int, row []float64) { fill(row, func(c int) float64 { return Wave(i%97, c) }) }},
	{"sorted", changed(Noise, func(_ *rand.Rand, i, _ int, v float64) float64 { return float64(i) + v })},
	{"clusters", changed(Noise, func(_ *rand.Rand, i, c int, v float64) float64 { return 1e4*Wave(i%7, c) + v })},
	{"one loud column", changed(Factors, func(_ *rand.Rand, i, c int, v float64) float64 {
		return v + 1e9*float64(simd.OneIf(c == 0)*(i%3))
	})},
	{"outliers", changed(Factors, func(_ *rand.Rand, i, _ int, v float64) float64 {
		return v * math.Pow(10, float64(simd.OneIf(i%101 == 5)*(i%41)))
	})},
}

// Generate returns a table of a shape.
func Generate(fill Shape, seed uint64, rows, columns int) *points.Points {
	r, data := rand.New(rand.NewPCG(seed, 7)), make([]float64, rows*columns)
	for i := range rows {
		fill(r, i, data[i*columns:][:columns])
	}
	p, err := points.New(rows, columns, data)
	if err != nil {
		panic(err)
	}
	return p
}
