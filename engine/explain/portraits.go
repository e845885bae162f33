package explain

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/variance"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// MostGroups is the largest number of groups that get portraits. Nobody reads more, and a label with
// more values is most likely a name or a measurement.
const MostGroups = 1000

// Portraits describe the groups into which a label divides the rows.
type Portraits struct {
	By string `json:"by"` // the label's name
	// Explained is the share of the variance of the grouped rows, as the map saw them, that lies
	// between the means of the groups.
	Explained float64 `json:"explained"`
	// Continuum says that the groups are clusters which cut through a continuum, so that their borders are arbitrary.
	Continuum bool       `json:"continuum,omitempty"`
	Ungrouped int        `json:"ungrouped"` // rows in which the label is empty
	Groups    []Portrait `json:"groups"`    // numbers rising, and words the largest group first
}

// A Portrait describes the rows that share one value of a label.
type Portrait struct {
	Name  string  `json:"name"` // that value
	Rows  int     `json:"rows"`
	Share float64 `json:"share"` // of all rows, by weight
	Traits
	// Typical are the rows nearest to the group's mean, among those with few filled cells. Their Value is that distance.
	Typical []Row `json:"typical"`
}

// Portray describes each group of the rows that share a value of by: its size, the top variables that
// set it apart on each side, and as many typical rows. The label needs Text or Values for every row
// of the map, and need not be one of its table. A top of 0 means 5.
func Portray(ctx context.Context, m *engine.Map, by table.Label, top int) (*Portraits, error) {
	opt := Options{Top: top}
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	v, err := variablesOf(ctx, m)
	if err != nil {
		return nil, err
	}
	return v.portray(ctx, m, by, opt.top())
}

// portrayAsAsked makes the portraits that opt.By or opt.Clusters asks for.
func (v *variables) portrayAsAsked(ctx context.Context, m *engine.Map, opt Options) (*Portraits, error) {
	if opt.By != "" {
		label, err := m.Table().Label(opt.By)
		if err != nil {
			return nil, notice.Refusef(BadGroup, "{by}: %w", err)
		}
		return v.portray(ctx, m, *label, opt.top())
	}
	k := opt.Clusters
	if k == AutoClusters {
		k = analysis.Auto
	}
	found, err := analysis.Cluster(ctx, m, k)
	if err != nil {
		return nil, err
	}
	portraits, err := v.portray(ctx, m, table.Label{Name: "cluster", Values: mat.Col(nil, 0, found.Columns().Values)}, opt.top())
	if err != nil {
		return nil, err
	}
	portraits.Continuum = found.Continuum
	return portraits, nil
}

func (v *variables) portray(ctx context.Context, m *engine.Map, by table.Label, top int) (*Portraits, error) {
	names, groups, err := groupsOf(by, v.rows)
	if err != nil {
		return nil, err
	}
	tallies, err := v.tally(ctx, groups, v.weights)
	if err != nil {
		return nil, err
	}
	// That a group differs in the very column that defines it says nothing. Nor does a label that only
	// numbers the groups, as the cluster does beside its name.
	defining, sources := map[string]bool{by.Name: true}, m.Recipe().Sources()
	for j, variable := range v.all {
		if j < len(sources) && sources[j] == by.Name || j >= len(sources) && constantWithin(groups, v.labels[j-len(sources)]) {
			defining[variable.Name] = true
		}
	}
	spread, err := variance.Measure(ctx, m.Points(), v.weights, groups, v.threads)
	if err != nil {
		return nil, err
	}
	portraits := &Portraits{By: by.Name, Explained: spread.Explained, Ungrouped: v.rows}
	rowName := m.RowNamer()
	for g, rows := range groups {
		differences := slices.DeleteFunc(v.differences(tallies[g], nil), func(d Difference) bool { return defining[d.Name] })
		portraits.Ungrouped -= len(rows)
		p := Portrait{Name: names[g], Rows: len(rows), Share: vec.Sum(vec.Pick(v.weights, rows)) / float64(v.rows), Traits: traitsOf(differences, top)}
		if p.Share > 0 { // Rows of no weight have no mean.
			rows = v.bestAnswered(rows)
			for _, row := range vec.Pick(rows, vec.Largest(len(rows), top, func(i int) float64 { return -spread.Squared[rows[i]] })) {
				p.Typical = append(p.Typical, Row{row, rowName(row), math.Sqrt(spread.Squared[row])})
			}
		}
		portraits.Groups = append(portraits.Groups, p)
	}
	return portraits, nil
}

// bestAnswered returns the quarter of the rows with the fewest filled cells, and all that tie with them.
// Filled cells move a row towards the mean, so the emptiest rows would otherwise pass for the most typical.
func (v *variables) bestAnswered(rows []int) []int {
	counts := vec.Map(rows, func(row int) int { return len(v.filledInRow[row]) })
	slices.Sort(counts)
	return vec.Filter(rows, func(row int) bool { return len(v.filledInRow[row]) <= counts[len(counts)/4] })
}

// constantWithin reports whether all rows of each group have the same value.
func constantWithin(groups [][]int, values []float64) bool {
	return vec.All(groups, func(rows []int) bool {
		return len(rows) == 1 && !math.IsNaN(values[rows[0]]) || vec.Constant(vec.Pick(values, rows))
	})
}

// groupsOf returns the values of a label, in the order of Portraits.Groups, and the rows of each.
func groupsOf(by table.Label, rows int) (names []string, groups [][]int, err error) {
	texts, members := textsOf(by), map[string][]int{}
	if len(texts) != rows {
		return nil, nil, notice.Refusef(BadGroup, "the label %q does not have one entry for each of the %d rows", by.Name, rows)
	}
	for row, name := range texts {
		members[name] = append(members[name], row)
	}
	delete(members, "")
	switch {
	case len(members) == 0:
		return nil, nil, notice.Refusef(EmptyGroup, "%q is empty in every row, so there is no group to portray", by.Name)
	case len(members) > MostGroups:
		return nil, nil, notice.Refusef(TooManyGroups, "%q has more than %d values, too many for portraits; "+
			"choose a label with fewer, or compare some rows with {group}", by.Name, MostGroups).About(nil, []string{by.Name})
	}
	names = slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		if by.Values != nil {
			return cmp.Or(cmp.Compare(by.Values[members[a][0]], by.Values[members[b][0]]), cmp.Compare(a, b))
		}
		return cmp.Or(cmp.Compare(len(members[b]), len(members[a])), cmp.Compare(a, b))
	})
	return names, vec.Map(names, func(name string) []int { return members[name] }), nil
}

// textsOf returns the values of a label as text, or "" where missing. Numbers are written afresh, so
// that 1 and 1.0 are one value.
func textsOf(label table.Label) []string {
	if label.Values == nil {
		return label.Text
	}
	return vec.Map(label.Values, number.Format)
}
