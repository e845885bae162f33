package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/analysis/internal/spread"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// A Classification gives each row a class.
type Classification struct {
	Class      []string  // of each row; "" if no known class reaches it
	Confidence []float64 // of each row: its class's share of all that reaches it; 1 if known, 0 without a class
	Classes    []string  // all of them, sorted
	Known      int       // rows whose class was given
	Unreached  int       // rows without a class
	Steps      int       // as given; Auto for the sum over all steps
	Notices    notice.List
}

// Classify fills in the classes that known leaves as "", by diffusion of labels. With Auto, a row
// gets the class that walks from the known rows bring most of, over all steps. With a number of
// steps t, it gets the class c for which M^t χ_c, divided by the stationary mass of χ_c, is largest
// there, where M is the map's walk and χ_c marks the rows known to be of c. Rows that too little
// reaches then follow their neighbours, nearest rows first. Known rows and their copies keep their
// class, and no class crosses a bridge.
func Classify(ctx context.Context, source Source, known []string, steps int) (*Classification, error) {
	s, err := newStudy(ctx, source)
	if err != nil {
		return nil, err
	}
	if len(known) != s.rows {
		return nil, fmt.Errorf("there are %d classes for %d rows; give \"\" where the class is unknown", len(known), s.rows)
	}
	if steps < 0 {
		return nil, notice.Refusef(notice.BadOption, "{steps} is %d; it must be at least 1", steps)
	}
	classes := slices.DeleteFunc(vec.SortedSet(known), func(class string) bool { return class == "" })
	if len(classes) == 0 {
		return nil, notice.Refusef(NothingKnown, "no row has a class; give one to at least one row of each class")
	}
	graph, err := s.classGraph(ctx, steps)
	if err != nil {
		return nil, err
	}
	sources := make([][]spread.Source, len(classes))
	for row, class := range known {
		if c, isKnown := slices.BinarySearch(classes, class); isKnown {
			sources[c] = append(sources[c], spread.Source{Node: graph.Node[row], Share: graph.RowShare(row)})
		}
	}
	var polls []spread.Poll
	if steps == Auto {
		polls, err = spread.OverAllSteps(ctx, graph, sources)
	} else {
		polls, err = spread.ForSteps(ctx, graph, sources, steps)
	}
	if err != nil {
		return nil, err
	}
	c := &Classification{Classes: classes, Steps: steps, Notices: s.notices}
	c.fill(known, graph.Node, polls)
	return c, nil
}

// classGraph returns the graph over which classes spread for so many steps.
func (s *study) classGraph(ctx context.Context, steps int) (*kernel.Kernel, error) {
	if steps == Auto {
		// Classes follow chains of near rows best under steep weights. Such weights also make narrow places where
		// rows lie thin by chance. That would mislead a clustering, but here a class still gets through, only later.
		return s.graph(ctx, func(float64) float64 { return steepest })
	}
	m, err := s.notedFineMap(ctx)
	if err != nil {
		return nil, err
	}
	return kernel.Of(m.Walk()).WithoutBridges(ctx)
}

// ClassifyColumn is Classify for the classes in a column of the table, as KnownClasses reads them.
func ClassifyColumn(ctx context.Context, source Source, column string, steps int) (*Classification, error) {
	if source == nil {
		return nil, errNoSource
	}
	t := labelled(source)
	if t == nil || source.Table() == nil && t.Labels == nil {
		return nil, notice.Refusef(NeedsTable, "a graph has no column of classes")
	}
	label, err := t.Label(column)
	if err != nil {
		return nil, notice.Refusef(notice.BadOption, "{classes}: %w", err)
	}
	return Classify(ctx, source, KnownClasses(label), steps)
}

// KnownClasses returns the cells of a column as Classify takes them. Unknown are blank cells, NA
// and missing numbers. Equal numbers, such as 1 and 1.0, are one class.
func KnownClasses(column *table.Label) []string {
	const exactIntegers = 1 << 53 // Longer codes may collide as numbers.
	known, spelling := make([]string, len(column.Text)), map[float64]string{}
	for row, text := range column.Text {
		text = strings.TrimSpace(text)
		switch {
		case text == "NA", column.Values != nil && math.IsNaN(column.Values[row]):
		case column.Values != nil && math.Abs(column.Values[row]) < exactIntegers:
			value := column.Values[row]
			spelling[value] = cmp.Or(spelling[value], text)
			known[row] = spelling[value]
		default:
			known[row] = text
		}
	}
	return known
}

// fill turns the polls of the nodes into the classes of the rows, and says what came of it.
func (c *Classification) fill(known []string, nodes []int32, polls []spread.Poll) {
	c.Class, c.Confidence = slices.Clone(known), make([]float64, len(known))
	var unreached []int
	for row, node := range nodes {
		switch p := polls[node]; {
		case known[row] != "":
			c.Confidence[row] = 1
			c.Known++
		case p.Reached():
			c.Class[row], c.Confidence[row] = c.Classes[p.Leader], p.Share()
		default:
			unreached = append(unreached, row)
		}
	}
	c.Unreached = len(unreached)
	steps := ""
	if c.Steps != Auto {
		steps = fmt.Sprintf(", steps: %d", c.Steps)
	}
	c.Notices = append(c.Notices, notice.Notef(ClassesSpread, "Classes: %d, known rows: %d%s.", len(c.Classes), c.Known, steps))
	if c.Known == len(known) {
		c.Notices = append(c.Notices, notice.Notef(NothingUnknown,
			"Every row has a class already, so none was filled in. If one of the values stands for unknown, empty those cells."))
	}
	if c.Unreached > 0 {
		c.Notices = append(c.Notices, notice.Notef(Unreached,
			"Rows without a class, because their piece of the graph has no known row: %d.", c.Unreached).About(unreached, nil))
	}
}

// Columns returns the columns class and confidence.
func (c *Classification) Columns() Columns {
	return columnsOf([]table.Label{{Name: "class", Text: c.Class}, {Name: "confidence", Values: c.Confidence}})
}
