package engine

import "github.com/diffmap/diffmap/engine/internal/vec"

// DistinctRows groups the rows that are equal once prepared. The groups are in the order of a hash of
// their cells, so a sample that is drawn by place in this list does not depend on the order of the table.
func (s *Space) DistinctRows() [][]int32 {
	return vec.Members(s.searcher.Rows.Point, s.searcher.Rows.Copies)
}
