package model

// A model may be damaged or made up, and the SIMD kernels trust their indices. So each part is checked
// against the others before anything uses it.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// Read returns the model in the size bytes of r, and decodes the options of its fit into options.
// preparation points to the part of those that made its recipe.
func Read(ctx context.Context, r io.ReaderAt, size int64, options any, preparation *prepare.Options, threads int) (*Model, error) {
	h := header{Options: options}
	arrays, err := Format.Read(ctx, r, size, &h)
	if err != nil {
		return nil, err
	}
	m, err := decode(ctx, h, arrays, preparation, threads)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), Format.Damaged(err))
	}
	return m, nil
}

func decode(ctx context.Context, h header, arrays bundle.Arrays, preparation *prepare.Options, threads int) (_ *Model, err error) {
	fixedNeighbors := h.migrate()
	m := &Model{
		Labels: h.Labels, RowWeights: bundle.Values[float64](arrays, "row_weight"), Share: h.Share, Estimate: h.Estimate,
		Diagnostics: h.Diagnostics, Drivers: h.Drivers, Notices: h.Notices, FixedNeighbors: fixedNeighbors,
	}
	prefix := "" // of the arrays that have the kernel's nodes
	if m.KernelRows = bundle.Values[int32](arrays, "landmark_row"); m.KernelRows != nil || h.Estimate != nil {
		prefix = "landmark_"
	}
	if m.Kernel, err = decodeKernel(ctx, h, arrays, prefix, threads); err != nil {
		return nil, err
	}
	nodes := &m.Kernel.Nodes
	if prefix != "" {
		if nodes, err = decodePlaced(h, arrays, m.KernelRows, nodes); err != nil {
			return nil, err
		}
	}
	if m.Spectrum, err = decodeSpectrum(h, arrays, nodes, threads); err != nil {
		return nil, err
	}
	if !diagnose.Matches(m.Diagnostics, m.Spectrum) {
		return nil, errors.New("the diagnostics do not match the spectrum")
	}
	if h.Table != nil {
		if m.Table, err = decodeTable(ctx, h.Table, arrays, threads); err != nil {
			return nil, err
		}
		if rows, _ := m.Table.Dims(); rows != len(m.Spectrum.Nodes.Node) || len(m.Kernel.Reach2) != len(m.Kernel.Degree) {
			return nil, errors.New("the table does not match the graph")
		}
		weighted := *preparation
		weighted.RowWeights = m.RowWeights
		if m.Recipe, err = recipes.Restore(ctx, h.Recipe, arrays, m.Table, weighted); err != nil {
			return nil, err
		}
	}
	if !vec.All(m.Labels, func(l table.Label) bool { return len(l.Text) == len(nodes.Node) }) {
		return nil, errors.New("the labels do not match the rows")
	}
	if slices.Contains(m.Notices, nil) || m.Table != nil && slices.Contains(m.Table.Notices, nil) {
		return nil, errors.New("a notice is empty")
	}
	return m, nil
}

func decodeKernel(ctx context.Context, h header, arrays bundle.Arrays, prefix string, threads int) (_ *kernel.Kernel, err error) {
	g := laplacian.Graph{
		Start:  arrays.Offsets("kernel_start"),
		Index:  bundle.Values[int32](arrays, "kernel_index"),
		Weight: bundle.Values[float64](arrays, "kernel_weight"),
		Loop:   bundle.Values[float64](arrays, "kernel_loop"),
	}
	k := &kernel.Kernel{
		Graph: g, Rule: h.Rule, Bridges: h.Bridges, Threads: threads,
		Reach2:  bundle.Values[float64](arrays, "node_reach2"),
		Density: bundle.Values[float64](arrays, "density"),
	}
	nodes, rule := len(g.Loop), h.Rule
	switch {
	case nodes < 2 || !vec.IsOffsets(g.Start, nodes, len(g.Index)) || len(g.Weight) != len(g.Index) || !allBelow(nodes, g.Index...):
		return nil, errors.New("the kernel is no sparse matrix")
	case !vec.All(g.Weight, vec.NotNegative) || !vec.All(g.Loop, vec.NotNegative) || !vec.All(k.Density, vec.NotNegative):
		return nil, errors.New("a weight is negative or not finite")
	case (k.Density != nil || rule.HasGenerator()) && len(k.Density) != nodes:
		return nil, errors.New("the density does not match the nodes")
	case !vec.All(k.Bridges, func(b kernel.Bridge) bool { return allBelow(nodes, b.I, b.J) && vec.NotNegative(b.Weight) }):
		return nil, errors.New("a bridge leads nowhere, or has no weight")
	case rule.Neighbors < 0 || rule.Radius < 0 || rule.Epsilon < 0 || !vec.All(k.Reach2, isReach):
		return nil, errors.New("a reach, N, the radius or ε is negative or no number")
	}
	if k.Nodes, err = decodeNodes(arrays, prefix, nodes, h.Stranded[1], rule.CopyPower); err != nil {
		return nil, err
	}
	if err := migrateToNodes(k, bundle.Values[float64](arrays, "reach2")); err != nil {
		return nil, err
	}
	return k, k.SumDegrees(ctx)
}

// decodeNodes returns so many nodes, without their degrees, from the arrays whose names have a prefix.
func decodeNodes(arrays bundle.Arrays, prefix string, count, strandedPieces int, copyPower float64) (kernel.Nodes, error) {
	node, weights := bundle.Values[int32](arrays, prefix+"node"), bundle.Values[float64](arrays, prefix+"row_weight")
	switch {
	case count == 0 || !covers(node, count):
		return kernel.Nodes{}, errors.New("the rows do not match the nodes")
	case weights != nil && (len(weights) != len(node) || !vec.All(weights, vec.NotNegative) || slices.Max(weights) == 0):
		return kernel.Nodes{}, errors.New("the row weights do not match the rows")
	}
	n := kernel.NodesOfRows(node, count, weights, copyPower)
	n.Piece = bundle.Values[int32](arrays, prefix+"piece")
	if len(n.Piece) != count || !allBelow(count, n.Piece...) || !covers(n.Piece, n.PieceCount()) || strandedPieces < 0 || strandedPieces >= n.PieceCount() {
		return n, errors.New("the pieces do not match the nodes")
	}
	n.MappedPieces = n.PieceCount() - strandedPieces
	return n, nil
}

// decodePlaced returns the nodes of all rows, given the rows and nodes of a kernel that has only some.
func decodePlaced(h header, arrays bundle.Arrays, rows []int32, landmarks *kernel.Nodes) (*kernel.Nodes, error) {
	degree := bundle.Values[float64](arrays, "degree")
	n, err := decodeNodes(arrays, "", len(degree), h.Stranded[0], landmarks.CopyPower)
	if err != nil {
		return nil, err
	}
	if h.Table == nil || len(rows) != len(landmarks.Node) || !allBelow(len(n.Node), rows...) || !vec.All(degree, vec.NotNegative) {
		return nil, errors.New("the landmarks do not match the rows")
	}
	n.Degree, n.Volume = degree, vec.Sum(degree)
	return &n, nil
}

func decodeSpectrum(h header, arrays bundle.Arrays, nodes *kernel.Nodes, threads int) (*spectrum.Spectrum, error) {
	s := &spectrum.Spectrum{
		Nodes: nodes, Contrasts: h.Contrasts, Products: h.Products, Threads: threads,
		Gaps:      bundle.Values[float64](arrays, "gaps"),
		Residuals: bundle.Values[float64](arrays, "residuals"),
	}
	psi, components := bundle.Values[float64](arrays, "psi"), len(s.Gaps)
	from, to := s.Contrasts[0], s.Contrasts[1]
	switch {
	case components == 0 || len(s.Residuals) != components || len(psi) != len(nodes.Degree)*components:
		return nil, errors.New("the eigenvectors do not match the eigenvalues")
	case from < 0 || from > to || to > components:
		return nil, errors.New("the contrasts do not match the components")
	case !vec.All(psi, vec.Finite) || !vec.All(s.Gaps, vec.Finite) || !vec.All(s.Residuals, vec.Finite):
		return nil, errors.New("the spectrum is not finite")
	}
	s.Psi = slices.Collect(slices.Chunk(psi, len(nodes.Degree)))
	return s, nil
}

// isReach reports whether a number can be a squared reach, which may be infinite.
func isReach(reach2 float64) bool { return reach2 >= 0 }

func allBelow(limit int, indices ...int32) bool {
	return vec.All(indices, func(i int32) bool { return i >= 0 && int(i) < limit })
}

// covers reports whether the indices are 0 … count−1, each at least once.
func covers(indices []int32, count int) bool {
	return allBelow(count, indices...) && !slices.Contains(vec.Tally(indices, count), 0)
}
