package files

// This file reads a square matrix of distances or of a graph's weights. No screening applies to it. In a
// table, names of rows and columns may be numbers too. So the square is found by its shape, and is
// confirmed by its symmetry or by the zeros on its diagonal.

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/files/internal/sparsefile"
	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/points"
)

// ReadGraph reads a square matrix of weights, in any format that [ReadDistances] takes. Entries given
// twice are added, zeros are left out, and each row's columns ascend. The path "-" is standard input.
func ReadGraph(ctx context.Context, path string) (*sparse.CSR, error) {
	return ReadGraphWith(ctx, path, Options{})
}

// ReadGraphWith is [ReadGraph] with options, such as a memory limit.
func ReadGraphWith(ctx context.Context, path string, opt Options) (*sparse.CSR, error) {
	t, err := ReadDistances(ctx, path, opt)
	if err != nil {
		return nil, err
	}
	matrix, err := points.FromMatrix(t.Matrix)
	if err != nil {
		return nil, err
	}
	size, reader := matrix.Len(), matrix.NewReader()
	edges := 0
	for i := range size {
		columns, values := reader.Entries(i)
		if e := slices.IndexFunc(values, math.IsNaN); e >= 0 {
			return nil, notice.Refusef(grid.Unreadable, "the graph has no number in row %d, column %d; write 0 where there is no edge", words.RowNumber(i), words.RowNumber(int(columns[e])))
		}
		edges += floats.Count(func(weight float64) bool { return weight != 0 }, values)
	}
	const edgeBytes = 8 + 8 // a column and a weight
	if err := budget.Check(matrix.Bytes()+edgeBytes*int64(edges), opt.MaxMemory, notice.Phrasef("keep fewer edges")); err != nil {
		return nil, err
	}
	start, ends, weights := make([]int, size+1), make([]int, 0, edges), make([]float64, 0, edges)
	for i := range size {
		columns, values := reader.Entries(i)
		for e, value := range values {
			if value != 0 {
				ends, weights = append(ends, int(columns[e])), append(weights, value)
			}
		}
		start[i+1] = len(ends)
	}
	return sparse.NewCSR(size, size, start, ends, weights), nil
}

// ReadDistances reads a square matrix as it is stored. SciPy's .npz and Matrix Market's coordinates
// give sparse points, with the zeros that they store. All other formats give a dense matrix, with
// NaN where a cell is empty or infinite. A table may have a header, and further columns, which become
// labels; if only the header names the rows, it becomes the label "name". Of the options for columns
// and rows, Labels and Drop apply.
func ReadDistances(ctx context.Context, path string, opt Options) (*table.Table, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	headers := []string{opt.Header}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && opt.Header == "" {
		// The guess at a header is made for tables of features, and a first row of 0, 1, 2 misleads it.
		headers = append(headers, "none", "1")
	}
	var doubtful *table.Table
	var failure error
	for _, header := range headers {
		request := opt.request()
		request.Header, request.Hint = header, opt.hintSquare
		found, err := source.DecodeFile(ctx, path, request, readSquare)
		switch {
		case err != nil:
			failure = cmp.Or(failure, err)
		case found.certain:
			return found.table, nil
		case doubtful == nil:
			doubtful = found.table
		}
	}
	if doubtful == nil {
		return nil, failure
	}
	return doubtful, nil
}

// A square is one reading of a file.
type square struct {
	table   *table.Table
	certain bool // whether no other choice of header needs to be tried
}

func readSquare(ctx context.Context, in *source.Input) (*square, error) {
	if sparsefile.Holds(in) {
		matrix, err := sparsefile.Read(ctx, in)
		if err != nil {
			return nil, err
		}
		if matrix.Len() != matrix.Width() {
			return nil, errNotSquare(matrix.Dims())
		}
		return &square{table: &table.Table{Matrix: grid.AsMatrix(matrix)}, certain: true}, nil
	}
	g, err := decodeByContent(ctx, in)
	if err != nil {
		return nil, err
	}
	return findSquare(ctx, g, in.Threads)
}

func errNotSquare(rows, columns int) error {
	return notice.Refusef(grid.Unreadable, "{graph} and {distances} need a square matrix, and this one is %d × %d", rows, columns)
}

// findSquare takes the last columns of numbers, as many as there are rows, as the matrix.
func findSquare(ctx context.Context, g *grid.Grid, threads int) (*square, error) {
	rows, columns := vec.Sequence[int](0, g.Rows), vec.Sequence[int](0, len(g.Columns))
	if !g.Array {
		columns = slices.DeleteFunc(columns, func(j int) bool { return !holdsNumbers(g, j) })
		// Footnotes have no number.
		rows = slices.DeleteFunc(rows, func(i int) bool { return vec.All(columns, func(j int) bool { return g.Columns[j].IsHole(i) }) })
	}
	extra := len(columns) - len(rows)
	if extra < 0 || len(rows) == 0 {
		return nil, errNotSquare(len(rows), len(columns))
	}
	certain := g.Array && extra == 0 || !g.Array && isBetweenRows(g, rows, columns[extra:])
	if extra > 0 && vec.Finite(number.ParseOrNaN(g.Columns[columns[extra-1]].Name, g.Mark)) {
		certain = false // The corner holds a number, so the header is the first row of the matrix.
	}
	if extra > 0 && !certain {
		return nil, errNotSquare(len(rows), len(columns))
	}
	columns = columns[extra:]
	t := new(table.Table)
	t.SetNotices(g.Notices)
	for j, c := range g.Columns {
		if _, inside := slices.BinarySearch(columns, j); !inside && !c.Hint.Unwanted() && (c.Text != nil || len(c.Holes) < g.Rows) {
			t.Labels = append(t.Labels, labelOf(g, rows, j))
		}
	}
	if g.Named {
		t.Names = vec.Pick(g.Names(), columns)
	}
	if g.Named && t.Labels == nil {
		t.Labels = []table.Label{{Name: "name", Text: t.Names}}
	}
	var err error
	t.Matrix, err = g.Gather(ctx, rows, columns, threads)
	return &square{table: t, certain: certain}, err
}

// holdsNumbers reports whether column j has numbers, and is no label by its type, its words or the options.
func holdsNumbers(g *grid.Grid, j int) bool {
	c := &g.Columns[j]
	isIndex := g.Named && c.Nameless && j == 0
	return g.Rows-len(c.Holes) > c.Words() && !isIndex && !c.Identifier && !c.Hint.NoFeature
}

// isBetweenRows reports whether a square has zeros on its diagonal, or its first row equals its first column.
func isBetweenRows(g *grid.Grid, rows, columns []int) bool {
	positions := vec.Sequence[int](0, len(rows))
	return vec.All(positions, func(k int) bool { return g.Value(rows[k], columns[k]) == 0 }) ||
		len(rows) > 1 && vec.All(positions, func(k int) bool {
			across, down := g.Value(rows[0], columns[k]), g.Value(rows[k], columns[0])
			return math.Abs(across-down) <= cutoff.Mirror*math.Abs(down)
		})
}

func labelOf(g *grid.Grid, rows []int, j int) table.Label {
	label := table.Label{Name: g.Columns[j].Name, Text: g.Texts(rows, j)}
	if g.Columns[j].Words() == 0 && !slices.ContainsFunc(label.Text, number.IsCode) {
		label.Values = g.Values(rows, j)
	}
	return label
}
