package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/shapes"
)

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
