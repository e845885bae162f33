// Package shard splits one neighbour search into parts that different machines write into a shared
// folder, and merges them again. Each part names its search, so that no foreign part is merged or
// overwritten. docs/cluster.md describes the use.
package shard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/disk"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// BadShard is the code of a refusal of a part that is missing, damaged or foreign.
const BadShard notice.Code = "bad_shard"

var format = bundle.Format{Name: "diffmap neighbour part", Version: 1}

const fileName = "part-%d-of-%d.npz"

// A Shard is one of several parts of a neighbour search, which may run on different machines.
type Shard struct {
	Part  int `json:"part"` // from 1
	Parts int `json:"parts"`
}

// Validate reports a part that does not exist.
func (p Shard) Validate() error {
	if p.Part < 1 || p.Part > p.Parts {
		return notice.Refusef(notice.BadOption, "there is no shard %d/%d; shards count from 1", p.Part, p.Parts)
	}
	return nil
}

// Path returns the shard's file in a folder.
func (p Shard) Path(folder string) string {
	return filepath.Join(folder, fmt.Sprintf(fileName, p.Part, p.Parts))
}

// A header says which search a part belongs to.
type header struct {
	Shard
	Neighbors int    `json:"neighbors"`
	Input     string `json:"input"` // see Search.fingerprint
}

// countParts returns how many parts the files in a folder say that there are.
func countParts(folder string) (int, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return 0, err
	}
	var first Shard
	for _, entry := range entries {
		var shard Shard
		_, err := fmt.Sscanf(entry.Name(), fileName, &shard.Part, &shard.Parts)
		switch {
		case err != nil || shard.Validate() != nil || shard.Path("") != entry.Name():
		case first.Parts == 0:
			first = shard
		case first.Parts != shard.Parts:
			return 0, notice.Refusef(BadShard, "%s and %s are parts of different searches; remove one set", first.Path(folder), shard.Path(folder))
		}
	}
	if first.Parts == 0 {
		return 0, notice.Refusef(BadShard, "%s holds no parts; write them with diffmap neighbors {shard}", folder)
	}
	return first.Parts, nil
}

var errForeign = errors.New("is part of another search")

func read(ctx context.Context, folder string, want header) (*knn.Lists, error) {
	path := want.Path(folder)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notice.Refusef(BadShard, "%s is missing: run {shard %d/%d}", path, want.Part, want.Parts)
	}
	if err != nil {
		return nil, err
	}
	var got header
	arrays, err := format.Read(ctx, bytes.NewReader(content), int64(len(content)), &got)
	switch {
	case err != nil:
		return nil, notice.Refusef(BadShard, "%s: %w; run {shard %d/%d} again", path, err, want.Part, want.Parts)
	case got.Input != want.Input:
		return nil, notice.Refusef(BadShard, "%s %w, on other rows or with another preparation; remove it or use another folder", path, errForeign)
	case got != want:
		return nil, notice.Refusef(BadShard, "%s %w: shard %d/%d with {neighbors %d}; remove it or use another folder", path, errForeign, got.Part, got.Parts, got.Neighbors)
	}
	return &knn.Lists{Start: arrays.Offsets("start"), Index: bundle.Values[int32](arrays, "index")}, nil
}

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
