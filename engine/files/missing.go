package files

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/words"
)

// handleMissing applies the policy to the features' cells that still have no number.
func (g *grid) handleMissing(opt Options) error {
	type cell struct{ row, column int }
	var (
		first   []cell
		columns []int
		total   int
	)
	for _, j := range g.features {
		if holes := g.keptHoles(j); len(holes) > 0 {
			columns, total = append(columns, j), total+len(holes)
			for _, i := range holes[:min(len(holes), 3)] {
				first = append(first, cell{int(i), j})
			}
		}
	}
	if total == 0 {
		return nil
	}
	holes := g.holesByRow(columns)
	kept := g.kept
	rows := slices.DeleteFunc(slices.Clone(kept), func(i int) bool { return holes[i] == 0 })
	names := words.Quoted(g.names(columns), 5)
	switch opt.Missing {
	case dropRows:
		if len(rows) == len(kept) {
			return errors.New("every row has a missing cell; try --missing drop-columns, or --drop for the emptiest columns")
		}
		g.leaveOut(rows, "Dropped %s with missing cells: %s.")
	case dropColumns:
		if len(opt.Features) > 0 {
			return fmt.Errorf("the map needs the columns with missing cells (%s); give --missing drop-rows, mean or zero", names)
		} else if len(columns) == len(g.features) {
			return errors.New("every column has a missing cell; try --missing drop-rows")
		}
		g.removeFeatures(columns)
		g.note("Dropped %s with missing cells: %s.", words.Count(len(columns), "column"), names)
	case fillMean:
		if opt.Fitted != nil {
			g.note("Filled %s with the mean of the fitted rows, in %s.", words.Count(total, "missing cell"), names)
			return g.setFittedMeans(columns, opt.Fitted)
		}
		g.note("Filled %s with the mean of their column, in %s.", words.Count(total, "missing cell"), names)
		return g.setMeans(columns, kept)
	case fillZero:
		g.note("Filled %s with zero, in %s.", words.Count(total, "missing cell"), names)
	default:
		slices.SortStableFunc(first, func(a, b cell) int { return cmp.Compare(a.row, b.row) })
		var places []string
		for _, c := range first[:min(len(first), 3)] {
			places = append(places, g.cellPlace(c.row, c.column))
		}
		choices := ""
		if len(rows) < len(kept) {
			choices += fmt.Sprintf("drop-rows (loses %d of %d), ", len(rows), len(kept))
		}
		if len(columns) < len(g.features) && len(opt.Features) == 0 {
			choices += fmt.Sprintf("drop-columns (loses %d of %d), ", len(columns), len(g.features))
		}
		return fmt.Errorf("%s (empty, or a sign such as NA, NaN, Inf or -), first at %s; give --missing %smean or zero, or choose with --where or --columns",
			words.Count(total, "missing cell"), strings.Join(places, "; "), choices)
	}
	return nil
}

// setFittedMeans keeps the place of a new row from depending on the others in its file.
func (g *grid) setFittedMeans(columns []int, fitted mat.Matrix) error {
	if _, width := fitted.Dims(); width != len(g.features) {
		return fmt.Errorf("there are %s, and the map has %d", words.Count(len(g.features), "feature"), width)
	}
	for _, j := range columns {
		g.columns[j].fill = vec.Mean(mat.Col(nil, slices.Index(g.features, j), fitted))
	}
	return nil
}

func (g *grid) setMeans(columns, rows []int) error {
	sums, counts, row := make([]float64, len(columns)), make([]int, len(columns)), make([]float64, len(g.columns))
	for _, i := range rows {
		b := g.blocks[g.blockOf(i)]
		b.Row(row, i-b.first)
		for k, j := range columns {
			if vec.Finite(row[j]) {
				sums[k] += row[j]
				counts[k]++
			}
		}
	}
	for k, j := range columns {
		if counts[k] == 0 || math.IsInf(sums[k], 0) {
			return fmt.Errorf("--missing mean: column %q has no finite mean", g.columns[j].name)
		}
		g.columns[j].fill = sums[k] / float64(counts[k])
	}
	return nil
}
