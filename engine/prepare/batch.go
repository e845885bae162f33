package prepare

import (
	"cmp"
	"context"
	"errors"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// A batch holds some rows while the steps change them. The first step that changes their numbers
// makes a float64 copy, and the later ones change that in place.
type batch struct {
	input *table.Table // names the rows in messages
	rows  *points.Points
	owned bool // rows is that copy

	names   []string            // of the input's column that each column comes from; nil for an array
	words   map[string][]string // as in table.Table
	fill    Fill
	weights []float64 // of the rows, with the mean 1; nil if they are equal, or nothing is learnt from them
	isNew   bool      // these are not the rows being fitted

	stats []summary // of the rows as they stand, once summaries has been called

	threads    int
	maxMemory  int64
	inputBytes int64
	notices    notice.List
}

// newBatch returns a batch of the features of t. It fills missing cells as t.Fill says, or else as fill does.
func newBatch(ctx context.Context, t *table.Table, fill Fill, threads int, maxMemory int64) (*batch, error) {
	b := &batch{input: t, names: t.Names, words: t.Words, fill: cmp.Or(Fill(t.Fill), fill), threads: threads, maxMemory: maxMemory}
	if err := (Options{Fill: b.fill}).Validate(); err != nil {
		return nil, err
	}
	rows, err := points.FromMatrixWithin(ctx, t.Matrix, func(bytes int64) error {
		return b.afford(bytes, "a matrix of this type is copied; give a *mat.Dense, knn.Points or a sparse matrix")
	})
	if err != nil {
		return nil, err
	}
	b.rows = rows
	b.inputBytes = rows.Bytes()
	return b, nil
}

// take runs the steps in order.
func (b *batch) take(ctx context.Context, steps []step) error {
	for _, s := range steps {
		if err := s.apply(ctx, b); err != nil {
			return b.locate(err)
		}
	}
	return ctx.Err()
}

// locate makes a RowError count the rows that the reader left out too, so that its number fits the user's file.
func (b *batch) locate(err error) error {
	if bad, ok := errors.AsType[*RowError](err); ok && b.input.Places != nil {
		bad.skipped = b.input.Places[bad.Row] - bad.Row
	}
	return err
}

const copyRemedy = "preparing takes a copy of the numbers; use fewer rows or columns"

// afford refuses so many further bytes if they would not fit in memory beside the input and its copy.
func (b *batch) afford(bytes int64, remedy notice.Phrase) error {
	if b.owned {
		bytes += 8 * int64(b.rows.Entries())
	}
	return budget.Check(b.inputBytes+bytes, b.maxMemory, remedy)
}

// densify stores every cell, for a step that turns zeros into other numbers.
func (b *batch) densify(ctx context.Context, remedy notice.Phrase) error {
	if !b.rows.IsSparse() {
		return nil
	}
	if err := b.afford(pages.DenseBytes(b.rows.Dims()), remedy); err != nil {
		return err
	}
	rows, err := b.rows.Dense(ctx, b.threads)
	if err != nil {
		return err
	}
	b.rows, b.owned = rows, rows.Raw().Scale == nil
	return nil
}

// A rowVisit is called with the stored entries of row i, on the goroutine with the number worker. It returns
// what is wrong with the row, or nothing.
type rowVisit func(worker, i int, columns []int32, values []float64) notice.Phrase

// rewrite lets edit change the stored numbers of every row in place, in the batch's own copy.
func (b *batch) rewrite(ctx context.Context, edit rowVisit) error {
	target := b.rows
	if !b.owned {
		if err := b.afford(8*int64(b.rows.Entries()), copyRemedy); err != nil {
			return err
		}
		target = b.rows.Blank()
	}
	data := target.Raw().Data.([]float64)
	err := forRows(ctx, b.rows, b.threads, func(worker, i int, columns []int32, values []float64) notice.Phrase {
		lo, hi := target.Raw().Span(i)
		copy(data[lo:hi], values)
		return edit(worker, i, columns, data[lo:hi])
	})
	b.rows, b.owned, b.stats = target, true, nil
	return err
}

// forRows visits each row, and returns a RowError for the first with a problem.
func forRows(ctx context.Context, p *points.Points, threads int, visit rowVisit) error {
	failures, err := parallel.Map(ctx, threads, p.Len(), chunkRows(p, 0), func(worker, lo, hi int) error {
		reader := p.NewReader()
		for i := lo; i < hi; i++ {
			columns, values := reader.Entries(i)
			if problem := visit(worker, i, columns, values); problem != "" {
				return &RowError{Row: i, Problem: problem}
			}
		}
		return nil
	})
	return cmp.Or(err, cmp.Or(failures...))
}

// chunkNumbers is how many numbers make a chunk of parallel work.
const chunkNumbers = 1 << 18

// chunkRows returns how many rows make a chunk: about chunkNumbers
// numbers, but at least perColumn of them for each column.
func chunkRows(p *points.Points, perColumn int) int {
	meanLength := max(1, p.Entries()/max(1, p.Len()))
	return max(1, max(chunkNumbers, perColumn*p.Width())/meanLength)
}

// summaries describes the columns as they stand.
func (b *batch) summaries(ctx context.Context) (_ []summary, err error) {
	if b.stats == nil {
		b.stats, err = summarize(ctx, b.rows, b.weights, b.threads)
	}
	return b.stats, err
}

func (b *batch) say(notices ...*notice.Notice) { b.notices = append(b.notices, notices...) }

// setRows replaces the rows by a matrix that a step has made.
func (b *batch) setRows(m dense.Matrix) (err error) {
	b.rows, err = points.New(m.Rows, m.Columns, m.Data)
	b.owned, b.stats = true, nil
	return err
}
