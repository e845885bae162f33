package engine

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestNearestEpsilonSkipsCopies(t *testing.T) {
	m := mustFit(t, mat.NewDense(4, 1, []float64{0, 0, 1, 4}), Options{Bandwidth: NearestBandwidth})
	if got := m.Summary().Epsilon; got != (1+1+1+9)/4.0 {
		t.Errorf("ε = %v", got)
	}
}

func TestKernelSumsMatchAllPairs(t *testing.T) {
	// The smaller table is counted in full, and the larger one sampled.
	for rows, tolerance := range map[int]float64{300: 1e-3, 2200: 0.03} {
		x := stack(rectangle(rows), rectangle(20))
		s, err := NewSpace(t.Context(), x, Options{})
		if err != nil {
			t.Fatal(err)
		}
		curve, err := s.KernelSums(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		data := values(x)
		for p := 0; p < len(curve); p += 40 {
			sum := 0.0
			for i := 0; i < len(data); i += 2 {
				for j := 0; j < len(data); j += 2 {
					dx, dy := data[i]-data[j], data[i+1]-data[j+1]
					sum += math.Exp(-(dx*dx + dy*dy) / curve[p].Epsilon)
				}
			}
			near(t, "sum over its true value", []float64{curve[p].Sum / sum}, []float64{1}, tolerance)
		}
		near(t, "dimension", []float64{2 * curve.Steepest().Slope}, []float64{2}, 0.4)
	}
}
