package search

// This file checks a given matrix of distances. Programs compute those as 1 − r or as
// √(|x|² + |y|² − 2x·y), which leaves the diagonal a little off 0 and mirrored entries a little apart.
// So rounding is measured against the typical entry, and not against the entry in question.

import (
	"cmp"
	"context"
	"math"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/points"
)

// BadDistances is the code of a refusal of a matrix of distances.
const BadDistances notice.Code = "bad_distances"

const (
	// squareRounding is the relative error of squared distances that were computed in float32.
	squareRounding = 1e-4
	// copyDistance is the part of the typical distance that float64 may leave between equal rows.
	copyDistance = 1e-7
)

// checkedRows refuses a square matrix that holds no distances, and finds the copies in a dense one.
func checkedRows(ctx context.Context, matrix *points.Points, threads int) (*Rows, error) {
	n, typical := matrix.Len(), typicalEntry(matrix)
	equal, alike := vec.Sequence[int32](0, n), vec.Sequence[int32](0, n) // the first such row for each
	faults, err := parallel.Map(ctx, threads, n, givenChunk, func(_, lo, hi int) error {
		reader := matrix.NewReader()
		for i := lo; i < hi; i++ {
			columns, values := reader.Entries(i)
			for e, j := range columns {
				if err := checkEntry(matrix, i, int(j), values[e], typical); err != nil {
					return err
				}
				if matrix.IsSparse() || values[e] > copyDistance*typical {
					continue
				}
				alike[i] = min(alike[i], j)
				if values[e] <= 0 {
					equal[i] = min(equal[i], j)
				}
			}
		}
		return nil
	})
	if err := cmp.Or(err, cmp.Or(faults...)); err != nil {
		return nil, err
	}
	if typical == 0 {
		return nil, notice.Refusef(BadDistances, "the matrix holds no distance above 0")
	}
	if rows := GroupedRows(nil, alike); len(rows.First) >= fewestGroups {
		return rows, nil
	}
	return GroupedRows(nil, equal), nil
}

// typicalEntry returns the median size of the entries other than 0 in some of the rows that have any.
func typicalEntry(matrix *points.Points) float64 {
	var sizes []float64
	reader, stride := matrix.NewReader(), max(matrix.Len()/sampledRows, 1)
	for i := 0; i < matrix.Len(); {
		_, values := reader.Entries(i)
		before := len(sizes)
		for _, value := range values {
			if size := math.Abs(value); size > 0 {
				sizes = append(sizes, size)
			}
		}
		i++
		if len(sizes) > before {
			i += stride - 1
		}
	}
	return vec.Median(sizes)
}

// checkEntry refuses the entry in row i and column j if it is no distance.
func checkEntry(matrix *points.Points, i, j int, here, typical float64) error {
	mirror, rounding := matrix.At(j, i), squareRounding*max(typical*typical, here*here)
	switch {
	case !vec.Finite(here * here):
		return notice.Refusef(BadDistances, "row %d, column %d holds no finite distance; to leave pairs out, give a sparse matrix", words.RowNumber(i), words.RowNumber(j))
	case here < -squareRounding*typical:
		return notice.Refusef(BadDistances, "row %d, column %d holds %g; distances must be finite and not negative", words.RowNumber(i), words.RowNumber(j), here)
	case i == j && here*here > rounding:
		return notice.Refusef(BadDistances, "row %d has the distance %g from itself; if the matrix holds affinities, use {graph}", words.RowNumber(i), here)
	case math.Abs(here*here-mirror*mirror) > rounding && (mirror != 0 || !matrix.IsSparse()):
		return notice.Refusef(BadDistances, "the distances are not symmetric: row %d, column %d holds %g, but row %d, column %d holds %g",
			words.RowNumber(i), words.RowNumber(j), here, words.RowNumber(j), words.RowNumber(i), mirror)
	}
	return nil
}
