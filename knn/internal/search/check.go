package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/knn/points"
)

// These bound the numbers after and before scaling, so that no sum of squares or of differences overflows.
const largest, largestStored = 1e145, 1e290

// ErrOutOfRange is wrapped by the error of Check.
var ErrOutOfRange = errors.New("numbers must be finite")

// Check names the first number that is not finite or is too large. It measures each row from the origin,
// which is fast, and looks at single numbers only where that distance is suspect.
func Check(ctx context.Context, p *points.Points, threads int) error {
	if scale := slices.Clone(p.Raw().Scale); scale != nil {
		if len(scale) != p.Width() {
			return fmt.Errorf("knn: %d factors cannot scale %d columns", len(scale), p.Width())
		}
		for c, factor := range scale { // numbers are subtracted before they are scaled, so no factor excuses them wholly
			scale[c] = max(math.Abs(factor), largest/largestStored)
		}
		p = p.Scaled(scale)
	}
	origin, err := points.NewSparse(1, p.Width(), []int{0, 0}, nil, []float64{})
	if err != nil {
		return err
	}
	return MeasureAll(ctx, p, origin, threads, func(rows []Neighbor) error {
		for _, n := range rows {
			if !(n.Dist2 <= largest*largest) {
				if err := checkRow(p, int(n.Row)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func checkRow(p *points.Points, i int) error {
	for c, value := range p.Row(make([]float64, p.Width()), i) {
		if !(math.Abs(value) <= largest) {
			return fmt.Errorf("knn: row %d, column %d is %g; %w, within ±%g, and once scaled within ±%g",
				p.Raw().Row(i)+1, c+1, p.Scaled(nil).At(i, c), ErrOutOfRange, largestStored, largest)
		}
	}
	return nil
}
