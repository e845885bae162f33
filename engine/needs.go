package engine

import (
	"cmp"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
)

// Needs returns what a fit with these options asks of the columns of its table, for the options
// of files.Read and table.Screen. With it, a column that an option names is read as that option
// needs it, even if it would otherwise be left out or be a label.
func (o Options) Needs() table.Needs {
	p := o.Prepare
	needs := table.Needs{Divisors: p.Divisors(), Features: p.PeriodicColumns(), Categories: p.Categories, Levels: p.Levels, Fill: string(p.Fill)}
	needs.Keep = vec.Filter([]string{o.Directed, o.RowWeightsColumn, p.Within}, func(column string) bool { return column != "" })
	if o.Orient != "" {
		needs.Carry = []string{o.Orient}
	}
	return needs
}

// Needs returns what Transform asks of the columns of new rows, for the options of files.Read and
// table.Screen: that they are read as those of the fit were.
func (m *Map) Needs() table.Needs {
	opt := m.options.Options
	opt.RowWeightsColumn = "" // New rows need no weights.
	fit := opt.Needs()
	needs := table.Needs{Like: m.Table(), Levels: fit.Levels, Fill: fit.Fill, Keep: fit.Keep}
	if t := needs.Like; t != nil {
		needs.Fill = cmp.Or(needs.Fill, t.Fill)
	}
	return needs
}
