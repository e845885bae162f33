// Package budget refuses work that would not fit in memory, before any of it is allocated. Each
// stage estimates its own needs, and asks here whether they fit.
package budget

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/diffmap/diffmap/engine/notice"
)

// Check returns a [*notice.MemoryError] if more bytes are needed than the limit allows. A limit of 0 is none.
func Check(needed, limit int64, remedy notice.Phrase) error {
	if limit > 0 && needed > limit {
		return &notice.MemoryError{Needed: needed, Limit: limit, Remedy: remedy}
	}
	return nil
}

// A Budget is a limit in bytes, and the part of it that earlier stages hold.
type Budget struct{ Limit, Held int64 }

// Holding returns the budget that is left once so many more bytes are held.
func (b Budget) Holding(bytes int64) Budget { return Budget{Limit: b.Limit, Held: b.Held + bytes} }

// Spare returns the bytes that are not held. It is negative if too many are.
func (b Budget) Spare() int64 { return b.Limit - b.Held }

// Afford returns a [*notice.MemoryError] unless so many more bytes fit.
func (b Budget) Afford(bytes int64, remedy notice.Phrase) error {
	return Check(b.Held+bytes, b.Limit, remedy)
}

// Refuse returns the [*notice.MemoryError] for work of so many more bytes.
func (b Budget) Refuse(bytes int64, remedy notice.Phrase) error {
	return &notice.MemoryError{Needed: b.Held + bytes, Limit: b.Limit, Remedy: remedy}
}

// Available returns the bytes that the machine has, or the process's own limit if that is lower.
var Available = sync.OnceValue(func() int64 {
	limit := uint64(math.MaxInt64)
	for _, source := range append(processLimits, memlimit.FromSystem) {
		if bytes, err := source(); err == nil {
			limit = min(limit, bytes)
		}
	}
	return int64(limit)
})
