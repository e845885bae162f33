package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/internal/disk"
)

func neighborsCommand() *cobra.Command {
	j := new(job)
	var part engine.Shard
	var n int
	own := j.ownOptions("write to `X.npz`, or with --shard into this folder", func(f *pflag.FlagSet) {
		f.VarP(neighbors(&n), "neighbors", "k", "find the `N` nearest rows, the row itself included (default 15)")
		f.Var(shard(&part), "shard", "do only one `PART` of the search, such as 2/8; a finished part is skipped")
		f.Var(parsed{parse: j.setRowWeights}, "row-weights", "weigh rows by a `COL` or by w.npy in the preparation, as the map will")
		f.StringVar(&j.neighborsFrom, "neighbors-from", "", "merge the parts that --shard wrote to `DIR`")
	})
	built := command{
		use:   "neighbors FILE",
		short: "Find the exact nearest neighbours of every row",
		long: `The output holds the arrays indices (from 0) and distances, both rows × N, nearest first.
With --shard, several machines share one search, and 'diffmap embed --neighbors-from' merges their parts.`,
		example: `  diffmap neighbors census.csv --scale standard -k 15 -o neighbors.npz
  diffmap neighbors census.csv --scale standard -k 15 --shard 2/8 -o parts`,
		groups: append(own, shared(j.fileOptions(), j.featureOptions(), j.resourceOptions())...),
		check: func(args []string) error {
			sharded := part.Parts > 0
			err := cmp.Or(j.read.Validate(), j.fit.Validate(), checkShards(sharded || j.neighborsFrom != "", n))
			switch {
			case j.output == "":
				return errors.New("name the output with -o")
			case sharded && j.neighborsFrom != "":
				return errors.New("--shard writes a part and --neighbors-from merges them; keep one")
			case sharded:
				return err
			}
			return cmp.Or(err, checkExtension("-o", j.output, ".npz"), j.checkOutputs(args...))
		},
		run: func(ctx context.Context, args []string) error {
			return j.neighbors(ctx, args[0], cmp.Or(n, engine.FirstNeighbors), part)
		},
	}.build(j)
	built.Aliases = []string{"neighbours"}
	return built
}

func (j *job) neighbors(ctx context.Context, path string, n int, part engine.Shard) error {
	s, err := j.space(ctx, path, n)
	if err != nil {
		return err
	}
	if part.Parts > 0 {
		searched, err := s.WriteShard(ctx, j.output, n, part)
		if err != nil {
			return err
		}
		j.output = part.Path(j.output)
		if !searched {
			j.say("Skipped", "%s is finished", j.output)
			return nil
		}
	} else {
		found, err := s.Neighbors(ctx, n)
		if err != nil {
			return inFile(path, err)
		}
		if err := disk.WriteAtomic(j.output, found.Save); err != nil {
			return err
		}
	}
	j.describe(s.Summary())
	j.sayWritten()
	return nil
}
