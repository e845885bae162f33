package inverted

// This file finds a query's neighbours among the rows that share no column with it.

import (
	"cmp"
	"context"
	"slices"

	"github.com/diffmap/diffmap/knn/internal/search"
)

const (
	// lengthError bounds the relative error of |q|² + |x|² as a squared distance, for each column.
	lengthError = 0x1p-50
	// sameLength is the relative difference within which rows of one length may lie through rounding.
	// It is far below the ratio of a tie.
	sameLength = 1e-12
	// bridgeTie is how many rows of a tie are proposed for a bridge, which needs only one.
	bridgeTie = 16
)

// addUnshared adds the rows that are wanted though they share no column with the query, so that
// d² = |q|² + |x|². It takes the shortest in growing batches, each of which lowers the limit.
func (f *finder) addUnshared() {
	ix := f.index
	isWithin := func(place int) bool {
		return place < len(ix.order) && f.square+ix.squares[place] <= (f.limit+underflow)*ix.rounding
	}
	var rows []int32
	batch := max(f.request.Rule.K, bridgeTie)
	for place := 0; isWithin(place) && !f.isHugeTie(f.square+ix.squares[place]); batch *= 2 {
		rows = rows[:0]
		for ; len(rows) < batch && isWithin(place); place++ {
			if row := ix.order[place]; !f.isOwnPiece(row) {
				rows = append(rows, row)
			}
		}
		f.add(rows)
	}
	rows = rows[:0]
	for _, n := range f.reaches.wide {
		if n.Dist2 < f.square {
			break
		}
		rows = append(rows, n.Row)
	}
	f.add(rows)
}

// isHugeTie reports whether the found rows prove a huge tie, to which rows from a squared distance
// on can only add. Under the cosine, all rows that share no column with the query are one tie.
func (f *finder) isHugeTie(from float64) bool {
	found, longest := f.selector.Found, f.request.Rule.MaxLength
	if f.request.Pieces != nil {
		longest = bridgeTie
	}
	if longest == 0 || len(found) <= longest {
		return false
	}
	reach2 := f.request.Rule.Reach(found)
	return reach2 > 0 && found[longest].Dist2 <= reach2*search.Tie && from >= reach2*(1-sameLength)
}

// add measures those of the rows that have not been found yet, and narrows the list.
func (f *finder) add(rows []int32) {
	if len(rows) == 0 {
		return
	}
	if f.isFound == nil {
		f.isFound = make([]bool, len(f.index.order))
	}
	s, earlier := f.selector, len(f.selector.Found)
	for _, n := range s.Found {
		f.isFound[n.Row] = true
	}
	for _, row := range rows {
		if !f.isFound[row] {
			s.Found = append(s.Found, search.Neighbor{Row: row})
		}
	}
	for _, n := range s.Found[:earlier] {
		f.isFound[n.Row] = false
	}
	f.meter.Measure(f.query, s.Found[earlier:])
	f.narrow()
}

// reaches says which rows want a query for their own sake, under Rule.Reach2.
type reaches struct {
	ofTile []float64 // the greatest squared reach in each tile; 0 if rows have none
	// wide lists the rows that may reach a query with which they share no column. Dist2 is the
	// greatest |q|² of such a query, and descends.
	wide []search.Neighbor
}

func (rs *reaches) set(ctx context.Context, ix *Index, r *search.Request) error {
	*rs = reaches{ofTile: make([]float64, len(ix.tiles)), wide: rs.wide[:0]}
	if r.Rule.Reach2 == nil {
		return nil
	}
	querySquares, err := perRow(ctx, r.Queries, r.Threads, squaredLength)
	if err != nil {
		return err
	}
	shortest := slices.Min(querySquares)
	for k, t := range ix.tiles {
		for place := t.Lo; place < t.Hi; place++ {
			row := ix.order[place]
			reach2 := reachOf(&r.Rule, row)
			rs.ofTile[k] = max(rs.ofTile[k], reach2)
			if spare := (reach2+underflow)*ix.rounding - ix.squares[place]; spare >= shortest {
				rs.wide = append(rs.wide, search.Neighbor{Dist2: spare, Row: row})
			}
		}
	}
	slices.SortFunc(rs.wide, func(a, b search.Neighbor) int { return cmp.Compare(b.Dist2, a.Dist2) })
	return nil
}
