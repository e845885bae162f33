// Package explain helps to read a diffusion map: which variables follow each component, which
// components are new directions, what shapes the distances, and what sets a group of rows apart.
// docs/interpreting.md has the definitions.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

// Options say how much to report.
type Options struct {
	// Top is the length of each list of variables or of rows. 0 means 5.
	Top int
	// Group, if not empty, and Against are the conditions of a comparison, as for Compare.
	Group, Against []string
}

// Validate reports options that are wrong whatever the map.
func (o Options) Validate() error {
	if o.Top < 0 {
		return fmt.Errorf("--top is %d; it must be at least 1", o.Top)
	}
	if len(o.Against) > 0 && len(o.Group) == 0 {
		return errors.New("--against needs a --group to compare with")
	}
	for _, condition := range slices.Concat(o.Group, o.Against) {
		if _, err := table.ParseCondition(condition); err != nil {
			return err
		}
	}
	return nil
}

func (o Options) top() int { return cmp.Or(o.Top, 5) }

// A Result is what Explain found. It is meant to be written as JSON, and all its numbers are finite.
type Result struct {
	Rows       int         `json:"rows"`
	Components []Component `json:"components"`    // dc1, dc2, …; never dc0
	PCA        *PCA        `json:"pca,omitempty"` // nil for the map of a given graph
	// Distances is nil too if the map is whitened or has an angular metric, under which no
	// variable has a share of its own.
	Distances  *Distances  `json:"distances,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"` // nil without Options.Group
	Findings   []string    `json:"findings"`             // what matters most, as plain sentences
}

// A Component is what is known of one column of the map.
type Component struct {
	Name          string  `json:"name"`
	Eigenvalue    float64 `json:"eigenvalue"`
	Participation float64 `json:"participation"` // about how many rows it sits on
	Direction
	// Variables follow the component most, in falling order of |Spearman|. The variable with the
	// largest |Pearson| is among them, if need be as one more.
	Variables []Correlation `json:"variables"`
	Lowest    []Row         `json:"lowest"`  // the most extreme first
	Highest   []Row         `json:"highest"` // likewise
}

// A Row is a row of the map with its value in one component.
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
	var comparison *Comparison
	var err error
	if len(opt.Group) > 0 {
		if comparison, err = Compare(ctx, m, opt.Group, opt.Against); err != nil {
			return nil, err
		}
	}
	directions, err := Directions(ctx, m)
	if err != nil {
		return nil, err
	}
	summary, names, coordinates := m.Summary(), componentNames(m), components(m)
	r := &Result{Rows: summary.Rows, Comparison: comparison, Findings: []string{}}
	name := m.RowName
	if t := m.Table(); t != nil {
		name = t.RowNamer()
	}
	for k, values := range coordinates {
		r.Components = append(r.Components, Component{
			Name: names[k], Eigenvalue: summary.Eigenvalues[k], Participation: summary.Participation[k], Direction: directions[k],
			Variables: []Correlation{}, Lowest: extremes(name, values, opt.top(), -1), Highest: extremes(name, values, opt.top(), 1),
		})
	}
	if m.Table() != nil {
		if err := r.addVariables(ctx, m, coordinates, opt.top()); err != nil {
			return nil, err
		}
	}
	r.tell(summary, categoriesOf(m.Table()), coordinates)
	return r, nil
}

// addVariables adds all that needs the map's table.
func (r *Result) addVariables(ctx context.Context, m *engine.Map, coordinates [][]float64, top int) error {
	v, err := variablesOf(ctx, m)
	if err != nil {
		return err
	}
	profiles, err := v.profiles(ctx, coordinates)
	if err != nil {
		return err
	}
	for k := range r.Components {
		r.Components[k].Variables = v.strongest(profiles, k, top)
	}
	if r.Distances, err = v.distances(ctx, m, profiles, top); err != nil {
		return err
	}
	r.PCA, err = principal(ctx, m, coordinates)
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
	if s := m.Summary(); s.Bridges == 0 && len(s.Pieces) > 1 && s.Convention == engine.WalkConvention {
		levelPieces(all[:min(count, len(s.Pieces)-1)], m.Pieces())
	}
	return all
}

// levelPieces makes contrasts between pieces exactly constant on each, lest their rounding be ranked.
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

func columnsOf(x *mat.Dense) [][]float64 {
	_, count := x.Dims()
	columns := make([][]float64, count)
	for k := range columns {
		columns[k] = mat.Col(nil, k, x)
	}
	return columns
}

// extremes returns the rows with the largest sign·value.
func extremes(name func(int) string, values []float64, count int, sign float64) []Row {
	var rows []Row
	for _, i := range vec.Largest(len(values), count, func(i int) float64 { return sign * values[i] }) {
		rows = append(rows, Row{i, name(i), values[i]})
	}
	return rows
}
