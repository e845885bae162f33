package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/table"
)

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
