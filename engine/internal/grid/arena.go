package grid

import "github.com/diffmap/diffmap/internal/pages"

// An Arena hands out consecutive pieces of one allocation. If it holds all blocks of a grid, the
// features are gathered in place, which saves taking as much memory again. Without it, a whole run on
// the census from CSV takes over 20% more CPU time, all of it in page faults.
type Arena struct {
	memory  []float64
	used    int
	spilled bool // whether some block lies elsewhere
}

// maxArena is the most cells, 4 GiB of them, that are allocated on an estimate alone.
const maxArena = 1 << 29

// NewArena makes room for the cells that are expected. What is never touched costs nothing.
func NewArena(cells float64) Arena {
	if 0 < cells && cells < maxArena {
		return Arena{memory: pages.Make[float64](int(cells))}
	}
	return Arena{}
}

// Take returns an empty slice with the given capacity.
func (a *Arena) Take(cells int) []float64 {
	if a.used+cells > len(a.memory) {
		a.Spill()
		return pages.Make[float64](cells)[:0]
	}
	start := a.used
	a.used += cells
	return a.memory[start:start:a.used]
}

// Spill records that a block does not lie in the arena, as when it has outgrown what it took.
func (a *Arena) Spill() { a.spilled = true }
