package kernel

import (
	"fmt"

	"github.com/diffmap/diffmap/engine/notice"
)

// A Handle lets the engine's other packages reach the kernel behind the public type that embeds it.
type Handle struct{ kernel *Kernel }

// Handle returns the handle of a kernel.
func (k *Kernel) Handle() Handle { return Handle{k} }

func (h Handle) behind() *Kernel { return h.kernel }

// Of returns the kernel behind an engine.Walk, or nil for that of a landmark map.
func Of(walk interface{ behind() *Kernel }) *Kernel { return walk.behind() }

// OnLandmarks is the code of [ErrLandmarks].
const OnLandmarks notice.Code = "needs_exact_map"

// ErrLandmarks refuses work that needs the graph of all rows.
var ErrLandmarks error = notice.Refusef(OnLandmarks, "the map was estimated from landmarks, so it has no graph of all rows: fit it with {landmarks all}, or with {neighbors 15} and no {landmarks}")

// CheckRows refuses any row that is not one of so many.
func CheckRows(count int, rows ...int) error {
	for _, row := range rows {
		if row < 0 || row >= count {
			return fmt.Errorf("there is no row %d; rows count from 0 to %d", row, count-1)
		}
	}
	return nil
}
