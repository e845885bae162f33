package engine

// This file gives programs the measures by which automatic N judges a map.

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/diagnose"
)

// PictureScore says how much a plot of the first two columns of coordinates tells about the prepared
// rows. It is the share of their variance that is predicted by the mean of each row's ten nearest
// others in the plot, at the resolution of a dot. A large table is judged on a sample of its rows.
func (s *Space) PictureScore(ctx context.Context, coordinates mat.Matrix) (float64, error) {
	rows, axes := coordinates.Dims()
	if rows != s.Points().Len() || axes == 0 {
		return 0, badOption("the coordinates are %d × %d, and the table has %d rows", rows, axes, s.Points().Len())
	}
	return s.searcher.PictureScore(ctx, axes, func(axis, row int) float64 { return coordinates.At(row, axis) })
}

// PictureScore is that of [Space.PictureScore] for dc1 and dc2. The map must be of a table.
func (m *Map) PictureScore(ctx context.Context) (float64, error) {
	space, s := m.Space(), m.model.Spectrum
	if space == nil {
		return 0, badOption("the picture score needs the rows of a table, and this map is of a graph or of distances")
	}
	return space.searcher.PictureScore(ctx, len(s.Psi), func(axis, row int) float64 { return s.Psi[axis][s.Nodes.Node[row]] })
}

// LeastParticipation returns the smallest share of the rows on which one of dc1 to dc3 sits, by its
// participation ratio (Σψ²)²/Σψ⁴.
func (m *Map) LeastParticipation() float64 { return diagnose.LeastParticipation(m.model.Spectrum) }

// CutsAcross reports whether the map's graph takes shortcuts across folds that a narrower map of the
// same rows follows, such as the layers of a Swiss roll.
func (m *Map) CutsAcross(narrow *Map) bool {
	rows, _ := m.Dims()
	if theirs, _ := narrow.Dims(); theirs != rows {
		return false
	}
	return diagnose.MeasureDepths(narrow.model.Kernel, narrow.kernelRows.TableRow, rows).CutAcrossBy(m.model.Kernel, m.kernelRows.TableRow)
}
