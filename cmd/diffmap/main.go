// Diffmap turns a table of many rows into a few coordinates that follow the data's own geometry.
// Run diffmap --help for its commands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/disk"
)

// version is set by the release script.
var version string

// versionName returns the release's version, or else that of the module, which go install records.
func versionName() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "development")
	}
	return cmp.Or(version, "development")
}

// caller decides how messages spell the options. A program that runs the command may ask for its own spelling.
var caller = cmp.Or(notice.Caller(os.Getenv("DIFFMAP_CALLER")), notice.CommandLine)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	signal.Ignore(syscall.SIGPIPE) // a closed pipe must not lose the other outputs
	// Signals that the parent ignores, as nohup does SIGHUP, stay ignored. The handler lasts until the process ends.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, _ := signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM)...)
	context.AfterFunc(ctx, exitSoon)
	os.Exit(run(ctx, os.Args[1:]))
}

// paceCollector sets how far the heap may grow between collections, and runs again after each. A collection
// costs a fixed amount, and more for each pointer, as to the text of a label. The growth follows that cost,
// within 10% to 50% of the heap. So a few large arrays are collected often, which keeps their peak down. At 10%
// throughout, a table of 12,000 rows takes a fifth more CPU time, and one with millions of labels a third more.
func paceCollector() {
	const leastPercent, mostPercent, leastGrowthBytes = 10, 50, 24 << 20
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	live, withPointers := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	growth := leastGrowthBytes + 2*withPointers
	debug.SetGCPercent(int(min(max(100*growth/(1+live), leastPercent), mostPercent)))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{}) // The next collection frees this pointer.
}

// exitSoon ends work that does not see the context, such as a read from a silent pipe or one long write.
func exitSoon() {
	const forWork, forMessage = 400 * time.Millisecond, 100 * time.Millisecond // half a second in all
	time.Sleep(forWork)
	disk.Abandon()
	time.AfterFunc(forMessage, func() { os.Exit(exitFailure) }) // standard error may be a full pipe
	fmt.Fprintln(os.Stderr, "diffmap: interrupted")
	os.Exit(exitFailure)
}

// A failure is an error of the work itself. Any other error is a mistake in the command line.
type failure struct{ error }

func run(ctx context.Context, args []string) int {
	root := newRoot()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	failed, isFailure := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "diffmap: interrupted")
	case caller == notice.Python:
		printAsData(refusalOf(cmp.Or(failed.error, err)))
	case isFailure:
		fmt.Fprintln(os.Stderr, "diffmap:", printable(notice.Word(failed.error, caller)))
	default:
		fmt.Fprintf(os.Stderr, "diffmap: %s\nSee '%s --help'.\n", printable(notice.Word(err, caller)), command.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "diffmap",
		Short: "Diffusion maps: a few coordinates that follow a table's own geometry",
		Example: `  diffmap demo
  diffmap embed districts.csv --scale standard -o map.csv --report map.html`,
		Version:       versionName(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		inspectCommand(), embedCommand(), transformCommand(), inverseCommand(),
		classifyCommand(), clusterCommand(), pseudotimeCommand(),
		scanCommand(), explainCommand(), neighborsCommand(), generateCommand(), demoCommand(),
	)
	return root
}
