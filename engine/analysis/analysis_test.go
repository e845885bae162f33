package analysis_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/notice"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/shapes"
	"github.com/diffmap/diffmap/engine/table"
)

// analyze runs each analysis, and returns the numbers and words of its result.
func analyze(ctx context.Context, m *engine.Map, classes int) (results []analysis.Columns, errs []error) {
	keep := func(result interface{ Columns() analysis.Columns }, err error) {
		errs = append(errs, err)
		if err == nil {
			results = append(results, result.Columns())
		}
	}
	rows, _ := m.Dims()
	known := make([]string, rows)
	for class := range classes {
		known[class*(rows/classes)] = strconv.Itoa(class)
	}
	keep(analysis.Classify(ctx, m, known, analysis.Auto))
	keep(analysis.Classify(ctx, m, known, 5))
	keep(analysis.Cluster(ctx, m, 7))
	keep(analysis.Predict(ctx, m, m.Table(), "true_length"))
	keep(analysis.Inverse(ctx, m, m.Coordinates()))
	ordering, err := analysis.Pseudotime(ctx, m, 3)
	keep(ordering, err)
	if err == nil {
		keep(ordering.Branches(ctx, analysis.Auto))
	}
	return results, errs
}

func TestResultsIgnoreThreadsAndStopWithTheContext(t *testing.T) {
	roll := must(shapes.Generate("roll", 3000, 1))
	one := must(engine.Fit(t.Context(), roll, engine.Options{Resources: engine.Resources{Threads: 1}}))
	many := must(engine.Fit(t.Context(), roll, engine.Options{Resources: engine.Resources{Threads: 5}}))
	want, _ := analyze(t.Context(), one, 11)
	if got, errs := analyze(t.Context(), many, 11); errors.Join(errs...) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the results depend on the threads, or %v", errs)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, errs := analyze(ctx, many, 11)
	for i, err := range errs {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("analysis %d: %v", i, err)
		}
	}
}

func TestBadRequestsNameTheFix(t *testing.T) {
	ctx := t.Context()
	m := must(engine.Fit(ctx, runs(0, 30), engine.Options{Components: 1}))
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"2 classes for 30 rows": failure(analysis.Classify(ctx, m, []string{"a", "b"}, 1)),
		"no row has a class":    failure(analysis.Classify(ctx, m, make([]string, 30), 1)),
		"--steps":               failure(analysis.Classify(ctx, m, make([]string, 30), -1)),
		"30 distinct rows":      failure(analysis.Cluster(ctx, m, 31)),
		"--branches is 9":       failure(must(analysis.Pseudotime(ctx, m, 0)).Branches(ctx, 9)),
		"2 values for 30 rows":  failure(analysis.Extend(ctx, m, []float64{1, 2})),
		"fewer than 2":          failure(analysis.Extend(ctx, m, slices.Repeat([]float64{math.NaN()}, 30))),
		`--labels "1"`:          failure(analysis.Predict(ctx, m, runs(0, 2), "1")),
		"1 coordinates":         failure(analysis.Inverse(ctx, m, mat.NewDense(1, 2, nil))),
		"row 1 has no number":   failure(analysis.Inverse(ctx, m, mat.NewDense(1, 1, []float64{math.NaN()}))),
		"from 0 to 29":          failure(analysis.Pseudotime(ctx, m, 30)),
	} {
		if err == nil || !strings.Contains(notice.Word(err, notice.CommandLine), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type tableSource struct{ rows *table.Table }

func (s tableSource) Table() *table.Table   { return s.rows }
func (tableSource) Options() engine.Options { return engine.Options{} }

func TestAnyTypeMayBeASource(t *testing.T) {
	m := must(engine.Fit(t.Context(), clouds(1, 3, 8, 100, 50).matrix(), engine.Options{}))
	want := must(analysis.Cluster(t.Context(), m, 3))
	for _, source := range []analysis.Source{struct{ *engine.Map }{m}, struct{ *engine.Space }{m.Space()}, struct{ analysis.Source }{m}, tableSource{m.Table()}} {
		if got := must(analysis.Cluster(t.Context(), source, 3)); got.Groups != 2 || !slices.Equal(got.Cluster, want.Cluster) {
			t.Errorf("%T: sizes %v of %d groups", source, got.Sizes, got.Groups)
		}
	}
	for _, source := range []analysis.Source{nil, tableSource{}} {
		_, errCluster := analysis.Cluster(t.Context(), source, 2)
		if _, err := analysis.ClassifyColumn(t.Context(), source, "kind", analysis.Auto); err == nil || errCluster == nil {
			t.Errorf("%T has no rows, and was taken", source)
		}
	}
}
