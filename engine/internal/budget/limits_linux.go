package budget

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// processLimits are the limits that the system sets a process.
var processLimits = []memlimit.Provider{
	memlimit.FromCgroup,
	func() (uint64, error) { return heapUnder(syscall.RLIMIT_AS, allPages) },    // ulimit -v
	func() (uint64, error) { return heapUnder(syscall.RLIMIT_DATA, dataPages) }, // ulimit -d
}

// The fields of /proc/self/statm that those two limits bound.
const allPages, dataPages = 0, 5

// heapUnder returns what a resource limit leaves for the heap, beside the other pages that it counts.
// A third is kept back, since a large array seldom fits where freed ones lay.
func heapUnder(resource, field int) (uint64, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return 0, err
	}
	sizes, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var pages [dataPages + 1]uint64
	_, err = fmt.Sscan(string(sizes), &pages[0], &pages[1], &pages[2], &pages[3], &pages[4], &pages[5])
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	counted := pages[field] * uint64(os.Getpagesize())
	others := counted - min(memory.HeapSys, counted)
	return max((limit.Cur-min(others, limit.Cur))/3*2, 1), err
}
