package shard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/disk"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// mostFaults is how many faulty parts a merge names before it gives up.
const mostFaults = 100

// A Search is the whole of which the shards in a folder are parts.
type Search struct {
	Folder    string
	Neighbors int
	Table     *table.Table
	Prepare   prepare.Options
	Searcher  *search.Searcher // over the prepared rows
}

func (s Search) query() knn.Query {
	return knn.Query{K: min(s.Neighbors, len(s.Searcher.Rows.First)), SkipHugeTies: true}
}

// fingerprint identifies the features and their preparation. It does not hash the prepared points,
// whose last bits may differ between CPUs.
func (s Search) fingerprint() (string, error) {
	features, err := points.FromMatrix(s.Table.Matrix)
	if err != nil {
		return "", err
	}
	hash, arrays := sha256.New(), model.FeatureArrays(features)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		if err := npy.Write(hash, arrays[name]); err != nil {
			return "", err
		}
	}
	settings := s.Prepare
	settings.Scale = cmp.Or(settings.Scale, prepare.None)
	settings.Metric = cmp.Or(settings.Metric, prepare.Euclidean)
	err = cmp.Or(npy.Write(hash, bundle.Vector(s.Searcher.Rows.First)), json.NewEncoder(hash).Encode(settings))
	var batches []table.Label // Labels shape the points only as the groups to centre within.
	if settings.Within != "" {
		batches = s.Table.Labels
	}
	err = cmp.Or(err, json.NewEncoder(hash).Encode([]any{s.Table.Fill, s.Table.Words, batches}))
	err = cmp.Or(err, npy.Write(hash, bundle.Vector(s.Searcher.Rows.Weights))) // Weights enter the means and scales.
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Write searches for one part and writes it. It does nothing, and returns false, if the folder
// already holds that part of this very search.
func (s Search) Write(ctx context.Context, shard Shard) (searched bool, err error) {
	// Hashing runs on one core, so it goes on beside the search unless an earlier part needs it first.
	identify := sync.OnceValues(func() (header, error) {
		input, err := s.fingerprint()
		return header{shard, s.Neighbors, input}, err
	})
	var hashing sync.WaitGroup
	defer hashing.Wait()
	hashing.Go(func() { _, _ = identify() })
	path := shard.Path(s.Folder)
	if _, err := os.Stat(path); err == nil {
		h, err := identify()
		if err != nil {
			return false, err
		}
		if _, err := read(ctx, s.Folder, h); err == nil || errors.Is(err, errForeign) {
			return false, err // Another search's work is not ours to overwrite.
		}
	}
	if err := cmp.Or(os.MkdirAll(s.Folder, 0o777), disk.Check(path)); err != nil {
		return false, err
	}
	lists, err := s.searchPart(ctx, shard)
	if err != nil {
		return false, s.Searcher.Explain(err)
	}
	h, err := identify()
	if err != nil {
		return false, err
	}
	arrays := bundle.Arrays{"start": bundle.Offsets(lists.Start), "index": bundle.Vector(lists.Index)}
	return true, disk.WriteAtomic(path, func(w io.Writer) error { return format.Write(ctx, w, h, arrays) })
}

// searchPart builds a lighter index of its own, which would order the nodes of a fit differently.
func (s Search) searchPart(ctx context.Context, shard Shard) (*knn.Lists, error) {
	defer s.Searcher.Clock()()
	opt := s.Searcher.Options
	opt.Shards = shard.Parts
	index, err := knn.NewIndex(ctx, s.Searcher.Rows.Distinct, opt)
	if err != nil {
		return nil, err
	}
	return index.Shard(ctx, s.query(), shard.Part-1, shard.Parts)
}

// Merge reads all parts, and hands the searcher the lists that they make. The error names every
// part that is missing, damaged or foreign.
func (s Search) Merge(ctx context.Context) error {
	parts, err := s.readParts(ctx)
	if err != nil {
		return err
	}
	defer s.Searcher.Clock()()
	index, err := s.Searcher.Rows.Index(ctx, s.Searcher.Options)
	if err != nil {
		return s.Searcher.Explain(err)
	}
	lists, err := index.Merge(ctx, s.query(), parts)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Folder, s.Searcher.Explain(err))
	}
	return s.Searcher.Remember(lists, s.query().K)
}

func (s Search) readParts(ctx context.Context) ([]*knn.Lists, error) {
	count, err := countParts(s.Folder)
	if err != nil {
		return nil, err
	}
	input, err := s.fingerprint()
	if err != nil {
		return nil, err
	}
	var parts []*knn.Lists
	var faults []error
	for part := 1; part <= count && len(faults) < mostFaults; part++ {
		lists, err := read(ctx, s.Folder, header{Shard{part, count}, s.Neighbors, input})
		if err != nil {
			faults = append(faults, err)
		}
		parts = append(parts, lists)
	}
	return parts, cmp.Or(ctx.Err(), errors.Join(faults...))
}
