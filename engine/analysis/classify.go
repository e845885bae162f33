package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/table"
)

// A Classification gives each row a class.
type Classification struct {
	Class      []string  // of each row; "" if no known class reaches it
	Confidence []float64 // of each row: its class's share of all that reaches it; 1 if known, 0 without a class
	Classes    []string  // all of them, sorted
	Known      int       // rows whose class was given
	Unreached  int       // rows without a class
	Steps      int       // as given, or as chosen
}

// Classify fills in the classes that known leaves as "", by diffusion of labels: a row gets the
// class c for which M^t χ_c, divided by the stationary mass of χ_c, is largest there. χ_c marks
// the rows known to be of c, and t is steps, or follows from their spacing if steps is Auto. Rows
// more than t edges from all known ones then follow their neighbours, nearest rows first. Known
// rows and their copies keep their class, and no class crosses a bridge.
func Classify(ctx context.Context, m *engine.Map, known []string, steps int) (*Classification, error) {
	if rows, _ := m.Dims(); len(known) != rows {
		return nil, fmt.Errorf("there are %d classes for %d rows; give \"\" where the class is unknown", len(known), rows)
	}
	if steps < 0 {
		return nil, fmt.Errorf("--steps is %d; it must be at least 1", steps)
	}
	w, err := m.WalkWithoutBridges(ctx)
	if err != nil {
		return nil, err
	}
	members := map[string][]int32{} // the node of each known row, by class
	for row, class := range known {
		if class != "" {
			members[class] = append(members[class], w.Node[row])
		}
	}
	if len(members) == 0 {
		return nil, errors.New("no row has a class; fill in the column of --classes for at least one row of each class")
	}
	result := &Classification{Classes: slices.Sorted(maps.Keys(members)), Steps: steps}
	var sources [][]int32
	for _, class := range result.Classes {
		sources = append(sources, members[class])
	}
	d := newDiffusion(w, sources, m.Options().Threads)
	own := d.pollSources()
	if steps == Auto {
		result.Steps = d.automaticSteps(ctx, own)
	}
	if err := d.spread(ctx, result.Steps); err != nil {
		return nil, err
	}
	for node, p := range own {
		if p.reached() {
			d.polls[node] = p
		}
	}
	if err := d.extend(ctx); err != nil {
		return nil, err
	}
	result.fill(known, w.Node, d.polls)
	return result, nil
}

// KnownClasses returns the cells of a column as Classify takes them. Unknown are blank cells,
// missing numbers, and NA if no cell is blank. Equal numbers, such as 1 and 1.0, are one class.
func KnownClasses(column *table.Label) []string {
	known := make([]string, len(column.Text))
	for row, text := range column.Text {
		known[row] = strings.TrimSpace(text)
	}
	blanks, spelling := slices.Contains(known, ""), map[float64]string{}
	for row, text := range known {
		switch {
		case text == "NA" && !blanks, column.Values != nil && math.IsNaN(column.Values[row]):
			known[row] = ""
		case column.Values != nil && math.Abs(column.Values[row]) < 1<<53: // longer codes may collide
			value := column.Values[row]
			spelling[value] = cmp.Or(spelling[value], text)
			known[row] = spelling[value]
		}
	}
	return known
}

// fill turns the polls of the nodes into the classes of the rows.
func (c *Classification) fill(known []string, nodes []int32, polls []poll) {
	c.Class, c.Confidence = slices.Clone(known), make([]float64, len(known))
	for row, node := range nodes {
		switch p := polls[node]; {
		case known[row] != "":
			c.Confidence[row] = 1
			c.Known++
		case p.reached():
			c.Class[row], c.Confidence[row] = c.Classes[p.leader], p.confidence()
		default:
			c.Unreached++
		}
	}
}
