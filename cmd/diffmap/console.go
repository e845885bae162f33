package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

// A console is standard error: a progress bar while the work runs, then the closing lines.
type console struct {
	quiet bool

	bars  *mpb.Progress
	bar   *mpb.Bar
	stage string
}

func (c *console) showsProgress() bool { return !c.quiet && term.IsTerminal(int(os.Stderr.Fd())) }

// progress moves the bar of the current stage. A total of 0 is unknown.
func (c *console) progress(stage string, done, total int64) {
	if c.bars == nil {
		c.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40), mpb.WithRefreshRate(100*time.Millisecond))
	}
	if stage != c.stage {
		if c.bar != nil {
			c.bar.Abort(true)
		}
		c.stage = stage
		c.bar = c.bars.AddBar(0,
			mpb.PrependDecorators(decor.Name(stage, decor.WC{W: 11, C: decor.DindentRight})),
			mpb.AppendDecorators(decor.Percentage(decor.WCSyncSpace), decor.Elapsed(decor.ET_STYLE_GO, decor.WCSyncSpace)))
	}
	if total > 0 {
		c.bar.SetTotal(total, false)
		c.bar.SetCurrent(done)
	}
}

func (c *console) stopProgress() {
	if c.bars != nil {
		c.bar.Abort(true)
		c.bars.Wait()
		c.bars, c.bar, c.stage = nil, nil, ""
	}
}

// say prints one closing line under a heading, unless the console is quiet.
func (c *console) say(heading, format string, args ...any) {
	if !c.quiet {
		c.print(heading, fmt.Sprintf(format, args...))
	}
}

func (c *console) print(heading, text string) {
	c.stopProgress()
	fmt.Fprintf(os.Stderr, "%-9s %s\n", heading+":", printable(text))
}

// remark prints notes and then warnings. A quiet console keeps the warnings, and what says that rows are lost.
func (c *console) remark(notices notice.List) {
	worded := notices.For(caller)
	if caller == notice.Python {
		printAsData(worded...)
		return
	}
	for _, n := range condense(worded, notice.Note) {
		if !c.quiet || n.Code == table.DroppedRows {
			c.print("Note", n.Text)
		}
	}
	for _, n := range condense(worded, notice.Warning) {
		c.print("Warning", n.Text)
	}
}

// condense returns the notices of one level, each once. Of many with one code it keeps the first, which counts the rest.
func condense(notices notice.List, level notice.Level) (kept notice.List) {
	const mostOfAKind = 3
	var distinct notice.List
	kinds := map[notice.Code]notice.List{}
	for _, n := range notices {
		if n.Level == level && !slices.ContainsFunc(kinds[n.Code], func(told *notice.Notice) bool { return told.Text == n.Text }) {
			distinct, kinds[n.Code] = append(distinct, n), append(kinds[n.Code], n)
		}
	}
	for _, n := range distinct {
		switch kind := kinds[n.Code]; {
		case len(kind) <= mostOfAKind || n.Code == notice.Code(level): // The sentences of old models have no kind.
			kept = append(kept, n)
		case n == kind[0]:
			var columns []string
			for _, other := range kind[1:] {
				columns = append(columns, other.Columns...)
			}
			first := *n
			first.Text += fmt.Sprintf(" There are %d more like this", len(kind)-1)
			if columns != nil {
				first.Text += ", on " + words.Quoted(columns, mostOfAKind)
			}
			first.Text += "; --summary has all."
			kept = append(kept, &first)
		}
	}
	return kept
}

// printable keeps text from a user's file from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

// shownWidth is the most characters of a column's name, or of its description, in a list of columns.
const shownWidth = 40

// oneLine shortens a column's name for such a list.
func oneLine(name string) string {
	return words.Elide(strings.Join(strings.Fields(name), " "), shownWidth)
}

// describe prints which columns and settings made a map, and what to know about it.
func (c *console) describe(s engine.Summary) {
	c.say("Rows", "%s", describeRows(s))
	if s.Columns > 0 {
		c.say("Features", "%s", describeFeatures(s))
	}
	if s.Explained != nil {
		percent := floats.ScaleTo(make([]float64, len(s.Explained)), 100, s.Explained)
		c.say("PCA", "explains %.1f%% of the variance: %s", floats.Sum(percent), list("%.1f%%", percent))
	}
	if s.Gaps != nil {
		c.say("Graph", "%s", describeGraph(s))
		c.say("Gaps", "1 − λ = %s", list("%.4g", s.Gaps))
	}
	if s.Rates != nil {
		c.say("Rates", "%s", list("%.4g", s.Rates))
	}
	if drivers := describeDrivers(s); drivers != nil {
		c.say("Drivers", "%s", drivers)
	}
	c.remark(s.Notices)
}

// describeAgain is describe for a saved map. It leaves out the details and the notes that the fit has
// printed, which would bury the new ones, and repeats the fit's warnings.
func (c *console) describeAgain(s engine.Summary, known notice.List) {
	c.say("Rows", "%s", describeRows(s))
	if s.Gaps != nil {
		c.say("Graph", "%s", describeGraph(s))
	}
	told := known.Texts(notice.Note)
	c.remark(slices.DeleteFunc(slices.Clone(s.Notices), func(n *notice.Notice) bool { return slices.Contains(told, n.Text) }))
}

// clauses make up one closing line.
type clauses []string

func (c *clauses) addIf(holds bool, format string, args ...any) {
	if holds {
		*c = append(*c, fmt.Sprintf(format, args...))
	}
}

func (c clauses) String() string { return strings.Join(c, ", ") }

func describeRows(s engine.Summary) clauses {
	c := clauses{fmt.Sprint(s.Rows)}
	if s.DistinctRows < s.Rows {
		c[0] += fmt.Sprintf(" (%d distinct)", s.DistinctRows)
	}
	c.addIf(s.Weighted, "weighted")
	return c
}

func describeFeatures(s engine.Summary) clauses {
	c, p := clauses{fmt.Sprint(s.Columns)}, s.Prepare
	if s.ColumnNames != nil {
		var names []string
		for _, name := range s.ColumnNames {
			names = append(names, oneLine(name))
		}
		c[0] = fmt.Sprintf("%d (%s)", len(names), list("%s", names))
		if s.Columns > len(names) {
			c[0] += fmt.Sprintf(" as %d variables", s.Columns)
		}
	}
	c.addIf(p.Divisors() != nil, "per %s", words.Abridged(p.Divisors()))
	for _, transform := range p.Apply {
		c = append(c, string(transform.Function))
	}
	c.addIf(p.Within != "", "within %s", p.Within)
	c.addIf(p.Clip > 0, "clipped at ±%g", p.Clip)
	c.addIf(true, "scale %s", cmp.Or(p.Scale, prepare.None))
	c.addIf(p.Weights != nil, "columns weighted")
	c.addIf(p.Whiten, "whitened")
	c.addIf(p.Metric.Angular(), "metric %s", p.Metric)
	return c
}

// describeDrivers names the variable that accounts for most of dc1, and of dc2.
func describeDrivers(s engine.Summary) (c clauses) {
	const negligible = 0.05 // Below this R², the best variable would be taken for a driver that it is not.
	for _, d := range s.Drivers {
		name := oneLine(d.Variable)
		if d.R2 < negligible {
			name = "no variable"
		} else if s.ColumnNames == nil {
			name = "column " + name
		}
		c.addIf(d.Variable != "", "%s for %s (R² %.2f)", name, d.Component, d.R2)
	}
	return c
}

func describeGraph(s engine.Summary) (c clauses) {
	c.addIf(s.Neighbors > 0, "N = %d", s.Neighbors)
	c.addIf(s.Share > 0, "%s of the rows", words.Percent(s.Share))
	c.addIf(s.Landmarks > 0, "estimated from %d landmarks", s.Landmarks)
	c.addIf(s.Radius > 0, "radius %g", s.Radius)
	c.addIf(s.Epsilon != nil, "ε = %v", s.Epsilon)
	c.addIf(s.Epsilon == nil && s.Kernel != "", "%s kernel", s.Kernel)
	c.addIf(s.Directed != "", "directed by %s", s.Directed)
	return append(c, fmt.Sprintf("α = %g, t = %g, edges: %d", s.Alpha, s.Time, s.Edges))
}

// list formats the first few items and the last.
func list[T any](format string, items []T) string {
	const shown = 5
	var c clauses
	for i, item := range items {
		c.addIf(i == shown && i < len(items)-1, "…")
		c.addIf(i < shown || i == len(items)-1, format, item)
	}
	return c.String()
}
