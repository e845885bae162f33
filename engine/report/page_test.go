package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

func TestBrowser(t *testing.T) {
	for _, name := range []string{"chromium", "firefox"} {
		t.Run(name, func(t *testing.T) {
			b := startBrowser(t, name)
			tryPages(t, b)
			tryStudies(t, b)
		})
	}
}

func tryPages(t *testing.T, b *browser) {
	t.Run("lattice", func(t *testing.T) {
		m := fit(t, lattice(), engine.Options{})
		page := open(b, t, write(t, m, Options{Title: hostile, Command: hostile, X: "across", Y: hostile, Color: "dc2"}))
		explore(page)
		keepTheView(page)
		useAPhone(page)
	})
	t.Run("towns", func(t *testing.T) {
		m, opt := towns(t, nil)
		page := open(b, t, write(t, m, opt))
		searchTowns(page)
		readTowns(page, m)
		takeTownsAway(page, m)
		useTheGround(page)
	})
	t.Run("dates", func(t *testing.T) {
		followDates(open(b, t, write(t, fit(t, diary(), engine.Options{}), Options{Title: "diary", X: "step", Y: "mood"})))
	})
	t.Run("rounded", func(t *testing.T) {
		m := fit(t, skewed(3500, 300), engine.Options{Components: 2})
		compareRounded(open(b, t, write(t, m, Options{X: "1", Y: "2"})), m)
	})
	t.Run("sampled", func(t *testing.T) {
		m := fit(t, survey(), engine.Options{Components: 2})
		var html strings.Builder
		opt := Options{Title: "survey", X: "spike", Y: "place", Explain: "diffmap explain survey.dmap"}
		check(t, writeWithin(t.Context(), &html, m, opt, budget{total: 330_000, features: 100_000}))
		page := open(b, t, html.String())
		frameTheBulk(page)
		compareSampled(page, m)
		selectBeyondTheSample(page, m)
	})
	t.Run("scan", func(t *testing.T) {
		open(b, t, writeScan(t)).expect("body", hostile+": choosing", "without "+hostile, "Start from N =", "with a local ε")
	})
	for name, m := range oddMaps(t) {
		t.Run(name, func(t *testing.T) {
			page := open(b, t, write(t, m, Options{}))
			page.click("#reset")
			page.click("[value=box]")
			page.drag(point{-0.03, -0.03}, point{1.03, 1.03})
			rows, _ := m.Dims()
			page.expect("#selection", counted(rows, "row")+" selected")
			page.resize(360, 700)
			page.is(`document.documentElement.scrollWidth <= innerWidth`, "true")
		})
	}
}

// explore uses the report of the lattice, drawn on its own two columns.
func explore(page tab) {
	page.expect("h1", hostile)
	page.expect("footer", hostile)

	page.perform(pointer("mouse", 0, moveTo(page.at(1, 0))))
	page.expect("#tip", hostile+"0\n", "year\n2029", "score\nmissing", "across\n29")

	page.changes("colouring by a number", func() { page.pick("color", "score") })
	page.expect("#legend", "score", "missing")
	page.changes("colouring by a category", func() { page.pick("color", "place") })
	page.expect("#legend", hostile+"9")
	page.changes("a click on the legend", func() { page.click("#legend button") })
	page.expect("#selection", "30 rows selected")

	// The first 15 of 30 values have a mean 15 below the others', and all a deviation of √(899/12).
	page.click("[value=box]")
	page.drag(point{-0.02, -0.02}, point{0.5, 1.02})
	page.expect("#selection", "150 rows selected", "across", "−1.73")
	page.is(`[...document.querySelectorAll("#selection .label")].map(b => b.value).sort()`, "score,year")
	page.click("[value=lasso]")
	page.drag(point{-0.02, -0.03}, point{1.02, -0.03}, point{1.02, 0.15}, point{-0.02, 0.15})
	page.expect("#selection", "60 rows selected", hostile)

	page.press("#search", hostile+"3 | </SCRIPT> 2001")
	page.await(`document.querySelector("#selection .count")?.innerText === "39 rows selected · 13%"`)
	page.changes("trajectories", func() { page.pick("group", "place") })
	page.changes("clearing", func() { page.click("#clear") })

	whole := page.picture()
	page.changes("zooming", func() { page.click("#zoom-in") })
	page.changes("panning", func() {
		page.click("[value=move]")
		page.drag(point{0.5, 0.5}, point{0.7, 0.6})
	})
	page.changes("an arrow key", func() { page.press("#map [tabindex]", leftKey) })
	page.click("#reset")
	if page.picture() != whole {
		page.Error("All did not bring back the first view")
	}
	page.changes("a pair", func() { page.click("#pairs button") })
	page.is(`document.querySelectorAll("img, script, b:not(#legend b, .warning b)").length`, "1") // no label became an element
}

// visit goes to a view by its address.
func (p tab) visit(fragment string) {
	p.eval(`(scrollTo(0, 0), location.hash = %q)`, fragment)
}

// keepTheView tries the address on the lattice.
func keepTheView(page tab) {
	page.visit("color=year&group=place")
	page.click("[value=box]")
	page.drag(point{-0.02, -0.02}, point{0.5, 0.4})
	page.expect("#selection", "60 rows selected")
	page.click("#zoom-in")
	limits := page.limits()
	page.call("browsingContext.reload", object{"wait": "complete"})
	page.await(`!document.getElementById("loading")`)
	page.expect("#selection", "60 rows selected")
	page.is(`["color", "group"].map(id => document.getElementById(id).value)`, "year,place")
	page.expect("#outside", "Outside this view")
	if !slices.Equal(page.limits(), limits) {
		page.Error("a reload changed the limits")
	}

	for _, across := range []float64{0.5, 0.51} { // on a row, and between two
		page.clickAt(across, 0.5, 2)
		page.expect("#selection", "60 rows selected")
		page.is(`document.getElementById("outside").innerText`, "")
	}

	before := page.picture()
	page.changes("colouring", func() { page.pick("color", "score") })
	page.eval(`history.back()`)
	page.await(`document.getElementById("color").value === "year"`)
	if page.picture() != before {
		page.Error("Back did not bring back the view")
	}

	page.visit("x=nothing&color=place&map=1_0&select=region&select=no&sort=no")
	page.is(`["x", "color", "selection"].map(id => document.getElementById(id).value)`, "across,place,")
}

// useAPhone tries the dark scheme, the narrow layout and a pinch on the lattice.
func useAPhone(page tab) {
	page.visit("")
	page.usePhone()
	const corner = `(c => (c.drawImage(document.querySelector("#map canvas"), -64, -10), c.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")))(new OffscreenCanvas(1, 1).getContext("2d"))`
	for _, scheme := range [][2]string{{"light", "255, 255, 255"}, {"dark", "23, 27, 33"}} {
		if page.browser.name == "firefox" { // It cannot be made to change its scheme.
			break
		}
		page.preferScheme(scheme[0])
		page.await(fmt.Sprintf("%s === %q", corner, scheme[1]))
		page.is(`getComputedStyle(document.getElementById("explore")).backgroundColor`, "rgb("+scheme[1]+")")
	}

	middle := page.at(0.5, 0.5)
	finger := func(side float64) []point {
		return []point{{middle[0] + 30*side, middle[1]}, {middle[0] + 60*side, middle[1]}}
	}
	page.stroke("touch", finger(-1), finger(1))
	if limits, want := page.limits(), 29*1.08/2; math.Abs(limits[1]-limits[0]-want) > 0.3 {
		page.Errorf("a pinch to twice the size shows %v, and not %g across", limits, want)
	}
	page.search("2003")
	if gap := page.number(`document.getElementById("selection").getBoundingClientRect().top - document.getElementById("map").getBoundingClientRect().bottom`); gap < 0 || gap > 60 {
		page.Errorf("the results are %g pixels below the map", gap)
	}
	page.is(`document.documentElement.scrollWidth <= 390`, "true")
}

// towns are 48 squares of a board, 8 across and 6 up, in three clusters. The last has no shape, and
// the first no number of beds.
func towns(t *testing.T, weights []float64) (*engine.Map, Options) {
	names := []string{"München, Stadt", "München", "Niger", "Nigeria", "Gießen", "=1+1", `a "b"` + "\nc", "Neu Köln"}
	var values, years []float64
	var keys, clusters, features []string
	for i := range 48 {
		x, y := i%8, i/8
		if i >= len(names) {
			names = append(names, fmt.Sprintf("Town %c%c", 'p'+x, 'p'+y))
		}
		values = append(values, float64(x)/3, math.Sqrt(float64(y)), math.Sin(float64(i)))
		years = append(years, float64(1930+y))
		keys = append(keys, fmt.Sprintf("0%d", 700+i))
		clusters = append(clusters, strconv.Itoa(1+x/3))
		features = append(features, fmt.Sprintf(`{"type": "Feature", "properties": {"key": %q}, "geometry": {"type": "Polygon", "coordinates": [[[%[2]d00, %[4]d00], [%[3]d00, %[4]d00], [%[3]d00, %[5]d00], [%[2]d00, %[5]d00], [%[2]d00, %[4]d00]]]}}`,
			keys[i], x+1, x+2, y+1, y+2))
	}
	values[2] = math.NaN()
	x := &table.Table{
		Matrix: mat.NewDense(48, 3, values), Names: []string{"v1", "v2", "beds"},
		Labels:       []table.Label{{Name: "key", Text: keys}, {Name: "name", Text: names}, table.NumericLabel("year", years)},
		Descriptions: map[string]string{"v1": "People who cycle to work", "v2": "People who walk to work"},
	}
	shapes, err := geo.ParseShapes([]byte(`{"type": "FeatureCollection", "features": [` + strings.Join(features[:47], ",") + `]}`))
	check(t, err)
	places, err := geo.Locate(x, geo.Options{Shapes: shapes})
	check(t, err)
	m := fit(t, x, engine.Options{Orient: "v1", RowWeights: weights, Prepare: prepare.Options{Fill: "mean"}})
	return m, Options{Title: "towns.csv.gz", Places: places, Columns: []table.Label{{Name: "cluster", Text: clusters}}}
}

func searchTowns(page tab) {
	for query, want := range map[string]string{
		"München": "1,2", "munchen": "1,2", "MUENCHEN": "1,2", `"München"`: "2", "München, Stadt": "1", "niger": "3", "nig": "3,4",
		"giessen | koln": "5,8", "town, 1933, cluster 3": "31,32", "cluster 2 1930": "4,5,6", "row 17": "17", "0703": "4", "nowhere": "",
	} {
		page.search(query)
		if got := page.eval(`[...document.querySelectorAll("#rows-body th")].map(th => th.innerText)`); got != want {
			page.Errorf("%s finds the rows %q, want %q", query, got, want)
		}
	}
}

// compareList fails unless the selection's list has the largest differences that Go finds for a group.
func compareList(page tab, m *engine.Map, tolerance float64, group string, against ...string) {
	page.Helper()
	want, err := explain.Compare(page.Context(), m, []string{group}, against)
	check(page.T, err)
	got := page.listed()
	largest := want.Differences[:min(10, len(want.Differences))]
	if len(got) != len(largest) {
		page.Errorf("%v: the list has %d variables, want %d", group, len(got), len(largest))
	}
	least := math.Abs(largest[len(largest)-1].Difference)
	for _, d := range want.Differences {
		value, isListed := got[d.Name]
		if isListed && math.Abs(value-d.Difference) > tolerance || !isListed && math.Abs(d.Difference) > least+2*tolerance {
			page.Errorf("%v: %s is listed with %g, want %g", group, d.Name, value, d.Difference)
		}
	}
}

// readTowns tries portraits, the codebook, and the table by keyboard.
func readTowns(page tab, m *engine.Map) {
	page.expect(".portraits", "Portraits by cluster", "cluster 3", "12 rows", "People who cycle to work")
	page.enter("filter", "WORK walk")
	page.is(`[...document.querySelectorAll("#matches button")].map(b => b.firstChild.data)`, "People who walk to work")
	page.press("#filter", downKey+enterKey)
	page.expect("#legend", "People who walk to work (v2)")

	page.click(".portrayed[value='3']")
	page.expect("#selection", "12 rows selected", "People who cycle to work")
	compareList(page, m, 0.006, "v1>1.9")

	const firstRows = `[...document.querySelectorAll("#rows-body th")].map(th => th.innerText).slice(0, 3)`
	page.press("#rows-head [title=year]", enterKey+enterKey) // The heading keeps the focus.
	page.is(firstRows, "47,48,39")
	page.press("#next", enterKey)
	page.is(firstRows, "7,8")
	page.press("#rows-body button", enterKey)
	page.expect("#values", "People who cycle to work", "0706", view.Number(math.Sin(6), 6))
	page.press("#values-close", escapeKey)
	page.is(`document.getElementById("values").open`, "false")
	page.expect("#selection", "12 rows selected")

	page.visit("select=row&select=1&color=beds")
	page.expect("#rows-body", "missing (filled in)")
	page.expect("#legend", "missing (filled in)")
	if _, isListed := page.listed()["beds"]; isListed {
		page.Error("a filled-in cell sets its row apart")
	}
}

// A drawing is the part of an SVG that the tests read.
type drawing struct {
	Texts []string    `xml:"text"`
	Paths []drawnPath `xml:"path"`
	Dots  []struct {
		X    float64 `xml:"cx,attr"`
		Y    float64 `xml:"cy,attr"`
		Fill string  `xml:"fill,attr"`
	} `xml:"g>circle"`
	Parts []drawing `xml:"svg"`
}

type drawnPath struct {
	Outline string `xml:"d,attr"`
	Fill    string `xml:"fill,attr"`
	Stroke  string `xml:"stroke,attr"`
	Dashes  string `xml:"stroke-dasharray,attr"`
}

func (p tab) downloadDrawing(name string) drawing { return p.downloadFrom("#svg", name) }

func (p tab) downloadFrom(button, name string) (d drawing) {
	p.Helper()
	check(p.T, xml.Unmarshal(p.download(button, name), &d))
	return d
}

func takeTownsAway(page tab, m *engine.Map) {
	page.visit("")
	columns := page.downloadRows("towns-rows.csv")
	names := slices.Clone(m.Table().Labels[1].Text)
	names[5] = "'=1+1"
	if !slices.Equal(columns["name"], names) || !slices.Equal(columns["key"], m.Table().Labels[0].Text) || columns["beds"][0] != "" {
		page.Errorf("the CSV has the names %q, the keys %q and the beds %q", columns["name"], columns["key"], columns["beds"])
	}
	numbers := func(name string) (values []float64) {
		for _, text := range columns[name] {
			values = append(values, parse(page.T, text))
		}
		return values
	}
	dc1 := mat.Col(nil, 0, m.Coordinates())
	if !slices.Equal(numbers("dc1"), dc1) || !slices.Equal(numbers("v2"), mat.Col(nil, 1, m.Table())) {
		page.Error("the CSV's numbers are not exactly Go's")
	}
	if stat.Correlation(numbers("pc1"), numbers("v1"), nil) < 0 {
		page.Error("pc1 falls with the column that it is to rise with")
	}

	picture := page.downloadDrawing("towns-map.svg")
	if !slices.Equal(picture.Texts, []string{"cluster", "1", "2", "3"}) {
		page.Errorf("the legend says %q", picture.Texts)
	}
	var across []float64
	for _, dot := range picture.Parts[0].Parts[0].Dots {
		across = append(across, dot.X)
	}
	if len(across) != len(dc1) || stat.Correlation(slices.Sorted(slices.Values(across)), slices.Sorted(slices.Values(dc1)), nil) < 0.99999 {
		page.Errorf("the dots lie at %v, and dc1 is %v", across, dc1)
	}
	areas := map[string]int{}
	for _, area := range picture.Parts[1].Parts[0].Paths {
		areas[area.Fill]++
	}
	legend := view.Categorize(table.Label{Text: columns["cluster"]}).Legend
	for k, want := range []int{18, 18, 11} {
		if got := areas[legend[k].Color.String()]; got != want {
			page.Errorf("%d areas have the colour of cluster %d, want %d", got, k+1, want)
		}
	}

	raster, err := png.Decode(bytes.NewReader(page.download("#png", "towns-map.png")))
	check(page.T, err)
	inLegend := map[view.Color]bool{}
	const throughLegend = 3 * 24 // pixels from the top
	for x := range raster.Bounds().Dx() {
		r, g, b, _ := raster.At(x, throughLegend).RGBA()
		inLegend[view.Color(r>>8<<16|g>>8<<8|b>>8)] = true
	}
	if slices.ContainsFunc(legend, func(e view.Entry) bool { return !inLegend[e.Color] }) || raster.Bounds().Dx() < 2000 {
		page.Errorf("the PNG of %v lacks its legend", raster.Bounds())
	}
}

// onBoard returns a place among the towns. Their board is wider than high, so it spans the plot but for the margins.
func (p tab) onBoard(across, up float64) point {
	box := p.box("#ground")
	square := (box["width"] - 2) / 1.08 / 8
	return point{box["left"] + box["width"]/2 + (across-4)*square, box["top"] + box["height"]/2 + 3.5 - (up-3)*square}
}

func useTheGround(page tab) {
	page.expect(".unmatched", "0747")
	page.eval(`scrollTo(0, 0)`)
	page.changes("a click in the corner of an area", func() { page.stroke("mouse", []point{page.onBoard(2.1, 0.1)}) })
	page.expect("#selection", "1 row selected", "Niger")

	page.click("[value=box]")
	page.stroke("mouse", []point{page.onBoard(0.1, 0.1), page.onBoard(3, 2)})
	page.is(`[...document.querySelectorAll("#rows-body th")].map(th => th.innerText)`, "1,2,3,9,10,11")
}

// diary moves one step a week from 20 January, but stays put in weeks 3 to 5, and skips week 8.
func diary() *table.Table {
	var values []float64
	var dates []string
	for i, step := range []float64{0, 1, 2, 3, 3, 3, 4, 5, 6, 7, 8} {
		values = append(values, step, step*step)
		dates = append(dates, time.Date(2020, 1, 20+7*(i+i/8), 0, 0, 0, 0, time.UTC).Format("02.01.2006"))
	}
	labels := []table.Label{{Name: "who", Text: slices.Repeat([]string{"Ada"}, len(dates))}, {Name: "on", Text: dates}}
	return &table.Table{Matrix: mat.NewDense(len(dates), 2, values), Names: []string{"step", "mood"}, Labels: labels}
}

func followDates(page tab) {
	page.pick("group", "who")
	plot := page.downloadDrawing("diary-map.svg").Parts[0].Parts[0]
	for _, text := range []string{"20.01.2020", "10.02.2020–24.02.2020", "Ada 06.04.2020"} {
		if !slices.Contains(plot.Texts, text) {
			page.Errorf("the trajectory is labelled %q, without %q", plot.Texts, text)
		}
	}
	across := func(outline string) (places []float64) {
		for _, corner := range strings.FieldsFunc(outline, func(r rune) bool { return strings.ContainsRune("MLz", r) }) {
			places = append(places, parse(page.T, strings.Fields(corner)[0]))
		}
		return places
	}
	steps, gaps, arrow := plot.Paths[1], plot.Paths[2], plot.Paths[3] // after the halo
	if places := across(steps.Outline); len(places) != 11 || !slices.IsSorted(places) || gaps.Dashes == "" || !slices.Equal(across(gaps.Outline), places[7:9]) {
		page.Errorf("the trajectory is %v, and its gaps %v", steps, gaps)
	}
	if corners := across(arrow.Outline); floats.MaxIdx(corners) != 0 {
		page.Errorf("the arrow %v does not point forward", arrow)
	}

	page.eval(`scrollTo(0, 0)`)
	page.clickAt(3.0/8, 9.0/64, 1)
	page.expect("#tip", "2 more rows on this spot")
	page.expect("#rows-body", "10.02.2020", "17.02.2020", "24.02.2020")
	page.expect("#selection", "3 rows selected")
}

// compareRounded selects the rows beyond a quarter of the range of column 1.
func compareRounded(page tab, m *engine.Map) {
	page.expect("footer", "rounded")
	page.click("#reset")
	page.click("[value=box]")
	page.drag(point{0.25, -0.03}, point{1.03, 1.03})
	values := mat.Col(nil, 0, m.Table())
	compareList(page, m, 0.006, fmt.Sprintf("1>%v", 0.75*slices.Min(values)+0.25*slices.Max(values)))
}

// survey has 3,000 rows of 120 noisy variables. Its label spike lies in [0, 1), but for ten rows at 100.
func survey() *table.Table {
	const rows = 3000
	x := skewed(rows, 120)
	x.Apply(func(i, j int, value float64) float64 { return math.Log(value) + math.Sin(float64(i*i+j*j*i)) }, x)
	var places, spikes []float64
	for i := range rows {
		places = append(places, float64(i))
		spikes = append(spikes, math.Mod(float64(i)*math.Phi, 1))
	}
	copy(spikes, slices.Repeat([]float64{100}, 10))
	sides := make([]string, rows)
	for i := range sides {
		sides[i] = map[bool]string{true: "upper", false: "lower"}[x.At(i, 0) > 1]
	}
	return &table.Table{Matrix: x, Labels: []table.Label{table.NumericLabel("place", places), table.NumericLabel("spike", spikes), {Name: "side", Text: sides}}}
}

func frameTheBulk(page tab) {
	page.expect("#outside", "10 rows")
	page.click("#reset")
	page.is(`document.getElementById("outside").innerText`, "")
	for range 6 {
		page.click("#zoom-in")
	}
	page.await(`Number(new URLSearchParams(location.hash.slice(1)).get("map")?.split("_")[1]) < 6`)
	if limits := page.limits(); limits[0] > 0.5 || limits[1] < 0.5 {
		page.Errorf("zooming leads to %v, away from the bulk", limits)
	}

	page.click("#bulk")
	page.pick("color", "77")
	page.expect("#legend", "on a sample")
	page.search("place 3")
	if limits := page.limits(); limits[1] < 100 {
		page.Errorf("the row at 100 is not within %v", limits)
	}
	plot := page.downloadDrawing("survey-map.svg").Parts[0].Parts[0]
	if len(plot.Paths) != 3 || plot.Paths[2].Stroke != "#1d2530" || !slices.Contains(plot.Texts, "row 4 (3)") {
		page.Errorf("the row is drawn as %v and named %q, and not ringed", plot.Paths, plot.Texts)
	}
}

// compareSampled checks that each list is right, or says what it left out.
func compareSampled(page tab, m *engine.Map) {
	const caveats = `document.querySelectorAll("#selection .caveat").length`
	for _, row := range []int{20, 1234, 2999} {
		page.visit(fmt.Sprintf("select=row&select=%d", row+1))
		page.is(caveats, "0")
		compareList(page, m, 0.008, fmt.Sprintf("place=%d", row))
	}

	dc1 := mat.Col(nil, 0, m.Coordinates())
	ends := vec.Largest(len(dc1), 4, func(row int) float64 { return dc1[row] })
	page.search(fmt.Sprintf("place %d | place %d | place %d", ends[0], ends[1], ends[2]))
	page.is(caveats, "0")
	compareList(page, m, 0.03, fmt.Sprintf("dc1>%v", dc1[ends[3]]))
	page.expect("#csv-caveat", "rounded numbers.")
	for j, text := range page.downloadRows("survey-rows-rounded.csv")["77"] {
		if want := m.Table().At(slices.Sorted(slices.Values(ends[:3]))[j], 76); math.Abs(parse(page.T, text)-want) > 0.05 {
			page.Errorf("the CSV has %s for %g", text, want)
		}
	}

	page.search("place 20 | place 21 | place 22 | place 23 | place 24 | place 25")
	page.expect("#selection .caveat", "Left out", "of the 120 variables")
	page.expect("#csv-caveat", "of the 120 variables")
	if _, written := page.downloadRows("survey-rows-rounded.csv")["77"]; written {
		page.Error("the CSV has a variable that the page does not hold for these rows")
	}

	for side, test := range map[string]string{"upper": "1>1", "lower": "1<=1"} {
		page.search(side)
		page.expect("#selection .caveat", "estimate from")
		compareList(page, m, 0.15, test) // three standard errors of a sample of about 200
	}
}
