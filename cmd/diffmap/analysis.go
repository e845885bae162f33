package main

// This file has the commands that put rows into groups, for which they need no map.

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/table"
)

// analyze returns the work of a command that sets j.result and j.findings from the rows of its argument.
// From a table it fits a map only if an option shapes or shows one.
func (j *job) analyze(analyze func(context.Context, analysis.Source) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		path, shaped := args[0], !j.fit.ChoosesGraph() || cmp.Or(j.fit.Components, engine.DefaultComponents) != engine.DefaultComponents
		if isModel(path) || j.isMatrix() || shaped || j.needsMap() {
			j.keepSearch = !shaped
			return j.deliverMap(ctx, path, func(m *engine.Map) error { return analyze(ctx, m) })
		}
		space, err := j.space(ctx, path, j.fit.Neighbors)
		if err != nil {
			return err
		}
		if err := analyze(ctx, space); err != nil {
			return inFile(path, err)
		}
		return j.conclude(space.Summary(), func() error { return j.writeResult(ctx, space.Table().Labels) })
	}
}

// countOrAuto is a flag's value that is a positive number or auto.
func countOrAuto(target *int) parsed { return count(target, map[string]int{"auto": analysis.Auto}) }

func clusterCommand() *cobra.Command {
	j, k := new(job), analysis.Auto
	own := j.ownOptions(tableOutput, func(f *pflag.FlagSet) {
		f.Var(countOrAuto(&k), "clusters", "find `K` clusters, or with auto (default) the groups that bottlenecks separate")
	})
	return command{
		use:   "cluster FILE",
		short: "Divide the rows into clusters",
		long: `If there are K clear groups they are the clusters, however small. Otherwise the bulk of the rows is cut into parts.
The output has the label columns and cluster, from 1, largest first.`,
		example: "  diffmap cluster districts.csv --scale standard --clusters 4 -o clusters.csv",
		groups:  append(own, shared(j.fitOptions()...)...),
		check:   j.checkMapCommand,
		run: j.analyze(func(ctx context.Context, source analysis.Source) error {
			found, err := analysis.Cluster(ctx, source, k)
			if err == nil {
				j.result, j.findings = found.Columns(), found.Notices
			}
			return err
		}),
	}.build(j)
}

func classifyCommand() *cobra.Command {
	j, column, steps := new(job), "", analysis.Auto
	own := j.ownOptions("write to this `FILE`: .csv, .tsv or .parquet (default: CSV on standard output)", func(f *pflag.FlagSet) {
		f.StringVar(&column, "classes", "", "the `COL` with the known classes, empty or NA where unknown; or an .npy of class numbers, −1 where unknown")
		f.Var(count(&steps, nil), "steps", "diffuse for exactly `T` steps of the map's walk (default: a sum over all steps)")
	})
	return command{
		use:   "classify FILE",
		short: "Spread a few known classes to all rows",
		long: `The output has the label columns, class, and confidence, which is lower where other classes arrive too.
A row that no known class can reach gets none.`,
		example: "  diffmap classify pixels.csv --classes crop -o crops.csv",
		groups:  append(own, shared(j.fitOptions()...)...),
		check: func(args []string) error {
			switch {
			case column == "":
				return errors.New("name the column of known classes with --classes")
			case isArray(j.output):
				return errors.New("an .npy cannot hold classes; write .csv, .tsv or .parquet")
			}
			if isArray(column) {
				return cmp.Or(j.checkMapCommand(args), j.checkOutputs(column))
			}
			j.read.Keep = []string{column}
			return j.checkMapCommand(args)
		},
		run: j.analyze(func(ctx context.Context, source analysis.Source) error {
			found, err := classify(ctx, source, column, steps)
			if err == nil {
				j.result, j.findings = found.Columns(), found.Notices
			}
			return err
		}),
	}.build(j)
}

// classify spreads the classes in a column of the source, or those in an array beside it. Arrays,
// sparse rows and graphs have no column for them.
func classify(ctx context.Context, source analysis.Source, classes string, steps int) (*analysis.Classification, error) {
	if !isArray(classes) {
		return analysis.ClassifyColumn(ctx, source, classes, steps)
	}
	numbers, err := readVector(classes)
	if err != nil {
		return nil, err
	}
	known := table.NumericLabel(classes, numbers).Text
	for row, number := range numbers {
		if number == unknownClass {
			known[row] = ""
		}
	}
	return analysis.Classify(ctx, source, known, steps)
}

// unknownClass marks a row without a class in an array, as it does in scikit-learn.
const unknownClass = -1
