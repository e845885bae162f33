package search

// This file finds the rows that are equal but for rounding. A group of them would otherwise be each
// other's only neighbours, and fall out of the graph.
//
// Two rows are alike if, in every column, they differ by at most a tiny part of that column's spread.
// Such rows have nearly the same projection on any line. So the rows are sorted along one, and only
// those that lie next to each other there are compared.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/radix"
	"github.com/diffmap/diffmap/knn/points"
)

const (
	// fineRounding is the part of a column's spread that is always rounding. It is far above what float64
	// arithmetic leaves, and far below the distance between neighbours in a million rows on a line.
	fineRounding = 1e-8
	// coarseRounding is the same for float32 and for text of six digits. Real neighbours can be this close.
	coarseRounding = 1e-5
	// noiseSpread is the part of a typical column's spread below which a column holds nothing but
	// rounding errors. Such a column is taken to have the typical spread, so that it tells no rows apart.
	noiseSpread = 1e-10
	// fewestGroups is the fewest groups of alike rows that make a table of copies. Fewer are clusters
	// that lie very far apart, and the small differences are all there is to map.
	fewestGroups = 15
	// sampledRows is how many rows show the spread of the columns, or how crowded the rows are.
	sampledRows = 64
	// mostCandidates bounds the earlier rows that a row is compared with. Only rows that share an
	// enormous cell crowd together on the line without being alike.
	mostCandidates = 32
)

// alikeRows returns for each row one that stands for all that equal it but for rounding, or nil if
// no two rows are alike.
func alikeRows(ctx context.Context, p *points.Points, threads int) ([]int32, error) {
	l, err := sortAlongLine(ctx, p, threads)
	if l == nil {
		return nil, err
	}
	leader, groups := l.group(fineRounding)
	if l.isCrowded(coarseRounding) {
		// Rounding makes tight groups with room between them, so ten times the tolerance joins few more rows.
		const fewMore = 0.9
		coarseLeader, coarseGroups := l.group(coarseRounding)
		_, widerGroups := l.group(10 * coarseRounding)
		if float64(widerGroups) >= fewMore*float64(coarseGroups) && coarseGroups >= fewestGroups {
			leader, groups = coarseLeader, coarseGroups
		}
	}
	if groups < fewestGroups {
		return nil, ctx.Err()
	}
	return leader, ctx.Err()
}

// A line holds rows in the order of their projections on a fixed random direction.
type line struct {
	points     *points.Points
	spreads    []float64 // by column
	projection []float64 // by row, in spreads
	order      []int32
	a, b       *points.Reader
}

// sortAlongLine returns nil if the rows give no measure of the columns' spreads.
func sortAlongLine(ctx context.Context, p *points.Points, threads int) (*line, error) {
	spreads, err := columnSpreads(ctx, p, threads)
	if spreads == nil {
		return nil, err
	}
	random, direction := rand.New(rand.NewPCG(1, 1)), make([]float64, len(spreads))
	for c := range direction {
		direction[c] = (1 + random.Float64()) / 2 / spreads[c]
	}
	projection, err := project(ctx, p, direction, threads)
	if err != nil {
		return nil, err
	}
	order := new(radix.Sorter).Order(projection)
	return &line{points: p, spreads: spreads, projection: projection, order: order, a: p.NewReader(), b: p.NewReader()}, nil
}

// group joins the rows that differ by at most a share of each column's spread. It returns the row
// that leads each row's group, or nil if every row is alone, and the number of groups.
func (l *line) group(share float64) (leader []int32, groups int) {
	p, projection := l.points, l.projection
	// Each column adds at most the share to the difference between the projections of two rows that are alike.
	window := share * float64(min(p.Width(), 2*(p.Entries()/p.Len()+1)))
	var candidates []int32
	for _, row := range l.order {
		for len(candidates) > mostCandidates || len(candidates) > 0 && projection[row]-projection[candidates[0]] > window {
			candidates = slices.Delete(candidates, 0, 1)
		}
		at := slices.IndexFunc(candidates, func(other int32) bool { return l.alike(row, other, share) })
		if at < 0 {
			candidates = append(candidates, row)
			groups++
			continue
		}
		if leader == nil {
			leader = vec.Sequence[int32](0, p.Len())
		}
		leader[row] = candidates[at]
	}
	return leader, groups
}

// isCrowded reports whether a quarter of the rows are alike to the next on the line, going by a sample.
func (l *line) isCrowded(share float64) bool {
	pairs, crowded := min(len(l.order)-1, sampledRows), 0
	for k := range pairs {
		at := k * (len(l.order) - 1) / pairs
		if l.alike(l.order[at], l.order[at+1], share) {
			crowded++
		}
	}
	return 4*crowded > pairs
}

// sampleColumns returns the values of each column in a sample of the rows, with one 0 for those that
// sparse rows do not store. The columns share one allocation, as there may be a hundred thousand.
func sampleColumns(p *points.Points) [][]float64 {
	count, reader := min(p.Len(), sampledRows), p.NewReader()
	stored, total := make([]int, p.Width()), 0
	for k := range count {
		columns, _ := reader.Entries(k * p.Len() / count)
		for _, c := range columns {
			stored[c]++
		}
		total += len(columns)
	}
	samples, room := make([][]float64, p.Width()), make([]float64, total+p.Width())
	for c, n := range stored {
		zeros := min(count-n, 1)
		samples[c], room = room[:zeros], room[n+1:]
	}
	for k := range count {
		columns, values := reader.Entries(k * p.Len() / count)
		for e, c := range columns {
			samples[c] = append(samples[c], values[e])
		}
	}
	return samples
}

// columnSpreads returns the spread of each column in a sample of the rows, or nil if they show none.
func columnSpreads(ctx context.Context, p *points.Points, threads int) ([]float64, error) {
	samples, spreads := sampleColumns(p), make([]float64, p.Width())
	if err := vec.Each(ctx, threads, len(samples), func(c int) { spreads[c] = spread(samples[c]) }); err != nil {
		return nil, err
	}
	typical := vec.Median(vec.Filter(spreads, func(spread float64) bool { return spread != 0 }))
	if !(fineRounding*noiseSpread*typical > cutoff.Underflow) || !vec.Finite(typical) {
		return nil, nil
	}
	for c := range spreads {
		if spreads[c] < noiseSpread*typical {
			spreads[c] = typical
		}
	}
	return spreads, nil
}

// spread returns the range of the different values without a tenth at each end, so that neither a few
// enormous cells nor one enormous code in many cells count. It overwrites the values.
func spread(values []float64) float64 {
	slices.Sort(values)
	values = slices.Compact(values)
	trimmed := (len(values) + 7) / 10
	return values[len(values)-1-trimmed] - values[trimmed]
}

func project(ctx context.Context, p *points.Points, direction []float64, threads int) ([]float64, error) {
	projection := make([]float64, p.Len())
	return projection, parallel.For(ctx, threads, p.Len(), 4*parallel.ChunkRows(p.Entries()/p.Len()+1), func(_, lo, hi int) {
		reader := p.NewReader()
		for i := lo; i < hi; i++ {
			sum := 0.0
			if columns, values := reader.Entries(i); len(columns) == len(direction) {
				sum = dense.Dot(values, direction)
			} else {
				for e, c := range columns {
					sum += values[e] * direction[c]
				}
			}
			if vec.Finite(sum) {
				projection[i] = sum
			}
		}
	})
}

// alike reports whether rows i and j differ in no column by more than a share of its spread.
func (l *line) alike(i, j int32, share float64) bool {
	columnsA, valuesA := l.a.Entries(int(i))
	columnsB, valuesB := l.b.Entries(int(j))
	for len(columnsA)+len(columnsB) > 0 {
		column, difference := int32(math.MaxInt32), 0.0
		if len(columnsB) > 0 {
			column = columnsB[0]
		}
		if len(columnsA) > 0 && columnsA[0] <= column {
			column, difference = columnsA[0], valuesA[0]
			columnsA, valuesA = columnsA[1:], valuesA[1:]
		}
		if len(columnsB) > 0 && columnsB[0] == column {
			difference -= valuesB[0]
			columnsB, valuesB = columnsB[1:], valuesB[1:]
		}
		if !(math.Abs(difference) <= share*l.spreads[column]) {
			return false
		}
	}
	return true
}
