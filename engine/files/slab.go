package files

import "github.com/diffmap/diffmap/internal/pages"

// A slab deals out consecutive pieces of one allocation. If it holds all blocks of a grid, the
// features are gathered in place, which saves taking as much memory again.
type slab struct {
	memory  []float64
	used    int
	spilled bool // whether some block lies elsewhere
}

// newSlab makes room for the cells that are expected; what is never touched costs nothing. It
// stakes no more than 4 GiB on that.
func newSlab(cells float64) slab {
	if 0 < cells && cells < 1<<29 {
		return slab{memory: pages.Make[float64](int(cells))}
	}
	return slab{}
}

// take returns an empty slice with the given capacity.
func (s *slab) take(cells int) []float64 {
	if s.used+cells > len(s.memory) {
		s.spilled = true
		return pages.Make[float64](cells)[:0]
	}
	s.used += cells
	return s.memory[s.used-cells : s.used-cells : s.used]
}
