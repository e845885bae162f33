package prepare

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/points"
)

// A filling is the step after which every cell is finite: it fills those that are not, as the batch
// asks, or refuses them. Every recipe has one.
type filling struct {
	Means []float64 `json:"means,omitempty"` // of the fitted rows; nil unless those were filled with them
}

func (f *fitter) fill(ctx context.Context) (step, error) {
	if f.batch.fill != Mean {
		return f.take(ctx, new(filling))
	}
	s, err := learnMeans(ctx, f.batch)
	if err != nil {
		return nil, err
	}
	return f.take(ctx, s)
}

// learnMeans finds the weighted mean of each column's finite cells.
func learnMeans(ctx context.Context, b *batch) (*filling, error) {
	means, present := make([]float64, b.rows.Width()), unstoredWeights(b.rows, b.weights)
	reader := b.rows.NewReader()
	for i := 0; i < b.rows.Len() && ctx.Err() == nil; i++ {
		columns, values := reader.Entries(i)
		weight := b.weights.of(i)
		for e, j := range columns {
			if vec.Finite(values[e]) {
				means[j] += weight * values[e]
				present[j] += weight
			}
		}
	}
	floats.Div(means, present)
	if j := firstNonFinite(means); j >= 0 && ctx.Err() == nil {
		return nil, notice.Refusef(BadColumn, "{missing mean}: column %s has no finite mean", title(b.names, j))
	}
	return &filling{Means: means}, ctx.Err()
}

// eachMissing calls visit on every cell that is not finite, row after row.
func eachMissing(ctx context.Context, p *points.Points, visit func(row, column int)) {
	reader := p.NewReader()
	for i := 0; i < p.Len() && ctx.Err() == nil; i++ {
		columns, values := reader.Entries(i)
		for e, value := range values {
			if !vec.Finite(value) {
				visit(i, int(columns[e]))
			}
		}
	}
}

func (s *filling) width(columns int) int {
	return widthIf(s.Means == nil || len(s.Means) == columns, columns)
}

func (s *filling) apply(ctx context.Context, b *batch) error {
	refusal := b.checkFinite(ctx)
	if refusal == nil || b.fill == "" {
		return refusal
	}
	fills, source := make([]float64, b.rows.Width()), "zero"
	switch {
	case b.fill == Mean && b.isNew:
		fills, source = s.Means, "the mean of the fitted rows"
	case b.fill == Mean:
		fills, source = s.Means, "the mean of their column"
	}
	noteFilled(ctx, b, source)
	err := b.rewrite(ctx, func() rowEdit {
		return func(dst []float64, columns []int32, values []float64) notice.Phrase {
			for e, value := range values {
				if !vec.Finite(value) {
					value = fills[columns[e]]
				}
				dst[e] = value
			}
			return ""
		}
	})
	if err != nil {
		return err
	}
	return b.checkFinite(ctx) // This now passes, and finds whether the numbers are moderate.
}

// noteFilled says which cells are filled, and from what source. It warns of rows that are more the columns'
// means than their own values. A blank that is filled with zero is usually a true count, and needs no warning.
func noteFilled(ctx context.Context, b *batch, source string) {
	names := namesOrPositions(b.names, b.rows.Width())
	cells, inRow, inColumn := 0, make([]int, b.rows.Len()), make([]int, len(names))
	eachMissing(ctx, b.rows, func(i, j int) {
		if j == 0 || names[j] != names[j-1] { // The variables of one feature have its name, and count once.
			cells++
			inRow[i]++
			inColumn[j]++
		}
	})
	columns := vec.Pick(names, vec.Where[int](len(names), func(j int) bool { return inColumn[j] > 0 }))
	b.say(notice.Notef(FilledCells, "Filled %s with %s, in %s.", words.Count(cells, "missing cell"), source, words.Quoted(columns, namedColumns)).About(nil, columns))
	features := len(slices.Compact(names))
	if rows := vec.Where[int](len(inRow), func(i int) bool { return 2*inRow[i] > features }); len(rows) > 0 && b.fill == Mean {
		b.say(notice.Warnf(MostlyFilled, "Over half of the cells were filled in for %s, first %s. Such rows lie together, whatever they are like; "+
			"{missing drop-rows} or {where} leaves them out.", words.Count(len(rows), "row"), b.input.RowName(rows[0])).About(rows, nil))
	}
}

// checkFinite returns a RowError for the first number that is NaN or infinite.
func (b *batch) checkFinite(ctx context.Context) error {
	var err error
	if b.moderate, err = areModerate(ctx, b.rows, b.threads); b.moderate || err != nil {
		return err
	}
	return forRows(ctx, b.rows, b.threads, func(_, _ int, columns []int32, values []float64) notice.Phrase {
		if e := firstNonFinite(values); e >= 0 {
			return notice.Phrasef("column %s is %g; every feature must be a finite number", title(b.names, int(columns[e])), values[e])
		}
		return ""
	})
}

// areModerate reports whether all numbers are surely finite and far from overflow. It only sums their
// squares, which is much faster than testing each.
func areModerate(ctx context.Context, p *points.Points, threads int) (bool, error) {
	var squares []float64
	var err error
	switch data := points.Storage(p).(type) {
	case []float64:
		squares, err = parallel.Map(ctx, threads, len(data), chunkNumbers, func(_, lo, hi int) float64 { return dense.Dot(data[lo:hi], data[lo:hi]) })
	case []float32:
		squares, err = parallel.Map(ctx, threads, len(data), chunkNumbers, func(_, lo, hi int) float64 {
			part := blas32.Vector{N: hi - lo, Inc: 1, Data: data[lo:hi]}
			return float64(blas32.Dot(part, part))
		})
	}
	return points.Scale(p) == nil && vec.Sum(squares) < largestNumber, err
}

// largestNumber is the limit of the neighbour search, within which no squared distance overflows.
const largestNumber = 1e145

// checkRange refuses the first number of the finished points that is beyond largestNumber.
func (b *batch) checkRange(ctx context.Context) error {
	if b.moderate {
		return nil
	}
	err := forRows(ctx, b.rows, b.threads, func(_, _ int, columns []int32, values []float64) notice.Phrase {
		if e := slices.IndexFunc(values, func(x float64) bool { return math.Abs(x) > largestNumber }); e >= 0 {
			return notice.Phrasef("column %s comes to %g, and distances take at most ±%g; if it stands for a missing cell give it in {na}, or else give {scale standard}",
				title(b.names, int(columns[e])), values[e], largestNumber)
		}
		return ""
	})
	if bad, ok := errors.AsType[*RowError](err); ok {
		bad.code = OutOfRange
	}
	return b.locate(err)
}

func firstNonFinite(values []float64) int {
	return slices.IndexFunc(values, func(x float64) bool { return !vec.Finite(x) })
}
