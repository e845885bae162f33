package explain

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

func TestOnlyVariablesThatAccountForAComponentFollowIt(t *testing.T) {
	variable := func(name string, r2, rankR2 float64) Correlation {
		return Correlation{Variable: Variable{Name: name}, Spearman: 0.9, R2: r2, RankR2: rankR2}
	}
	r := Result{Components: []Component{
		{Name: "dc1", Direction: Direction{New: true}, Variables: []Correlation{variable("tail", 0.8, 0.1), variable("bulk", 0.1, 0.1)}},
		{Name: "dc2", Variables: []Correlation{variable("skewed", 0.3, 0.8)}},
		{Name: "dc3", Variables: []Correlation{variable("faint", 0.3, 0.3)}},
		{Name: "dc4", Direction: Direction{New: true}, Variables: []Correlation{variable("weak", 0.4, 0.4)}},
	}}
	r.tell(engine.Summary{}, nil, nil, nil)
	found := strings.Join(r.For(notice.Go).Findings, " ")
	for part, want := range map[string]bool{
		"dc1 follows tail": true, "bulk": false, "dc2 follows the ranks of skewed": true, "faint": false,
		"No single variable accounts for dc4; the closest is weak": true,
	} {
		if strings.Contains(found, part) != want {
			t.Errorf("%q in %q: want %v", part, found, want)
		}
	}
}

// A small region speaks another language. Among the other rows, dc1 rises faintly towards it along a
// gradient, which correlates well by rank and explains next to nothing.
func TestSmallGroupIsDescribedAsWhatItIs(t *testing.T) {
	const rows, region = 3000, 90
	for seed := range uint64(3) {
		random, row := rand.New(rand.NewPCG(seed, 9)), 0
		x := tableOf(rows, 4, func(cells []float64, _ *rand.Rand) {
			cells[0], cells[1] = 0.3*random.NormFloat64(), 8*random.Float64()
			if row < region {
				cells[0], cells[1] = -6+random.NormFloat64(), 8
			}
			row++
		})
		x.Names = []string{"language", "gradient", "a", "b"}
		m, r := explainTable(t, x, engine.Options{Components: 3, FineOnly: true})
		c := r.Components[0]
		gradient := c.Variables[slices.IndexFunc(c.Variables, func(v Correlation) bool { return v.Name == "gradient" })]
		if math.Abs(gradient.Spearman) < 0.7 || gradient.R2 > 0.2 {
			t.Fatalf("seed %d: the gradient is no trap: %+v", seed, gradient)
		}
		found := strings.Join(r.Findings, "\n")
		first := r.Findings[0]
		if !strings.Contains(first, "sets apart 90 rows") || !strings.Contains(first, "They are low in language") ||
			regexp.MustCompile(`dc1 follows .*gradient`).MatchString(found) {
			t.Errorf("seed %d: %s", seed, found)
		}
		end, inside := c.Apart[0], make([]float64, rows)
		for _, member := range must(where(m, "", []string{end.Test})) {
			inside[member] = 1
		}
		want := stat.Correlation(inside, mat.Col(nil, 0, m.Coordinates()), nil)
		if len(c.Apart) != 1 || floats.Sum(inside[:region]) != float64(end.Rows) || math.Abs(end.R2-want*want) > 1e-12 {
			t.Errorf("seed %d: %+v, want R² %g", seed, c.Apart, want*want)
		}
	}
}

func TestBothEndsOfAComponentAreFound(t *testing.T) {
	values := make([]float64, 200)
	ones := slices.Repeat([]float64{1}, 200)
	copy(values, []float64{3, 3, 3, -5, -5.5})
	ends := endsOf("dc2", values, ones)
	if len(ends) != 2 || ends[0].Test != "dc2<-2" || ends[0].Rows != 2 || ends[1].Test != "dc2>2" || ends[1].Rows != 3 {
		t.Errorf("got %+v", ends)
	}
	for i := range values {
		values[i] = math.Cos(float64(i))
	}
	if ends := endsOf("dc2", values, ones); ends != nil {
		t.Errorf("a wave has the ends %+v", ends)
	}
}

func TestFindingsQualifyDirections(t *testing.T) {
	r := Result{Components: []Component{
		{Name: "dc1", Direction: Direction{New: true, Residual: 1}},
		{Name: "dc2", Direction: Direction{New: true, Crowded: true, Residual: 0.1}},
		{Name: "dc3", Direction: Direction{Residual: 0.6, Of: []string{"dc1", "dc2"}}},
		{Name: "dc4", Direction: Direction{Residual: 0.4, Of: []string{"dc1", "dc2"}}},
	}}
	r.tell(engine.Summary{}, nil, nil, nil)
	found := strings.Join(r.For(notice.Go).Findings, " ") + r.Components[2].Verdict()
	for _, part := range []string{"dc1 and dc2 are new.", "dc2 is new in effect", ". dc3 is only partly", "partly a function of dc1 and dc2"} {
		if !strings.Contains(found, part) {
			t.Errorf("%q lacks %q", found, part)
		}
	}
}

func TestFindingsNameCategories(t *testing.T) {
	labels := []table.Label{{Name: "name"}, {Name: "half"}, {Name: "region"}}
	var values []float64
	for i := range 60 { // the regions' means have the variance 14/3, and the rest has 1
		values = append(values, []float64{0, 5, 1}[i%3]+float64(i%2*2-1))
		for j, text := range []string{strconv.Itoa(i), strconv.Itoa(i / 30), []string{"west", "east", "south"}[i%3]} {
			labels[j].Text = append(labels[j].Text, text)
		}
	}
	for count, want := range map[int][]string{
		2: nil,
		3: {`The label region accounts for 82% of the variance of dc1, which is highest in "east", and lowest in "west" and "south".`},
	} {
		r := Result{Components: []Component{{Name: "dc1", Direction: Direction{New: true}}}}
		r.tell(engine.Summary{}, labels[:count], [][]float64{values}, nil)
		if found := r.For(notice.Go).Findings; !slices.Equal(found, want) {
			t.Errorf("%d labels: %q", count, found)
		}
	}
}

func TestWeakVariablesAreNamedTogether(t *testing.T) {
	var c Component
	for i, share := range []float64{0.4, 0.3, 0.1} {
		c.Variables = append(c.Variables, Correlation{Variable: Variable{Name: "q" + strconv.Itoa(i)}, R2: share})
	}
	if got := c.closest(); !strings.HasPrefix(got, "are q0 ") || !strings.Contains(got, " and q1 ") || strings.Contains(got, "q2") {
		t.Errorf("the closest %s", got)
	}
}
