package sparsefile

// This file reads what scipy.sparse.save_npz writes: an archive with the arrays format, shape and
// data, and with indptr and indices (csr, csc) or row and col (coo).

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/knn/points"
)

// A sciPyMatrix is the arrays of an archive. Major is indptr or row, and minor is indices or col.
type sciPyMatrix struct {
	format             string
	size               shape
	major, minor, data npy.Array
}

func readSciPy(ctx context.Context, in *source.Input) (*points.Points, error) {
	archive, err := in.Archive()
	if err != nil {
		return nil, err
	}
	stored := vec.SumOf(archive.Names(), func(name string) float64 { return float64(archive.Size(name)) })
	if err := in.Afford(stored); err != nil {
		return nil, err
	}
	m, err := loadArrays(archive)
	if err != nil {
		return nil, err
	}
	if err := in.Afford(stored + m.copiedBytes()); err != nil {
		return nil, err
	}
	if values, ok := m.data.Data.([]float32); ok {
		return assemble(ctx, m, values)
	}
	matrix, err := assemble(ctx, m, npy.As[float64](m.data))
	if err == nil && m.data.Boolean { // As in SciPy, true and true add up to true.
		sums := matrix.Raw().Data.([]float64)
		for e, sum := range sums {
			sums[e] = min(sum, 1)
		}
	}
	return matrix, err
}

func loadArrays(archive *npy.Archive) (*sciPyMatrix, error) {
	format, errFormat := archive.Array("format")
	lengths, errShape := archive.Array("shape")
	dims := npy.As[int64](lengths)
	if err := errors.Join(errFormat, errShape); err != nil || len(dims) != 2 {
		return nil, errors.Join(errors.New("this is not a matrix from scipy.sparse.save_npz"), err)
	}
	var m sciPyMatrix
	m.format, _ = format.Data.(string)
	var arrays map[string]*npy.Array
	switch m.format {
	case "csr", "csc":
		arrays = map[string]*npy.Array{"indptr": &m.major, "indices": &m.minor, "data": &m.data}
	case "coo":
		arrays = map[string]*npy.Array{"row": &m.major, "col": &m.minor, "data": &m.data}
	default:
		return nil, fmt.Errorf("the matrix has the format %.8q; save it after .tocsr()", m.format)
	}
	var group errgroup.Group // The arrays are usually compressed, so each gets a core.
	for name, array := range arrays {
		group.Go(func() (err error) {
			*array, err = archive.Array(name)
			return err
		})
	}
	err := group.Wait()
	if err != nil {
		return nil, err
	}
	m.size, err = newShape(dims[0], dims[1], int64(m.data.Len()))
	return &m, err
}

// copiedBytes returns the memory that assemble takes beside the arrays.
func (m *sciPyMatrix) copiedBytes() float64 {
	perEntry := 0
	if m.format != "csr" {
		perEntry += tripletBytes
	}
	if _, fit := m.minor.Data.([]int32); !fit {
		perEntry += 4
	}
	switch m.data.Data.(type) {
	case []float32, []float64:
	default:
		perEntry += 8
	}
	return float64(perEntry) * float64(m.data.Len())
}

// assemble returns the matrix by rows. Of csr with the usual types, it copies nothing.
func assemble[T float64 | float32](ctx context.Context, m *sciPyMatrix, values []T) (*points.Points, error) {
	if e := slices.IndexFunc(values, func(value T) bool { return !vec.Finite(float64(value)) }); e >= 0 {
		return nil, notice.Refusef(grid.Unreadable, "entry %d of the matrix's data is %v; all must be finite", e+1, values[e])
	}
	lines, length := m.size.rows, m.size.columns
	if m.format == "csc" { // It is the csr of the transpose.
		lines, length = length, lines
	}
	index, err := indicesBelow(m.minor, length, len(values))
	if err != nil {
		return nil, err
	}
	if m.format == "coo" {
		rows, err := indicesBelow(m.major, lines, len(values))
		if err != nil {
			return nil, err
		}
		return compress(ctx, m.size, []entries[T]{{rows, index, values}})
	}
	start := vec.Map(npy.As[int64](m.major), func(offset int64) int { return int(offset) })
	matrix, err := points.NewSparse(lines, length, start, index, values)
	switch {
	case err != nil:
		return nil, errIndices
	case m.format == "csc":
		return matrix.Transposed(ctx)
	}
	return matrix, nil
}

var errIndices = source.Damaged(errors.New("the matrix's indices do not fit its shape and entries"))

// indicesBelow returns an array that must hold count indices from 0 to under limit.
func indicesBelow(array npy.Array, limit, count int) ([]int32, error) {
	if wide, ok := array.Data.([]int64); ok && slices.ContainsFunc(wide, func(i int64) bool { return uint64(i) > math.MaxInt32 }) {
		return nil, errIndices
	}
	indices := npy.As[int32](array)
	if len(indices) != count || slices.ContainsFunc(indices, func(i int32) bool { return uint32(i) >= uint32(limit) }) {
		return nil, errIndices
	}
	return indices, nil
}
