package engine

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// A Map is a fitted diffusion map. Its rows are those of the input, in the same order. Components
// count from 0 in slices and from 1 in names and messages; the trivial one is left out.
type Map struct {
	options settings
	model   *model.Model
	seconds Seconds

	origin   origin
	coverage coverage
	// The prepared rows of the table, and those of them that the kernel has. Both are nil without a table.
	rows, kernelRows *search.Rows

	complete lazy[*model.Model]     // for the steps of the walk
	placer   lazy[*spectrum.Placer] // for Transform
	uncut    lazy[*Map]             // for the generator and the heat kernel
}

// A lazy is a value that is made on first use. A failure, such as a cancelled context, is not kept.
type lazy[T comparable] struct {
	making sync.Mutex
	value  T
}

func (l *lazy[T]) get(build func() (T, error)) (T, error) {
	l.making.Lock()
	defer l.making.Unlock()
	var none T
	if l.value == none {
		value, err := build()
		if err != nil {
			return none, err
		}
		l.value = value
	}
	return l.value, nil
}

// Landmarks returns the number of distinct rows from which the map was estimated, or 0 if it is exact.
// A landmark map has coordinates for every row, but no graph of all rows, which Kernel, SquaredDistance
// and the steps of its Walk need. If the options left N and the landmarks to the engine, those answer
// from the exact map, which the first of them fits. Otherwise, or if that map would join over 50 million
// pairs, they return an error.
func (m *Map) Landmarks() int {
	if m.model.Estimate == nil {
		return 0
	}
	return len(m.model.Kernel.Degree)
}

// Dims returns the numbers of rows and of components.
func (m *Map) Dims() (rows, components int) {
	return len(m.model.Spectrum.Nodes.Node), len(m.model.Spectrum.Gaps)
}

// Options returns the options that the map was asked for, with their defaults written out. Summary has
// what was chosen from the data.
func (m *Map) Options() Options { return m.options.public() }

// RowWeights returns the weight of each row, or nil if the rows have no weights.
func (m *Map) RowWeights() []float64 { return slices.Clone(m.options.RowWeights) }

// Table returns the rows that the map was fitted on, as they were read, or nil if it was fitted on a graph.
func (m *Map) Table() *table.Table { return m.model.Table }

// Labels returns the columns that are carried along with the rows, if there are any.
func (m *Map) Labels() []table.Label { return m.origin.labels() }

// WithLabels returns the same map with the labels, descriptions and notices of t, which has the
// map's rows in their order. files.Annotate makes such a table.
func (m *Map) WithLabels(t *table.Table) (*Map, error) {
	if m.Table() == nil || t == nil {
		return nil, badOption("labels need a map of a table, and a table to take them from")
	}
	relabelled := *m.Table()
	relabelled.Labels, relabelled.Descriptions = t.Labels, t.Descriptions
	relabelled.SetNotices(t.Notices)
	if err := input.Check(&relabelled); err != nil {
		return nil, err
	}
	parts := *m.model
	parts.Table = &relabelled
	labelled := newMap(m.options, &parts, m.rows, m.kernelRows)
	labelled.seconds = m.seconds
	return labelled, nil
}

// Recipe returns the preparation of the rows, or nil if the map was fitted on a graph.
func (m *Map) Recipe() *prepare.Recipe { return m.model.Recipe }

// Variables returns the table with its features as they were used, before scaling, or nil if the
// map was fitted on a graph.
func (m *Map) Variables(ctx context.Context) (*table.Table, error) { return m.origin.variables(ctx) }

// Points returns the prepared rows, or nil if the map was fitted on a graph.
func (m *Map) Points() *points.Points { return m.origin.points() }

// Space returns a new space of the map's points and index, for further fits, or nil if the map was
// fitted on a graph. Under directed diffusion those points include the field.
func (m *Map) Space() *Space { return m.origin.space() }

// RowName names a row, counted from 0, for a message: by its labels, or else by its number from 1.
// It reads the labels of all rows; to name many, use RowNamer.
func (m *Map) RowName(row int) string { return m.RowNamer()(row) }

// RowNamer returns a function that gives the names of RowName, in constant time.
func (m *Map) RowNamer() func(row int) string { return rowNamer(m.Table(), m.model.Labels) }

func rowNamer(t *table.Table, labels []table.Label) func(row int) string {
	if t == nil {
		t = &table.Table{Labels: labels}
	}
	return t.RowNamer()
}

// Gaps returns 1 − λ for each component, rising. A tiny gap has more digits than 1 − λ would.
func (m *Map) Gaps() []float64 { return slices.Clone(m.model.Spectrum.Gaps) }

// Residuals returns ‖Sv − λv‖ for each component. Each is within laplacian.Tolerance of its gap.
func (m *Map) Residuals() []float64 { return slices.Clone(m.model.Spectrum.Residuals) }

// Eigenvalues returns λ for each component, falling.
func (m *Map) Eigenvalues() []float64 { return m.model.Spectrum.Eigenvalues() }

// Names returns the names of the columns of Coordinates: dc1, dc2, …, after dc0 if the convention
// is symmetric.
func (m *Map) Names() []string {
	_, components := m.Dims()
	numbers := vec.Sequence[int](1-m.options.convention.Offset(), components+1)
	return vec.Map(numbers, func(k int) string { return "dc" + strconv.Itoa(k) })
}

// Coordinates returns the map: one row for each input row, and one column for each of Names.
func (m *Map) Coordinates() *mat.Dense { return m.model.Spectrum.Coordinates(m.options.convention) }

// Psi returns the right eigenvectors ψ of the walk as columns, scaled so that Σ π ψ² = 1.
func (m *Map) Psi() *mat.Dense { return m.model.Spectrum.ByRow(0, func([]float64, int) {}) }

// Phi returns the left eigenvectors φ = π ψ of the walk as columns.
func (m *Map) Phi() *mat.Dense {
	phi := m.Psi()
	for row, share := range m.Walk().Stationary() {
		floats.Scale(share, phi.RawRowView(row))
	}
	return phi
}

// Pieces returns the piece of the graph that each row lay in before any bridging. Pieces are
// numbered from 0, largest first. Rows that the summary lists as stranded come in pieces after all others.
func (m *Map) Pieces() []int {
	nodes := m.model.Spectrum.Nodes
	return vec.Map(nodes.Node, func(node int32) int { return int(nodes.Piece[node]) })
}

// Kernel returns K between the input rows, with bridges and after α, so that FitGraph of it gives
// this map. The copies of a row share its entries in proportion to their row weights.
func (m *Map) Kernel(ctx context.Context) (*sparse.CSR, error) {
	whole, err := m.whole(ctx)
	if err != nil {
		return nil, err
	}
	return whole.Kernel.BetweenRows(ctx, m.budget())
}

// budget returns what the memory limit leaves beside the map.
func (m *Map) budget() budget.Budget {
	return budget.Budget{Limit: m.options.MemoryLimit(), Held: m.model.Kernel.Bytes() + m.origin.bytes()}
}
