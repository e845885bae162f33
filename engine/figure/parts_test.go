package figure

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

// plain returns the figure of rows at the given places, as pc1 and pc2.
func plain(t *testing.T, x, y []float64, opt Options, labels ...table.Label) *Figure {
	t.Helper()
	scores := mat.NewDense(2, len(x), slices.Concat(x, y)).T()
	f, err := NewPrincipal(&table.Table{Matrix: scores, Names: []string{"x", "y"}, Labels: labels}, scores, []float64{0.6, 0.4}, opt)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func written(t *testing.T, f *Figure, format string) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := f.Write(t.Context(), &file, format); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func pictureOf(t *testing.T, f *Figure) image.Image {
	picture, err := png.Decode(bytes.NewReader(written(t, f, "png")))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func textLabel(name string, cells ...string) table.Label { return table.Label{Name: name, Text: cells} }

func TestAPanelForEachCombination(t *testing.T) {
	opt := Options{X: "x", Y: "y", Axes: [][2]string{{"pc1", "dc1"}, {"row", "score"}}, Colors: []string{"group", "pc1"}, Title: "Six views", Size: []float64{9, 5}}
	svg := render(t, "svg", diagonal(t, 30), opt)
	_, text := elements(t, svg)
	if !strings.Contains(text, "(f)") || strings.Contains(text, "(g)") || strings.Count(text, "pc1 (100%)") != 3 || !strings.Contains(text, "Six views") {
		t.Errorf("got the text %q", strings.Fields(text))
	}
	if !bytes.Contains(svg, []byte(`width="648pt" height="360pt"`)) {
		t.Errorf("got the size %.300s", svg)
	}
}

func TestPrincipalComponentsFollowTheOrientation(t *testing.T) {
	rows := diagonal(t, 30).Table()
	for _, sign := range []float64{1, -1} {
		guide := make([]float64, 30)
		for i := range guide {
			guide[i] = sign * float64(i)
		}
		rows.Labels = []table.Label{table.NumericLabel("guide", guide)}
		m, err := engine.Fit(t.Context(), rows, engine.Options{Components: 1, Orient: "guide"})
		if err != nil {
			t.Fatal(err)
		}
		f, err := New(t.Context(), m, Options{X: "pc1", Y: "guide"})
		if err != nil {
			t.Fatal(err)
		}
		dots := f.groups[0].panels[0].rows
		if r := stat.Correlation(dots.x, dots.y, nil); !(r > 1-1e-9) {
			t.Errorf("pc1 correlates %v with the guide", r)
		}
	}
}

func TestLimitsLeaveOutOtherRows(t *testing.T) {
	x := []float64{0, 1, 2, 3, 1e6, math.NaN()}
	names, _ := elements(t, written(t, plain(t, x, x, Options{Limits: []float64{0.5, 2.5, 0, 9}}), "svg"))
	all, _ := elements(t, written(t, plain(t, x[1:3], x[1:3], Options{Limits: []float64{0.5, 2.5, 0, 9}}), "svg"))
	if !slices.Equal(names, all) {
		t.Errorf("got %d elements, and %d without the rows beyond the limits", len(names), len(all))
	}
}

func TestDenseCloudsAreNoBlot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var x, y []float64
	for i := range 60_000 { // a tenth of the rows on the left, and the others on the right; both would saturate
		x = append(x, float64(min(i%10, 1))*6+random.Float64())
		y = append(y, random.Float64())
	}
	picture := pictureOf(t, plain(t, x, y, Options{Limits: []float64{-1, 8, -4, 5}}))
	darkest := func(from, to int) uint8 {
		least := uint8(255)
		for column := from; column < to; column++ {
			least = min(least, color.GrayModel.Convert(picture.At(column, 560)).(color.Gray).Y)
		}
		return least
	}
	if left, right := darkest(250, 900), darkest(900, 1750); left > 200 || right+50 > left {
		t.Errorf("the sparse square has the lightness %d, and the dense one %d", left, right)
	}
}

func TestLongNamesStayDifferent(t *testing.T) {
	var names []string
	for _, year := range []string{"2011", "2021"} {
		for _, sex := range []string{"men", "women"} {
			names = append(names, "Usual residents in "+year+" aged sixteen and over, of whom "+sex+" in paid employment")
		}
		names = append(names, strings.Repeat("long", 40)+year)
	}
	style := labelStyle(draw.XLeft)
	for lines := 1; lines <= 2; lines++ {
		fitted := fitAll(names, style, legendWidth, lines)
		for i, name := range fitted {
			if style.Width(name) > legendWidth || strings.Count(name, "\n") >= lines || slices.Index(fitted, name) != i {
				t.Errorf("in %d lines: got %q", lines, fitted)
			}
		}
	}
	if got := fit("share of households", style, vg.Inch, 2); got != "share of\nhouseholds" {
		t.Errorf("got %q", got)
	}
}

func TestPathsFollowDatesAndShowGaps(t *testing.T) {
	x := []float64{3, 1, 2, 4, 9, 8}
	f := plain(t, x, x, Options{Paths: []string{"who", "when"}, Mark: []string{"who=a", "x>3"}},
		textLabel("who", "a", "a", "a", "a", "b", "b"), textLabel("when", "01.02.2020", "01.12.2019", "01.01.2020", "01.06.2020", "01.01.2020", ""))
	p := f.groups[0].panels[0]
	paths, marks := p.highlights.paths, p.highlights.marks
	if len(paths) != 1 || !slices.Equal(vec.Pick(p.rows.x, paths[0].rows), []float64{1, 2, 3, 4}) || !slices.Equal(paths[0].gaps, []bool{false, false, false, true}) {
		t.Errorf("got the paths %v", paths)
	}
	if len(marks) != 1 || marks[0].name != "01.06.2020" {
		t.Errorf("got the marks %v", marks)
	}
}

func TestPathsHaveTheColorOfTheirDots(t *testing.T) {
	var x []float64
	var countries []string
	for i := range 60 { // more countries than colours
		x, countries = append(x, float64(i)), append(countries, fmt.Sprint("c", i/2))
	}
	opt := Options{Color: "country", Paths: []string{"country", "x"}, Mark: []string{"country=c3|c29"}}
	f := plain(t, x, x, opt, textLabel("country", countries...))
	p := f.groups[0].panels[0]
	for i, path := range p.highlights.paths {
		if dots := p.rows.coloring.colors[path.rows[0]]; path.color != dots || dots == view.Gray || f.pathKey.colors[i] != dots {
			t.Errorf("path %d is %v, its dots %v and its key %v", i, path.color, dots, f.pathKey.colors[i])
		}
	}
}

func TestAreasWeighTheirRows(t *testing.T) {
	a := areasOf(&geo.Places{AreaOf: []int{0, 0, 0, 1, 1}}, []float64{6, 1, 1, 0, 0}, []int{4, 3, 2, 1, 0})
	if got := a.means([]float64{1, 3, 0, 0, 4}); !floats.EqualApprox(got, []float64{2, 2, 3, 3, 3}, 1e-15) {
		t.Errorf("got the means %v", got)
	}
	if got := a.colors(coloring{colors: []view.Color{1, 1, 2, 2, 3}}); got[0] != 3 || got[1] != 1 {
		t.Errorf("got the colours %v", got)
	}
}

func TestMarksOfOneColumnAreAlternatives(t *testing.T) {
	x := []float64{1, 2, 3}
	_, text := elements(t, written(t, plain(t, x, x, Options{Mark: []string{"name=Ash", "NAME=c*"}}, textLabel("name", "Ash", "Birch", "Cedar")), "svg"))
	if !strings.Contains(text, "Ash") || !strings.Contains(text, "Cedar") || strings.Contains(text, "Birch") {
		t.Errorf("got the text %q", strings.Fields(text))
	}
}

func TestAreasGetTheColorOfTheirRows(t *testing.T) {
	square := func(low, high float64) string {
		return fmt.Sprintf("[[%v,%[1]v],[%v,%[1]v],[%[2]v,%[2]v],[%[1]v,%[2]v],[%[1]v,%[1]v]]", low, high)
	}
	// The town comes first, and lies in a hole of the county.
	shapes, err := geo.ParseShapes([]byte(`{"type":"FeatureCollection","features":[
		{"type":"Feature","id":"town","geometry":{"type":"Polygon","coordinates":[` + square(100, 200) + `]}},
		{"type":"Feature","id":"county","geometry":{"type":"Polygon","coordinates":[` + square(0, 400) + "," + square(100, 200) + `]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	labels := []table.Label{textLabel("area", "county", "town", "county", "county"), textLabel("kind", "b", "a", "a", "b")}
	places, err := geo.Locate(&table.Table{Labels: labels}, geo.Options{Shapes: shapes})
	if err != nil {
		t.Fatal(err)
	}
	x := []float64{0, 5, 12, 0} // the county's mean is the lower
	legend := view.Categorize(labels[1]).Legend
	for column, want := range map[string][2]view.Color{"": {view.Ramp(1), view.Ramp(0)}, "kind": {legend[0].Color, legend[1].Color}} {
		picture := pictureOf(t, plain(t, x, x, Options{Places: places, Color: column, Size: []float64{4, 2}}, labels...))
		var town, county image.Rectangle
		for y := range 600 {
			for x := range 900 { // left of the key
				switch pixel := image.Rect(x, y, x+1, y+1); color.NRGBAModel.Convert(picture.At(x, y)) {
				case want[0].NRGBA(1):
					town = town.Union(pixel)
				case want[1].NRGBA(1):
					county = county.Union(pixel)
				}
			}
		}
		side := county.Dx()
		near := func(got, want int) bool { return max(got-want, want-got) <= 4 }
		if side < 400 || !near(county.Dy(), side) || !near(town.Dx(), side/4) || !near(town.Min.X, county.Min.X+side/4) || !near(town.Max.Y, county.Max.Y-side/4) {
			t.Errorf("by %q: the town covers %v and the county %v", column, town, county)
		}
	}
}

func TestRowsAtOneLocationShowTheirMean(t *testing.T) {
	labels := []table.Label{table.NumericLabel("e", []float64{1, 1, 2, 3, math.NaN()}), table.NumericLabel("n", make([]float64, 5))}
	places, err := geo.Locate(&table.Table{Matrix: mat.NewDense(5, 1, nil), Labels: labels}, geo.Options{Location: []string{"e", "n"}})
	if err != nil {
		t.Fatal(err)
	}
	x := []float64{-3, 13, 0, 10, 7}
	spots := plain(t, x, x, Options{Places: places}, labels...).groups[0].panels[0].ground.spots
	if len(spots.x) != 3 || spots.coloring.colors[slices.Index(spots.x, 1)] != view.Ramp(0.5) {
		t.Errorf("got the spots %v in %v", spots.x, spots.coloring.colors)
	}
}

func TestNewRowsLieOverTheFittedOnes(t *testing.T) {
	m := diagonal(t, 50)
	rows := &table.Table{Matrix: mat.NewDense(2, 2, []float64{7, 7, 900, 900}), Names: []string{"x", "y"}}
	placed, err := m.Transform(t.Context(), rows)
	if err != nil {
		t.Fatal(err)
	}
	f, err := NewPlacement(m, rows, placed, Options{})
	if err != nil {
		t.Fatal(err)
	}
	p := f.groups[0].panels[0]
	if len(p.behind.x) != 50 || !slices.Contains(p.rows.x, placed.Coordinates.At(0, 0)) || p.rows.coloring.colors[0] == p.rows.coloring.colors[1] {
		t.Errorf("got %d rows behind %v", len(p.behind.x), p.rows)
	}
}

func TestRefusals(t *testing.T) {
	m := diagonal(t, 20)
	for want, opt := range map[string]Options{
		"in inches":                {Size: []float64{1200, 800}},
		"no room":                  {Size: []float64{1, 1}, Colors: []string{"x", "y", "score"}},
		"X0 below X1":              {Limits: []float64{1, 0, 0, 1}},
		"no row meets":             {Mark: []string{"x>99"}},
		"not a condition":          {Mark: []string{"Bonn"}},
		"Paths: no":                {Paths: []string{"group", "year"}},
		`named "pc3"`:              {Color: "pc3"},
		"37 panels":                {Colors: slices.Repeat([]string{"x"}, 37)},
		"needs geo.Options.Shapes": {Axes: [][2]string{Ground}},
	} {
		if err := Save(t.Context(), filepath.Join(t.TempDir(), "a.svg"), m, opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	const rows = 200_000
	random := rand.New(rand.NewPCG(1, 2))
	scores := mat.NewDense(rows, 2, nil)
	scores.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, scores)
	for _, format := range []string{"png", "svg", "pdf"} {
		b.Run("format="+format, func(b *testing.B) {
			for b.Loop() {
				f, err := NewPrincipal(nil, scores, []float64{0.5, 0.5}, Options{Color: "pc1"})
				if err != nil {
					b.Fatal(err)
				}
				if err := f.Write(b.Context(), io.Discard, format); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestLegendEntriesNeitherOverlapNorOverflow(t *testing.T) {
	names := []string{"never", "neither often nor rarely, or cannot say", "rarely", "often", "always", "missing"}
	l := newLegend("How often", names, make([]view.Color, len(names)))
	for height, columns := range map[vg.Length]int{110: 1, 70: 2} {
		offsets := l.offsets(height)
		if got := int(offsets[len(names)-1].X/l.columnWidth()+0.5) + 1; got != columns {
			t.Errorf("height %v: got %d columns, want %d", height, got, columns)
		}
		for i, at := range offsets {
			end := at.Y + labelSize*vg.Length(1+strings.Count(l.names[i], "\n"))
			if end > height || i+1 < len(names) && offsets[i+1].X == at.X && offsets[i+1].Y < end {
				t.Errorf("height %v: entry %d ends at %v, among %v", height, i, end, offsets)
			}
		}
	}
}

func TestTheOrderOfTheRowsChangesNoFigure(t *testing.T) {
	const rows = 400
	random := rand.New(rand.NewPCG(1, 2))
	x, kinds, spots := mat.NewDense(rows, 3, nil), make([]string, rows), make([]float64, rows)
	x.Apply(func(int, int, float64) float64 { return float64(random.IntN(6)) }, x) // with many copies
	for row := range kinds {
		kinds[row], spots[row] = fmt.Sprint("kind ", random.IntN(3)), float64(random.IntN(50))
	}
	whole := &table.Table{Matrix: x, Labels: []table.Label{textLabel("kind", kinds...), table.NumericLabel("e", spots), table.NumericLabel("n", spots)}}
	var figures [][]byte
	for range 2 {
		shuffled, errTake := whole.Take(random.Perm(rows))
		m, errFit := engine.Fit(t.Context(), shuffled, engine.Options{})
		places, errLocate := geo.Locate(shuffled, geo.Options{Location: []string{"e", "n"}})
		if err := cmp.Or(errTake, errFit, errLocate); err != nil {
			t.Fatal(err)
		}
		figures = append(figures, render(t, "svg", m, Options{Places: places, Color: "kind", Axes: [][2]string{{"dc1", "dc2"}, Ground}}))
	}
	if !bytes.Equal(figures[0], figures[1]) {
		t.Error("the two figures differ")
	}
}

func TestMarksFollowAScaleThatOnlyTheOptionsGive(t *testing.T) {
	rows := &table.Table{Matrix: mat.NewDense(4, 1, []float64{1, 2, 4, 8}), Labels: []table.Label{textLabel("walks", "never", "often", "rarely", "always")}}
	m, err := engine.Fit(t.Context(), rows, engine.Options{Prepare: prepare.Options{Levels: [][]string{{"never", "rarely", "often", "always"}}}})
	if err != nil {
		t.Fatal(err)
	}
	f, err := New(t.Context(), m, Options{Mark: []string{"walks>often"}})
	if err != nil {
		t.Fatal(err)
	}
	if p := f.groups[0].panels[0]; len(p.highlights.marks) != 1 || p.rows.x[p.highlights.marks[0].row] != m.Coordinates().At(3, 0) {
		t.Errorf("got the marks %v", p.highlights.marks)
	}
}
