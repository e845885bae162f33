package spread

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/kernel"
)

// The sums solve (D − ρK)·u = χ, here for more classes than diffuse at once.
func TestSumsMatchADenseSolve(t *testing.T) {
	const nodes, classes = 150, 11
	random, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(nodes, 4, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	m, err := engine.Fit(t.Context(), x, engine.Options{Neighbors: 10})
	if err != nil {
		t.Fatal(err)
	}
	k := kernel.Of(m.Walk())
	sources, marks := make([][]Source, classes), mat.NewDense(nodes, classes, nil)
	for node := range int32(30) {
		sources[node%classes] = append(sources[node%classes], Source{node, 1})
	}
	for class, known := range sources {
		for _, row := range known {
			marks.Set(int(row.Node), class, math.Pow(float64(len(known)), -balance))
		}
	}
	for _, leak := range []float64{1e-3, 0.3} {
		system := mat.NewDense(nodes, nodes, nil)
		for i := range nodes {
			system.Set(i, i, k.Degree[i]-k.Graph.Loop[i]/(1+leak))
			for e := k.Graph.Start[i]; e < k.Graph.Start[i+1]; e++ {
				system.Set(i, int(k.Graph.Index[e]), -k.Graph.Weight[e]/(1+leak))
			}
		}
		var want mat.Dense
		if err := want.Solve(system, marks); err != nil {
			t.Fatal(err)
		}
		polls, err := pollSums(t.Context(), k, sources, leak)
		if err != nil {
			t.Fatal(err)
		}
		allowed := 2 * tolerance * mat.Max(&want)
		for node, p := range polls {
			if sums := want.RawRowView(node); !(math.Abs(p.lead-floats.Max(sums)) < allowed && math.Abs(p.lead-sums[p.Leader]) < allowed) {
				t.Errorf("leak %g: node %d has %g of class %d, and should have %.6g", leak, node, p.lead, p.Leader, sums)
			}
		}
	}
}
