package table

// This file applies the policy for missing cells.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// missingCells are those without a number among the rows and features that are kept.
type missingCells struct {
	cells         int
	rows, columns []int // that have any
}

func (d *draft) findMissing(columns []int) missingCells {
	var found missingCells
	for _, j := range columns {
		if holes := d.keptHoles(j); len(holes) > 0 {
			found.cells += len(holes)
			found.columns = append(found.columns, j)
		}
	}
	if found.cells > 0 {
		holes := d.holesByRow(found.columns)
		found.rows = slices.DeleteFunc(slices.Clone(d.kept), func(i int) bool { return holes[i] == 0 })
	}
	return found
}

// handleMissing applies the policy to the features' cells that still have no number. Filling is left
// to the recipe, which does it after dividing, and does the same for new rows.
func (d *draft) handleMissing() error {
	switch d.opt.Missing {
	case fillMean, fillZero:
	case dropRows:
		d.dropRows(d.findMissing(d.features))
	case dropColumns:
		d.dropColumns(d.findMissing(d.features))
	default: // no answer to a question with categories is an answer of its own
		d.refuseMissing(d.findMissing(slices.DeleteFunc(slices.Clone(d.features), d.isCategory)))
	}
	return nil
}

// isCategory reports whether column j has unordered answers. For new rows, the recipe knows better.
func (d *draft) isCategory(j int) bool {
	return d.asked.columns[j].category || d.asked.columns[j].worded
}

func (d *draft) dropRows(found missingCells) {
	switch len(found.rows) {
	case 0:
	case len(d.kept):
		d.add(notice.Refusef(MissingCells, "every row has a missing cell; try {missing drop-columns}, or {drop} for the emptiest columns"))
	default:
		d.leaveOut(found.rows, notice.Warnf(DroppedRows, "Dropped %s with missing cells, of %d: %s.%s",
			words.Count(len(found.rows), "row"), len(d.kept), d.listRows(found.rows), d.whatIsShared(found)))
	}
}

// whatIsShared tells of whole groups that go with the incomplete rows, since the rest are then no fair
// sample, and of a column that alone costs most of them.
func (d *draft) whatIsShared(found missingCells) string {
	if len(found.rows) <= namedRows {
		return ""
	}
	shared := ""
	if lost := d.selectAmong(found.rows, 1); lost.rows >= leastSelected {
		shared = fmt.Sprintf(" They include all %d whose %q is %s.", lost.rows, d.asked.names[lost.column], strings.ReplaceAll(words.Quoted(lost.values, mostSelected), `" and "`, `" or "`))
	}
	worst := slices.MaxFunc(found.columns, func(a, b int) int { return len(d.keptHoles(a)) - len(d.keptHoles(b)) })
	if lacking := len(d.keptHoles(worst)); 2*lacking > len(found.rows) {
		shared += fmt.Sprintf(" %d of them lack %q.", lacking, d.asked.names[worst])
	}
	return shared
}

func (d *draft) dropColumns(found missingCells) {
	names := d.names(found.columns)
	switch {
	case found.cells == 0:
	case d.opt.features() != nil:
		d.add(notice.Refusef(MissingCells, "the map needs the columns with missing cells (%s); give {missing drop-rows}, mean or zero", words.Quoted(names, namedItems)))
	case len(names) == len(d.features):
		d.add(notice.Refusef(MissingCells, "every column has a missing cell; try {missing drop-rows}"))
	default:
		for _, j := range found.columns {
			d.reasons[j] = "missing cells"
		}
		d.removeFeatures(found.columns)
		d.add(notice.Notef(DroppedColumns, "Dropped %s with missing cells: %s.", words.Count(len(names), "column"), words.Quoted(names, namedItems)).About(nil, names))
	}
}

// bearableLoss is the share of the rows or columns up to which dropping them is suggested, and not filling.
const bearableLoss = 0.1

// refuseMissing asks for a policy, and says what each would cost.
func (d *draft) refuseMissing(found missingCells) {
	if found.cells == 0 {
		return
	}
	row := found.rows[0]
	column := found.columns[slices.IndexFunc(found.columns, func(j int) bool { return d.cells.Columns[j].IsHole(row) })]
	kinds := "empty, or a sign such as NA, NaN, Inf or -"
	if slices.ContainsFunc(d.notices, func(n *notice.Notice) bool { return n.Level == notice.Refusal && slices.Contains(n.Options, "na") }) {
		kinds = "if those above are counted"
	}
	choices := ""
	if len(found.rows) < len(d.kept) {
		choices += fmt.Sprintf("drop-rows (loses %d of %d), ", len(found.rows), len(d.kept))
	}
	mayDropColumns := len(found.columns) < len(d.features) && d.opt.features() == nil
	if mayDropColumns {
		choices += fmt.Sprintf("drop-columns (loses %d of %d), ", len(found.columns), len(d.features))
	}
	remedy, choose := notice.Phrasef("{missing mean}"), notice.Phrasef("{where} or {columns}")
	switch complete := d.selectComplete(found); {
	case complete != "":
		remedy, choose = complete, notice.Phrasef("%s, whose rows are all complete", complete)
	case float64(len(found.rows)) <= bearableLoss*float64(len(d.kept)):
		remedy = notice.Phrasef("{missing drop-rows}")
	case mayDropColumns && float64(len(found.columns)) <= bearableLoss*float64(len(d.features)):
		remedy = notice.Phrasef("{missing drop-columns}")
	}
	d.advise(remedy, notice.Refusef(MissingCells, "%s (%s), first at %s; give {missing} %smean or zero, or choose with %s",
		words.Count(found.cells, "missing cell"), kinds, d.cells.CellPlace(row, column), choices, choose).About(nil, d.names(found.columns)))
}

// overAll matches what offices call the group that comprises the others.
var overAll = regexp.MustCompile(`(?i)^(tot|total|_?t|all|both|both sexes|insgesamt)$`)

// selectComplete returns a condition that keeps only complete rows, if one value of a label has no
// others and is the total over subgroups, or is the only value with complete rows.
func (d *draft) selectComplete(found missingCells) notice.Phrase {
	rows := slices.DeleteFunc(slices.Clone(d.kept), func(i int) bool { return isAmong(found.rows, i) })
	if len(rows) < leastRows || float64(len(found.rows)) <= bearableLoss*float64(len(d.kept)) {
		return ""
	}
	complete := d.selectAmong(rows, 1)
	if k := slices.IndexFunc(complete.values, overAll.MatchString); k >= 0 {
		return d.where(complete.column, "=", complete.values[k:k+1])
	}
	if complete.rows == len(rows) && len(complete.values) == 1 {
		return d.where(complete.column, "=", complete.values)
	}
	return ""
}
