// Package vec holds the small routines on numbers and lists of rows that the engine's packages share.
package vec

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/internal/parallel"
)

// Finite reports whether x is neither infinite nor NaN.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Constant reports whether there are several values, and all are equal.
func Constant[T comparable](values []T) bool {
	return len(values) > 1 && !slices.ContainsFunc(values, func(value T) bool { return value != values[0] })
}

// Sum adds in order. Gonum's sum rounds by the slice's alignment, which may differ between runs.
func Sum(values []float64) (sum float64) {
	for _, x := range values {
		sum += x
	}
	return sum
}

// Mean is Sum over the number of values.
func Mean(values []float64) float64 { return Sum(values) / float64(len(values)) }

// Center subtracts their mean from values, in place, and returns them.
func Center(values []float64) []float64 {
	floats.AddConst(-Mean(values), values)
	return values
}

// Sequence returns the numbers from lo up to hi.
func Sequence[T int | int32](lo, hi int) []T {
	numbers := make([]T, hi-lo)
	for i := range numbers {
		numbers[i] = T(lo + i)
	}
	return numbers
}

// Generate returns the result of item for each of 0 … n−1.
func Generate[T any](n int, item func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

// Where returns those of 0 … n−1 that pass a test.
func Where[T int | int32](n int, holds func(i int) bool) []T {
	found := make([]T, 0, n)
	for i := range n {
		if holds(i) {
			found = append(found, T(i))
		}
	}
	return found
}

// Narrow returns row numbers in the type that points and graphs use.
func Narrow(rows []int) []int32 {
	narrow := make([]int32, len(rows))
	for k, row := range rows {
		narrow[k] = int32(row)
	}
	return narrow
}

// Sample returns up to count of the rows 0 … n−1, in a fixed random order. Every prefix is a sample too.
func Sample(n, count int) []int {
	return rand.New(rand.NewPCG(1, 1)).Perm(n)[:min(n, count)]
}

// Pick returns the given rows of a column. It returns nil for nil, such as the weights of rows that have none.
func Pick[T any, Row int | int32](column []T, rows []Row) []T {
	if column == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = column[row]
	}
	return picked
}

// Map returns the result of convert for each item. It returns nil for nil.
func Map[T, U any](items []T, convert func(T) U) []U {
	if items == nil {
		return nil
	}
	converted := make([]U, len(items))
	for k, item := range items {
		converted[k] = convert(item)
	}
	return converted
}

// Filter returns the items that pass a test, in a new slice, or nil.
func Filter[T any](items []T, passes func(T) bool) (passed []T) {
	for k, item := range items {
		if passes(item) {
			if passed == nil {
				passed = make([]T, 0, len(items)-k)
			}
			passed = append(passed, item)
		}
	}
	return passed
}

// Count returns how many items pass a test.
func Count[T any](items []T, passes func(T) bool) (count int) {
	for _, item := range items {
		if passes(item) {
			count++
		}
	}
	return count
}

// SumOf adds, in order, the term of each item.
func SumOf[T any, N int | float64](items []T, term func(T) N) (sum N) {
	for _, item := range items {
		sum += term(item)
	}
	return sum
}

// Encode returns the distinct values in order of appearance, and the index of each value among those.
func Encode[T comparable](values []T) (distinct []T, codes []int32) {
	codeOf := map[T]int32{}
	codes = Map(values, func(value T) int32 {
		code, known := codeOf[value]
		if !known {
			code = int32(len(distinct))
			codeOf[value], distinct = code, append(distinct, value)
		}
		return code
	})
	return distinct, codes
}

// SortedSet returns the different values, ascending, in a new slice.
func SortedSet[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Order returns 0 … n−1 in the order of a stable sort by compare.
func Order(n int, compare func(i, j int) int) []int {
	return slices.SortedStableFunc(slices.Values(Sequence[int](0, n)), compare)
}

// Median sorts values in place, and returns the middle one, or the higher of two. Without any it is 0.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// Largest returns those count of 0 … n−1 that score highest, best first, and of equals the earliest.
func Largest(n, count int, score func(int) float64) []int {
	count = min(count, n)
	best, scores := make([]int, 0, count+1), make([]float64, 0, count+1)
	for i := range n {
		s, at := score(i), len(best)
		for at > 0 && s > scores[at-1] {
			at--
		}
		if at < count {
			best, scores = slices.Insert(best, at, i), slices.Insert(scores, at, s)
			best, scores = best[:min(len(best), count)], scores[:min(len(best), count)]
		}
	}
	return best
}

// Chunk is how many rows or nodes one call of a parallel loop takes. It is fixed, so that sums do
// not depend on the number of threads.
const Chunk = 1024

// Each calls visit for 0 … n−1, in parallel.
func Each(ctx context.Context, threads, n int, visit func(i int)) error {
	return parallel.For(ctx, threads, n, Chunk, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			visit(i)
		}
	})
}

// FirstError is Each for a visit that can fail. It returns the error of the least i.
func FirstError(ctx context.Context, threads, n int, visit func(i int) error) error {
	faults, err := parallel.Map(ctx, threads, n, Chunk, func(_, lo, hi int) (err error) {
		for i := lo; i < hi && err == nil; i++ {
			err = visit(i)
		}
		return err
	})
	return cmp.Or(err, cmp.Or(faults...))
}

// NotNegative reports whether x is finite and at least 0.
func NotNegative(x float64) bool { return x >= 0 && Finite(x) }

// All reports whether every value passes a test.
func All[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !holds(value) })
}

// IsOffsets reports whether start splits so many entries into so many rows, as in a CSR matrix.
func IsOffsets(start []int, rows, entries int) bool {
	return rows >= 0 && len(start) == rows+1 && start[0] == 0 && start[rows] == entries && slices.IsSorted(start)
}

// Tally counts how often each of 0 … n−1 occurs.
func Tally(values []int32, n int) []int32 {
	counts := make([]int32, n)
	for _, value := range values {
		counts[value]++
	}
	return counts
}

// Members lists the rows of each group, given each row's group and the groups' sizes.
func Members(group, sizes []int32) [][]int32 {
	members, free := make([][]int32, len(sizes)), make([]int32, len(group))
	for g, size := range sizes {
		members[g] = free[:0:size]
		free = free[size:]
	}
	for row, g := range group {
		members[g] = append(members[g], int32(row))
	}
	return members
}
