package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// linger is how long a goroutine watches for its next task before it gives up its core. Waking a
// core takes longer than many of a solver's loops do, and those follow each other closely.
const linger = 100 * time.Microsecond

var (
	idle  atomic.Int32 // helpers that are watching tasks, less the tasks promised to them
	tasks = make(chan func(), 64)
)

// start runs a task on an idle helper, or else on a new one.
func start(task func()) {
	if claim() {
		tasks <- task
	} else {
		go help(task)
	}
}

// claim takes one helper off the count of idle ones, if there is any.
func claim() bool {
	for n := idle.Load(); n > 0; n = idle.Load() {
		if idle.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func help(task func()) {
	for {
		task()
		idle.Add(1)
		for !watch(func() bool { return take(&task) }) {
			if claim() { // otherwise a task is on its way
				return
			}
		}
	}
}

func take(task *func()) bool {
	select {
	case *task = <-tasks:
		return true
	default:
		return false
	}
}

// watch reports whether a condition comes true within linger.
func watch(condition func() bool) bool {
	if condition() {
		return true
	}
	for begun := time.Now(); !condition(); {
		if time.Since(begun) > linger {
			return false
		}
		runtime.Gosched()
	}
	return true
}
