package notice

import "github.com/diffmap/diffmap/internal/words"

// TooLarge is the code of a [MemoryError].
const TooLarge Code = "memory"

// A MemoryError refuses work that would need more memory than allowed, before any of it is allocated.
type MemoryError struct {
	Needed, Limit int64  // in bytes; Needed is an estimate
	Remedy        Phrase // what would need less
}

func (e *MemoryError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the refusal as a notice.
func (e *MemoryError) Unwrap() error {
	return Refusef(TooLarge, "this needs about %s of memory, and the limit ({max-memory}) is %s: %s",
		words.Size(e.Needed), words.Size(e.Limit), e.Remedy)
}
