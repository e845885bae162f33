package engine

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/parallel"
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
	if n < 1 {
		return nil, fmt.Errorf("--neighbors is %d; it must be at least 1", n)
	}
	rows := len(s.group)
	n = min(n, rows)
	if err := s.afford((16+entryBytes)*int64(rows)*int64(n), "use a smaller --neighbors"); err != nil {
		return nil, err
	}
	lists, err := s.search(ctx, knn.Query{K: n})
	if err != nil {
		return nil, err
	}
	members := membersOf(s.group, s.copies)
	result := &Neighbors{make([]int64, rows*n), mat.NewDense(rows, n, nil)}
	err = parallel.For(ctx, s.resources.Threads, rows, nodeChunk, func(_, lo, hi int) {
		for row := lo; row < hi; row++ {
			indices, distances := result.Indices[row*n:][:1], result.Distances.RawRowView(row)
			indices[0] = int64(row)
			near, dist2 := lists.Row(int(s.group[row]))
			for e := 0; len(indices) < n; e++ {
				for _, other := range members[near[e]] {
					if len(indices) == n {
						break
					}
					if int(other) != row {
						distances[len(indices)], indices = math.Sqrt(dist2[e]), append(indices, int64(other))
					}
				}
			}
		}
	})
	return result, err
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
