package explain

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
)

// v1 and v2 are a copy and the complement of v0. v3 and v4 differ, but have the same means in each half.
func TestListsSkipCopiesButNotTies(t *testing.T) {
	const rows = 200
	at, half := 0, table.Label{Name: "half", Text: make([]string, rows)}
	x := tableOf(rows, 5, func(row []float64, _ *rand.Rand) {
		late := float64(at / (rows / 2))
		row[0] += 4 * late
		row[1], row[2] = row[0], 1-row[0]
		row[3], row[4] = late*float64(at%2), late*float64(1-at%2)
		half.Text[at] = []string{"early", "late"}[int(late)]
		at++
	})
	x.Labels = []table.Label{half}
	m := must(engine.Fit(t.Context(), x, engine.Options{}))
	r := must(Explain(t.Context(), m, Options{Group: []string{"half=late"}, By: "half"}))
	late := r.Portraits.Groups[slices.IndexFunc(r.Portraits.Groups, func(g Portrait) bool { return g.Name == "late" })]
	if len(r.Components[0].Variables) != 3 || len(late.High) != 3 || len(r.Comparison.Largest(5)) != 3 || len(r.Comparison.Differences) != 5 {
		t.Errorf("dc1 has %v, the late half %v, and the comparison %v", r.Components[0].Variables, late.High, r.Comparison.Largest(5))
	}
}

func TestALongSideIsNamedByItsExtremes(t *testing.T) {
	high, low := sides([]string{"a", "b", "c", "d", "e", "f", "g", ""}, []float64{1, 2, 3, 4, 5, 6, -20, -21})
	if high != `"f", "e" and "d"` || low != `rows without a value and "g"` {
		t.Errorf("highest in %s, and lowest in %s", high, low)
	}
}

func TestEqualSharesKeepTheOrderOfTheColumns(t *testing.T) {
	_, r := explainTable(t, tableOf(200, 9, noise), engine.Options{Components: 1, Prepare: prepare.Options{Scale: prepare.Standard}})
	for j, share := range r.Distances.Heaviest {
		if share.Name != "v"+strconv.Itoa(j) {
			t.Errorf("place %d has %+v", j, share)
		}
	}
}

func TestGroupsFollowAScaleThatOnlyTheOptionsGive(t *testing.T) {
	scale := []string{"never", "rarely", "often", "always"}
	x := tableOf(40, 2, noise)
	x.Labels = []table.Label{{Name: "walks", Text: slices.Repeat(scale, 10)}}
	m := must(engine.Fit(t.Context(), x, engine.Options{Prepare: prepare.Options{Levels: [][]string{scale}}}))
	if c := must(Compare(t.Context(), m, []string{"walks>often"}, []string{"walks<often"})); c.GroupRows != 10 || c.AgainstRows != 20 {
		t.Errorf("got %d rows against %d", c.GroupRows, c.AgainstRows)
	}
}
