package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
)

// Each round draws some options, and then also names a random subset of the defaults that they leave out.
func TestNamingADefaultChangesNothing(t *testing.T) {
	choices := []func(*Options){
		func(o *Options) { o.Neighbors = 8 },
		func(o *Options) { o.Radius = 3 },
		func(o *Options) { o.Epsilon = 0.5 },
		func(o *Options) { o.Alpha = 0.5 },
		func(o *Options) { o.Kernel = Binary },
		func(o *Options) { o.Weight = func(d float64) float64 { return 1 / (1 + d) } },
		func(o *Options) { o.Convention, o.Time = SymmetricConvention, new(2.0) },
	}
	defaults := []func(*Options){
		func(o *Options) { o.Components = DefaultComponents },
		func(o *Options) { o.Time = cmp.Or(o.Time, new(1.0)) },
		func(o *Options) { o.Convention = cmp.Or(o.Convention, WalkConvention) },
		func(o *Options) { o.Kernel = cmp.Or(o.Kernel, Gaussian) },
		func(o *Options) { o.Bandwidth = LocalBandwidth },
		func(o *Options) { o.Prepare.Metric = prepare.Euclidean },
		func(o *Options) { o.RowWeights = slices.Repeat([]float64{0.3}, 80) },
	}
	x, random := rectangle(80), rand.New(rand.NewPCG(1, 2))
	some := func(opt Options, changes []func(*Options), oneIn int) Options {
		for _, change := range changes {
			if random.IntN(oneIn) == 0 {
				change(&opt)
			}
		}
		return opt
	}
	for range 100 {
		plain := some(Options{}, choices, 5)
		named := some(plain, defaults, 2)
		want, wantErr := Fit(t.Context(), x, plain)
		got, err := Fit(t.Context(), x, named)
		if named.ChoosesGraph() != plain.ChoosesGraph() || fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !mat.Equal(got.Coordinates(), want.Coordinates()) {
			t.Fatalf("%+v (%v) differs from %+v (%v)", named, err, plain, wantErr)
		}
	}
	if err := (Options{Kernel: Gaussian, Bandwidth: LocalBandwidth}).ValidateForGraph(); err != nil {
		t.Error(err)
	}
}

// Evenly spaced points give components whose largest entries tie, and pieces of equal size.
func TestTiesDoNotGoByTheOrderOfTheRows(t *testing.T) {
	line := tabulate(60, func(i int) []float64 { return []float64{float64(i)} })
	pieces := tabulate(60, func(i int) []float64 { return []float64{float64(i + i/20*100)} })
	reversed := vec.Sequence[int](0, 60)
	slices.Reverse(reversed)
	for _, x := range []*mat.Dense{line, pieces} {
		opt := Options{Neighbors: 5, Components: 2}
		m, other := mustFit(t, x, opt), mustFit(t, rowsOf(x, reversed), opt)
		near(t, "coordinates", values(rowsOf(other.Coordinates(), reversed)), values(m.Coordinates()), 1e-9)
		if !slices.Equal(vec.Pick(other.Pieces(), reversed), m.Pieces()) {
			t.Errorf("the pieces %v become %v", m.Pieces(), other.Pieces())
		}
	}
}
