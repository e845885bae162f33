package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Team runs short loops that follow each other closely. Its helpers watch for the next loop for
// a moment before they end, since waking a core takes longer than many such loops do.
type Team struct {
	idle  atomic.Int32 // helpers that are watching, less the tasks promised to them
	tasks chan func()
}

// NewTeam returns a team for up to so many threads. It needs no closing.
func NewTeam(threads int) *Team { return &Team{tasks: make(chan func(), min(Threads(threads), 256))} }

// For is the function For, on the team's helpers.
func (t *Team) For(ctx context.Context, threads, n, size int, body func(worker, lo, hi int)) error {
	work := share(ctx, n, size, body)
	var gate sync.RWMutex // held by each helper at work, and closed to those that come too late
	for worker := 1; worker < min(Threads(threads), Chunks(n, size)); worker++ {
		t.start(func() {
			if gate.TryRLock() {
				defer gate.RUnlock()
				work(worker)
			}
		})
	}
	work(0)
	if !watch(gate.TryLock) {
		gate.Lock()
	}
	return ctx.Err()
}

// start runs a task on an idle helper, or else on a new one.
func (t *Team) start(task func()) {
	if t.claim() {
		t.tasks <- task
	} else {
		go t.help(task)
	}
}

// claim takes one helper off the count of idle ones, if there is any.
func (t *Team) claim() bool {
	for n := t.idle.Load(); n > 0; n = t.idle.Load() {
		if t.idle.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func (t *Team) help(task func()) {
	next := func() bool {
		select {
		case task = <-t.tasks:
			return true
		default:
			return false
		}
	}
	for {
		task()
		t.idle.Add(1)
		for !watch(next) {
			if t.claim() { // otherwise a task is on its way
				return
			}
		}
	}
}

// watch reports whether a condition comes true within a moment. That is bounded by the clock, as a
// turn may take long in a busy program, and by the turns, as a test's clock may stand still.
func watch(condition func() bool) bool {
	const moment, turns = 100 * time.Microsecond, 1000
	if condition() {
		return true
	}
	for begun, turn := time.Now(), 0; turn < turns && time.Since(begun) < moment; turn++ {
		if runtime.Gosched(); condition() {
			return true
		}
	}
	return false
}
