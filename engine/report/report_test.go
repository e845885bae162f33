package report

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/engine/table"
)

const hostile = `</script><b>"'&<img/src=x>`

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fit(t testing.TB, x mat.Matrix, opt engine.Options) *engine.Map {
	t.Helper()
	m, err := engine.Fit(t.Context(), x, opt)
	check(t, err)
	return m
}

func write(t *testing.T, m *engine.Map, opt Options) string {
	t.Helper()
	var page strings.Builder
	check(t, Write(t.Context(), &page, m, opt))
	return page.String()
}

func writeScan(t *testing.T) string {
	found, err := scan.Scan(t.Context(), lattice(), scan.Options{Without: []string{hostile}})
	check(t, err)
	var page strings.Builder
	check(t, WriteScan(t.Context(), &page, found, Options{Title: hostile, Command: hostile}))
	return page.String()
}

// lattice is 10 places in 30 years, on a grid. The last year has no score.
func lattice() *table.Table {
	var data, years, scores []float64
	var places []string
	for place := range 10 {
		for year := range 30 {
			data, places = append(data, float64(year), float64(place)), append(places, hostile+strconv.Itoa(place))
			years, scores = append(years, float64(2000+year)), append(scores, math.Sqrt(float64(28-year)))
		}
	}
	return &table.Table{
		Matrix: mat.NewDense(300, 2, data), Names: []string{"across", hostile},
		Labels: []table.Label{{Name: "place", Text: places}, table.NumericLabel("year", years), table.NumericLabel("score", scores)},
	}
}

// skewed has columns with long tails, all made from two hidden numbers.
func skewed(rows, columns int) *mat.Dense {
	random, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, columns, nil)
	for i := range rows {
		a, b := random.NormFloat64(), random.NormFloat64()
		for j := range columns {
			sin, cos := math.Sincos(float64(j))
			x.Set(i, j, math.Exp(a*cos+b*sin))
		}
	}
	return x
}

func oddMaps(t *testing.T) map[string]*engine.Map {
	const n = 40
	starts, neighbors := []int{0}, []int{}
	for i := range n {
		neighbors = append(neighbors, min((i+1)%n, (i+n-1)%n), max((i+1)%n, (i+n-1)%n))
		starts = append(starts, len(neighbors))
	}
	band := sparse.NewCSR(n, n, starts, neighbors, slices.Repeat([]float64{1}, 2*n))
	ring, err := engine.FitGraph(t.Context(), band, engine.Options{})
	check(t, err)
	huge := skewed(50, 3)
	huge.Scale(1e100, huge)
	return map[string]*engine.Map{
		"three rows":    fit(t, skewed(3, 2), engine.Options{}),
		"two rows":      fit(t, skewed(2, 1), engine.Options{}),
		"one component": fit(t, lattice(), engine.Options{Components: 1}),
		"symmetric":     fit(t, lattice(), engine.Options{Convention: engine.SymmetricConvention}),
		"wide":          fit(t, skewed(20, 2500), engine.Options{}),
		"huge units":    fit(t, huge, engine.Options{}),
		"landmarks":     fit(t, skewed(1500, 3), engine.Options{Share: 0.05, Landmarks: 400}),
		"sparse":        fit(t, band, engine.Options{}),
		"given graph":   ring,
	}
}

func TestTextStaysText(t *testing.T) {
	report := write(t, fit(t, lattice(), engine.Options{}), Options{Title: hostile, Command: hostile, Notes: []string{hostile}})
	for _, page := range []string{report, writeScan(t)} {
		if strings.Contains(page, "<img") || strings.Contains(page, "</script><b>") || !strings.Contains(page, "&lt;/script&gt;&lt;b&gt;") {
			t.Error("a label is markup, or is not shown")
		}
	}
}

// A table may be the output of an earlier map, or have any other name that a page uses.
func TestColumnsHaveNamesOfTheirOwn(t *testing.T) {
	x := &table.Table{Matrix: skewed(40, 4), Names: []string{"dc1", "cluster", "row", "pc1"}}
	result := table.Label{Name: "cluster", Text: slices.Repeat([]string{"a", "b"}, 20)}
	s, err := subjectOf(t.Context(), fit(t, x, engine.Options{Components: 2}), Options{Columns: []table.Label{result}})
	check(t, err)
	p, err := pack(t.Context(), s, pageBudget)
	check(t, err)
	var names []string
	for _, c := range p.page.Columns {
		names = append(names, c.Name)
	}
	want := []string{"dc1", "dc2", "cluster", "pc1_added", "pc2", "row_added", "dc1_input", "cluster_input", "row", "pc1"}
	if !slices.Equal(names, want) || p.page.Opening != (view.Choice{X: "dc1", Y: "dc2", Color: "cluster"}) {
		t.Errorf("got %v, opening with %v; want %v", names, p.page.Opening, want)
	}
}

func TestGuessesAreJudgedByTheMaps(t *testing.T) {
	found, err := scan.Scan(t.Context(), lattice(), scan.Options{})
	check(t, err)
	for verdict, refuted := range map[scan.Verdict]int{scan.Sound: 0, scan.Broken: 2} {
		for i, setting := range found.Settings {
			if setting.Epsilon > 0 {
				found.Settings[i].Verdict = verdict
			}
		}
		var page strings.Builder
		check(t, WriteScan(t.Context(), &page, found, Options{}))
		html := page.String()
		if strings.Count(html, "of no use") != refuted || strings.Count(html, ">nearest: broken<") != refuted || strings.Contains(html, `"hollow bad"`) != (refuted > 0) {
			t.Errorf("with every ε %s, the page does not refute %d guesses", verdict, refuted)
		}
	}
}

func TestIntricateOutlinesAreThinned(t *testing.T) {
	const areas, corners = 200, 4000
	places := &geo.Places{}
	for range areas {
		ring := make([]geo.Point, corners)
		for i := range ring {
			ring[i].Y, ring[i].X = math.Sincos(2 * math.Pi * float64(i) / corners)
		}
		places.Areas = append(places.Areas, geo.Area{Rings: [][]geo.Point{ring}})
	}
	if kept := encodeOutlines(places, nil).Steps.Count / 2; kept > mostCorners || kept < mostCorners/4 {
		t.Errorf("%d of %d corners are kept", kept, areas*corners)
	}
}

func TestSameBytesAtAnyThreadCount(t *testing.T) {
	page := func(threads int) string {
		return write(t, fit(t, skewed(400, 30), engine.Options{Resources: engine.Resources{Threads: threads}}), Options{})
	}
	first, second := writeScan(t), writeScan(t)
	if page(1) != page(5) || first != second {
		t.Error("the pages differ")
	}
}

func TestErrors(t *testing.T) {
	m := fit(t, lattice(), engine.Options{})
	for want, opt := range map[string]Options{
		`no column is named "month"`: {Color: "month"},
		`"place" holds text`:         {X: "place"},
		`places are those of 1 rows`: {Places: &geo.Places{X: []float64{0}}},
		`the map's 300 rows`:         {Columns: []table.Label{{Name: "short", Values: []float64{1}}}},
	} {
		if err := Write(t.Context(), io.Discard, m, opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if WriteScan(t.Context(), io.Discard, new(scan.Result), Options{}) == nil {
		t.Error("an empty scan was written")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Write(ctx, io.Discard, m, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

// decode follows the comment on coding.
func decode(n *numbers, i int) float64 {
	entry := binary.LittleEndian.Uint64(append(slices.Clone(n.data[i*n.Width:][:n.Width]), make([]byte, 8)...))
	switch c := n.Coding; {
	case c == nil:
		return math.Float64frombits(entry)
	case entry == 0:
		return math.NaN()
	case c.Scale == 0:
		return c.Start + float64(entry-1)*c.Step
	default:
		return c.Center + c.Scale*math.Sinh(c.Start+float64(entry-1)*c.Step)
	}
}

func TestRoundingKeepsBulkAndTail(t *testing.T) {
	values := append(mat.Col(nil, 0, skewed(3000, 1)), 1e6, math.NaN(), math.Inf(1))
	for width, tolerance := range map[int]float64{1: 0.04, 2: 2e-4, exact: 0} {
		n := encodeNumbers(values, len(values), width)
		for i, want := range values {
			got := decode(n, i)
			if vec.Finite(want) && !(math.Abs(got-want) <= tolerance*max(n.High, want)) || vec.Finite(want) == math.IsNaN(got) {
				t.Fatalf("width %d: got %g, want %g", width, got, want)
			}
		}
	}
	for _, whole := range [][]float64{{1900, 2021, 1933}, {-7, 65000, 3}, {5, 5}} {
		n := encodeNumbers(whole, len(whole), 2)
		for i, want := range whole {
			if got := decode(n, i); got != want {
				t.Errorf("got %g, want exactly %g", got, want)
			}
		}
	}
}

// The budget holds before compression, so it holds for any values.
func TestLargeTablesFitTheBudget(t *testing.T) {
	for _, size := range [][2]int{{400_000, 3}, {188_880, 110}, {300, 90_000}, {60_000, 100}} {
		rows, columns := size[0], size[1]
		x := &table.Table{Matrix: fractions{rows, columns}}
		source, err := view.SourceOf(x, []string{"dc1", "dc2"}, fractions{rows, 2}, nil)
		check(t, err)
		var followed explain.Correlation
		followed.Name = strconv.Itoa(columns)
		found := &explain.Result{Rows: rows, Components: []explain.Component{{Name: "dc1", Variables: []explain.Correlation{followed}}}}
		p, err := pack(t.Context(), subject{source: source, found: found, opening: view.Choice{X: "dc1", Y: "dc2"}, named: []int{rows / 2}}, pageBudget)
		check(t, err)
		const padding = exact * mostFeatures
		page := p.page
		named := slices.IndexFunc(page.Columns, func(c column) bool { return c.Name == followed.Name })
		if page.bytes() > pageBudget.total+padding || page.Rows != min(rows, mostRows) || named < 0 || page.Columns[named].Numbers.Count != page.Rows {
			t.Errorf("%d × %d: %d bytes for %d rows, with the named variable at %d", rows, columns, page.bytes(), page.Rows, named)
		}
		if first := p.rows[:page.Extremes]; page.Extremes > 0 && !slices.Equal(first[:3], []int{rows / 2, rows - 1, 0}) {
			t.Errorf("%d × %d: the page starts with the rows %v, not with the named one and the ends", rows, columns, first[:3])
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, size := range [][2]int{{175_000, 3}, {40_000, 300}} {
		m := fit(b, skewed(size[0], size[1]), engine.Options{})
		b.Run(fmt.Sprintf("rows=%d/columns=%d", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				check(b, Write(b.Context(), io.Discard, m, Options{}))
			}
		})
	}
}

// fractions is a matrix that takes no memory.
type fractions struct{ rows, columns int }

func (f fractions) Dims() (int, int)  { return f.rows, f.columns }
func (f fractions) T() mat.Matrix     { return mat.Transpose{Matrix: f} }
func (fractions) At(i, j int) float64 { return float64(i+j) / 7 }

func TestASampleDoesNotDependOnTheOrderOfTheRows(t *testing.T) {
	const rows = 600
	random := rand.New(rand.NewPCG(1, 2))
	x := mat.NewDense(rows, 3, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	var held [][]float64
	for range 2 {
		shuffled, err := (&table.Table{Matrix: x}).Take(random.Perm(rows))
		check(t, err)
		m, err := engine.Fit(t.Context(), shuffled, engine.Options{Components: 2})
		check(t, err)
		s, err := subjectOf(t.Context(), m, Options{})
		check(t, err)
		p, err := pack(t.Context(), s, budget{total: 5000, features: 1000})
		check(t, err)
		held = append(held, vec.Pick(mat.Col(nil, 0, shuffled.Matrix), p.rows))
	}
	if len(held[0]) >= rows || !slices.Equal(held[0], held[1]) {
		t.Errorf("the pages hold %d and %d rows, and not the same", len(held[0]), len(held[1]))
	}
}
