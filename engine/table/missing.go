package table

// This file applies the policy for missing cells.

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// incomplete returns the kept rows that have a hole in the given columns, and the columns that have one there.
func (d *draft) incomplete(among []int) (rows, columns []int) {
	columns = vec.Filter(among, func(j int) bool { return d.keptHoles(j) != nil })
	holes := d.holesByRow(columns)
	return d.keptRows(func(i int) bool { return holes[i] > 0 }), columns
}

// limitMissing leaves out the rows that lack more than Options.MaxMissing of their features.
func (d *draft) limitMissing() error {
	if d.opt.MaxMissing == 0 {
		return nil
	}
	const rounding = 1e-9 // keeps a row that lacks exactly the share
	holes, most := d.holesByRow(d.features), d.opt.MaxMissing*float64(len(d.features))+rounding
	rows := d.keptRows(func(i int) bool { return float64(holes[i]) > most })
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
		rows, _ := d.incomplete(d.features)
		if len(rows) == len(d.kept) {
			return notice.Refusef(MissingCells, "every row has a missing cell; try {max-missing} with {missing mean}, or {missing drop-columns}")
		}
		d.dropRows(rows, "a feature")
	case dropColumns:
		d.dropColumns()
	default:
		// In a column of categories, a missing cell is one more category. For new rows any column of words
		// passes, since only the recipe knows which were ordered, and it checks those itself.
		d.refuseMissing(d.incomplete(vec.Filter(d.features, func(j int) bool { return !d.asked[j].category && !d.asked[j].hadWords })))
	}
	return nil
}

// dropRows leaves out rows with missing cells. Its warning names any whole groups among them, since the
// other rows are then no fair sample, and a column that most of them lack.
func (d *draft) dropRows(rows []int, lack string) {
	if len(rows) == 0 {
		return
	}
	shared := ""
	if column, values, count := d.groupsWithin(rows); count > namedExamples {
		shared = fmt.Sprintf(" They include all %d whose %q is one of %s.", count, d.names[column], words.Quoted(values, namedItems))
	}
	lacking := func(j int) int {
		return vec.Count(d.cells.Columns[j].Holes, func(i int32) bool { return isAmong(rows, int(i)) })
	}
	worst := d.features[vec.Largest(len(d.features), 1, func(k int) float64 { return float64(lacking(d.features[k])) })[0]]
	if count := lacking(worst); len(rows) > namedExamples && 2*count > len(rows) {
		shared += fmt.Sprintf(" %d of them lack %q.", count, d.names[worst])
	}
	d.leaveOut(rows, notice.Warnf(DroppedRows, "Dropped %s of %d for lack of %s: %s.%s", words.Count(len(rows), "row"), len(d.kept), lack, d.listRows(rows), shared).About(rows, nil))
}

// groupsWithin returns the values of a label that several of the given rows have, and no other row
// that is kept. Of all labels it takes the one whose values cover most rows, which it counts. A value in
// under 1% of the given rows, as the key of a person or a moment is, makes no group.
func (d *draft) groupsWithin(rows []int) (column int, values []string, covered int) {
	others := d.keptRows(func(i int) bool { return !isAmong(rows, i) })
	for _, j := range d.labels() {
		cells := map[string]int{}
		for _, i := range rows {
			cells[d.cells.Text(i, j)]++
		}
		for _, i := range others {
			delete(cells, d.cells.Text(i, j))
		}
		maps.DeleteFunc(cells, func(_ string, n int) bool { return n < max(repeated, len(rows)/100) })
		count := vec.SumOf(slices.Collect(maps.Values(cells)), func(n int) int { return n })
		if count > covered || count == covered && len(cells) < len(values) {
			column, values, covered = j, slices.Sorted(maps.Keys(cells)), count
		}
	}
	return column, values, covered
}

func (d *draft) dropColumns() {
	switch _, columns := d.incomplete(d.features); {
	case columns == nil:
	case d.opt.features() != nil:
		d.add(notice.Refusef(MissingCells, "the map needs the columns with missing cells (%s); give {missing drop-rows}, mean or zero", words.Quoted(d.namesOf(columns), namedItems)))
	case len(columns) == len(d.features):
		d.add(notice.Refusef(MissingCells, "every column has a missing cell; try {missing drop-rows}"))
	default:
		for _, j := range columns {
			d.reasons[j] = "missing cells"
		}
		names := d.removeFeatures(columns)
		d.add(notice.Notef(DroppedColumns, "Dropped %s with missing cells: %s.", words.Count(len(names), "column"), words.Quoted(names, namedItems)).About(nil, names))
	}
}

// refuseMissing asks for a policy for the rows and columns that have missing cells, and says what each would cost.
func (d *draft) refuseMissing(rows, columns []int) {
	const smallLoss = 0.1 // Up to this share of the rows or columns, dropping them is suggested, and not filling.
	if rows == nil {
		return
	}
	cells := vec.SumOf(columns, func(j int) int { return len(d.keptHoles(j)) })
	first := columns[slices.IndexFunc(columns, func(j int) bool { return d.cells.Columns[j].IsHole(rows[0]) })]
	kinds := "empty, or a sign such as NA, NaN, Inf or -"
	if slices.ContainsFunc(d.notices, func(n *notice.Notice) bool { return n.Level == notice.Refusal && slices.Contains(n.Options, "na") }) {
		kinds = "if those above are counted"
	}
	choices, likeliest := "", fillMean
	offer := func(policy string, lost, of int) {
		if lost < of {
			choices += fmt.Sprintf("%s (loses %d of %d), ", policy, lost, of)
		}
		if likeliest == fillMean && float64(lost) <= smallLoss*float64(of) {
			likeliest = policy
		}
	}
	offer(dropRows, len(rows), len(d.kept))
	if d.opt.features() == nil {
		offer(dropColumns, len(columns), len(d.features))
	}
	remedy, choose := notice.Phrasef("{missing %s}", likeliest), notice.Phrasef("{max-missing}, {drop} or {where}")
	if likeliest == fillMean && d.opt.features() == nil {
		remedy = d.adviseFill(columns)
	}
	// Offices often give all variables for a whole population, and only some for its subgroups.
	j, complete, size := d.groupsWithin(d.keptRows(func(i int) bool { return !isAmong(rows, i) }))
	if likeliest == fillMean && len(complete) == 1 && float64(size) >= max(leastRows, smallLoss*float64(len(d.kept))) {
		remedy = d.where(j, "=", complete)
		choose = notice.Phrasef("%s, whose rows are all complete", remedy)
	}
	d.advise(remedy, notice.Refusef(MissingCells, "%s (%s), first at %s; give {missing} %smean or zero, or choose with %s",
		words.Count(cells, "missing cell"), kinds, d.cells.CellPlace(rows[0], first), choices, choose).About(nil, d.namesOf(columns)))
}

// adviseFill returns the options that fill missing cells, after leaving out the columns and then the rows
// that are over half empty. Filled in, those would map the pattern of the missing cells.
func (d *draft) adviseFill(incomplete []int) notice.Phrase {
	advice, rest := notice.Phrasef("{missing mean}"), d.features
	sparse := vec.Filter(incomplete, func(j int) bool { return 2*len(d.keptHoles(j)) > len(d.kept) && !d.asked[j].namedAlone })
	if sparse != nil && len(sparse) < len(rest) {
		advice += notice.Phrasef(" {drop %s}", d.columnsArgument(sparse))
		rest = vec.Filter(rest, func(j int) bool { return !isAmong(sparse, j) })
	}
	holes := d.holesByRow(rest)
	if lost := len(d.keptRows(func(i int) bool { return 2*int(holes[i]) > len(rest) })); lost > 0 && 2*lost < len(d.kept) && d.opt.MaxMissing == 0 {
		advice += notice.Phrasef(" {max-missing 50%%}")
	}
	return advice
}
