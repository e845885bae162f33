package main

// This file has the commands that generate their own data.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/shapes"
)

func generateCommand() *cobra.Command {
	j := new(job)
	var rows int
	var seed uint64
	var kinds []string
	var listing strings.Builder
	for _, kind := range shapes.Kinds() {
		kinds = append(kinds, kind.Name)
		fmt.Fprintf(&listing, "\n  %-15s %s (%d rows)", kind.Name, kind.Description, kind.Rows)
	}
	built := command{
		use:     "generate KIND",
		short:   "Write a test shape whose map is known",
		long:    "The columns named true_… hold each row's parameters, and are read as labels. KIND is one of:",
		listing: listing.String(),
		example: "  diffmap generate roll -n 20000 -o roll.csv",
		groups: j.ownOptions(tableOutput, func(f *pflag.FlagSet) {
			f.VarP(count(&rows, nil), "rows", "n", "write `N` rows")
			f.Uint64Var(&seed, "seed", 1, "the `SEED` of the random numbers")
			f.BoolVarP(&j.quiet, "quiet", "q", false, "print only errors")
		}),
		check: func(args []string) error {
			if !slices.Contains(kinds, args[0]) {
				return fmt.Errorf("there is no shape %q; the kinds are %s", args[0], strings.Join(kinds, ", "))
			}
			return cmp.Or(j.checkTableOutput(), j.checkOutputs())
		},
		run: func(ctx context.Context, args []string) error {
			t, err := shapes.Generate(args[0], rows, seed)
			if err != nil {
				return err
			}
			j.result = analysis.Columns{Names: t.Names, Values: t.Matrix}
			if err := j.writeResult(ctx, t.Labels); err != nil {
				return err
			}
			j.sayWritten()
			return nil
		},
	}.build(j)
	built.ValidArgs = kinds
	return built
}

// demoRows is the number of output areas in the 2001 census of England and Wales.
const demoRows = 175_434

func demoCommand() *cobra.Command {
	j, rows := new(job), demoRows
	own := j.ownOptions("write into this `FOLDER` (default: a new temporary one)", func(f *pflag.FlagSet) {
		f.VarP(count(&rows, nil), "rows", "n", "generate `N` points (default 175434)")
	})
	return command{
		use:     "demo",
		short:   "Unroll a Swiss roll the size of a census",
		long:    "It generates the points, computes their map on default settings, and writes it with a report to open in a browser.",
		example: "  diffmap demo -o demo",
		groups:  append(own, j.resourceOptions()),
		run:     func(ctx context.Context, _ []string) error { return j.demo(ctx, rows) },
	}.build(j)
}

func (j *job) demo(ctx context.Context, rows int) error {
	roll, err := shapes.Generate("roll", rows, 1)
	if err != nil {
		return err
	}
	m, err := engine.Fit(ctx, roll, j.fit)
	if err != nil {
		return err
	}
	folder := j.output
	if folder == "" {
		folder, err = os.MkdirTemp("", "diffmap-demo-")
	} else {
		err = os.MkdirAll(folder, 0o777)
	}
	if err != nil {
		return err
	}
	j.output = filepath.Join(folder, "roll-map.csv")
	j.views = views{report: filepath.Join(folder, "roll-map.html"), title: "A Swiss roll", colors: []string{"true_length"}}
	j.result = analysis.Columns{Names: m.Names(), Values: m.Coordinates()}
	return j.deliver(ctx, m, func() error { return j.writeResult(ctx, m.Labels()) })
}
