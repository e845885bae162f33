package explain

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/internal/variance"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/knn/points"
)

// A Likeness lists the rows that are most like a given one, the nearest first. Those of its own unit are left out.
type Likeness struct {
	Row  int    `json:"row"` // from 0
	Name string `json:"name"`
	// InMap are the nearest in all coordinates of the map, which approximate the diffusion distance.
	InMap []Neighbor `json:"in_map"`
	// ByFeatures are the nearest as prepared rows, by the distance from which the graph was made.
	ByFeatures []Neighbor `json:"by_features"`
}

// A Neighbor is a row whose Value is its distance from a given one.
type Neighbor struct {
	Row
	// Differences are the features in which the two differ most, with this row as the group.
	Differences []Difference `json:"differences"`
}

func (v *variables) likeness(ctx context.Context, m *engine.Map, name string, u *units, top int) (*Likeness, error) {
	given, err := analysis.FindRow(m, name)
	if err != nil {
		return nil, notice.Refusef(NoRow, "{like}: %w", err)
	}
	coordinates, err := points.FromMatrix(m.Coordinates())
	if err != nil {
		return nil, err
	}
	rowName, onlyGiven := m.RowNamer(), make([]float64, v.rows)
	onlyGiven[given] = 1 // With these weights the mean of all rows is the given one.
	nearest := func(space *points.Points) ([]Neighbor, error) {
		spread, err := variance.Measure(ctx, space, onlyGiven, [][]int{vec.Sequence[int](0, v.rows)}, v.threads)
		if err != nil {
			return nil, err
		}
		closeness := spread.Squared
		for row, squared := range closeness {
			closeness[row] = -math.Sqrt(squared)
			if u.of(row) == u.of(given) {
				closeness[row] = math.Inf(-1)
			}
		}
		rows := u.best(closeness, top)
		tallies, err := v.tally(ctx, slices.Collect(slices.Chunk(append(rows, given), 1)), nil)
		if err != nil {
			return nil, err
		}
		neighbors := []Neighbor{}
		for i, row := range rows {
			all := slices.DeleteFunc(v.differences(tallies[i], &tallies[len(rows)]), func(d Difference) bool { return d.Label || d.Difference == 0 })
			neighbors = append(neighbors, Neighbor{Row{row, rowName(row), -closeness[row]}, largest(all, mostTold)})
		}
		return neighbors, nil
	}
	l := &Likeness{Row: given, Name: rowName(given)}
	if l.InMap, err = nearest(coordinates); err != nil {
		return nil, err
	}
	l.ByFeatures, err = nearest(m.Points())
	return l, err
}

func nameFirstFew(neighbors []Neighbor) string {
	return enumerate(vec.Map(firstFew(neighbors), func(n Neighbor) string { return n.Name }))
}
