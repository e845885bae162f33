package input

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/points"
)

// Directed returns the points with F/√ε as one more column, where F is the named column of t. Squared
// distances grow by ΔF²/ε, so the Gaussian kernel on these points is that of directed diffusion.
func Directed(ctx context.Context, p *points.Points, t *table.Table, column string, epsilon float64, limit int64) (*points.Points, error) {
	field, err := t.Column(columnName(t, column))
	if err != nil {
		return nil, notice.Refusef(notice.BadOption, "{directed}: %w", err)
	}
	rows, columns := p.Dims()
	if err := budget.Check(pages.DenseBytes(rows, columns+1), limit, notice.Phrasef("{directed} makes a dense copy of the rows; use {pca} first")); err != nil {
		return nil, err
	}
	wider := mat.NewDense(rows, columns+1, nil)
	for i, f := range field {
		if !vec.Finite(f) {
			return nil, notice.Refusef(notice.BadOption, "{directed}: column %q has no number in %s", column, t.RowName(i)).About([]int{i}, []string{column})
		}
		if i%vec.Chunk == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		p.Row(wider.RawRowView(i), i)[columns] = f / math.Sqrt(epsilon)
	}
	return points.FromMatrix(wider)
}
