// Package shapes generates data whose diffusion maps are known, for tests and demonstrations.
package shapes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/table"
)

// maxNumbers bounds rows × columns of a shape, at 2 GiB of float64.
const maxNumbers = 1 << 28

// A Kind is one of the shapes that Generate knows.
type Kind struct {
	Name        string
	Description string
	Rows        int // the natural size

	features   func() []string // made on demand, since the clock has 90,000
	parameters []string
	draw       drawer
}

// A drawer fills in the features x and the true parameters of one row. The rows of a shape get
// the places 0, 1/rows, 2/rows, … in random order.
type drawer func(x, truth []float64, place float64, random *rand.Rand)

// Kinds lists the shapes.
func Kinds() []Kind {
	plane := func() []string { return []string{"x", "y"} }
	space := func() []string { return []string{"x", "y", "z"} }
	return []Kind{
		{"roll", "Swiss roll: a sheet rolled up in three dimensions", 2000,
			space, []string{"length", "width"}, roll},
		{"redundant-roll", "Swiss roll with ten noisy copies of its width", 2000,
			func() []string { return slices.Concat(space(), lookup.Numbered("copy", 10)) }, []string{"length", "width"}, roll},
		{"helix", "three turns of a helix", 2000,
			space, []string{"length"}, helix},
		{"curve", "an open curve: three quarters of a circle, evenly spaced", 400,
			plane, []string{"length"}, openCurve},
		{"circle", "a closed curve: the unit circle, evenly spaced", 400,
			plane, []string{"angle"}, circle},
		{"rings", "three noisy rings, one inside the other", 1500,
			plane, []string{"ring", "angle"}, rings},
		{"clock", "images of a clock, 300 × 300 pixels, from 3:00 until 6:00", 36,
			func() []string { return lookup.Numbered("p", clockSide*clockSide) }, []string{"minutes"}, clock},
		{"langevin", "states of a particle that diffuses in a double well", 2000,
			plane, []string{"well", "potential"}, langevin},
	}
}

// Generate returns rows of the named kind in random order, or its natural number of them if rows
// is 0. The labels are the true parameters of each row, with names such as true_length.
func Generate(kind string, rows int, seed uint64) (*table.Table, error) {
	var known []string
	for _, k := range Kinds() {
		if k.Name == kind {
			return k.generate(rows, seed)
		}
		known = append(known, k.Name)
	}
	return nil, fmt.Errorf("there is no shape %q; use one of %s", kind, strings.Join(known, ", "))
}

func (k Kind) generate(rows int, seed uint64) (*table.Table, error) {
	features := k.features()
	if limit := maxNumbers / (len(features) + 4*len(k.parameters)); rows < 0 || rows > limit {
		return nil, fmt.Errorf("cannot generate %d rows of %s; use -n from 1 to %d", rows, k.Name, limit)
	}
	if rows == 0 {
		rows = k.Rows
	}
	x, truth := mat.NewDense(rows, len(features), nil), mat.NewDense(rows, len(k.parameters), nil)
	random := rand.New(rand.NewPCG(seed, 0))
	for i, place := range random.Perm(rows) {
		k.draw(x.RawRowView(i), truth.RawRowView(i), float64(place)/float64(rows), random)
	}
	labels := make([]table.Label, len(k.parameters))
	for j, name := range k.parameters {
		labels[j] = table.NumericLabel("true_"+name, mat.Col(nil, j, truth))
	}
	return &table.Table{Matrix: x, Names: features, Labels: labels}, nil
}
