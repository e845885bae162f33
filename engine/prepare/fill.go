package prepare

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/dense"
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
	type total struct{ sum, weight float64 }
	parts, err := sumColumns(ctx, b.rows, b.weights, b.threads, make([]total, b.rows.Width()), func(totals []total, columns []int32, values []float64, weight float64) {
		for e, j := range columns {
			if vec.Finite(values[e]) {
				totals[j].sum += weight * values[e]
				totals[j].weight += weight
			}
		}
	})
	if err != nil {
		return nil, err
	}
	means := make([]float64, b.rows.Width())
	for j := range means {
		var present float64
		for _, part := range parts {
			means[j] += part[j].sum
			present += part[j].weight
		}
		if means[j] /= present; !vec.Finite(means[j]) {
			return nil, notice.Refusef(BadColumn, "{missing mean}: column %s has no finite mean", title(b.names, j))
		}
	}
	return &filling{Means: means}, nil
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
	return b.rewrite(ctx, func(_, _ int, columns []int32, values []float64) notice.Phrase {
		for e, j := range columns {
			if !vec.Finite(values[e]) {
				values[e] = fills[j]
			}
		}
		return ""
	})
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
			"{max-missing 50%%} leaves them out.", words.Count(len(rows), "row"), b.input.RowName(rows[0])).About(rows, nil))
	}
}

// checkFinite returns a RowError for the first number that is NaN or infinite.
func (b *batch) checkFinite(ctx context.Context) error {
	return b.checkWithin(ctx, math.MaxFloat64, func(column string, value float64) notice.Phrase {
		return notice.Phrasef("column %s is %g; every feature must be a finite number", column, value)
	})
}

// checkRange refuses the first number of the finished points that the neighbour search cannot take.
func (b *batch) checkRange(ctx context.Context) error {
	const limit = 1e145 // Up to here no squared distance overflows.
	err := b.checkWithin(ctx, limit, func(column string, value float64) notice.Phrase {
		return notice.Phrasef("column %s comes to %g, and distances take at most ±%g; if it stands for a missing cell give it in {na}, or else give {scale standard}", column, value, limit)
	})
	if bad, ok := errors.AsType[*RowError](err); ok {
		bad.code = OutOfRange
	}
	return b.locate(err)
}

// checkWithin returns a RowError for the first number that is NaN or beyond ±limit.
func (b *batch) checkWithin(ctx context.Context, limit float64, problem func(column string, value float64) notice.Phrase) error {
	return forRows(ctx, b.rows, b.threads, func(_, _ int, columns []int32, values []float64) notice.Phrase {
		if dense.Dot(values, values) < limit { // This is much faster than a test of each number.
			return ""
		}
		if e := slices.IndexFunc(values, func(x float64) bool { return !(math.Abs(x) <= limit) }); e >= 0 {
			return problem(title(b.names, int(columns[e])), values[e])
		}
		return ""
	})
}
