package main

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
)

// noBranches stands for leaving out --branches.
const noBranches = -1

func pseudotimeCommand() *cobra.Command {
	j, root, branches := new(job), "", noBranches
	var tips []string
	own := j.ownOptions(tableOutput, func(f *pflag.FlagSet) {
		f.StringVar(&root, "root", "", "the `ROW` at time 0: its number from 1, a label, or COL=LABEL for the outermost such row")
		f.Var(countOrAuto(&branches), "branches", "also find the branches to `K` tips, or to all clear ones with auto")
		f.StringArrayVar(&tips, "tips", nil, "also find the branch to this `ROW`, named as the root is; COL=LABEL is the latest such row (repeatable)")
	})
	return command{
		use:   "pseudotime FILE",
		short: "Order the rows by their diffusion distance from a root",
		long: `The output has the label columns and pseudotime, from 0 to 1, and empty where no walk from the root arrives.
--branches or --tips adds branch, which is 0 on the trunk, and fate1, fate2, …: the chance of ending at each tip.`,
		example: "  diffmap pseudotime cells.csv --root 'stage=2' --branches auto -o times.csv",
		groups:  append(own, shared(j.fitOptions()...)...),
		check: func(args []string) error {
			switch {
			case root == "":
				return errors.New("name the first row with --root")
			case tips != nil && branches != noBranches:
				return errors.New("--tips names the ends, and --branches looks for them; give one of the two")
			}
			j.carryTested(append([]string{root}, tips...)...)
			return j.checkMapCommand(args)
		},
		run: func(ctx context.Context, args []string) error {
			// Pseudotime takes the map with the narrowest N, so a wider one would be fitted in vain.
			j.fit.FineOnly = j.fit.ChoosesGraph() && !j.isMatrix()
			return j.deliverMap(ctx, args[0], func(m *engine.Map) error { return j.pseudotime(ctx, m, root, tips, branches) })
		},
	}.build(j)
}

func (j *job) pseudotime(ctx context.Context, m *engine.Map, root string, tips []string, branches int) error {
	roots, err := analysis.FindRows(m, root)
	if err != nil {
		return fmt.Errorf("--root: %w", err)
	}
	ordering, err := analysis.Pseudotime(ctx, m, roots...)
	if err != nil {
		return err
	}
	var ends []int
	for _, tip := range tips {
		rows, err := analysis.FindRows(m, tip)
		if err != nil {
			return fmt.Errorf("--tips: %w", err)
		}
		ends = append(ends, slices.MaxFunc(rows, func(a, b int) int { return cmp.Compare(ordering.Time[a], ordering.Time[b]) }))
	}
	j.result, j.findings = ordering.Columns(), ordering.Notices
	var branching *analysis.Branching
	if tips != nil {
		branching, err = ordering.BranchesTo(ctx, ends...)
	} else if branches != noBranches {
		branching, err = ordering.Branches(ctx, branches)
	}
	if branching != nil {
		j.result, j.findings = branching.Columns(), branching.Notices
	}
	return err
}
