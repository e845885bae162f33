package engine

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/notice"
)

// denseKernel states the definitions with rows × rows matrices. It needs an explicit N or radius,
// and distinct rows unless the kernel counts copies.
func denseKernel(x *mat.Dense, field []float64, opt Options) *mat.Dense {
	n, _ := x.Dims()
	epsilon := opt.Epsilon
	if epsilon == 0 && opt.Neighbors == 0 {
		epsilon = opt.Radius * opt.Radius / 2
	}
	d2, reach := mat.NewDense(n, n, nil), make([]float64, n)
	for i := range n {
		for j := range n {
			d := floats.Distance(x.RawRowView(i), x.RawRowView(j), 2)
			if d2.Set(i, j, d*d); field != nil {
				d2.Set(i, j, d*d+(field[i]-field[j])*(field[i]-field[j])/epsilon)
			}
		}
		reach[i] = math.Inf(1)
		if opt.Neighbors > 0 {
			reach[i] = slices.Sorted(slices.Values(d2.RawRowView(i)))[min(opt.Neighbors, n)-1]
		}
	}
	k := mat.NewDense(n, n, nil)
	k.Apply(func(i, j int, d2 float64) float64 {
		switch {
		case d2 > max(reach[i], reach[j])*(1+1e-10), opt.Radius > 0 && d2 > opt.Radius*opt.Radius*(1+1e-10):
			return 0
		case opt.Weight != nil:
			return opt.Weight(math.Sqrt(d2))
		case opt.Kernel == Binary:
			return 1
		case opt.Kernel == Similarity:
			return max(1-d2/2, 0)
		case opt.Kernel == Inverse && i == j:
			return 0
		case opt.Kernel == Inverse:
			return 1 / math.Sqrt(d2)
		case epsilon > 0:
			return math.Exp(-d2 / epsilon)
		}
		return math.Exp(-d2 / ((reach[i] + reach[j]) / 2))
	}, d2)
	for i, sum := range rowSums(k) {
		if sum == 0 {
			k.Set(i, i, 1)
		}
	}
	q := rowSums(k)
	k.Apply(func(i, j int, value float64) float64 { return value / math.Pow(q[i]*q[j], opt.Alpha) }, k)
	return k
}

func rowSums(k *mat.Dense) []float64 {
	sums := make([]float64, k.RawMatrix().Rows)
	for i := range sums {
		sums[i] = floats.Sum(k.RawRowView(i))
	}
	return sums
}

func denseWalk(k *mat.Dense) *mat.Dense {
	var walk mat.Dense
	degree := rowSums(k)
	walk.Apply(func(i, _ int, value float64) float64 { return value / degree[i] }, k)
	return &walk
}

// denseValues returns the eigenvalues of S, falling, without the trivial one.
func denseValues(k *mat.Dense) []float64 {
	degree := rowSums(k)
	s := mat.NewSymDense(len(degree), nil)
	for i := range degree {
		for j := range degree {
			s.SetSym(i, j, k.At(i, j)/math.Sqrt(degree[i]*degree[j]))
		}
	}
	var eigen mat.EigenSym
	eigen.Factorize(s, false)
	values := eigen.Values(nil)
	slices.Reverse(values)
	return values[1:]
}

// checkSpectrum holds m to the kernel k in a way that allows for repeated eigenvalues: the values
// are the largest, Mψ = λψ, and the ψ are orthonormal under π and to the constant.
func checkSpectrum(t *testing.T, m *Map, k *mat.Dense) {
	t.Helper()
	values, psi, degree := m.Eigenvalues(), m.Psi(), rowSums(k)
	want := denseValues(k)
	// Where copies count as one row, the eigenvalue 0 that each adds to k is not the map's.
	if extra := len(degree) - m.model.Spectrum.Nodes.Counted(); extra > 0 {
		at := slices.IndexFunc(want, func(value float64) bool { return value < 1e-13 })
		want = slices.Delete(want, at, at+extra)
	}
	near(t, "eigenvalues", values, want[:len(values)], 1e-9)
	floats.Scale(1/floats.Sum(degree), degree)
	near(t, "π", m.Walk().Stationary(), degree, 1e-12)
	var stepped, gram mat.Dense
	stepped.Mul(denseWalk(k), psi)
	gram.Mul(m.Phi().T(), psi)
	for c, value := range values {
		residual, unit := 0.0, make([]float64, len(values))
		for i, share := range degree {
			residual += share * math.Pow(stepped.At(i, c)-value*psi.At(i, c), 2)
		}
		if limit := 1e-6*(1-value) + 1e-13; !(math.Sqrt(residual) <= limit) {
			t.Errorf("dc%d has the residual %g, above %g", c+1, math.Sqrt(residual), limit)
		}
		unit[c] = 1
		near(t, "φᵀψ", gram.RawRowView(c), unit, 1e-8)
		near(t, "mean of ψ", []float64{floats.Dot(degree, column(psi, c))}, []float64{0}, 1e-8)
	}
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Fatalf("%s[%d] = %.12g, want %.12g ± %g", what, i, got[i], want[i], tolerance)
		}
	}
}

func column(x mat.Matrix, c int) []float64 { return mat.Col(nil, c, x) }

func values(x *mat.Dense) []float64 { return x.RawMatrix().Data }

// tabulate returns the matrix with the given rows.
func tabulate(rows int, row func(i int) []float64) *mat.Dense {
	var data []float64
	for i := range rows {
		data = append(data, row(i)...)
	}
	return mat.NewDense(rows, len(data)/rows, data)
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

// rectangle returns random points in [0, 3] × [0, 1].
func rectangle(rows int) *mat.Dense {
	random := seeded(1)
	return tabulate(rows, func(int) []float64 { return []float64{3 * random.Float64(), random.Float64()} })
}

func circle(rows int) *mat.Dense {
	return tabulate(rows, func(i int) []float64 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(rows))
		return []float64{cos, sin}
	})
}

func stack(a, b mat.Matrix) *mat.Dense {
	var both mat.Dense
	both.Stack(a, b)
	return &both
}

func mustFit(t *testing.T, x mat.Matrix, opt Options) *Map {
	t.Helper()
	m, err := Fit(t.Context(), x, opt)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(notice.Word(err, notice.CommandLine), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantCode(t *testing.T, err error, code notice.Code) {
	t.Helper()
	if refusal, ok := errors.AsType[*notice.Notice](err); !ok || refusal.Code != code {
		t.Errorf("got the error %v, want one with the code %q", err, code)
	}
}

func wantWarning(t *testing.T, m *Map, parts ...string) {
	t.Helper()
	warnings := strings.Join(m.Summary().For(notice.CommandLine).Warnings, "\n")
	for _, part := range parts {
		if !strings.Contains(warnings, part) {
			t.Errorf("the warnings %q lack %q", warnings, part)
		}
	}
}
