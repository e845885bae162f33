package table

// This file finds the columns that the options name.

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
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

// hints returns the function by which a decoder learns which cells are needed as text, among them the
// keys of joins. If the columns stay as they are, it also refuses a misspelt name before the rows are read.
// In a table that is joined or reshaped, positions mean other columns, so no column is given up there.
func hints(ctx context.Context, opt Options, keys []string, isJoined bool) grid.Hinter {
	return func(g *grid.Grid) error {
		reshaped := isJoined || opt.Transpose || opt.Pivot != ""
		d, err := newDraft(ctx, g, opt)
		if err != nil && !reshaped && keys == nil {
			return err
		}
		for j, identifies := range identifiers(g) {
			r := d.asked[j]
			g.Columns[j].Hint = grid.Hint{Text: r.label || r.tested || identifies && !r.drop, NoFeature: (r.label || r.drop) && !reshaped}
		}
		name, _, _ := strings.Cut(opt.Pivot, "=")
		for _, pattern := range slices.Concat(keys, opt.PivotKey, []string{name}) {
			for _, j := range lookup.Expand(d.names, pattern) {
				g.Columns[j].Hint.Text = true
			}
		}
		return nil
	}
}

// resolve applies the options to the columns, and returns the first error. Where two options disagree,
// the later one here wins.
func (d *draft) resolve() error {
	opt := d.opt
	// In a bare array divisors count the features, and "sum" is a row's sum unless a column has that name.
	divisors := vec.Filter(opt.Divisors, func(name string) bool {
		return (d.cells.Named || !d.cells.Array) && (name != "sum" || lookup.Named(d.names, name) != nil)
	})
	choose := func(r *request, alone bool) { r.chosen, r.namedAlone = true, r.namedAlone || alone }
	failure := cmp.Or(
		d.apply(notice.Phrasef("{columns}: "), opt.Columns, choose),
		d.apply("", opt.Features, func(r *request, _ bool) { choose(r, true) }),
		d.apply(notice.Phrasef("{categories}: "), opt.Categories, func(r *request, alone bool) { choose(r, alone); r.category = true }),
		d.apply(notice.Phrasef("{labels}: "), opt.Labels, func(r *request, _ bool) { r.label = true }),
		d.apply(notice.Phrasef("{drop}: "), opt.Drop, func(r *request, _ bool) { r.label, r.drop = false, true }),
		d.apply("", slices.Concat(opt.Keep, vec.Filter(opt.Aside, d.hasColumn)), func(r *request, _ bool) { r.label, r.drop = true, false }),
		d.apply(notice.Phrasef("{per}: "), divisors, func(r *request, _ bool) { choose(r, true); r.divisor, r.drop = true, false }),
	)
	d.carry()
	for _, text := range opt.Where {
		condition, _ := ParseCondition(text) // Validate has passed it.
		if j, err := lookup.MatchOne(d.names, condition.Column); err != nil {
			failure = cmp.Or[error](failure, notice.Refusef(BadColumn, "{where}: %w", err))
		} else {
			d.asked[j].tested = true
			d.tests = append(d.tests, test{condition, j, text})
		}
	}
	return cmp.Or(failure, d.followFit())
}

// apply changes the request of each column that an option names. Alone says that its pattern names no other.
func (d *draft) apply(option notice.Phrase, patterns []string, change func(r *request, alone bool)) (failure error) {
	for _, pattern := range lookup.Rejoin(d.names, patterns) {
		found, err := lookup.Match(d.names, []string{pattern})
		if err != nil && failure == nil {
			failure = notice.Refusef(BadColumn, "%s%w", option, err)
		}
		for _, j := range found {
			change(&d.asked[j], len(found) == 1)
		}
	}
	return failure
}

func (d *draft) hasColumn(name string) bool { return len(lookup.Named(d.names, name)) == 1 }

// carry makes labels of the columns in Needs.Carry, and of those that were labels in the fit.
func (d *draft) carry() {
	prescribed := d.opt.features() != nil
	if prescribed && !d.cells.Named { // The columns are told by position, which may differ from the fit's.
		return
	}
	var names []string
	for _, pattern := range d.opt.Carry {
		if name, err := lookup.FindOne(d.names, d.names, pattern); err == nil {
			names = append(names, name)
		}
	}
	if d.opt.Like != nil {
		names = append(names, labelNames(d.opt.Like.Labels)...)
	}
	for _, name := range vec.Filter(names, d.hasColumn) {
		switch r := &d.asked[lookup.Locate(d.names, name)]; {
		case r.category && !r.drop: // It becomes a label anyway if it holds words.
		case prescribed:
			r.label = r.label || !r.drop
		case r.drop, d.opt.Columns != nil && !r.chosen:
			r.label, r.drop = true, false
		}
	}
}

// followFit chooses the features of Needs.Like, in its order.
func (d *draft) followFit() error {
	fit := d.opt.Like
	if fit == nil {
		return nil
	}
	if !d.cells.Named { // If the input is as wide as the fit's, it loses the same columns.
		for j := 0; j < len(d.names) && len(fit.Used) == len(d.names); j++ {
			if r := &d.asked[j]; !fit.Used[j] && !r.drop {
				r.label = r.label || slices.Contains(labelNames(fit.Labels), d.names[j])
				r.drop = !r.label
			}
		}
		return nil
	}
	columns, err := lookup.FindAll(d.names, fit.Names)
	if err != nil {
		return notice.Refusef(BadColumn, "a column that the map was fitted on is missing: %w", err)
	}
	for k, j := range columns {
		d.features = append(d.features, j)
		d.asked[j].chosen, d.asked[j].namedAlone = true, true
		_, d.asked[j].hadWords = fit.Words[fit.Names[k]]
	}
	return nil
}
