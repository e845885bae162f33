package points_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// scattered returns one matrix twice. The entries come in no order, and some are 0 or come twice.
func scattered(rows, columns, entries int) (*sparse.COO, *mat.Dense) {
	random := rand.New(rand.NewPCG(uint64(rows), uint64(entries)))
	coo, dense := sparse.NewCOO(rows, columns, nil, nil, nil), mat.NewDense(rows, columns, nil)
	for range entries {
		i, j, value := random.IntN(rows), random.IntN(columns), float64(random.IntN(4)-1)
		coo.Set(i, j, value)
		dense.Set(i, j, dense.At(i, j)+value)
	}
	return coo, dense
}

func view(t *testing.T, x mat.Matrix) *points.Points {
	t.Helper()
	p, err := points.FromMatrix(x)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEverySparseFormatStaysSparse(t *testing.T) {
	coo, want := scattered(40, 30, 300)
	var csr sparse.CSR
	csr.Clone(want)
	for _, x := range []mat.Matrix{coo, &csr, csr.ToCSC(), csr.ToDOK()} {
		if p := view(t, x); !p.IsSparse() || !mat.Equal(p, want) {
			t.Errorf("%T: sparse is %v, or the cells differ", x, p.IsSparse())
		}
	}
	if data := view(t, &csr).Raw().Data.([]float64); &data[0] != &csr.RawMatrix().Data[0] {
		t.Error("the numbers of a CSR were copied")
	}
}

func TestSparseAndDenseRowsAgree(t *testing.T) {
	coo, x := scattered(300, 7, 500)
	scale, rows := []float64{1, 0, 2.5, 1, 1e-3, 7, 1}, []int32{299, 4, 4, 17, 0, 150, 151, 152}
	for _, look := range []func(*points.Points) *points.Points{
		func(p *points.Points) *points.Points { return p },
		func(p *points.Points) *points.Points { return p.Scaled(scale) },
		func(p *points.Points) *points.Points { return p.Select(rows).Scaled(scale).Columns([]int{5, 0, 2}) },
		func(p *points.Points) *points.Points { return p.Select(rows) },
	} {
		p, want := look(view(t, coo)), look(view(t, x))
		raw := p.Packed().Raw()
		saved, err := points.NewSparse(p.Len(), p.Width(), raw.Start, raw.Index, raw.Data.([]float64))
		dense, _ := p.Dense(t.Context(), 0)
		transposed, _ := p.Transposed(t.Context())
		if thinned, _ := want.Sparse(t.Context(), 2); !thinned.IsSparse() || !mat.Equal(thinned, want) {
			t.Error("the sparse copy of the dense rows differs")
		}
		if err != nil || !mat.Equal(p, want) || !mat.Equal(saved, want) || !mat.Equal(dense, want) || !mat.Equal(transposed, want.T()) {
			t.Fatalf("a copy differs, or %v", err)
		}
		_, group, _ := points.Distinct(t.Context(), p, 2)
		if _, wanted, _ := points.Distinct(t.Context(), want, 2); !slices.Equal(group, wanted) {
			t.Error("the copies differ")
		}
		hashes, _ := points.Hashes(t.Context(), p, 2)
		if wanted, _ := points.Hashes(t.Context(), want, 1); !slices.Equal(hashes, wanted) || slices.Min(hashes) == slices.Max(hashes) {
			t.Error("the hashes differ, or are all the same")
		}
		for _, meter := range []*search.Meter{search.NewMeter(p, p), search.NewMeter(p, want), search.NewMeter(want, p)} {
			for i := 1; i < p.Len(); i++ {
				list := []points.Neighbor{{Row: int32(i - 1)}}
				meter.Measure(i, list)
				distance := floats.Distance(mat.Row(nil, i, want), mat.Row(nil, i-1, want), 2)
				if !(math.Abs(list[0].Dist2-distance*distance) <= 1e-14*list[0].Dist2) {
					t.Fatalf("row %d: d² is %g, want %g", i, list[0].Dist2, distance*distance)
				}
			}
		}
	}
}

func TestBadSparseRowsAreRefused(t *testing.T) {
	for _, c := range []struct {
		start []int
		index []int32
	}{{[]int{0, 2}, []int32{0, 1}}, {[]int{0, 3, 2}, []int32{0, 1}}, {[]int{0, 1, 2}, []int32{0, 3}}, {[]int{0, 1, 2}, []int32{-1, 0}}, {[]int{0, 1, 2}, []int32{0}}} {
		if _, err := points.NewSparse(2, 3, c.start, c.index, []float64{1, 2}); err == nil {
			t.Errorf("%v was accepted", c)
		}
	}
	p, _ := points.NewSparse(2, 3, []int{0, 1, 2}, []int32{0, 2}, []float64{1, math.NaN()})
	if search.Check(t.Context(), p, 0) == nil {
		t.Error("NaN was accepted")
	}
}

// boundless is a matrix far too large to copy.
type boundless struct{ mat.Matrix }

func (boundless) Dims() (int, int) { return 1 << 30, 1 << 30 }

func TestCopiesHeedTheLimitAndTheContext(t *testing.T) {
	tooLarge := errors.New("too large")
	if _, err := points.FromMatrixWithin(t.Context(), boundless{}, func(int64) error { return tooLarge }); !errors.Is(err, tooLarge) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	coo, x := scattered(5, 5, 5)
	for _, x := range []mat.Matrix{coo, x.T()} {
		if _, err := points.FromMatrixWithin(ctx, x, func(int64) error { return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("%T: got %v", x, err)
		}
	}
}
