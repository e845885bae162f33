package analysis

import (
	"context"
	"iter"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis/internal/subgraph"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// A Prediction holds the places of new rows in a map, and the estimates of some labels there.
type Prediction struct {
	engine.Placement
	Labels  []table.Label // named as in the fit; each has Values if it is numeric, and otherwise Text
	HeldOut []Accuracy    // of each label

	names []string // of the coordinates
}

// Predict places the rows of x as Map.Transform does, and estimates at them those labels of the fit
// that patterns name, as in table.Options. Numbers are extended as by Extend, and text gets the class
// that the nearest fitted rows vote for. Fitted rows whose cell is empty take no part.
func Predict(ctx context.Context, m *engine.Map, x mat.Matrix, patterns ...string) (*Prediction, error) {
	labels, err := labelsToPredict(m.Table(), patterns)
	if err != nil {
		return nil, err
	}
	placed, err := m.Transform(ctx, x)
	if err != nil {
		return nil, err
	}
	p := &Prediction{Placement: *placed, names: m.Names()}
	if len(labels) == 0 {
		return p, nil
	}
	prepared, _, err := m.Prepare(ctx, x)
	if err != nil {
		return nil, err
	}
	var d *donors
	var donorRows []bool // Labels that are known at the same rows share their donors.
	for _, label := range labels {
		classes := KnownClasses(&label)
		known := vec.Generate(len(classes), func(row int) bool {
			return classes[row] != "" && (label.Values == nil || vec.Finite(label.Values[row]))
		})
		if d == nil || !slices.Equal(known, donorRows) {
			donorRows = known
			d, err = newDonors(ctx, m, m.Points(), func(row int) bool { return known[row] }, strconv.Quote(label.Name))
			if err != nil {
				return nil, err
			}
		}
		if label.Values != nil {
			err = p.addNumbers(ctx, m, d, label, prepared)
		} else {
			err = p.addClasses(ctx, d, label.Name, classes, prepared)
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// labelsToPredict returns the labels of the fitted table that patterns name.
func labelsToPredict(t *table.Table, patterns []string) ([]table.Label, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	if t == nil {
		return nil, errNoPoints
	}
	names := vec.Map(t.Labels, func(label table.Label) string { return label.Name })
	chosen, err := lookup.Match(names, patterns)
	if err == nil {
		return vec.Pick(t.Labels, chosen), nil
	}
	for _, pattern := range patterns {
		if lookup.Expand(names, pattern) == nil && lookup.Expand(t.FeatureNames(), pattern) != nil {
			return nil, notice.Refusef(notice.BadOption,
				"{predict}: %[1]q is a feature of the fit, which new rows must bring themselves; to predict it, fit again with {labels %[1]q}", pattern)
		}
	}
	return nil, notice.Refusef(notice.BadOption, "{predict} takes labels of the fit: %w", err)
}

func (p *Prediction) addNumbers(ctx context.Context, m *engine.Map, d *donors, label table.Label, queries *points.Points) error {
	e, err := extend(ctx, m, d, label.Values)
	if err != nil {
		return err
	}
	values, err := e.at(ctx, queries)
	if err != nil {
		return err
	}
	p.add(table.Label{Name: label.Name, Values: values}, e.HeldOut, notice.Notef(HeldOutError,
		"On %d held-out rows of the fit, %q is predicted with a root mean square error of %.3g (R² %.4f).",
		e.HeldOut.Rows, label.Name, e.HeldOut.Error, e.HeldOut.Explained))
	return nil
}

func (p *Prediction) addClasses(ctx context.Context, d *donors, name string, classes []string, queries *points.Points) error {
	b := newBallot(d, classes)
	count, wrong := d.bestCount(func(i int, near iter.Seq2[int32, float64]) (wrong float64) {
		winner := b.winner(near)
		for _, row := range d.rows[d.heldOut[i]] {
			if classes[row] != winner {
				wrong += d.weight(row)
			}
		}
		return wrong
	})
	lists, err := d.search(ctx, queries, count)
	if err != nil {
		return err
	}
	predicted := vec.Generate(queries.Len(), func(i int) string { return b.winner(d.near(lists, i, count)) })
	accuracy := Accuracy{Rows: d.heldOutRows, Error: wrong, Explained: math.NaN()}
	p.add(table.Label{Name: name, Text: predicted}, accuracy, notice.Notef(HeldOutError,
		"On %d held-out rows of the fit, %q is predicted with an error rate of %.1f%%.", accuracy.Rows, name, 100*wrong))
	return nil
}

func (p *Prediction) add(label table.Label, accuracy Accuracy, note *notice.Notice) {
	p.Labels = append(p.Labels, label)
	p.HeldOut = append(p.HeldOut, accuracy)
	p.Notices = append(p.Notices, note.About(nil, []string{label.Name}))
}

// FarRows counts the rows that lie outside the fitted data.
func (p *Prediction) FarRows() int { return vec.Count(p.Far, func(far bool) bool { return far }) }

// Columns returns the coordinates, the column far, and a column NAME_predicted for each label.
func (p *Prediction) Columns() Columns {
	all := Columns{Names: p.names, Values: p.Coordinates}.Labels()
	far := make([]float64, len(p.Far))
	for row, isFar := range p.Far {
		if isFar {
			far[row] = 1
		}
	}
	all = append(all, table.Label{Name: "far", Values: far})
	for _, label := range p.Labels {
		label.Name += "_predicted"
		all = append(all, label)
	}
	return columnsOf(all, "far")
}

// A ballot finds the class that has most weight among some donors. It is not safe for concurrent use.
type ballot struct {
	classes []string
	shares  [][]classShare // by point
	votes   *subgraph.Tally
}

// A classShare is the share of a point's mass that has a class.
type classShare struct {
	class int32
	share float64
}

// newBallot takes the class of each row, or "" for none.
func newBallot(d *donors, classOf []string) *ballot {
	b := &ballot{classes: vec.SortedSet(classOf), shares: make([][]classShare, len(d.rows))}
	b.votes = subgraph.NewTally(len(b.classes))
	for point, rows := range d.rows {
		for _, row := range rows {
			class, _ := slices.BinarySearch(b.classes, classOf[row])
			b.votes.Add(int32(class), d.weight(row)/d.mass[point])
		}
		slices.Sort(b.votes.Groups) // A tie among copies then goes by the name, and not by the order of the rows.
		for _, class := range b.votes.Groups {
			b.shares[point] = append(b.shares[point], classShare{class, b.votes.Weight[class]})
		}
		b.votes.Clear()
	}
	return b
}

// winner returns the class with the most weight among some points.
func (b *ballot) winner(near iter.Seq2[int32, float64]) string {
	defer b.votes.Clear()
	for point, weight := range near {
		for _, s := range b.shares[point] {
			b.votes.Add(s.class, weight*s.share)
		}
	}
	return b.classes[b.votes.Heaviest()]
}
