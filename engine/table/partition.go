package table

// This file groups rows by the cells of some columns, and finds the columns that tell rows apart.

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A partition puts some rows into groups, numbered in the order in which they first appear. Two
// partitions into the same groups are therefore equal.
type partition struct {
	group []int32 // by position among the rows
	count int
}

// singleGroup returns the partition of n rows into a single group.
func singleGroup(n int) partition { return partition{group: make([]int32, n), count: 1} }

// partitionBy groups n rows by a key. A run of equal keys takes one look-up.
func partitionBy[K comparable](n int, key func(k int) K) partition {
	p := partition{group: make([]int32, n)}
	numbers := map[K]int32{}
	var last K
	for k := range n {
		current := key(k)
		if k > 0 && current == last {
			p.group[k] = p.group[k-1]
			continue
		}
		number, seen := numbers[current]
		if !seen {
			number = int32(len(numbers))
			numbers[current] = number
		}
		p.group[k] = number
		last = current
	}
	p.count = len(numbers)
	return p
}

// groupByColumn groups rows by their cells in column j.
func groupByColumn(g *grid.Grid, rows []int, j int) partition {
	if g.Columns[j].Text != nil {
		return partitionBy(len(rows), func(k int) string { return g.Text(rows[k], j) })
	}
	values := g.Values(rows, j)
	return partitionBy(len(rows), func(k int) uint64 { return math.Float64bits(values[k]) })
}

// With up to denseCrossing pairs of groups for each row, an array over all pairs is faster than a map.
// Without this and the shortcut for runs, a whole run that pivots 2.4 million lines takes a fifth more CPU time.
const denseCrossing = 8

// cross returns the partition in which rows share a group if they do in both p and q.
func (p partition) cross(q partition) partition {
	pair := func(k int) int { return int(p.group[k])*q.count + int(q.group[k]) }
	if p.count*q.count > denseCrossing*len(p.group) {
		return partitionBy(len(p.group), pair)
	}
	crossed := partition{group: make([]int32, len(p.group))}
	numbers := make([]int32, p.count*q.count) // from 1
	for k := range p.group {
		if numbers[pair(k)] == 0 {
			crossed.count++
			numbers[pair(k)] = int32(crossed.count)
		}
		crossed.group[k] = numbers[pair(k)] - 1
	}
	return crossed
}

// firsts returns the position of the first row of each group.
func (p partition) firsts() []int {
	firsts := make([]int, 0, p.count)
	for k, group := range p.group {
		if int(group) == len(firsts) {
			firsts = append(firsts, k)
		}
	}
	return firsts
}

// determines reports whether each group of p lies within one group of q.
func (p partition) determines(q partition) bool {
	if q.count > p.count {
		return false
	}
	firsts := p.firsts()
	for k, group := range p.group {
		if q.group[k] != q.group[firsts[group]] {
			return false
		}
	}
	return true
}

func (p partition) sizes() []int32 { return vec.Tally(p.group, p.count) }

// A key is some columns, and the groups into which they put the rows. A field is a key of one column.
type key struct {
	columns []int
	partition
}

// Limits on the search for a key, which tries every set of columns.
const (
	longestKey    = 4
	mostKeyFields = 12
)

// shortestKeys returns the smallest sets of fields that, together with base, tell all rows apart.
// Of those that give the same groups, only the first is returned. Sets that are not accepted do not count.
func shortestKeys(fields []key, base partition, accept func(key) bool) (found []key) {
	fields = distinctKeys(fields)
	fields = fields[:min(len(fields), mostKeyFields)]
	rows := len(base.group)
	var extend func(start key, rest []key, more int)
	extend = func(start key, rest []key, more int) {
		for n, field := range rest {
			if more == 1 && float64(start.count)*float64(field.count)*float64(base.count) < float64(rows) {
				continue // too few combinations
			}
			longer := field
			if start.columns != nil {
				longer = key{slices.Concat(start.columns, field.columns), start.cross(field.partition)}
			}
			switch {
			case longer.count == start.count: // the field adds nothing
			case more > 1:
				extend(longer, rest[n+1:], more-1)
			case accept(longer) && longer.cross(base).count == rows:
				found = append(found, longer)
			}
		}
	}
	for size := 1; size <= longestKey && found == nil; size++ {
		extend(key{partition: partition{count: 1}}, fields, size)
	}
	return distinctKeys(found)
}

// distinctKeys leaves out each key that gives the same groups as an earlier one, as a name does after a code.
func distinctKeys(keys []key) (distinct []key) {
	for _, k := range keys {
		if !slices.ContainsFunc(distinct, func(other key) bool { return other.count == k.count && slices.Equal(other.group, k.group) }) {
			distinct = append(distinct, k)
		}
	}
	return distinct
}

// crossAll returns the key of all the fields of n rows.
func crossAll(n int, fields []key) key {
	all := key{partition: singleGroup(n)}
	for _, field := range fields {
		all = key{append(all.columns, field.columns...), all.cross(field.partition)}
	}
	return all
}
