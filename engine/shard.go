package engine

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
	"os"
	"path/filepath"
	"sync"

	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/disk"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn"
)

var shardFormat = bundle.Format{Name: "diffmap neighbour part", Version: 1}

const shardName = "part-%d-of-%d.npz"

// A Shard is one of several parts of a neighbour search, which may run on different machines.
type Shard struct {
	Part  int `json:"part"` // from 1
	Parts int `json:"parts"`
}

// Validate reports a part that does not exist.
func (p Shard) Validate() error {
	if p.Part < 1 || p.Part > p.Parts {
		return fmt.Errorf("there is no shard %d/%d; shards count from 1", p.Part, p.Parts)
	}
	return nil
}

// Path returns the shard's file in a folder.
func (p Shard) Path(folder string) string {
	return filepath.Join(folder, fmt.Sprintf(shardName, p.Part, p.Parts))
}

// A shardHeader says which search a part belongs to.
type shardHeader struct {
	Shard
	Neighbors int    `json:"neighbors"`
	Input     string `json:"input"` // see fingerprint
}

// fingerprint identifies the features and their preparation. It does not hash the prepared points,
// whose last bits may differ between CPUs.
func (s *Space) fingerprint() (string, error) {
	features, err := featureArray(s.table)
	if err != nil {
		return "", err
	}
	settings := s.settings
	settings.Scale = cmp.Or(settings.Scale, prepare.None)
	settings.Metric = cmp.Or(settings.Metric, prepare.Euclidean)
	hash := sha256.New()
	err = cmp.Or(npy.Write(hash, features), npy.Write(hash, bundle.Vector(s.first)), json.NewEncoder(hash).Encode(settings))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// WriteShard does one part of the search for n neighbours, and writes it into a folder. It does
// nothing, and returns false, if the folder already holds that part of this very search.
func (s *Space) WriteShard(ctx context.Context, folder string, n int, shard Shard) (searched bool, err error) {
	if n < 1 {
		return false, fmt.Errorf("--neighbors is %d; it must be at least 1", n)
	}
	if err := shard.Validate(); err != nil {
		return false, err
	}
	// Hashing runs on one core, so it goes on beside the search unless an earlier part needs it first.
	identify := sync.OnceValues(func() (shardHeader, error) {
		input, err := s.fingerprint()
		return shardHeader{shard, n, input}, err
	})
	var hashing sync.WaitGroup
	defer hashing.Wait()
	hashing.Go(func() { _, _ = identify() })
	if _, err := os.Stat(shard.Path(folder)); err == nil {
		header, err := identify()
		if err != nil {
			return false, err
		}
		if _, err := readShard(ctx, folder, header); err == nil || errors.Is(err, errForeign) {
			return false, err // another search's work is not ours to overwrite
		}
	}
	if err := cmp.Or(os.MkdirAll(folder, 0o777), disk.Check(shard.Path(folder))); err != nil {
		return false, err
	}
	lists, err := s.searchShard(ctx, n, shard)
	if err != nil {
		return false, s.explainSize(err)
	}
	header, err := identify()
	if err != nil {
		return false, err
	}
	arrays := bundle.Arrays{"start": bundle.Offsets(lists.Start), "index": bundle.Vector(lists.Index)}
	return true, disk.WriteAtomic(shard.Path(folder), func(w io.Writer) error { return shardFormat.Write(ctx, w, header, arrays) })
}

// searchShard uses an index of its own, which would order the nodes of a fit differently.
func (s *Space) searchShard(ctx context.Context, n int, shard Shard) (*knn.Lists, error) {
	defer stopwatch(&s.seconds.Neighbors)()
	opt := s.searchOptions()
	opt.Shards = shard.Parts
	index, err := knn.NewIndex(ctx, s.distinct, opt)
	if err != nil {
		return nil, err
	}
	return index.Shard(ctx, knn.Query{K: min(n, len(s.first))}, shard.Part-1, shard.Parts)
}

// MergeShards takes the search for n neighbours from the parts in a folder, so that a fit with
// that N need not search. The error names every part that is missing, damaged or foreign.
func (s *Space) MergeShards(ctx context.Context, folder string, n int) error {
	parts, err := countShards(folder)
	if err != nil {
		return err
	}
	input, err := s.fingerprint()
	if err != nil {
		return err
	}
	var found []*knn.Lists
	var faults []error
	for part := 1; part <= parts && len(faults) < 100; part++ {
		lists, err := readShard(ctx, folder, shardHeader{Shard{part, parts}, n, input})
		if found = append(found, lists); err != nil {
			faults = append(faults, err)
		}
	}
	if err := cmp.Or(ctx.Err(), errors.Join(faults...)); err != nil {
		return err
	}
	if err := s.buildIndex(ctx); err != nil {
		return err
	}
	defer stopwatch(&s.seconds.Neighbors)()
	q := knn.Query{K: min(n, len(s.first))}
	lists, err := s.index.Merge(ctx, q, found)
	if err != nil {
		return fmt.Errorf("%s: %w", folder, s.explainSize(err))
	}
	return s.remember(lists, q.K)
}

// countShards returns how many parts the files in a folder say that there are.
func countShards(folder string) (int, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return 0, err
	}
	var first Shard
	for _, entry := range entries {
		var shard Shard
		_, err := fmt.Sscanf(entry.Name(), shardName, &shard.Part, &shard.Parts)
		if err != nil || shard.Validate() != nil || shard.Path("") != entry.Name() {
			continue
		}
		if first = cmp.Or(first, shard); first.Parts != shard.Parts {
			return 0, fmt.Errorf("%s and %s are parts of different searches; remove one set", first.Path(folder), shard.Path(folder))
		}
	}
	if first.Parts == 0 {
		return 0, fmt.Errorf("%s holds no parts; write them with diffmap neighbors --shard", folder)
	}
	return first.Parts, nil
}

var errForeign = errors.New("is part of another search")

func readShard(ctx context.Context, folder string, want shardHeader) (*knn.Lists, error) {
	path := want.Path(folder)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing: run --shard %d/%d", path, want.Part, want.Parts)
	}
	if err != nil {
		return nil, err
	}
	var got shardHeader
	arrays, err := shardFormat.Read(ctx, bytes.NewReader(content), int64(len(content)), &got)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w; run --shard %d/%d again", path, err, want.Part, want.Parts)
	case got.Input != want.Input:
		return nil, fmt.Errorf("%s %w, on other rows or with another preparation; remove it or use another folder", path, errForeign)
	case got != want:
		return nil, fmt.Errorf("%s %w: shard %d/%d with -k %d; remove it or use another folder", path, errForeign, got.Part, got.Parts, got.Neighbors)
	}
	return &knn.Lists{Start: arrays.Offsets("start"), Index: bundle.Values[int32](arrays, "index")}, nil
}
