package prepare

import (
	"context"

	"github.com/diffmap/diffmap/knn/points"
)

// A sparsifying is the step that drops the zeros of rows which hold little else, such as baskets in a
// dense table. Each distance then takes a few entries rather than all columns, which saves a quarter of a
// run on 20,000 baskets of 8 among 1,000 goods. It is chosen once, for the fitted rows, so that the points of
// a new row do not depend on the others in its batch.
type sparsifying struct{}

const (
	// Rows are made sparse if no more than one cell in sparseFill is filled. An entry of a sparse
	// distance costs about as much as that many cells of a dense one.
	sparseFill = 50
	// Fewer columns than sparseWidth are quick to search whatever they hold.
	sparseWidth = 128
)

func (f *fitter) sparsify(ctx context.Context) (step, error) {
	rows := f.batch.rows
	if rows.IsSparse() || rows.Width() < sparseWidth || f.opt.PCA > 0 || fillsZeros(f.opt.Metric, f.origins) || !mostlyZeros(rows) {
		return nil, nil
	}
	return f.take(ctx, new(sparsifying))
}

// mostlyZeros counts all cells, so that the order of the rows does not matter. It stops as soon as too
// many are filled, which an ordinary table shows in a fiftieth of its rows.
func mostlyZeros(p *points.Points) bool {
	allowed, reader := p.Entries()/sparseFill, p.NewReader()
	for i := 0; i < p.Len() && allowed >= 0; i++ {
		_, values := reader.Entries(i)
		allowed -= countNonzero(values)
	}
	return allowed >= 0
}

func (*sparsifying) width(columns int) int { return columns }

func (*sparsifying) apply(ctx context.Context, b *batch) (err error) {
	b.rows, err = b.rows.Sparse(ctx, b.threads)
	b.owned = true
	return err
}
