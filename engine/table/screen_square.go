package table

import "github.com/diffmap/diffmap/engine/notice"

// checkSquare warns of a table that looks like the distances between its rows: it is square, its
// diagonal is zero, and its first row is its first column.
func (d *draft) checkSquare() error {
	if len(d.kept) != len(d.features) || len(d.kept) <= repeated || d.cells.IsSparse() || d.opt.Like != nil {
		return nil
	}
	for k, i := range d.kept {
		first := d.cells.Value(i, d.features[0])
		if d.cells.Value(i, d.features[k]) != 0 || first != d.cells.Value(d.kept[0], d.features[k]) {
			return nil
		}
	}
	remedy := notice.Phrasef("{distances}")
	d.advise(remedy, notice.Warnf(SquareTable, "The table is square and symmetric, with zeros on its diagonal. If it holds distances, give %s; if the weights of a network, {graph}.", remedy))
	return nil
}
