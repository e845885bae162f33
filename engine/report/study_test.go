package report

// This file tries in a browser what a study does with a page: compare two selections, follow a few
// groups, read a branching process, and all that on a phone, by keyboard, or on a sampled page.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

func tryStudies(t *testing.T, b *browser) {
	t.Run("panel", func(t *testing.T) {
		page := open(b, t, write(t, fit(t, panel(), engine.Options{Components: 2}), Options{Title: "panel", X: "growth", Y: "size", Color: "country"}))
		followCountries(page)
		searchExactly(page)
		keepTheZoom(page)
		readOrderedColors(page)
	})
	t.Run("comparisons", func(t *testing.T) {
		weights := make([]float64, 48)
		for i := range weights {
			weights[i] = float64(i * i % 7)
		}
		for _, weights := range [][]float64{nil, weights} {
			m, opt := towns(t, weights)
			compareTwo(open(b, t, write(t, m, opt)), m)
		}
	})
	t.Run("geography", func(t *testing.T) {
		m, opt := towns(t, nil)
		page := open(b, t, write(t, m, opt))
		takeTheGroundAway(page)
		usePortraits(page)
		touchTheTowns(page)
	})
	t.Run("weighted areas", func(t *testing.T) { weighAreas(t, b) })
	t.Run("percentiles", func(t *testing.T) { readTruePercentiles(t, b) })
	t.Run("turned maps", func(t *testing.T) { faceOneWay(t, b) })
	t.Run("branches", func(t *testing.T) { readBranches(t, b) })
}

// panel has 40 countries in 10 half years, of which the sixth is lacking. Each country is a row of a lattice.
func panel() *table.Table {
	names := []string{"Mueller", "Muller", "Müller", "Côte d'Ivoire", "O’Land"}
	for i := len(names); i < 40; i++ {
		names = append(names, fmt.Sprint("State ", i))
	}
	var values, times []float64
	var countries, moods []string
	scale := []string{"poor", "fair", "good", "excellent"}
	for i := range 400 {
		step := i%10 + i%10/5
		values, times = append(values, float64(i%10), float64(i/10)), append(times, 2000+float64(step)/2)
		countries, moods = append(countries, names[i/10]), append(moods, scale[i/100])
	}
	return &table.Table{
		Matrix: mat.NewDense(400, 2, values), Names: []string{"growth", "size"}, Levels: [][]string{scale},
		Labels: []table.Label{{Name: "country", Text: countries}, table.NumericLabel("time", times), {Name: "mood", Text: moods}},
	}
}

// legend returns the colour of each entry, as #rrggbb. The names of lines start with a dash.
func (p tab) legend() map[string]string {
	p.Helper()
	colors := map[string]string{}
	entries := p.eval(`[...document.querySelectorAll("#legend .swatch")].map(s => (s.matches(".line") ? "-" : "") + s.parentNode.innerText + "\t" + s.style.backgroundColor).join("\n")`)
	for entry := range strings.SplitSeq(entries, "\n") {
		name, rgb, _ := strings.Cut(entry, "\t")
		var r, g, b view.Color
		_, err := fmt.Sscanf(rgb, "rgb(%d, %d, %d)", &r, &g, &b)
		check(p.T, err)
		colors[name] = (r<<16 | g<<8 | b).String()
	}
	return colors
}

// fills counts the dots of each colour.
func (d drawing) fills() map[string]int {
	counts := map[string]int{}
	for _, dot := range d.Dots {
		counts[dot.Fill]++
	}
	return counts
}

func followCountries(page tab) {
	wanted := []string{"Mueller", "State 38", "State 39"} // Only the first has a colour to begin with.
	before := page.legend()
	page.search(`"Mueller" | state 38 | state 39`)
	for _, color := range []string{"country", "mood"} {
		page.pick("color", color)
		page.pick("group", "country")
		legend, picture := page.legend(), page.downloadDrawing("panel-map.svg")
		plot := picture.Parts[0].Parts[0]
		for _, country := range wanted {
			line := legend["-"+country]
			for name, other := range legend {
				if (other == line) != (strings.TrimPrefix(name, "-") == country) {
					page.Errorf("by %s, the line of %s is %s, and %s in the legend is %s", color, country, line, name, other)
				}
			}
			if color == "country" && (plot.fills()[line] != 10 || line == view.Gray.String()) {
				page.Errorf("the dots are %v, and the line of %s is %s", plot.fills(), country, line)
			}
			// The times have decimals, and skip one step.
			dotted := slices.ContainsFunc(plot.Paths, func(p drawnPath) bool {
				return p.Stroke == line && p.Dashes != "" && strings.Count(p.Outline, "L") == 1
			})
			if !dotted || !slices.Contains(picture.Texts, country) {
				page.Errorf("the picture lacks the gap of %s in %s, or its key among %q", country, line, picture.Texts)
			}
		}
		if color == "country" && legend["Mueller"] != before["Mueller"] {
			page.Error("a selection changed the colour of a country that had one")
		}
	}

	// With more countries than colours, the rest still differ from the rows that fade.
	page.visit("select=search&select=state")
	if rest := page.legend()["20 more"]; rest == view.Gray.String() || page.downloadDrawing("panel-map.svg").Parts[0].Parts[0].fills()[rest] != 200 {
		page.Errorf("the countries without a colour are %s", rest)
	}
}

func searchExactly(page tab) {
	for query, want := range map[string]int{`"Mueller"`: 10, `“müller”`: 10, `mueller`: 30, "cote d’ivoire": 10, `"o'land"`: 10} {
		page.search(query)
		page.expect("#selection .count", counted(want, "row"))
	}
}

func keepTheZoom(page tab) {
	const zoomed = "-0.5_9.5_29.5_39.5" // the last ten countries
	page.visit("map=" + zoomed)
	for _, typed := range []string{"st", "state 3", "state 35"} {
		page.enter("search", typed)
		page.await(fmt.Sprintf(`document.querySelector("#selection h3")?.innerText === "Search: %s"`, typed))
	}
	if limits := page.limits(); !slices.Equal(limits, []float64{-0.5, 9.5, 29.5, 39.5}) {
		page.Errorf("typing slowly moved the view from %s to %v", zoomed, limits)
	}

	for tool, outline := range map[string][]point{
		"box":   {{0.5, 0.5}, {-0.08, -0.12}},
		"lasso": {{0.5, 0.5}, {-0.08, 0.5}, {-0.08, -0.12}, {0.5, -0.12}},
	} {
		page.click("[value=" + tool + "]")
		page.drag(outline...)
		page.expect("#selection .count", "25 rows")
	}
}

func readOrderedColors(page tab) {
	page.visit("color=mood")
	page.is(`[...document.querySelectorAll("#legend button")].map(b => b.innerText)`, "poor,fair,good,excellent")
	if got, want := page.legend()["good"], view.Ramp(2.0/3).String(); got != want {
		page.Errorf("the third of four answers is %s, want %s", got, want)
	}
}

// compareTwo holds the page's comparisons against Go's.
func compareTwo(page tab, m *engine.Map) {
	page.click("#legend [title='1']")
	compareList(page, m, 0.006, "v1<0.9")
	share := 0.0
	weights := m.RowWeights()
	if weights == nil {
		weights = slices.Repeat([]float64{1}, 48)
	}
	for i, weight := range weights {
		if i%8 < 3 {
			share += weight
		}
	}
	share /= floats.Sum(weights)
	page.expect("#selection .count", view.Number(100*share, 3)+"%")
	page.expect(".portraits .tag", words.RoughPercent(share))

	page.click("#keep")
	page.expect("#kept", "cluster 1 (18 rows)")
	page.click("#legend [title='3']")
	page.expect("#selection", "cluster 3", "the kept rows")
	compareList(page, m, 0.006, "v1>1.9", "v1<0.9")
	if fills := page.downloadDrawing("towns-map.svg").Parts[0].Parts[0].fills(); fills[page.legend()["kept"]] != 18 {
		page.Errorf("the dots are %v, without the 18 that were kept", fills)
	}

	page.search("1933") // It overlaps the kept rows, and is the smaller.
	page.call("browsingContext.reload", object{"wait": "complete"})
	page.await(`!document.getElementById("loading")`)
	compareList(page, m, 0.006, "year=1933", "v1<0.9")
	page.click("#forget")
	compareList(page, m, 0.006, "year=1933")
}

func takeTheGroundAway(page tab) {
	page.pick("color", "v2")
	picture := page.downloadFrom("#ground-svg", "towns-geography.svg")
	if want := []string{"People who walk to work (v2)", "0", "2.24", "0", "0.5", "1", "1.5", "2"}; len(picture.Parts) != 1 || len(picture.Parts[0].Parts[0].Paths) != 47 || !slices.Equal(picture.Texts, want) {
		page.Errorf("the picture has %d plots and the legend %q, want the 47 areas alone and %q", len(picture.Parts), picture.Texts, want)
	}
	page.download("#ground-png", "towns-geography.png")
	page.click("#ground-zoom-in")
	page.await(`location.hash.includes("ground=") && !location.hash.includes("map=")`)
}

// focusShows fails unless the element with the focus is in the window.
func (p tab) focusShows(after string) {
	p.Helper()
	if p.eval(`(box => document.activeElement !== document.body && box.height > 0 && box.top >= 0 && box.top < innerHeight)(document.activeElement.getBoundingClientRect())`) != "true" {
		p.Errorf("after %s, the focus is out of sight", after)
	}
}

func usePortraits(page tab) {
	page.visit("")
	page.is(`document.querySelector(".portrayed[value='2'] .swatch").style.backgroundColor`, page.eval(`document.querySelector("#legend [title='2'] .swatch").style.backgroundColor`))
	page.is(`document.querySelector(".portraits .variable[value=v1]").innerText`, "People who cycle to work\nv1")
	page.press(".portrayed[value='2']", enterKey)
	page.expect("#selection h3", "cluster 2")
	page.focusShows("Enter on a portrait")
	page.press("#clear", enterKey)
	page.focusShows("Enter on Clear")
	page.press("#legend [title='3']", enterKey)
	page.is(`document.activeElement.title`, "3")

	name := page.eval(`document.querySelector(".portraits .named").innerText`)
	page.press(".portraits .named", enterKey)
	page.is(`document.querySelector("#selection h3").innerText`, name)
	page.focusShows("Enter on a name")
}

func touchTheTowns(page tab) {
	page.visit("")
	page.usePhone()
	page.reach("#ground")
	top := page.box("#ground")["top"]
	page.stroke("touch", []point{page.onBoard(2.5, 0.5)})
	page.await(`document.querySelector("#selection h3")?.innerText.includes("Niger")`)
	if now := page.box("#ground")["top"]; math.Abs(now-top) > 1 {
		page.Errorf("a tap moved the geographic map from %g to %g", top, now)
	}

	const ringed = `[...document.querySelectorAll(".plot [tabindex]")].some(c => c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some(Boolean))`
	page.is(ringed, "true")
	page.stroke("touch", []point{page.reach("#legend [title='3']")})
	page.await(`document.querySelector("#selection h3")?.innerText === "cluster 3"`)
	page.is(ringed, "false")

	page.eval(`scrollTo(0, 0)`)
	before := page.picture()
	page.stroke("touch", []point{page.at(0.5, 0.1), page.at(0.5, 0.3), page.at(0.5, 0.6), page.at(0.5, 0.9)})
	if page.picture() != before {
		page.Error("a swipe moved the plot")
	}
	page.is(`getComputedStyle(document.querySelector("#map [tabindex]")).touchAction`, "pan-y")
	if page.browser.name == "chromium" { // Firefox hands made-up touches to the page, but does not scroll for them.
		page.await(`scrollY > 50`)
	}
}

// readBranches maps a long trunk with a long and a short branch, whose dc2 is only a bend of dc1.
func readBranches(t *testing.T, b *browser) {
	random, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(920, 2, nil)
	for i := range 920 {
		x.SetRow(i, []float64{float64(i), 0})
		if i >= 800 {
			x.SetRow(i, []float64{400, float64(i - 800)})
		}
		x.Set(i, 0, x.At(i, 0)+random.Float64())
	}
	m := fit(t, x, engine.Options{})
	ordering, err := analysis.Pseudotime(t.Context(), m, 0)
	check(t, err)
	branching, err := ordering.Branches(t.Context(), 2)
	check(t, err)
	page := open(b, t, write(t, m, Options{Title: "fork", Columns: branching.Columns().Labels(), Notices: branching.Notices}))
	page.expect("#milestones", "root", "trunk", "fate1")
	page.pick("color", "fate2")
	page.expect("#legend", "chance of ending at tip 2")

	plot := page.downloadDrawing("fork-map.svg").Parts[0].Parts[0]
	if names := slices.Sorted(slices.Values(plot.Texts)); !slices.Equal(names, []string{"fork", "fork", "root", "root", "tip 1", "tip 1", "tip 2", "tip 2"}) { // each with its halo
		t.Errorf("the plot names %q", names)
	}
	up, err := strconv.Atoi(page.eval(`document.getElementById("y").value.slice(2)`))
	check(t, err)
	shown := mat.Col(nil, up-1, m.Coordinates())
	if length := math.Abs(shown[919] - shown[800]); length < (slices.Max(shown)-slices.Min(shown))/3 {
		t.Errorf("the page opens on dc%d, in which the short branch is only %g long", up, length)
	}
}

// weighAreas puts all rows of the panel in one area, and nearly all weight on the last country.
func weighAreas(t *testing.T, b *browser) {
	weights := slices.Concat(slices.Repeat([]float64{1}, 390), slices.Repeat([]float64{1e5}, 10))
	m := fit(t, panel(), engine.Options{Components: 2, Neighbors: 100, RowWeights: weights})
	triangle := geo.Area{Rings: [][]geo.Point{{{X: -1, Y: -1}, {X: 1, Y: -1}, {Y: 1}}}}
	places := &geo.Places{X: make([]float64, 400), Y: make([]float64, 400), AreaOf: make([]int, 400), Areas: []geo.Area{triangle}}
	page := open(b, t, write(t, m, Options{Title: "panel", Places: places}))
	for _, color := range []string{"size", "mood"} {
		page.pick("color", color)
		if got := page.downloadFrom("#ground-svg", "panel-geography.svg").Parts[0].Parts[0].Paths[0].Fill; got != view.Ramp(1).String() {
			t.Errorf("by %s, the area is %s, and not the colour of the last country", color, got)
		}
	}
}

// faceOneWay shows a scan whose maps are all the same, but for how their components are mixed.
func faceOneWay(t *testing.T, b *browser) {
	found, err := scan.Scan(t.Context(), skewed(60, 3), scan.Options{})
	check(t, err)
	guide := view.Plane(found.Settings[found.Recommendation.Setting].Sample)
	for i := range found.Settings {
		turn := [][]float64{{1, 0, 0, 1}, {0, 1, 1, 0}, {0, -1, 1, 0}}[i%3]
		found.Settings[i].Sample = mat.NewDense(len(found.SampleRows), 2, nil)
		found.Settings[i].Sample.Mul(guide, mat.NewDense(2, 2, turn))
	}
	var html strings.Builder
	check(t, WriteScan(t.Context(), &html, found, Options{}))
	open(b, t, html.String()).is(`(maps => [maps.length > 2, new Set(maps.map(svg => svg.innerHTML)).size])([...document.querySelectorAll(".smalls svg")])`, "true,1")
}

// readTruePercentiles colours by a long-tailed variable that the page holds for only a sample of the rows.
func readTruePercentiles(t *testing.T, b *browser) {
	m := fit(t, skewed(5000, 60), engine.Options{Components: 2, Neighbors: 15})
	var html strings.Builder
	check(t, writeWithin(t.Context(), &html, m, Options{}, budget{total: 200_000, features: 50_000}))
	page := open(b, t, html.String())
	for _, column := range []int{17, 43} {
		page.pick("color", strconv.Itoa(column+1))
		page.expect("#legend", "≥ "+view.Number(slices.Sorted(slices.Values(mat.Col(nil, column, m.Table())))[4899], 3))
	}
}

// selectBeyondTheSample selects rows of the survey for which the page holds few variables.
func selectBeyondTheSample(page tab, m *engine.Map) {
	page.visit("color=77&select=search&select=upper")
	page.click("#reset")
	legend, fills := page.legend(), page.downloadDrawing("survey-map.svg").Parts[0].Parts[0].fills()
	const faded = "#d5d9de" // All rows are drawn so, beneath the selected ones.
	selected := -fills[faded]
	for _, count := range fills {
		selected += count
	}
	page.expect("#selection .count", counted(selected, "row"))
	if unsampled := legend["selected, but not in the sample"]; fills[view.Gray.String()] > 0 || fills[unsampled] < selected/2 {
		page.Errorf("%d selected rows are grey, and %d have the legend's colour %q", fills[view.Gray.String()], fills[unsampled], unsampled)
	}

	page.visit("kept=search&kept=place 30 | place 31&select=search&select=place 20 | place 21 | place 22")
	command := regexp.MustCompile(`^diffmap explain survey.dmap --group "(.*)" --against "(.*)"$`).FindStringSubmatch(page.eval(`document.querySelector("#selection textarea").value`))
	if command == nil {
		page.Fatal("the page offers no command")
	}
	got, err := explain.Compare(page.Context(), m, command[1:2], command[2:])
	check(page.T, err)
	want, err := explain.Compare(page.Context(), m, []string{"20<=place<=22"}, []string{"30<=place<=31"})
	check(page.T, err)
	if !slices.Equal(got.Differences, want.Differences) {
		page.Errorf("%s compares other rows", command[0])
	}
}
