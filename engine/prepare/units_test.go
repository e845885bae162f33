package prepare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/notice"
)

func unitFindings(t *testing.T, x mat.Matrix, names []string, opt Options) string {
	t.Helper()
	recipe, _, err := Fit(t.Context(), x, names, opt, 0)
	if err != nil {
		t.Fatal(err)
	}
	found := recipe.Notices().For(notice.CommandLine)
	return fmt.Sprint(found.Texts(notice.Note), found.Texts(notice.Warning))
}

func drawRows(columns int, draw func(random *rand.Rand) []float64) *mat.Dense {
	random, x := rand.New(rand.NewPCG(1, 0)), mat.NewDense(200, columns, nil)
	for i := range 200 {
		x.SetRow(i, draw(random))
	}
	return x
}

func TestMixedUnitsReachTheWarnings(t *testing.T) {
	names := []string{"a", "income", "b", "area", "c"}
	x := drawRows(5, func(random *rand.Rand) []float64 {
		return []float64{random.Float64(), 900 * random.Float64(), random.Float64(), 800 * random.Float64(), random.Float64()}
	})
	if found := unitFindings(t, x, names, Options{}); !strings.Contains(found, "different units") || !strings.Contains(found, `"income" and "area"`) {
		t.Errorf("no warning in %s", found)
	}
	if found := unitFindings(t, x, nil, Options{}) + unitFindings(t, x, names, Options{Scale: None}); strings.Contains(found, "units") {
		t.Errorf("unwanted warnings: %s", found)
	}
}

func TestCountsAreNotedWhereSizeDecides(t *testing.T) {
	for spread, want := range map[float64]bool{5000: true, 50: false} {
		x := drawRows(5, func(random *rand.Rand) []float64 {
			people := math.Round(500 + spread*random.Float64())
			some := func() float64 { return math.Round(people * (0.3 + 0.2*random.Float64())) }
			return []float64{some(), some(), people, some(), some()}
		})
		found := unitFindings(t, x, []string{"a", "b", "people", "c", "d"}, Options{Scale: Standard})
		if strings.Contains(found, `--per "people"`) != want {
			t.Errorf("sizes spread over %g: %q", spread, found)
		}
	}
}

func TestCountsAreNotedBesideABalanceAndShares(t *testing.T) {
	x := drawRows(7, func(random *rand.Rand) []float64 {
		votes := math.Round(500 + 50000*random.Float64())
		left := math.Round(votes * (0.3 + 0.4*random.Float64()))
		right := votes - left
		return []float64{left, right, votes, left - right, left / votes, right / votes, (left - right) / votes}
	})
	names := []string{"left", "right", "votes", "lead", "left_share", "right_share", "lead_share"}
	if found := unitFindings(t, x, names, Options{}); !strings.Contains(found, `--per "votes"`) {
		t.Errorf("got %q", found)
	}
}

func TestSeriesOfCountsAreNotedButNotRatings(t *testing.T) {
	for largest, want := range map[float64]bool{1e6: true, 100: false} {
		x := drawRows(4, func(random *rand.Rand) []float64 {
			size := largest * random.Float64()
			some := func() float64 { return math.Round(size * (0.9 + 0.1*random.Float64())) }
			return []float64{some(), some(), some(), some()}
		})
		if found := unitFindings(t, x, []string{"1990", "2000", "2010", "2020"}, Options{}); strings.Contains(found, "look like counts") != want {
			t.Errorf("values up to %g: %q", largest, found)
		}
	}
}

// Every other row is of another kind, so a sample by position would see one kind or both, as the order has it.
func TestOrderOfRowsChangesNoNotice(t *testing.T) {
	const rows = 12_000
	random, x := rand.New(rand.NewPCG(2, 0)), mat.NewDense(rows, 5, nil)
	for i := range rows {
		people := math.Round(500 + 50000*random.Float64())
		some := func() float64 { return math.Round(people * (0.3 + 0.2*random.Float64())) }
		x.SetRow(i, []float64{people, some(), some(), some(), []float64{math.Round(90 * random.Float64()), some()}[i%2]})
	}
	names := []string{"people", "a", "b", "c", "mixed"}
	for _, opt := range []Options{{}, {Per: "people", Scale: Standard}, {Per: Sum, Apply: []Transform{{Function: Log1p}}}} {
		want := unitFindings(t, x, names, opt)
		if opt.Per == "" && !strings.Contains(want, "look like counts") {
			t.Errorf("the counts are not noted in %q", want)
		}
		for range 3 {
			shuffled := mat.NewDense(rows, 5, nil)
			for i, source := range random.Perm(rows) {
				shuffled.SetRow(i, x.RawRowView(source))
			}
			if got := unitFindings(t, shuffled, names, opt); got != want {
				t.Errorf("%+v: shuffled rows give %q for %q", opt, got, want)
			}
		}
	}
}
