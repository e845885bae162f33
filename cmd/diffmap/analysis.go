package main

import (
	"cmp"
	"context"
	"time"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/notice"
)

// An analyzer draws a conclusion for each row, and says what it found.
type analyzer func(ctx context.Context, source analysis.Source) (analysis.Columns, notice.List, error)

// analyze returns the work of a command that applies an analyzer to the rows of its argument. From a
// table it fits a map only if an option shapes or shows one.
func (j *job) analyze(analyze analyzer) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		path := args[0]
		if isModel(path) || j.isMatrix() || !j.fit.ChoosesGraph() || cmp.Or(j.fit.Components, engine.DefaultComponents) != engine.DefaultComponents {
			return j.analyzeMap(ctx, path, analyze)
		}
		space, err := j.space(ctx, path, j.fit.Neighbors)
		if err != nil {
			return err
		}
		out, err := j.apply(ctx, analyze, space)
		if err != nil {
			return inFile(path, err)
		}
		if j.needsMap() {
			m, err := space.Fit(ctx, j.fit)
			if err != nil {
				return inFile(path, err)
			}
			return j.deliverTable(ctx, m, out)
		}
		start := time.Now()
		out.Labels = space.Table().Labels
		if err := j.writeTable(ctx, out); err != nil {
			return err
		}
		return j.conclude(space.Summary(), start)
	}
}

// analyzeMap applies an analyzer to the map at or of path.
func (j *job) analyzeMap(ctx context.Context, path string, analyze analyzer) error {
	m, err := j.loadMap(ctx, path)
	if err != nil {
		return err
	}
	out, err := j.apply(ctx, analyze, m)
	if err != nil {
		return inFile(path, err)
	}
	return j.deliverTable(ctx, m, out)
}

// apply runs an analyzer, and returns its result as an output.
func (j *job) apply(ctx context.Context, analyze analyzer, source analysis.Source) (files.Output, error) {
	columns, notices, err := analyze(ctx, source)
	j.findings = notices
	return outputOf(columns), err
}

func outputOf(c analysis.Columns) files.Output {
	return files.Output{Text: c.Text, Names: c.Names, Values: c.Values, Integers: c.Integers}
}

// countOrAuto is a flag's value that is a positive number or auto.
func countOrAuto(target *int) parsed { return count(target, map[string]int{"auto": analysis.Auto}) }
