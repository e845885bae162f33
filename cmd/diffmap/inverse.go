package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
)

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
