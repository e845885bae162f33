// Package explain helps to read a diffusion map: which variables follow each component, which
// components are new directions and which recur in halves of the rows, what shapes the distances,
// what sets groups of rows apart, which rows are most like a given one, and how the map compares with PCA.
// If the rows have weights, so has every mean, share and correlation. docs/interpreting.md has the definitions.
package explain

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// A Result is what Explain found. It is meant to be written as JSON, and all its numbers are finite.
type Result struct {
	Rows       int         `json:"rows"`
	Unused     []string    `json:"-"`             // the names of the variables that took no part in the distances
	Components []Component `json:"components"`    // dc1, dc2, …; never dc0
	PCA        *PCA        `json:"pca,omitempty"` // nil for the map of a given graph
	// Distances is nil too if the map is whitened or has an angular metric, under which no
	// variable has a share of its own.
	Distances  *Distances  `json:"distances,omitempty"`
	Picture    *Picture    `json:"picture,omitempty"`    // nil for the map of a given graph
	Comparison *Comparison `json:"comparison,omitempty"` // nil without Options.Group
	Portraits  *Portraits  `json:"portraits,omitempty"`  // nil without Options.By or Options.Clusters
	Likeness   *Likeness   `json:"likeness,omitempty"`   // nil without Options.Like
	Unit       string      `json:"unit,omitempty"`       // the label of Options.Unit
	Findings   []string    `json:"findings"`             // what matters most, as plain sentences

	phrases []notice.Phrase // the findings before they were worded
}

// For returns a copy of the result whose findings spell options as the caller types them.
func (r *Result) For(caller notice.Caller) *Result {
	worded := *r
	worded.Findings = vec.Map(r.phrases, func(phrase notice.Phrase) string { return phrase.For(caller) })
	return &worded
}

// A Component is what is known of one column of the map.
type Component struct {
	Name          string  `json:"name"`
	Eigenvalue    float64 `json:"eigenvalue"`
	Rate          float64 `json:"rate,omitempty"` // the generator's eigenvalue, if the map has rates
	Participation float64 `json:"participation"`  // about how many rows it sits on
	Direction
	Recurrence *Recurrence `json:"recurrence,omitempty"` // nil without Options.Resample
	// Apart is set if the component sits on few rows. It then says more than Variables do.
	Apart []End `json:"apart,omitempty"`
	// Variables account for most of the component, in falling order of R2. The variable with the
	// largest RankR2 is among them, if need be as one more.
	Variables []Correlation `json:"variables"`
	Cycle     *Cycle        `json:"cycle,omitempty"` // nil without periodic columns
	Lowest    []Row         `json:"lowest"`          // the most extreme first
	Highest   []Row         `json:"highest"`         // likewise
}

// A Row is a row of the map with one number, such as its value in a component.
type Row struct {
	Row   int     `json:"row"` // from 0
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// Explain describes the components of m and the distances behind them. Of the map of a given
// graph, which has no variables, it tells the directions and the extreme rows.
func Explain(ctx context.Context, m *engine.Map, opt Options) (*Result, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	if m.Table() == nil && (len(opt.Group) > 0 || opt.wantsPortraits() || opt.Like != "" || opt.Unit != "") {
		return nil, errNoTable
	}
	u, err := unitsOf(m, opt.Unit)
	if err != nil {
		return nil, err
	}
	coordinates, weights := components(m), weightsOf(m)
	r := outline(m, coordinates, weights, opt.top())
	if u != nil {
		r.Unit = u.label
	}
	if m.Table() != nil {
		if err := r.addVariables(ctx, m, coordinates, u, opt); err != nil {
			return nil, err
		}
		if r.PCA, err = Principal(ctx, m); err != nil {
			return nil, err
		}
		if r.Picture, err = comparePictures(ctx, m, coordinates[0], r.PCA, u, opt.top()); err != nil {
			return nil, err
		}
	}
	found, err := directions(ctx, m, func() (*PCA, error) { return r.PCA, nil })
	if err != nil {
		return nil, err
	}
	for k := range found {
		r.Components[k].Direction = found[k]
	}
	if opt.Resample > 0 {
		recurrences, err := resample(ctx, m, opt.Resample, u)
		if err != nil {
			return nil, err
		}
		for k := range recurrences {
			r.Components[k].Recurrence = &recurrences[k]
		}
	}
	r.tell(m.Summary(), unusedLabels(m), coordinates, weights)
	return r.For(notice.Go), nil
}

var errNoTable = notice.Refusef(NoTable, "groups, portraits, likenesses and units need a table, and the map of a given graph has none")

// outline returns what can be read off the coordinates alone.
func outline(m *engine.Map, coordinates [][]float64, weights []float64, top int) *Result {
	summary, names := m.Summary(), componentNames(m)
	rowName := m.RowNamer()
	r := &Result{Rows: summary.Rows}
	for k, values := range coordinates {
		r.Components = append(r.Components, Component{
			Name: names[k], Eigenvalue: summary.Eigenvalues[k], Participation: summary.Participation[k],
			Apart: endsOf(names[k], values, weights), Variables: []Correlation{},
			Lowest: extremes(rowName, values, top, -1), Highest: extremes(rowName, values, top, 1),
		})
	}
	for k, rate := range summary.Rates {
		r.Components[k].Rate = rate
	}
	return r
}

// addVariables adds the answers to the options, and how the variables bear on the components and on the distances.
func (r *Result) addVariables(ctx context.Context, m *engine.Map, coordinates [][]float64, u *units, opt Options) error {
	v, err := variablesOf(ctx, m)
	if err == nil && opt.Like != "" {
		r.Likeness, err = v.likeness(ctx, m, opt.Like, u, opt.top())
	}
	if err == nil && len(opt.Group) > 0 {
		r.Comparison, err = v.compare(ctx, m, opt.Group, opt.Against)
	}
	if err == nil && opt.wantsPortraits() {
		r.Portraits, err = v.portrayAsAsked(ctx, m, opt)
	}
	if err != nil {
		return err
	}
	labels := vec.Filter(v.all, func(variable Variable) bool { return variable.Label })
	r.Unused = vec.Map(labels, func(label Variable) string { return label.Name })
	profiles, err := v.profiles(ctx, coordinates)
	if err != nil {
		return err
	}
	for k := range r.Components {
		r.Components[k].Variables = v.strongest(profiles, k, opt.top())
		if j, r2, peak := moments.BestWave(v.features, m.Recipe().Periods(), coordinates[k], v.weights); j >= 0 {
			r.Components[k].Cycle = &Cycle{m.Recipe().Sources()[j], r2, peak}
		}
	}
	if err := r.addTraits(ctx, v, opt.top()); err != nil {
		return err
	}
	r.Distances, err = v.distances(ctx, m, profiles, opt.top())
	return err
}

// componentNames returns dc1, dc2, ….
func componentNames(m *engine.Map) []string {
	_, count := m.Dims()
	names := m.Names()
	return names[len(names)-count:]
}

// components returns the coordinates dc1, dc2, … by component and row.
func components(m *engine.Map) [][]float64 {
	_, count := m.Dims()
	all := columnsOf(m.Coordinates())
	all = all[len(all)-count:]
	if s := m.Summary(); m.Landmarks() == 0 && s.Bridges == 0 && len(s.Pieces) > 1 && s.Convention == engine.WalkConvention {
		levelPieces(all[:min(count, len(s.Pieces)-1)], m.Pieces())
	}
	return all
}

// levelPieces makes the components that only tell connected components (pieces) apart exactly constant
// on each. Their rounding errors would otherwise be ranked.
func levelPieces(contrasts [][]float64, pieces []int) {
	last := make([]int, slices.Max(pieces)+1)
	for row, piece := range pieces {
		last[piece] = row
	}
	for _, values := range contrasts {
		for row, piece := range pieces {
			values[row] = values[last[piece]]
		}
	}
}

// extremes returns the rows with the largest sign·value.
func extremes(name func(int) string, values []float64, count int, sign float64) []Row {
	rows := vec.Largest(len(values), count, func(i int) float64 { return sign * values[i] })
	return vec.Map(rows, func(row int) Row { return Row{row, name(row), values[row]} })
}
