package simd

import "slices"

// A Triangle is a sparse matrix that acts on rows of Lanes numbers, step by step. Step v concerns
// row Order[v], and has Share[e] of row Index[e], for e from Start[v] up to Start[v+1]. Its maker
// vouches that Start ascends, and that all those rows exist.
type Triangle struct {
	Order []int32
	Start []int
	Index []int32
	Share []float64
	Scale []float64 // by step, for Backward
}

// Forward goes from the first step to the last, and adds the shares of the step's row to the others.
func (t *Triangle) Forward(x []float64) {
	if t.check() {
		floats.forward(t, x)
	}
}

// Backward goes from the last step to the first. It multiplies the step's row by Scale[v], and
// adds the shares of the others to it.
func (t *Triangle) Backward(x []float64) {
	if t.check() {
		floats.backward(t, x, t.Scale[:len(t.Order)])
	}
}

// check panics if the slices are too short, and tells whether there is any step.
func (t *Triangle) check() bool {
	entries := t.Start[len(t.Order)]
	_, _ = t.Index[:entries], t.Share[:entries]
	return len(t.Order) > 0
}

func forwardGo(t *Triangle, x []float64) {
	for v, row := range t.Order {
		for e := t.Start[v]; e < t.Start[v+1]; e++ {
			axpyGo(t.Share[e], floatRow(x, int(row))[:], floatRow(x, int(t.Index[e]))[:])
		}
	}
}

func backwardGo(t *Triangle, x, scale []float64) {
	for v, row := range slices.Backward(t.Order) {
		own := floatRow(x, int(row))
		for j := range own {
			own[j] *= scale[v]
		}
		for e := t.Start[v+1] - 1; e >= t.Start[v]; e-- {
			axpyGo(t.Share[e], floatRow(x, int(t.Index[e]))[:], own[:])
		}
	}
}
