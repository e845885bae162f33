package engine

import (
	"archive/zip"
	"cmp"
	"context"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/shard"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn"
)

// Neighbors holds the N nearest rows of each row, nearest first. A row is its own first neighbour.
type Neighbors struct {
	Indices   []int64    // rows × N, row after row; rows count from 0
	Distances *mat.Dense // rows × N
}

// Neighbors returns the n nearest rows of each prepared row, or all rows if there are fewer.
// Of the rows that tie for the last place, some are left out.
func (s *Space) Neighbors(ctx context.Context, n int) (*Neighbors, error) {
	if err := checkNeighbors(n); err != nil {
		return nil, err
	}
	rows := s.Points().Len()
	n = min(n, rows)
	indices, distances, err := s.searcher.Nearest(ctx, n)
	if err != nil {
		return nil, err
	}
	return &Neighbors{Indices: indices, Distances: mat.NewDense(rows, n, distances)}, nil
}

func checkNeighbors(n int) error {
	if n < 1 {
		return badOption("{neighbors} is %d; it must be at least 1", n)
	}
	return nil
}

// Save writes the arrays "indices" and "distances" as a NumPy .npz archive.
func (n *Neighbors) Save(w io.Writer) error {
	raw := n.Distances.RawMatrix()
	shape, archive := []int{raw.Rows, raw.Cols}, zip.NewWriter(w)
	return cmp.Or(
		npy.WriteMember(archive, "indices", npy.Array{Shape: shape, Data: n.Indices}),
		npy.WriteMember(archive, "distances", npy.Array{Shape: shape, Data: raw.Data}),
		archive.Close(),
	)
}

// Reserve searches for the n nearest neighbours now, so that no fit with fewer has to.
func (s *Space) Reserve(ctx context.Context, n int) error {
	_, err := s.searcher.Lists(ctx, knn.Query{K: max(n, 1)})
	return err
}

// Lists returns the n nearest of each distinct point with their ties, from which a graph of one's
// own can be made, and the distinct point of each row. The caller must change neither.
func (s *Space) Lists(ctx context.Context, n int) (lists *knn.Lists, pointOf []int32, err error) {
	if err := checkNeighbors(n); err != nil {
		return nil, nil, err
	}
	if lists, err = s.searcher.Lists(ctx, knn.Query{K: n}); err != nil {
		return nil, nil, err
	}
	return lists.Nearest(n, nil), s.searcher.Rows.Point, nil
}

// A Shard is one of several parts of a neighbour search, which may run on different machines.
type Shard struct {
	Part  int `json:"part"` // from 1
	Parts int `json:"parts"`
}

// Validate reports a part that does not exist.
func (p Shard) Validate() error { return shard.Shard(p).Validate() }

// Path returns the shard's file in a folder.
func (p Shard) Path(folder string) string { return shard.Shard(p).Path(folder) }

// WriteShard does one part of the search for n neighbours, and writes it into a folder. It does
// nothing, and returns false, if the folder already holds that part of this very search.
func (s *Space) WriteShard(ctx context.Context, folder string, n int, part Shard) (searched bool, err error) {
	if err := cmp.Or(checkNeighbors(n), part.Validate()); err != nil {
		return false, err
	}
	return s.sharded(folder, n).Write(ctx, shard.Shard(part))
}

// MergeShards takes the search for n neighbours from the parts in a folder, so that a fit with
// that N need not search. The error names every part that is missing, damaged or foreign.
func (s *Space) MergeShards(ctx context.Context, folder string, n int) error {
	return s.sharded(folder, n).Merge(ctx)
}

func (s *Space) sharded(folder string, n int) shard.Search {
	return shard.Search{Folder: folder, Neighbors: n, Table: s.table, Prepare: s.options.Prepare, Searcher: s.searcher}
}
