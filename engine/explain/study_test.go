package explain

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

const countries, years = 40, 15

// panel has countries that lie at random in six dimensions, and move a little from year to year.
func panel() *table.Table {
	country, year := table.Label{Name: "country"}, []float64{}
	home := make([]float64, 6)
	x := tableOf(countries*years, len(home), func(row []float64, random *rand.Rand) {
		for j := range row {
			if len(year)%years == 0 {
				home[j] = random.NormFloat64()
			}
			row[j] = home[j] + 0.3*row[j]
		}
		country.Text = append(country.Text, "c"+strconv.Itoa(len(year)/years))
		year = append(year, float64(2000+len(year)%years))
	})
	x.Labels = []table.Label{country, table.NumericLabel("year", year)}
	return x
}

func TestLikeListsTheNearestRowOfEachOtherUnit(t *testing.T) {
	const given = 3*years + 7
	x := panel()
	m := must(engine.Fit(t.Context(), x, engine.Options{Neighbors: 90, Components: 3}))
	for unit, size := range map[string]int{"": 1, "country": years} {
		l := must(Explain(t.Context(), m, Options{Like: "c3 2007", Unit: unit, Top: 4})).Likeness
		for space, found := range map[mat.Matrix][]Neighbor{m.Coordinates(): l.InMap, x: l.ByFeatures} {
			distance := func(row int) float64 { return floats.Distance(mat.Row(nil, row, space), mat.Row(nil, given, space), 2) }
			order := vec.Sequence[int](0, countries*years)
			slices.SortFunc(order, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
			seen := map[int]bool{given / size: true}
			want := slices.DeleteFunc(order, func(row int) bool {
				known := seen[row/size]
				seen[row/size] = true
				return known
			})
			for i, n := range found {
				if len(found) != 4 || n.Row.Row != want[i] || math.Abs(n.Value-distance(want[i])) > 1e-12 {
					t.Errorf("unit %q, place %d: got %+v, want row %d", unit, i, n.Row, want[i])
				}
			}
		}
		n, widest := l.ByFeatures[0], 0.0
		for j := range 6 {
			if d := (x.At(n.Row.Row, j) - x.At(given, j)) / stat.PopStdDev(mat.Col(nil, j, x), nil); math.Abs(d) > math.Abs(widest) {
				widest = d
			}
		}
		if math.Abs(n.Differences[0].Difference-widest) > 1e-12 {
			t.Errorf("unit %q: got %+v, want the difference %g", unit, n.Differences, widest)
		}
	}
}

// Countries that lie at random have no axis. Every half of the rows has all of them, and so finds the map again.
func TestAPanelRecursByRowsButNotByUnits(t *testing.T) {
	m := must(engine.Fit(t.Context(), panel(), engine.Options{Neighbors: 90, Components: 2}))
	byRows := must(Explain(t.Context(), m, Options{Resample: 4}))
	byUnits := must(Explain(t.Context(), m, Options{Resample: 4, Unit: "country"}))
	if a, b := byRows.Components[1].Recurrence, byUnits.Components[1].Recurrence; a.InSpan < recurring || b.Alone > 0.85 {
		t.Errorf("dc2 recurs as %+v by rows, and as %+v by countries", a, b)
	}
	pointed := func(r *Result) bool { return strings.Contains(strings.Join(r.Findings, " "), `Unit = "country"`) }
	if !pointed(byRows) || pointed(byUnits) {
		t.Errorf("the findings are %q, and with a unit %q", byRows.Findings, byUnits.Findings)
	}
}

func TestHalvesDoNotDependOnTheOrderOfTheRows(t *testing.T) {
	shuffled := must(panel().Take(rand.New(rand.NewPCG(7, 7)).Perm(countries * years)))
	for _, unit := range []string{"", "country"} {
		var found []float64
		for _, x := range []*table.Table{panel(), shuffled} {
			m := must(engine.Fit(t.Context(), x, engine.Options{Neighbors: 90, Components: 2}))
			found = append(found, must(Explain(t.Context(), m, Options{Resample: 1, Unit: unit})).Components[1].Recurrence.Alone)
		}
		if math.Abs(found[0]-found[1]) > 1e-4 {
			t.Errorf("unit %q: dc2 recurs at %v", unit, found)
		}
	}
}

// Along a hook, dc1 follows the arc. pc1 follows the shaft, and so ranks the tip among the rows beside it.
func TestDisagreementsLieOnTheBentTip(t *testing.T) {
	var arc []float64
	x := tableOf(800, 2, func(row []float64, random *rand.Rand) {
		s := 10 * random.Float64()
		arc = append(arc, s)
		row[0], row[1] = min(s, 6)-max(0, s-7), min(max(s-6, 0), 1)
	})
	m, r := explainTable(t, x, engine.Options{Neighbors: 30, Components: 2})
	inMap, inPCA := ranksByCounting(mat.Col(nil, 0, m.Coordinates())), ranksByCounting(mat.Col(nil, 0, r.PCA.Scores))
	if stat.Correlation(inMap, inPCA, nil) < 0 {
		floats.Scale(-1, inPCA)
		floats.AddConst(800, inPCA)
	}
	d := r.Picture.Disagreements[0]
	if want := floats.Distance(inMap, inPCA, math.Inf(1)) / 8; arc[d.Row] < 9.5 || math.Abs(math.Abs(d.DC1-d.PC1)-want) > 1e-9 {
		t.Errorf("got %+v at %g of the arc, want a difference of %g", d, arc[d.Row], want)
	}
}

// A wide kernel gives the PCA. Both plots then show the variances 9 and 4, and miss the 1 and a tenth more,
// which is the noise in a mean of ten rows.
func TestPictureScoresAreTheVarianceInView(t *testing.T) {
	x := tableOf(1000, 3, func(row []float64, random *rand.Rand) {
		row[0], row[1] = 3*math.Sqrt(12)*random.Float64(), 2*math.Sqrt(12)*random.Float64()
	})
	_, r := explainTable(t, x, engine.Options{Neighbors: engine.AllNeighbors, Epsilon: 1e5, Components: 2})
	if want := 1 - 1.1/14; math.Abs(r.Picture.Map-want) > 0.015 || math.Abs(r.Picture.PCA-want) > 0.015 {
		t.Errorf("the map scores %g and the PCA %g, want %g", r.Picture.Map, r.Picture.PCA, want)
	}
}

// survey has two kinds of respondent, weights from 0 to 3, and every tenth row nearly empty.
func survey() (x *table.Table, weights []float64) {
	kind := table.Label{Name: "kind"}
	x = tableOf(400, 8, func(row []float64, random *rand.Rand) {
		late := len(weights) % 3 / 2
		row[0] += 3 * float64(late)
		for j := 1; j < len(row) && len(weights)%10 == 0; j++ {
			row[j] = math.NaN()
		}
		kind.Text = append(kind.Text, []string{"early", "late"}[late])
		weights = append(weights, float64(random.IntN(2+2*late)))
	})
	x.Labels, x.Fill = []table.Label{kind}, "mean"
	return x, weights
}

func TestPortraitsAreWeightedAndRestOnAnswers(t *testing.T) {
	x, weights := survey()
	m := must(engine.Fit(t.Context(), x, engine.Options{RowWeights: weights, Components: 2}))
	for _, g := range must(Explain(t.Context(), m, Options{By: "kind", Top: 8})).Portraits.Groups {
		isMember := func(row int) bool { return x.Labels[0].Text[row] == g.Name }
		if want := vec.Sum(vec.Pick(weights, vec.Where[int](400, isMember))) / vec.Sum(weights); math.Abs(g.Share-want) > 1e-12 {
			t.Errorf("%s has the share %g, want %g", g.Name, g.Share, want)
		}
		for _, d := range slices.Concat(g.High, g.Low) {
			values := must(x.Column(d.Name))
			measure := func(member ...bool) (mean, deviation float64) {
				rows := slices.DeleteFunc(present(values), func(row int) bool { return !slices.Contains(member, isMember(row)) })
				return stat.PopMeanStdDev(vec.Pick(values, rows), vec.Pick(weights, rows))
			}
			inside, _ := measure(true)
			outside, _ := measure(false)
			_, deviation := measure(true, false)
			if want := []float64{inside, outside, (inside - outside) / deviation}; !floats.EqualApprox([]float64{d.GroupMean, d.AgainstMean, d.Difference}, want, 1e-12) {
				t.Errorf("%s: got %+v, want %v", g.Name, d, want)
			}
		}
		if len(g.Typical) != 8 || slices.ContainsFunc(g.Typical, func(r Row) bool { return r.Row%10 == 0 }) {
			t.Errorf("rows that hardly answered are typical of %s: %+v", g.Name, g.Typical)
		}
	}
}

func TestWholeWeightsCountAsRepeatedRows(t *testing.T) {
	x, weights := survey()
	var repeated []int
	for row, weight := range weights {
		repeated = append(repeated, slices.Repeat([]int{row}, int(weight))...)
	}
	m := must(engine.Fit(t.Context(), x, engine.Options{RowWeights: weights, Components: 2}))
	r := must(Explain(t.Context(), m, Options{Top: 8, Resample: 1}))
	dc1, filled := vec.Pick(mat.Col(nil, 0, m.Coordinates()), repeated), must(m.Variables(t.Context()))
	for _, v := range r.Components[0].Variables {
		values := vec.Pick(must(filled.Column(v.Name)), repeated)
		want := []float64{stat.Correlation(values, dc1, nil), stat.Correlation(ranksByCounting(values), ranksByCounting(dc1), nil)}
		if !floats.EqualApprox([]float64{v.Pearson, v.Spearman}, want, 1e-12) {
			t.Errorf("got %+v, want %v", v, want)
		}
	}
	pc1 := vec.Pick(mat.Col(nil, 0, r.PCA.Scores), repeated)
	if got, want := r.PCA.Agreements[0].Pearson, stat.Correlation(pc1, dc1, nil); math.Abs(got-want) > 1e-12 {
		t.Errorf("dc1 and pc1 correlate %g, want %g", got, want)
	}
	if driver, best := m.Summary().Drivers[0], r.Components[0].Variables[0]; driver.Variable != best.Name || math.Abs(driver.R2-best.R2) > 1e-12 {
		t.Errorf("the summary has %+v, and the explanation %+v", driver, best)
	}
}

func TestOneWildRowMakesNoNearCopies(t *testing.T) {
	x := tableOf(400, 5, func(row []float64, _ *rand.Rand) { row[3] = row[2] + 0.1*row[3] })
	x.Matrix.(*mat.Dense).SetRow(9, []float64{500, 500, 0, 0, 0})
	_, r := explainTable(t, x, engine.Options{Components: 2, Prepare: prepare.Options{Scale: prepare.None}})
	if copies := r.Distances.Copies; len(copies) != 1 || !slices.Equal(copies[0].Names, []string{"v2", "v3"}) {
		t.Errorf("the near-copies are %+v", copies)
	}
}

func TestAPeriodicColumnIsFollowedAsOneWave(t *testing.T) {
	x := tableOf(600, 2, func(row []float64, random *rand.Rand) { row[0], row[1] = 24*random.Float64(), 0.3*row[1] })
	cycle := prepare.Options{Periodic: []prepare.Cycle{{Columns: []string{"v0"}, Period: 24}}, Scale: prepare.None}
	m, r := explainTable(t, x, engine.Options{Prepare: cycle, Neighbors: 60, Components: 2})
	for k, c := range r.Components {
		var wave []float64
		for _, hour := range must(x.Column("v0")) {
			wave = append(wave, math.Cos((hour-c.Cycle.Peak)*math.Pi/12))
		}
		got, driver := stat.Correlation(wave, mat.Col(nil, k, m.Coordinates()), nil), m.Summary().Drivers[k]
		if got < 0.97 || math.Abs(got*got-c.Cycle.R2) > 1e-12 || driver.Variable != "v0" || math.Abs(driver.R2-c.Cycle.R2) > 1e-12 {
			t.Errorf("%s has %+v and %+v, and correlates %g with that wave", c.Name, c.Cycle, driver, got)
		}
	}
}

func TestGroupsMayNameRowsByTheirPlaceInTheInput(t *testing.T) {
	x := must(tableOf(60, 2, noise).Take(vec.Sequence[int](10, 60)))
	m := must(engine.Fit(t.Context(), x, engine.Options{Components: 1}))
	if rows := must(where(m, "", []string{"row=5|11|60"})); !slices.Equal(rows, []int{0, 49}) {
		t.Errorf("got the rows %v", rows)
	}
}

func TestRowsOfNoWeightHaveNoMeans(t *testing.T) {
	x, weights := survey()
	for row, kind := range x.Labels[0].Text {
		if kind == "late" {
			weights[row] = 0
		}
	}
	m := must(engine.Fit(t.Context(), x, engine.Options{RowWeights: weights, Components: 2}))
	r := must(Explain(t.Context(), m, Options{By: "kind", Like: "3"}))
	must(json.Marshal(r))
	if late := r.Portraits.Groups[1]; late.Share != 0 || len(late.High)+len(late.Low)+len(late.Typical) > 0 || len(r.Likeness.InMap[0].Differences) == 0 {
		t.Errorf("got %+v and %+v", late, r.Likeness)
	}
	if _, err := Compare(t.Context(), m, []string{"kind=late"}, nil); err == nil {
		t.Error("rows of no weight were compared")
	}
}
