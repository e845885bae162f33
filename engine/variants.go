package engine

// Maps differ in two ways: in what they were fitted on, and in whether their kernel has all rows.

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// An origin is what a map was fitted on.
type origin interface {
	labels() []table.Label
	points() *points.Points
	variables(ctx context.Context) (*table.Table, error)
	space() *Space
	// prepare returns the points of new rows.
	prepare(ctx context.Context, x mat.Matrix) (*points.Points, notice.List, error)
	bytes() int64
}

// A tableOrigin is a table of features.
type tableOrigin struct {
	*model.Model
	options settings
	rows    *search.Rows
}

func (o tableOrigin) labels() []table.Label  { return o.Table.Labels }
func (o tableOrigin) points() *points.Points { return o.rows.Points }
func (o tableOrigin) space() *Space          { return newSpace(o.Table, o.Recipe, o.rows, o.options) }
func (o tableOrigin) bytes() int64           { return input.Bytes(o.Table, o.rows.Points) }

func (o tableOrigin) variables(ctx context.Context) (*table.Table, error) {
	return o.Recipe.Variables(ctx, o.Table, o.options.Threads)
}

func (o tableOrigin) prepare(ctx context.Context, x mat.Matrix) (*points.Points, notice.List, error) {
	opt := o.options
	t, err := input.Table(ctx, x, opt.Directed, opt.MemoryLimit())
	if err != nil {
		return nil, nil, err
	}
	prepared, notices, err := o.Recipe.ApplyNoting(ctx, t, opt.Threads)
	if err != nil {
		return nil, nil, input.NameRow(err, t)
	}
	if opt.Directed != "" {
		prepared, err = input.Directed(ctx, prepared, t, opt.Directed, o.Kernel.Rule.Epsilon, opt.MemoryLimit())
	}
	return prepared, notices, err
}

// A matrixOrigin is a given graph or a matrix of distances. Of its rows only the labels are known.
type matrixOrigin []table.Label

func (o matrixOrigin) labels() []table.Label                         { return o }
func (matrixOrigin) points() *points.Points                          { return nil }
func (matrixOrigin) space() *Space                                   { return nil }
func (matrixOrigin) bytes() int64                                    { return 0 }
func (matrixOrigin) variables(context.Context) (*table.Table, error) { return nil, nil }

func (matrixOrigin) prepare(context.Context, mat.Matrix) (*points.Points, notice.List, error) {
	return nil, nil, notice.Refusef(CannotPlace, "the map was fitted on a graph or on distances, so it has no points to place new rows among")
}

// A coverage says which of a map's rows its kernel has.
type coverage interface {
	// whole returns a model like that of m whose kernel has all rows, or the reason why there is none.
	whole(ctx context.Context, m *Map) (*model.Model, error)
}

// everyRow is the coverage of an exact map.
type everyRow struct{}

func (everyRow) whole(_ context.Context, m *Map) (*model.Model, error) { return m.model, nil }

// landmarkRows is the coverage of a map that was estimated from a sample.
type landmarkRows struct{}

// whole fits the exact map that the landmarks stand in for, if the engine chose them and that map is
// of moderate size.
func (landmarkRows) whole(ctx context.Context, m *Map) (*model.Model, error) {
	const mostPairs = 50e6 // of a row and a neighbour, which take about 2 GB
	opt := m.options
	if opt.edges != automaticN || opt.Landmarks != 0 || float64(m.model.Estimate.Neighbors)*float64(len(m.rows.First)) > mostPairs {
		return nil, kernel.ErrLandmarks
	}
	opt.Share, opt.Landmarks = m.model.Share, AllLandmarks
	if opt.global { // The points of the space have any field of directed diffusion already.
		opt.Epsilon, opt.Bandwidth, opt.Directed = m.model.Kernel.Rule.Epsilon, "", ""
	}
	space := m.Space()
	space.searcher.Frugal = true
	exact, err := space.fit(ctx, opt)
	if err != nil {
		return nil, err
	}
	return exact.whole(ctx)
}

// weightedRows is the coverage of an exact map with rows of weight 0, which its kernel lacks.
type weightedRows struct{}

func (weightedRows) whole(ctx context.Context, m *Map) (*model.Model, error) {
	extension, err := m.extension(ctx)
	if err != nil {
		return nil, err
	}
	k, err := extension.WholeKernel(ctx, m.rows, m.model.KernelRows, m.model.Spectrum.Nodes)
	return &model.Model{Kernel: k, Spectrum: m.model.Spectrum}, err
}

// whole returns the model on which steps of the walk are taken.
func (m *Map) whole(ctx context.Context) (*model.Model, error) {
	return m.complete.get(func() (*model.Model, error) { return m.coverage.whole(ctx, m) })
}

// newMap returns the map of a model, given the prepared rows of its table and those of its kernel.
func newMap(opt settings, parts *model.Model, rows, kernelRows *search.Rows) *Map {
	m := &Map{options: opt, model: parts, origin: matrixOrigin(parts.Labels), coverage: everyRow{}}
	if parts.Table != nil {
		m.origin, m.rows, m.kernelRows = tableOrigin{parts, opt, rows}, rows, kernelRows
	}
	switch {
	case parts.Estimate != nil:
		m.coverage = landmarkRows{}
	case parts.KernelRows != nil:
		m.coverage = weightedRows{}
	}
	return m
}
