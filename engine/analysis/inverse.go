package analysis

// This file leads from places in a map back to features. The fitted rows are searched in the given
// coordinates, and a place gets the weighted mean of the nearest. How many of them to take is chosen
// by how well rows that were held out get their own features back.

import (
	"context"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// A place is outside the map if it is outsideReach times as far from the nearest fitted row as that
// row is from its 15th neighbour, and also outsideShare of the map's diameter away. Without the
// second bound, a place that was read off the plot of a thin curve would count as outside.
const (
	outsideReach = 2
	outsideShare = 0.05
)

// A Reconstruction holds the typical features at some places in a map.
type Reconstruction struct {
	Names []string // of the fitted table's features
	// Features has a row for each place, in the table's own units. A cell is NaN if no row nearby has
	// a value. A feature of words or of categories gets its commonest answer, a word as its index in
	// the table's Words, and a periodic one its circular mean.
	Features *mat.Dense
	Outside  []bool // marks places far from all fitted rows, which get the features of the nearest
	// Explained is the share of the prepared rows' variance that held-out rows get back from their coordinates.
	Explained float64
	Notices   notice.List

	words map[string][]string
}

// Inverse returns the typical features at the places that are the rows of coordinates: a weighted
// mean of the fitted rows that lie nearest. The columns of a *table.Table are matched by name, so any
// of dc1, dc2, … will do and others are ignored. Those of a bare matrix are the first of Map.Names.
func Inverse(ctx context.Context, m *engine.Map, coordinates mat.Matrix) (*Reconstruction, error) {
	t := m.Table()
	if t == nil {
		return nil, errNoPoints
	}
	places, columns, err := readPlaces(m, coordinates)
	if err != nil {
		return nil, err
	}
	all, err := points.FromMatrix(m.Coordinates())
	if err != nil {
		return nil, err
	}
	d, err := newDonors(ctx, m, all.Columns(columns), func(int) bool { return true }, "a place in these coordinates")
	if err != nil {
		return nil, err
	}
	r := &Reconstruction{Names: t.FeatureNames(), words: t.Words}
	count := r.chooseCount(d, m.Points())
	lists, err := d.search(ctx, places, count)
	if err != nil {
		return nil, err
	}
	if err := r.average(ctx, d, m, lists, count); err != nil {
		return nil, err
	}
	r.Notices = notice.List{notice.Notef(HeldOutError, "From %s, %d held-out rows of the fit get back %.1f%% of the variance of their prepared features.",
		words.List(vec.Pick(m.Names(), columns), len(columns)), d.heldOutRows, 100*r.Explained)}
	return r, r.markOutside(ctx, d, lists)
}

var coordinateName = regexp.MustCompile(`^(?i)dc\d+$`)

// readPlaces returns the coordinates in x, and which of the map's they are.
func readPlaces(m *engine.Map, x mat.Matrix) (places *points.Points, columns []int, err error) {
	if input.IsNil(x) {
		return nil, nil, notice.Refusef(BadCoordinates, "there are no coordinates")
	}
	names := m.Names()
	rows, width := x.Dims()
	t, isTable := x.(*table.Table)
	if !isTable || t.Names == nil {
		t = &table.Table{Matrix: x}
		if width <= len(names) {
			t.Names = names[:width]
		}
	}
	given := slices.Concat(t.Names, vec.Map(t.Labels, func(label table.Label) string { return label.Name }))
	given = slices.DeleteFunc(given, func(name string) bool { return !coordinateName.MatchString(name) })
	if rows == 0 || len(given) == 0 {
		return nil, nil, notice.Refusef(BadCoordinates, "give rows with some of the map's %d coordinates, in columns named %s, …", len(names), names[0])
	}
	coordinates := mat.NewDense(rows, len(given), nil)
	for c, name := range given {
		column, err := lookup.Find(names, name)
		if err != nil {
			return nil, nil, notice.Refusef(BadCoordinates, "the map has no %s, only %s to %s", name, names[0], names[len(names)-1])
		}
		cells, err := t.Column(name)
		if err != nil {
			return nil, nil, err
		}
		if row := slices.IndexFunc(cells, func(x float64) bool { return !vec.Finite(x) }); row >= 0 {
			return nil, nil, notice.Refusef(BadCoordinates, "row %d has no number for %s", words.RowNumber(row), names[column])
		}
		coordinates.SetCol(c, cells)
		columns = append(columns, column)
	}
	places, err = points.FromMatrix(coordinates)
	return places, columns, err
}

// markOutside sets Outside, given the neighbours of each place, and warns of such places.
func (r *Reconstruction) markOutside(ctx context.Context, d *donors, lists *knn.Lists) error {
	diameter2 := 0.0
	for column := range d.points.Width() {
		values := mat.Col(nil, column, d.points)
		diameter2 += math.Pow(slices.Max(values)-slices.Min(values), 2)
	}
	r.Outside = make([]bool, len(lists.Reach2))
	var suspects, nearest []int
	for place := range r.Outside {
		if index, dist2 := lists.Row(place); dist2[0] > outsideShare*outsideShare*diameter2 {
			suspects, nearest = append(suspects, place), append(nearest, int(index[0]))
		}
	}
	if suspects == nil {
		return nil
	}
	around, err := d.search(ctx, d.pick(nearest), engine.FirstNeighbors-1)
	if err != nil {
		return err
	}
	for i, place := range suspects {
		_, dist2 := lists.Row(place)
		r.Outside[place] = dist2[0] > outsideReach*outsideReach*around.Reach2[i]
	}
	if outside := slices.DeleteFunc(suspects, func(place int) bool { return !r.Outside[place] }); len(outside) > 0 {
		r.Notices = append(r.Notices, notice.Warnf(OutsideMap,
			"Places far from all fitted rows: %d, such as row %d. They get the features of the nearest ones, which are no guide to what would lie there.",
			len(outside), words.RowNumber(outside[0])).About(outside, nil))
	}
	return nil
}

// Columns returns a column for each feature, as text if it was given in words.
func (r *Reconstruction) Columns() Columns {
	numbers := Columns{Names: r.Names, Values: r.Features}
	if len(r.words) == 0 {
		return numbers
	}
	all := numbers.Labels()
	for column, name := range r.Names {
		if answers := r.words[name]; answers != nil {
			all[column] = table.Label{Name: name, Text: inWords(answers, all[column].Values)}
		}
	}
	return columnsOf(all)
}

// inWords returns the answer with each index, or "" for NaN.
func inWords(answers []string, indices []float64) []string {
	return vec.Map(indices, func(index float64) string {
		if math.IsNaN(index) {
			return ""
		}
		return answers[int(index)]
	})
}
