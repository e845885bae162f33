package main

import (
	"cmp"
	"context"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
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
