package table

// This file finds the columns that the options name.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/notice"
)

// A request is what the options say about one column.
type request struct {
	label      bool
	drop       bool
	chosen     bool // as a feature,
	namedAlone bool // and by its own name or position, not by a glob or range; screening then leaves it alone
	tested     bool // by Where
	divisor    bool
	category   bool
	hadWords   bool // whether the fit had words here
}

// A test is a condition of Options.Where.
type test struct {
	Condition
	column int
	text   string
}

// requests are the options as they apply to the columns of one grid.
type requests struct {
	names    []string
	columns  []request
	tests    []test
	features []int // those that Needs.Like prescribes, in its order
}

// wishes returns the function by which a decoder learns which cells are needed as text, among them the
// keys of joins. If the columns stay as they are, it also refuses a misspelt name before the rows are read.
// In a table that is joined or reshaped, positions mean other columns, so no column is given up there.
func wishes(opt Options, keys []string, isJoined bool) grid.Wisher {
	return func(g *grid.Grid) error {
		reshaped := isJoined || opt.Transpose || opt.Pivot != ""
		asked, err := resolve(g, opt.withDefaults(g), nil)
		if err != nil && !reshaped && keys == nil {
			return err
		}
		for j, identifies := range identifiers(g) {
			r := asked.columns[j]
			g.Columns[j].Wish = grid.Wish{Text: r.label || r.tested || identifies && !r.drop, NoFeature: (r.label || r.drop) && !reshaped}
		}
		name, _, _ := strings.Cut(opt.Pivot, "=")
		for _, pattern := range slices.Concat(keys, opt.PivotKey, []string{name}) {
			for _, j := range expand(asked.names, pattern) {
				g.Columns[j].Wish.Text = true
			}
		}
		return nil
	}
}

// withDefaults fills in what the options leave open from their Needs, as far as that fits g.
func (o Options) withDefaults(g *grid.Grid) Options {
	if o.Columns == nil && o.Prefer != nil {
		if _, err := Match(g.Names(), o.Prefer); err == nil {
			o.Columns = o.Prefer
		}
	}
	if fit := o.Like; fit != nil {
		o.NA = slices.Concat(fit.NA, o.NA)
		o.MaxMissing = cmp.Or(o.MaxMissing, fit.MaxMissing)
		if fit.DropRows {
			o.Missing = cmp.Or(o.Missing, dropRows)
		}
	}
	o.Missing = cmp.Or(o.Missing, o.Fill)
	return o
}

// resolve applies the options to the columns of g. Where two disagree, the later one here wins. It
// applies all that it can even if it returns an error. Drop may name a column that a pivot has removed.
func resolve(g *grid.Grid, opt Options, removed []string) (*requests, error) {
	asked := &requests{names: g.Names(), columns: make([]request, len(g.Columns))}
	drop := slices.DeleteFunc(slices.Clone(opt.Drop), func(name string) bool { return named(asked.names, name) == nil && named(removed, name) != nil })
	var failure error
	for _, option := range []struct {
		name     notice.Phrase
		patterns []string
		mark     func(r *request, alone bool)
	}{
		{notice.Phrasef("{columns}: "), opt.Columns, (*request).choose},
		{"", opt.Features, func(r *request, _ bool) { r.choose(true) }},
		{notice.Phrasef("{categories}: "), opt.Categories, (*request).categorize},
		{notice.Phrasef("{labels}: "), opt.Labels, func(r *request, _ bool) { r.label = true }},
		{notice.Phrasef("{drop}: "), drop, func(r *request, _ bool) { r.label, r.drop = false, true }},
		{"", slices.Concat(opt.Keep, asked.present(opt.Aside)), func(r *request, _ bool) { r.label, r.drop = true, false }},
		{notice.Phrasef("{per}: "), asked.divisors(g, opt), func(r *request, _ bool) { r.divideBy() }},
	} {
		for _, pattern := range Rejoin(asked.names, option.patterns) {
			found, err := Match(asked.names, []string{pattern})
			if err != nil && failure == nil {
				failure = notice.Refusef(BadColumn, "%s%w", option.name, err)
			}
			for _, j := range found {
				option.mark(&asked.columns[j], len(found) == 1)
			}
		}
	}
	asked.carry(g, opt)
	return asked, cmp.Or(failure, asked.findTests(opt.Where), asked.findFeatures(g, opt.Like))
}

func (r *request) categorize(alone bool) {
	r.choose(alone)
	r.category = true
}

func (r *request) choose(alone bool) {
	r.chosen = true
	r.namedAlone = r.namedAlone || alone
}

func (r *request) divideBy() {
	r.choose(true)
	r.divisor = true
	r.drop = false
}

// present returns those of the names that are columns.
func (asked *requests) present(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(named(asked.names, name)) != 1 })
}

// divisors returns the Divisors that are meant as columns of g. In a bare array they count the
// features instead, and "sum" stands for a row's sum unless a column has that name.
func (asked *requests) divisors(g *grid.Grid, opt Options) []string {
	if g.Array && !g.Named {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(opt.Divisors), func(name string) bool { return name == "sum" && named(asked.names, name) == nil })
}

// carry makes labels of the columns in Needs.Carry, and of those that were labels in the fit.
func (asked *requests) carry(g *grid.Grid, opt Options) {
	prescribed := opt.features() != nil
	if prescribed && !g.Named { // the columns are told by position, which may differ from the fit's
		return
	}
	var names []string
	for _, pattern := range opt.Carry {
		if name, err := FindOne(asked.names, asked.names, pattern); err == nil {
			names = append(names, name)
		}
	}
	if opt.Like != nil {
		for _, label := range opt.Like.Labels {
			names = append(names, label.Name)
		}
	}
	for _, name := range asked.present(names) {
		r := &asked.columns[named(asked.names, name)[0]]
		switch {
		case r.category && !r.drop: // it becomes a label anyway if it holds words
		case prescribed:
			r.label = r.label || !r.drop
		case r.drop, opt.Columns != nil && !r.chosen:
			r.label, r.drop = true, false
		}
	}
}

func (asked *requests) findTests(conditions []string) (failure error) {
	for _, text := range conditions {
		condition, _ := ParseCondition(text) // Validate has passed it
		j, err := matchOne(asked.names, condition.Column)
		if err != nil {
			failure = cmp.Or[error](failure, notice.Refusef(BadColumn, "{where}: %w", err))
			continue
		}
		asked.columns[j].tested = true
		asked.tests = append(asked.tests, test{condition, j, text})
	}
	return failure
}

// matchOne is Match for a pattern that must name a single column.
func matchOne(names []string, pattern string) (int, error) {
	found, err := Match(names, []string{pattern})
	if err != nil {
		return 0, err
	}
	if len(found) > 1 {
		return 0, fmt.Errorf("%q names %d columns", pattern, len(found))
	}
	return found[0], nil
}

func (asked *requests) findFeatures(g *grid.Grid, like *Table) error {
	if like == nil {
		return nil
	}
	if !g.Named { // If it is as wide as the fit's input, it loses the same columns.
		for j := 0; j < len(g.Columns) && len(like.Used) == len(g.Columns); j++ {
			if r := &asked.columns[j]; !like.Used[j] && !r.drop {
				r.label = r.label || slices.ContainsFunc(like.Labels, func(l Label) bool { return l.Name == asked.names[j] })
				r.drop = !r.label
			}
		}
		return nil
	}
	index := make(map[string]int, len(asked.names))
	for j, name := range asked.names {
		index[name] = j
	}
	for _, name := range like.Names {
		j, found := index[name]
		if !found {
			var err error
			if j, err = Find(asked.names, name); err != nil {
				return notice.Refusef(BadColumn, "a column that the map was fitted on is missing: %w", err)
			}
		}
		asked.features = append(asked.features, j)
		asked.columns[j].choose(true)
		_, asked.columns[j].hadWords = like.Words[name]
	}
	return nil
}

// Rejoin puts together the names that a list was split in at their own commas.
func Rejoin(names, parts []string) (patterns []string) {
	const mostCommas = 8 // in one name
	for len(parts) > 0 {
		n := min(len(parts), 1+mostCommas)
		for n > 1 && !slices.Contains(names, strings.Join(parts[:n], ",")) {
			n--
		}
		patterns = append(patterns, strings.Join(parts[:n], ","))
		parts = parts[n:]
	}
	return patterns
}
