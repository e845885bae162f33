// Package knn finds exact nearest neighbours and builds their symmetric graph.
//
// The squared distance between two rows is the float64 sum Σ (scale·(x − y))² over the columns.
// Lower precision only rules pairs out, under a proven bound, so every method, CPU and thread
// count gives the same lists. docs/search.md explains the methods.
package knn

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/internal/inverted"
	"github.com/diffmap/diffmap/knn/internal/kdtree"
	"github.com/diffmap/diffmap/knn/internal/reference"
	"github.com/diffmap/diffmap/knn/internal/scan"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// Points is a read-only view of rows of numbers that keeps them in the type they came in.
type Points = points.Points

// Element is a type in which Points stores its numbers.
type Element = points.Element

// NewPoints views data, which holds one row after another, without copying it.
func NewPoints[T points.Element](rows, columns int, data []T) (*Points, error) {
	return points.New(rows, columns, data)
}

// FromMatrix views x as Points. It copies nothing if x is Points or an unsliced *mat.Dense.
func FromMatrix(x mat.Matrix) (*Points, error) { return points.FromMatrix(x) }

// Distinct groups the rows that are equal in every column whose scale is not 0. It returns the
// first row of each group, ascending, and the group of each row.
func Distinct(ctx context.Context, p *Points, threads int) (first, group []int32, err error) {
	return points.Distinct(ctx, p, threads)
}

// A Method is a way to search. All give the same result. Sparse rows that are too large for a dense
// copy are searched by Inverted, whatever is asked for.
type Method int

// The methods.
const (
	Auto      Method = iota // Tree, Scan or Inverted, chosen from the data
	Tree                    // a flat k-d tree, for few columns
	Scan                    // a pruned SIMD scan, for many
	Reference               // github.com/kyroy/kdtree: slow, and independent of the others
	Inverted                // each column's list of rows, for rows that are mostly zeros
)

// String returns the method's name in lower case.
func (m Method) String() string {
	if m < Auto || m > Inverted {
		return fmt.Sprintf("Method(%d)", int(m))
	}
	return [...]string{"auto", "tree", "scan", "reference", "inverted"}[m]
}

// Options says how to search. The zero value is a good choice.
type Options struct {
	Method   Method
	Threads  int                     // 0 means all cores
	MaxBytes int64                   // limits the memory for lists, candidates and graph; 0 means no limit
	Shards   int                     // if the index is to serve just one Shard of so many, it prepares less
	Progress func(done, total int64) // follows the search of Neighbors or Shard; calls never overlap
}

// An Index answers queries about a set of points. It is safe for concurrent use.
type Index struct {
	table  *Points
	opt    Options
	method search.Method
}

// NewIndex prepares to search p, whose numbers must be finite and must not change afterwards.
func NewIndex(ctx context.Context, p *Points, opt Options) (*Index, error) {
	if p.Len() == 0 {
		return nil, errors.New("knn: there are no rows to search")
	}
	if err := search.Check(ctx, p, opt.Threads); err != nil {
		return nil, err
	}
	if opt.Method == Auto && inverted.Suits(ctx, p) || p.IsSparse() && !mayCopyDense(p, opt.MaxBytes) {
		opt.Method = Inverted
	}
	p, err := storedFor(ctx, p, opt)
	if err != nil {
		return nil, err
	}
	if opt.Method == Auto {
		opt.Method = Scan
		if treeSuits, err := kdtree.Suits(ctx, p); err != nil {
			return nil, err
		} else if treeSuits {
			opt.Method = Tree
		}
	}
	method, err := build(ctx, p, opt)
	if err != nil {
		return nil, err
	}
	return &Index{table: p, opt: opt, method: method}, nil
}

// mayCopyDense tells whether a dense copy of sparse rows is small enough to make unasked.
func mayCopyDense(p *Points, maxBytes int64) bool {
	const timesSparse, small = 8, 64 << 20
	bytes := pages.DenseBytes(p.Dims())
	return bytes <= max(timesSparse*p.Bytes(), small) && (maxBytes == 0 || bytes <= maxBytes)
}

// storedFor returns p, or a dense copy if p is sparse and the method takes only dense rows.
func storedFor(ctx context.Context, p *Points, opt Options) (*Points, error) {
	if !p.IsSparse() || opt.Method == Inverted {
		return p, nil
	}
	return p.Dense(ctx, opt.Threads)
}

func build(ctx context.Context, p *Points, opt Options) (search.Method, error) {
	switch opt.Method {
	case Tree:
		return kdtree.New(ctx, p, opt.Threads)
	case Scan:
		return scan.New(ctx, p, opt.Shards, opt.Threads)
	case Reference:
		return reference.New(ctx, p, opt.Threads)
	case Inverted:
		return inverted.New(ctx, p, opt.Threads)
	}
	return nil, fmt.Errorf("knn: there is no %v", opt.Method)
}

// Method returns the method in use, which is never Auto.
func (ix *Index) Method() Method { return ix.opt.Method }

// Neighbors lists the neighbours of every row.
func (ix *Index) Neighbors(ctx context.Context, q Query) (*Lists, error) {
	r, err := ix.request(ix.table, q)
	if err != nil {
		return nil, err
	}
	r.Self = true
	r.Advance = ix.progress()
	return ix.gather(ctx, r, ix.find)
}

// request returns the question that q puts for some rows.
func (ix *Index) request(queries *Points, q Query) (*search.Request, error) {
	if q.K < 0 || !(q.Radius >= 0) {
		return nil, fmt.Errorf("knn: the number of neighbours (%d) and the radius (%g) must not be negative", q.K, q.Radius)
	}
	return search.NewRequest(ix.table, queries, q.rule(ix.table.Len()), ix.opt.Threads), nil
}

// find puts a request to the method, unless no pair can be ruled out.
func (ix *Index) find(ctx context.Context, r *search.Request) error {
	if r.Queries.Len() > 0 && !r.Rule.WantsAll() {
		return ix.method.Find(ctx, r)
	}
	return search.Each(ctx, r, func(_ int, found []search.Neighbor) []search.Neighbor {
		for row := range int32(ix.table.Len()) {
			found = append(found, search.Neighbor{Row: row})
		}
		return found
	})
}

// progress returns the function that sums the steps of one search for Options.Progress.
func (ix *Index) progress() func(steps, total int) {
	if ix.opt.Progress == nil {
		return func(int, int) {}
	}
	var mutex sync.Mutex
	var done int64
	return func(steps, total int) {
		mutex.Lock()
		defer mutex.Unlock()
		done += int64(steps)
		ix.opt.Progress(done, int64(total))
	}
}
