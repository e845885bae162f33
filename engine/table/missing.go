package table

// This file applies the policy for missing cells.

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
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

// limitMissing leaves out the rows that lack more than Options.MaxMissing of their features.
func (d *draft) limitMissing() error {
	if d.opt.MaxMissing == 0 {
		return nil
	}
	const rounding = 1e-9 // keeps a row that lacks exactly the share
	holes, most := d.holesByRow(d.features), d.opt.MaxMissing*float64(len(d.features))+rounding
	rows := slices.DeleteFunc(slices.Clone(d.kept), func(i int) bool { return float64(holes[i]) <= most })
	if len(rows) == len(d.kept) {
		return notice.Refusef(MissingCells, "{max-missing} leaves no row; raise it, or {drop} the emptiest columns")
	}
	d.dropRows(rows, fmt.Sprintf("over %g%% of their features", math.Round(1e4*d.opt.MaxMissing)/100))
	return nil
}

// handleMissing applies the policy to the features' cells that still have no number. Filling is left
// to the recipe, which does it after dividing, and does the same for new rows.
func (d *draft) handleMissing() error {
	switch d.opt.Missing {
	case fillMean, fillZero:
	case dropRows:
		found := d.findMissing(d.features)
		if len(found.rows) == len(d.kept) {
			return notice.Refusef(MissingCells, "every row has a missing cell; try {max-missing} with {missing mean}, or {missing drop-columns}")
		}
		d.dropRows(found.rows, "a feature")
	case dropColumns:
		d.dropColumns(d.findMissing(d.features))
	default: // In a column of categories, a missing cell is one more category.
		d.refuseMissing(d.findMissing(slices.DeleteFunc(slices.Clone(d.features), d.isCategory)))
	}
	return nil
}

// isCategory reports whether column j has unordered answers. For new rows any column of words counts,
// since only the recipe knows which were ordered, and it checks those itself.
func (d *draft) isCategory(j int) bool {
	return d.asked.columns[j].category || d.asked.columns[j].hadWords
}

// dropRows leaves out rows for what they lack. It tells of whole groups that go with them, since the
// rest are then no fair sample, and of a column that most of them lack.
func (d *draft) dropRows(rows []int, lack string) {
	if len(rows) == 0 {
		return
	}
	shared := ""
	if column, values, count := d.groupsWithin(rows); count > namedRows {
		shared = fmt.Sprintf(" They include all %d whose %q is one of %s.", count, d.asked.names[column], words.Quoted(values, namedItems))
	}
	lacking := func(j int) int {
		return len(slices.DeleteFunc(d.keptHoles(j), func(i int32) bool { return !isAmong(rows, int(i)) }))
	}
	worst := d.features[vec.Largest(len(d.features), 1, func(k int) float64 { return float64(lacking(d.features[k])) })[0]]
	if count := lacking(worst); len(rows) > namedRows && 2*count > len(rows) {
		shared += fmt.Sprintf(" %d of them lack %q.", count, d.asked.names[worst])
	}
	d.leaveOut(rows, notice.Warnf(DroppedRows, "Dropped %s of %d for lack of %s: %s.%s", words.Count(len(rows), "row"), len(d.kept), lack, d.listRows(rows), shared).About(rows, nil))
}

// groupsWithin returns the values of a label that occur in several of the given rows, and in no other
// row that is kept. Of all labels it takes the one whose values cover most rows, which it counts.
func (d *draft) groupsWithin(rows []int) (column int, values []string, covered int) {
	for _, j := range d.labels() {
		cells := map[string]int{}
		for _, i := range rows {
			cells[d.cells.Text(i, j)]++
		}
		for _, i := range d.kept {
			if !isAmong(rows, i) {
				delete(cells, d.cells.Text(i, j))
			}
		}
		maps.DeleteFunc(cells, func(_ string, count int) bool { return count < repeated })
		total := 0
		for _, count := range cells {
			total += count
		}
		if total > covered || total == covered && len(cells) < len(values) {
			column, values, covered = j, slices.Sorted(maps.Keys(cells)), total
		}
	}
	return column, values, covered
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

// smallLoss is the share of the rows or columns up to which dropping them is suggested, and not filling.
const smallLoss = 0.1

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
	case float64(len(found.rows)) <= smallLoss*float64(len(d.kept)):
		remedy = notice.Phrasef("{missing drop-rows}")
	case mayDropColumns && float64(len(found.columns)) <= smallLoss*float64(len(d.features)):
		remedy = notice.Phrasef("{missing drop-columns}")
	}
	d.advise(remedy, notice.Refusef(MissingCells, "%s (%s), first at %s; give {missing} %smean or zero, or choose with %s",
		words.Count(found.cells, "missing cell"), kinds, d.cells.CellPlace(row, column), choices, choose).About(nil, d.names(found.columns)))
}

// totalGroup matches what offices call the group that comprises the others.
var totalGroup = regexp.MustCompile(`(?i)^(tot|total|_?t|all|both|both sexes|insgesamt)$`)

// selectComplete returns a condition that keeps only complete rows, if one value of a label has no
// others and is the total over subgroups, or is the only value with complete rows.
func (d *draft) selectComplete(found missingCells) notice.Phrase {
	rows := slices.DeleteFunc(slices.Clone(d.kept), func(i int) bool { return isAmong(found.rows, i) })
	if len(rows) < leastRows || float64(len(found.rows)) <= smallLoss*float64(len(d.kept)) {
		return ""
	}
	column, values, covered := d.groupsWithin(rows)
	if k := slices.IndexFunc(values, totalGroup.MatchString); k >= 0 {
		return d.where(column, "=", values[k:k+1])
	}
	if covered == len(rows) && len(values) == 1 {
		return d.where(column, "=", values)
	}
	return ""
}
