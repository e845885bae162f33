package knn

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

// must unwraps a result that cannot be an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// allFrom lists all rows of p by their distance from a query, in plain Go.
func allFrom(p, queries *Points, query int) []Neighbor {
	x, y, scale := queries.Scaled(nil).Row(make([]float64, p.Width()), query), make([]float64, p.Width()), p.Factors()
	all := make([]Neighbor, p.Len())
	for j := range all {
		all[j].Row = int32(j)
		for c, value := range p.Scaled(nil).Row(y, j) {
			d := scale[c] * (x[c] - value)
			all[j].Dist2 += float64(d * d)
		}
	}
	slices.SortFunc(all, func(a, b Neighbor) int { return cmp.Or(cmp.Compare(a.Dist2, b.Dist2), cmp.Compare(a.Row, b.Row)) })
	return all
}

// bruteList applies the documented rule of Join, which with nil slices is that of Neighbors.
func bruteList(all []Neighbor, q Query, reach2 []float64, counts []int32) (list []Neighbor, own float64) {
	own, radius2, seen := math.Inf(1), cmp.Or(q.Radius*q.Radius*Tie, math.Inf(1)), 0
	for i, n := range all {
		if seen++; counts != nil {
			seen += int(counts[n.Row]) - 1
		}
		if q.K > 0 && n.Dist2 <= radius2 && (seen >= q.K || i == len(all)-1) {
			own = n.Dist2
			break
		}
	}
	for i, n := range all {
		if i == 0 || n.Dist2 <= radius2 && (n.Dist2 <= own*Tie || reach2 != nil && n.Dist2 <= reach2[n.Row]*Tie) {
			list = append(list, n)
		}
	}
	return list, own
}

// near allows for another order of summing.
func near(a, b float64) bool { return a == b || math.Abs(a-b) <= 1e-12*b && b < math.Inf(1) }

// checkList holds list i of l to a list from brute force.
func checkList(t *testing.T, l *Lists, i int, want []Neighbor, reach2 float64) {
	t.Helper()
	index, dist2 := l.Row(i)
	wanted := map[int32]float64{}
	for _, n := range want {
		wanted[n.Row] = n.Dist2
	}
	if len(index) != len(want) || !near(l.Reach2[i], reach2) {
		t.Fatalf("list %d has %d rows and the reach %g, want %d and %g", i, len(index), l.Reach2[i], len(want), reach2)
	}
	for at, row := range index {
		if d, ok := wanted[row]; !ok && !near(dist2[at], want[0].Dist2) || ok && !near(dist2[at], d) {
			t.Fatalf("list %d has row %d at %g, want %v", i, row, dist2[at], want)
		}
		if at > 0 && (dist2[at] < dist2[at-1] || dist2[at] == dist2[at-1] && row <= index[at-1] && int(index[at-1]) != i) {
			t.Fatalf("list %d is out of order: %v at %v", i, index, dist2)
		}
	}
}

func sameLists(a, b *Lists) bool {
	return slices.Equal(a.Start, b.Start) && slices.Equal(a.Index, b.Index) && slices.Equal(a.Dist2, b.Dist2) && slices.Equal(a.Reach2, b.Reach2)
}
