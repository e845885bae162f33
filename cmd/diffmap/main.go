// Diffmap turns a table of many rows into a few coordinates that follow the data's own geometry.
// Run diffmap --help for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// version is set by the release script.
var version = "development"

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	// The heap is a few large arrays without pointers, so collecting often costs little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(15)
	}
	signal.Ignore(syscall.SIGPIPE) // a closed pipe must not lose the other outputs
	// The process ends with run, so the signals are never released.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A read from a silent pipe, or a write to a full one, does not see the context.
	context.AfterFunc(ctx, func() {
		time.Sleep(800 * time.Millisecond)
		fmt.Fprintln(os.Stderr, "diffmap: interrupted")
		os.Exit(exitFailure)
	})
	os.Exit(run(ctx, os.Args[1:]))
}

// A failure is an error of the work itself. Any other error is a mistake in the command line.
type failure struct{ error }

func run(ctx context.Context, args []string) int {
	root := newRoot()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	_, failed := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "diffmap: interrupted")
	case failed:
		fmt.Fprintln(os.Stderr, "diffmap:", printable(err.Error()))
	default:
		fmt.Fprintf(os.Stderr, "diffmap: %s\nSee '%s --help'.\n", printable(err.Error()), command.CommandPath())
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
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		embedCommand(), transformCommand(), classifyCommand(), clusterCommand(), pseudotimeCommand(),
		scanCommand(), explainCommand(), neighborsCommand(), generateCommand(), demoCommand(),
	)
	return root
}
