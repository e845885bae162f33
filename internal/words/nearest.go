package words

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Nearest ends a message with the names that need the fewest edits to become name, counting
// those that contain it as near. It returns "" if none is near.
func Nearest(names []string, name string) string {
	name = strings.ToLower(name)
	edits := map[string]int{}
	var nearest []string
	for _, other := range names {
		lower := strings.ToLower(other)
		edits[other] = editDistance(lower, name)
		if strings.Contains(lower, name) {
			edits[other] = 1
		}
		if edits[other] <= max(1, len(name)/3) {
			nearest = append(nearest, other)
		}
	}
	slices.SortStableFunc(nearest, func(a, b string) int { return cmp.Compare(edits[a], edits[b]) })
	nearest = nearest[:min(3, len(nearest))]
	switch {
	case len(nearest) > 1:
		return "; the nearest are " + Quoted(nearest, len(nearest))
	case len(nearest) == 1:
		return fmt.Sprintf("; the nearest is %q", nearest[0])
	}
	return ""
}

// editDistance is Levenshtein's distance between the first 64 bytes of a and of b.
func editDistance(a, b string) int {
	var row [65]int
	a, b = a[:min(len(a), 64)], b[:min(len(b), 64)]
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
