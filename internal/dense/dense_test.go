package dense

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// randomView returns a view into a wider matrix of random numbers.
func randomView(random *rand.Rand, rows, columns int) Matrix {
	m := New(rows, columns+random.IntN(3))
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m.ColumnRange(m.Columns-columns, m.Columns)
}

func TestProductsMatchTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sizes := []int{1, 3, 8, 13, 32, 270}
	for _, rows := range sizes[:5] {
		for _, columns := range sizes {
			for _, depth := range sizes {
				a, b := randomView(random, rows, depth), randomView(random, depth, columns)
				transposed := randomView(random, depth, rows)
				c := randomView(random, rows, columns)
				Mul(c, a, b)
				AddTransMul(c, -0.5, transposed, b)
				for i := range rows {
					for j, got := range c.Row(i) {
						want := 0.0
						for p := range depth {
							want += (a.Row(i)[p] - 0.5*transposed.Row(p)[i]) * b.Row(p)[j]
						}
						if !(math.Abs(got-want) < 1e-12) {
							t.Fatalf("%d × %d × %d: entry (%d, %d) is %g, want %g", rows, depth, columns, i, j, got, want)
						}
					}
				}
			}
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{16, 48, 324} {
		tall, other, square := randomView(random, 512, width), New(512, width), randomView(random, width, width)
		for name, product := range map[string]func(){
			"AB":  func() { Mul(other, tall, square) },
			"AtB": func() { AddTransMul(square, 1e-9, tall, tall) },
		} {
			b.Run(fmt.Sprintf("product=%s/width=%d", name, width), func(b *testing.B) {
				for b.Loop() {
					product()
				}
				b.ReportMetric(float64(2*512*width*width*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOPS")
			})
		}
	}
}
