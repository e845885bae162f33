package prepare_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

func ExamplePrincipal() {
	points, _ := knn.NewPoints(4, 2, []float64{3, 0, -3, 0, 0, 1, 0, -1})
	pca, err := prepare.Principal(context.Background(), points, 2, 0)
	if err != nil {
		panic(err)
	}
	scores, _ := pca.Scores(context.Background(), points, 0)
	fmt.Printf("%.2f %.2f %.2f\n", pca.Shares, scores.At(0, 0), scores.At(2, 1))
	// Output: [0.90 0.10] 3.00 1.00
}

func principal(t testing.TB, x mat.Matrix, k, threads int) (*prepare.PCA, *mat.Dense) {
	t.Helper()
	p, _ := points.FromMatrix(x)
	pca, err := prepare.Principal(t.Context(), p, k, threads)
	if err != nil {
		t.Fatal(err)
	}
	scores, err := pca.Scores(t.Context(), p, threads)
	if err != nil {
		t.Fatal(err)
	}
	return pca, scores
}

func TestPrincipalMatchesTheSVD(t *testing.T) {
	for _, c := range []struct{ rows, columns, k int }{
		{2, 1, 1}, {2, 9, 1}, {50, 3, 3}, {20_000, 17, 17}, {400, 150, 12}, {36, 5000, 35}, {150, 400, 5},
	} {
		x := random(c.rows, c.columns)
		pca, scores := principal(t, x, c.k, 1)
		if _, again := principal(t, x, c.k, 3); !mat.Equal(scores, again) {
			t.Errorf("%v: the scores depend on the threads", c)
		}
		var reference stat.PC
		var axes, want mat.Dense
		reference.PrincipalComponents(x, nil)
		reference.VectorsTo(&axes)
		want.Mul(x, &axes)
		variances := reference.VarsTo(nil)
		for k := range c.k {
			got, want := mat.Col(nil, k, scores), mat.Col(nil, k, &want)
			floats.AddConst(-stat.Mean(want, nil), want)
			signed := want
			if c.rows == 2 { // The scores are opposites, so the loadings decide.
				signed = mat.Col(nil, k, &axes)
			}
			if -floats.Min(signed) > floats.Max(signed) {
				floats.Scale(-1, want)
			}
			if !floats.EqualApprox(got, want, 1e-6) || math.Abs(pca.Shares[k]-variances[k]/floats.Sum(variances)) > 1e-12 ||
				math.Abs(pca.Deviations[k]/stat.PopStdDev(want, nil)-1) > 1e-9 {
				t.Errorf("%v: component %d differs", c, k+1)
			}
		}
	}
}

func TestAllComponentsKeepTheScaledDistances(t *testing.T) {
	x := random(100, 6)
	_, p := fit(t, x, nil, prepare.Options{Scale: prepare.Standard, PCA: 6})
	checkDistances(t, p, 1e-11, squared(scaled(x, prepare.Standard)))
}

func TestWhiteningLeavesOutNullDirections(t *testing.T) {
	base := random(500, 40)
	x := changed(base, func(i, j int, _ float64) float64 {
		return base.At(i, 0)*float64(j%5)/7 + base.At(i, 1)*float64(j%3)/3 + base.At(i, 2)*float64(j%2)*1e-4
	})
	recipe, p := fit(t, x, nil, prepare.Options{PCA: 10, Whiten: true})
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, p, nil)
	const unbiased = 500.0 / 499
	if !mat.EqualApprox(&covariance, mat.NewDiagDense(3, []float64{unbiased, unbiased, unbiased}), 1e-5) || len(recipe.Notices()) != 1 {
		t.Errorf("notes %q, covariance\n%.3g", recipe.Notices(), mat.Formatted(&covariance))
	}
}

func BenchmarkPrincipal(b *testing.B) {
	for _, size := range [][2]int{{188_880, 324}, {20_000, 1770}, {36, 90_000}, {3000, 20_000}} {
		b.Run(fmt.Sprintf("rows=%d/columns=%d", size[0], size[1]), func(b *testing.B) {
			x := random(size[0], size[1])
			for b.Loop() {
				principal(b, x, 10, 0)
			}
		})
	}
}
