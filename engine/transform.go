package engine

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
)

// CannotPlace is the code of the refusal of new rows by a map that has no rule for them.
const CannotPlace notice.Code = "cannot_place"

// A Placement is where new rows lie in a map.
type Placement struct {
	Coordinates *mat.Dense // with the columns of Map.Coordinates
	// Far marks rows that lie outside the data, whose coordinates are a guess: the nearest fitted
	// row is farther away, for the bandwidth there, than it is from all but 0.3% of the fitted rows.
	Far []bool
	// Notices say what preparing the rows did, such as filling cells.
	Notices notice.List
}

// Transform places new rows in the map by Nyström's extension, ψ(x) = Σ_j M(x, j) ψ(j)/λ, under
// the preparation and the graph rule of the fit. A fitted row lands on its own coordinates.
// Columns are matched by name if both the fit and x have names, and otherwise by position.
func (m *Map) Transform(ctx context.Context, x mat.Matrix) (*Placement, error) {
	prepared, notices, err := m.Prepare(ctx, x)
	if err != nil {
		return nil, err
	}
	if rule := m.model.Kernel.Rule; rule.Kind == "" && rule.Custom == nil {
		return nil, notice.Refusef(CannotPlace, "the map was fitted with a weight function, which a saved model cannot hold: fit it again to place new rows")
	}
	placer, err := m.newRowsPlacer(ctx)
	if err != nil {
		return nil, err
	}
	coordinates, far, err := placer.Place(ctx, m.options.convention, prepared)
	if err != nil {
		return nil, err
	}
	return &Placement{Coordinates: coordinates, Far: far, Notices: notices}, nil
}

// Prepare returns the points of new rows, which Transform compares with those of Points.
func (m *Map) Prepare(ctx context.Context, x mat.Matrix) (*points.Points, notice.List, error) {
	return m.origin.prepare(ctx, x)
}

// newRowsPlacer returns what gives new points their coordinates. A loaded map builds its search index here.
func (m *Map) newRowsPlacer(ctx context.Context) (*spectrum.Placer, error) {
	return m.placer.get(func() (*spectrum.Placer, error) {
		extension, err := m.extension(ctx)
		if err != nil {
			return nil, err
		}
		s := m.model.Spectrum
		if rows := m.model.KernelRows; rows != nil {
			s = s.Restricted(&m.model.Kernel.Nodes, rows)
		}
		return spectrum.NewPlacer(s, extension), nil
	})
}

func (m *Map) extension(ctx context.Context) (*kernel.Extension, error) {
	opt := knn.Options{Method: m.options.Search, Threads: m.options.Threads, MaxBytes: max(m.budget().Spare()/2, 1)}
	return kernel.NewExtension(ctx, m.model.Kernel, m.kernelRows, opt)
}

// Needs returns what Transform asks of the columns of new rows, for the options of files.Read and
// table.Screen: that they are read as those of the fit were.
func (m *Map) Needs() table.Needs {
	opt := m.options.Options
	opt.RowWeightsColumn = "" // New rows need no weights.
	fit := opt.Needs()
	needs := table.Needs{Like: m.Table(), Levels: fit.Levels, Fill: fit.Fill, Keep: fit.Keep}
	if t := needs.Like; t != nil {
		needs.Fill = cmp.Or(needs.Fill, t.Fill)
	}
	return needs
}
