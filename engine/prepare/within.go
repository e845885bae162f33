package prepare

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// A centering is the step that subtracts from each row the mean of the fitted rows with the same value of
// a label. This is the within transformation of panel data, and removes a constant shift between batches.
type centering struct {
	Label   string    `json:"label"`
	Groups  []string  `json:"groups"`  // the label's values, sorted
	Columns []int     `json:"columns"` // those that are centred: all that enter the distances
	Means   []float64 `json:"-"`       // groups × Columns, group after group
}

func (f *fitter) center(ctx context.Context) (step, error) {
	if f.opt.Within == "" {
		return nil, nil
	}
	b := f.batch
	name, groupOf, err := b.groups(labelName(b.input, f.opt.Within))
	if err != nil {
		return nil, notice.Refusef(BadColumn, "{within}: %w", err)
	}
	members := map[string][]int{}
	for i, group := range groupOf {
		members[group] = append(members[group], i)
	}
	if len(members) == len(groupOf) {
		return nil, notice.Refusef(BadColumn, "{within %q} has another value in every row, so centring would leave nothing; name a label that rows share", name)
	}
	c := &centering{Label: name, Groups: slices.Sorted(maps.Keys(members)), Columns: nonzero(f.factors)}
	varies := make([]bool, len(f.factors))
	var lone []int
	for _, group := range c.Groups {
		rows := members[group]
		stats, err := summarize(ctx, b.rows.Select(vec.Narrow(rows)), normalized(vec.Pick(b.weights, rows)), b.threads)
		if err != nil {
			return nil, err
		}
		for _, j := range c.Columns {
			c.Means = append(c.Means, stats[j].mean)
			varies[j] = varies[j] || !stats[j].constant(f.errors[j])
		}
		if len(rows) == 1 {
			lone = append(lone, rows[0])
		}
	}
	if lone != nil {
		b.say(notice.Warnf(LoneRows, "%s of %q had one row only, first %q. {within} puts such a row at the centre, whatever it is like.",
			words.Count(len(lone), "value"), name, groupOf[lone[0]]).About(nil, []string{name}))
	}
	// A feature that is constant within every group keeps only rounding errors, which a scale would blow up.
	if err := f.leaveOut(func(j int) bool { return !varies[j] }); err != nil {
		return nil, notice.Refusef(AllEqual, "{within %q} leaves nothing to map, since no feature varies among the rows that share a value", name)
	}
	return f.take(ctx, c)
}

// labelName turns a position among the columns of a file into the name that the reader gave that column.
func labelName(t *table.Table, pattern string) string {
	if found := lookup.Expand(t.Header, pattern); len(found) == 1 {
		return t.Header[found[0]]
	}
	if _, err := t.Label("column" + pattern); err == nil && t.Names == nil { // An array has no header.
		return "column" + pattern
	}
	return pattern
}

var wholeWithPoint = regexp.MustCompile(`^-?\d+\.0*$`)

// groups returns the name of a label and its value in each row. It writes 2018.0 as 2018, since programs
// save a column of whole numbers either way.
func (b *batch) groups(pattern string) (name string, groupOf []string, err error) {
	label, err := b.input.Label(pattern)
	if err != nil {
		return "", nil, err
	}
	groupOf = make([]string, len(label.Text))
	for i, text := range label.Text {
		if answers := b.words[label.Name]; answers != nil && label.Values != nil {
			text = answerOf(label.Values[i], answers)
		}
		groupOf[i] = strings.TrimSpace(text)
		if whole, _, hasPoint := strings.Cut(groupOf[i], "."); hasPoint && wholeWithPoint.MatchString(groupOf[i]) {
			groupOf[i] = whole
		}
	}
	return label.Name, groupOf, nil
}

func (c *centering) apply(ctx context.Context, b *batch) error {
	_, groupOf, err := b.groups(c.Label)
	if err != nil {
		return notice.Refusef(BadColumn, "the map was fitted with {within %q}, so new rows need that column: %w", c.Label, err)
	}
	if err := b.densify(ctx, notice.Phrasef("{within} makes sparse rows dense; use fewer columns, or centre their principal components")); err != nil {
		return err
	}
	place := lookup.Positions(c.Groups)
	return b.rewrite(ctx, func(_, i int, _ []int32, row []float64) notice.Phrase {
		g, known := place[groupOf[i]]
		if !known {
			return notice.Phrasef("%q is %q, a value that the fit did not learn from, so {within} has no mean to subtract; "+
				"leave the row out, or fit with rows of that value whose weight is above 0", c.Label, groupOf[i])
		}
		for k, j := range c.Columns {
			row[j] -= c.Means[g*len(c.Columns)+k]
		}
		return ""
	})
}

func (c *centering) width(columns int) int {
	return widthIf(allWithin(columns, c.Columns...) && len(c.Means) == len(c.Groups)*len(c.Columns) && vec.All(c.Means, vec.Finite), columns)
}

func (c *centering) rename(names []string) []string {
	for _, j := range c.Columns {
		names[j] += " within " + c.Label
	}
	return names
}
