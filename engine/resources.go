package engine

import (
	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// Resources say how the work is done. They never change what is computed, though another Search
// orders the sums differently, and so agrees to the solver's accuracy and not to the last bit.
type Resources struct {
	Threads   int        // 0 means all cores
	MaxMemory int64      // in bytes; 0 means what the machine or its cgroup has
	Search    knn.Method // the zero value chooses from the data
	// DeferIndex makes Load leave the search index to the first Transform, which may never come.
	DeferIndex bool
	// Progress, if not nil, is told how far a stage has come. Calls never overlap, and a stage
	// may start more than once.
	Progress func(stage Stage, done, total int64)

	solver laplacian.Method // tests force one
}

// A MemoryError refuses work that would need more memory than Resources allow.
type MemoryError = notice.MemoryError

// A Stage is a part of the work, as Progress names it.
type Stage string

// The stages that report progress.
const (
	StageNeighbors Stage = "neighbours"
	StageLandmarks Stage = "landmarks"
	StageEigen     Stage = "eigenpairs"
)

// report returns the progress callback for one stage, or nil.
func (r Resources) report(stage Stage) func(done, total int64) {
	if r.Progress == nil {
		return nil
	}
	return func(done, total int64) { r.Progress(stage, done, total) }
}

// MemoryLimit returns MaxMemory, or if that is 0 what the machine or its cgroup has.
func (r Resources) MemoryLimit() int64 {
	if r.MaxMemory > 0 {
		return r.MaxMemory
	}
	return budget.Available()
}

// newSearcher returns a search over the prepared rows of a table, within what those leave of the memory.
func (r Resources) newSearcher(t *table.Table, rows *search.Rows) *search.Searcher {
	b := budget.Budget{Limit: r.MemoryLimit(), Held: input.Bytes(t, rows.Points)}
	return search.NewSearcher(rows, b, knn.Options{Method: r.Search, Threads: r.Threads, Progress: r.report(StageNeighbors)})
}
