package explain

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/words"
)

// MixedUnits returns a warning if a few columns in large units decide the map of a table for which
// no scale was chosen, and otherwise nothing. The fit refuses only a single such column.
func MixedUnits(m *engine.Map) []string {
	const ratio = 30 // of the largest deviation to the median one
	t, opt := m.Table(), m.Options()
	if p := opt.Prepare; t == nil || t.Names == nil || p.Scale != "" || p.Weights != nil || p.PCA > 0 || p.Metric.Angular() || opt.Directed != "" {
		return nil
	}
	points := m.Points()
	rows, variances := fewRows(points), make([]float64, len(t.Names))
	for j := range variances {
		variances[j] = stat.PopVariance(sampleColumn(points, rows, j), nil)
	}
	varying := slices.DeleteFunc(slices.Sorted(slices.Values(variances)), func(v float64) bool { return !(v > 0) })
	if len(varying) < 2 || !(floats.Max(varying) > ratio*ratio*varying[(len(varying)-1)/2]) {
		return nil
	}
	var names []string
	share, total := 0.0, vec.Sum(varying)
	for _, j := range vec.Largest(len(variances), min(told, len(varying)/2), func(j int) float64 { return variances[j] }) {
		if share < 0.9 {
			names, share = append(names, t.Names[j]), share+variances[j]/total
		}
	}
	if share < 0.5 { // as in images with a dark border
		return nil
	}
	return []string{fmt.Sprintf("The columns seem to be in different units: %.0f%% of the variance is in %s, and most columns hardly count. "+
		"Use --scale standard, or --scale none if that is meant.", 100*share, words.Quoted(names, told))}
}

// RawCounts returns a note if the features are counts, one of them holds all the others, and dc1
// follows that one, and otherwise nothing.
func RawCounts(m *engine.Map) []string {
	t, p := m.Table(), m.Options().Prepare
	if t == nil || t.Names == nil || p.Per != "" || p.Metric.Angular() {
		return nil
	}
	rows, sampled := fewRows(t), [][]float64{}
	total, names := 0, []string{}
	for j, name := range t.Names {
		values := sampleColumn(t, rows, j)
		if slices.ContainsFunc(values, func(v float64) bool { return v < 0 || v != math.Trunc(v) }) {
			continue
		}
		if sampled, names = append(sampled, values), append(names, name); values[0] > sampled[total][0] {
			total = len(sampled) - 1
		}
	}
	if len(sampled) < 4 || 2*len(sampled) < len(t.Names) {
		return nil
	}
	for _, values := range sampled {
		for k, value := range values {
			if value > sampled[total][k] {
				return nil
			}
		}
	}
	dc1 := sampleColumn(m.Coordinates(), rows, slices.Index(m.Names(), "dc1"))
	if !(math.Abs(stat.Kendall(dc1, sampled[total], nil)) > 0.7) {
		return nil
	}
	return []string{fmt.Sprintf("The columns look like counts, and dc1 mostly measures size. To compare shares, give --per %q.", names[total])}
}

// fewRows returns rows that are spread evenly over x, and fewer if it is wide. Unlike a shuffle, it costs nothing.
func fewRows(x mat.Matrix) []int {
	rows, columns := x.Dims()
	sample := make([]int, min(rows, 400, max(16, 1<<16/columns)))
	for k := range sample {
		sample[k] = k * rows / len(sample)
	}
	return sample
}

func sampleColumn(x mat.Matrix, rows []int, j int) []float64 {
	values := make([]float64, len(rows))
	for k, i := range rows {
		values[k] = x.At(i, j)
	}
	return values
}
