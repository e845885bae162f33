package main

// This file has the commands that apply a saved map: from features to coordinates, and back.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/figure"
)

func transformCommand() *cobra.Command {
	j := new(job)
	var predict []string
	own := j.ownOptions(tableOutput, func(f *pflag.FlagSet) {
		f.StringSliceVar(&predict, "predict", nil, "estimate these `COLS`, labels of the fit, as COL_predicted")
	})
	return command{
		use:   "transform MODEL FILE",
		short: "Place new rows in a saved map",
		long: `Columns are matched by name and prepared as in the fit. The output has the label columns, dc1, dc2, …,
and far: 1 for a row that lies outside the fitted data, whose coordinates are a guess.`,
		example: `  diffmap embed 2020.csv --scale standard --model map.dmap -o 2020-map.csv
  diffmap transform map.dmap 2021.csv -o 2021-map.csv`,
		groups: append(own, j.fileOptions(), newGroup("Plot", j.views.definePlot), j.resourceOptions()),
		check: func(args []string) error {
			if predict != nil && isArray(j.output) {
				return errors.New("an .npy holds the coordinates alone; with --predict, write .csv, .tsv or .parquet")
			}
			return j.checkModelCommand("transform", args)
		},
		run: func(ctx context.Context, args []string) error { return j.transform(ctx, args[0], args[1], predict) },
	}.build(j)
}

// checkModelCommand checks a command that makes a table from the arguments MODEL and FILE.
func (j *job) checkModelCommand(verb string, args []string) error {
	if isModel(args[1]) && !isModel(args[0]) {
		return fmt.Errorf("the model comes first: diffmap %s %s %s", verb, args[1], args[0])
	}
	return cmp.Or(j.read.Validate(), j.checkTableOutput(), j.checkOutputs(args...))
}

func (j *job) transform(ctx context.Context, model, path string, predict []string) error {
	m, err := engine.Load(ctx, model, j.fit.Resources)
	if err != nil {
		return err
	}
	j.read.Needs = j.read.And(m.Needs())
	t, err := j.readTable(ctx, path)
	if err != nil {
		return err
	}
	placed, err := analysis.Predict(ctx, m, t, predict...)
	if err != nil {
		return inFile(path, err)
	}
	j.result = placed.Columns()
	if isArray(j.output) { // An array holds the coordinates alone.
		j.result = analysis.Columns{Names: m.Names(), Values: placed.Coordinates}
	}
	if err := j.writeResult(ctx, t.Labels); err != nil {
		return err
	}
	err = j.views.plot(ctx, func(opt figure.Options) (*figure.Figure, error) {
		opt.Columns = j.resultColumns(m)
		return figure.NewPlacement(m, t, &placed.Placement, opt)
	})
	if err != nil {
		return err
	}
	j.say("Rows", "%d placed, %d of them far from the fitted data", len(placed.Far), placed.FarRows())
	j.remark(slices.Concat(t.Notices, placed.Notices, j.views.notices()))
	j.sayWritten()
	return nil
}

func inverseCommand() *cobra.Command {
	j := new(job)
	return command{
		use:   "inverse MODEL FILE",
		short: "Give the typical features at places in a saved map",
		long: `FILE has the columns dc1, dc2, …, of which the first few will do. The output has its label columns and
the features of the fitted table, in that table's own units.`,
		example: `  diffmap embed districts.csv --scale standard --model map.dmap -o map.csv
  diffmap inverse map.dmap places.csv -o typical.csv`,
		groups: append(j.ownOptions(tableOutput, nil), j.fileOptions(), j.resourceOptions()),
		check:  func(args []string) error { return j.checkModelCommand("inverse", args) },
		run:    func(ctx context.Context, args []string) error { return j.inverse(ctx, args[0], args[1]) },
	}.build(j)
}

func (j *job) inverse(ctx context.Context, model, path string) error {
	m, err := engine.Load(ctx, model, j.fit.Resources)
	if err != nil {
		return err
	}
	// Only the coordinates count, so nothing in the other columns may stop the reading.
	j.read.Prefer = []string{"dc*"}
	for _, label := range m.Labels() {
		j.read.Carry = append(j.read.Carry, label.Name)
	}
	t, err := j.readTable(ctx, path)
	if err != nil {
		return err
	}
	found, err := analysis.Inverse(ctx, m, t)
	if err != nil {
		return inFile(path, err)
	}
	j.result = found.Columns()
	if isArray(j.output) && j.result.Text != nil {
		return errors.New("an .npy cannot hold the features that are words; write .csv, .tsv or .parquet")
	}
	if err := j.writeResult(ctx, t.Labels); err != nil {
		return err
	}
	j.say("Rows", "%d, with %d features", len(found.Outside), len(found.Names))
	j.remark(slices.Concat(t.Notices, found.Notices))
	j.sayWritten()
	return nil
}
