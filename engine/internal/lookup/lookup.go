// Package lookup finds the columns that a user names: by name, position, range or glob.
package lookup

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/words"
)

// offered is how many names an error lists.
const offered = 5

// Find returns the index of name in names: of an exact match, or else of the only match in any
// case. The error offers the nearest names.
func Find(names []string, name string) (int, error) {
	switch found := Named(names, name); len(found) {
	case 0:
		hint := words.Nearest(names, name)
		if hint == "" && len(names) > 0 {
			hint = "; choose from " + words.Quoted(names, offered)
		}
		return -1, fmt.Errorf("no column is named %q%s", name, hint)
	case 1:
		return found[0], nil
	default:
		return -1, fmt.Errorf("%q could be column %q or %q; give its exact case", name, names[found[0]], names[found[1]])
	}
}

// FindOne returns the column that a name or a glob stands for, where names[i] is a name of the column
// meant[i]. A glob spares typing a long heading, and must fit only one column.
func FindOne(names, meant []string, name string) (string, error) {
	at, err := Find(names, name)
	switch {
	case err == nil:
		return meant[at], nil
	case !strings.ContainsAny(name, "*?"):
		return "", err
	}
	matches, err := Match(names, []string{name})
	if err != nil {
		return "", err
	}
	columns := vec.SortedSet(vec.Pick(meant, matches)) // A column may be among them twice, as a label and a feature.
	if len(columns) > 1 {
		return "", fmt.Errorf("%q matches %s; name one", name, words.Quoted(columns, offered))
	}
	return columns[0], nil
}

// Named returns the index of the exact match, or else those of all matches in any case.
func Named(names []string, name string) (found []int) {
	if j := slices.Index(names, name); j >= 0 {
		return []int{j}
	}
	name = strings.TrimSpace(name)
	for j, other := range names {
		if strings.EqualFold(other, name) {
			found = append(found, j)
		}
	}
	return found
}

// Match returns the indices of the columns that the patterns name, in that order and each once.
// The patterns are those of table.Options, and one that matches nothing is an error.
func Match(names, patterns []string) ([]int, error) {
	var columns []int
	taken := make([]bool, len(names))
	for _, pattern := range patterns {
		found := Expand(names, pattern)
		if found == nil {
			if _, err := strconv.Atoi(pattern); err == nil {
				return nil, fmt.Errorf("there is no column %s: positions run from 1 to %d", pattern, len(names))
			}
			_, err := Find(names, pattern)
			return nil, err
		}
		for _, j := range found {
			if !taken[j] {
				columns = append(columns, j)
				taken[j] = true
			}
		}
	}
	return columns, nil
}

// Expand returns the columns that one pattern of Match names, or nil.
func Expand(names []string, pattern string) []int {
	if j := Locate(names, pattern); j >= 0 {
		return []int{j}
	}
	for at, c := range pattern {
		if c != '-' && c != ':' || at == 0 {
			continue
		}
		first, last := Locate(names, pattern[:at]), len(names)-1
		if at+1 < len(pattern) {
			last = Locate(names, pattern[at+1:])
		}
		if 0 <= first && first <= last {
			return vec.Sequence[int](first, last+1)
		}
	}
	matches := Glob(pattern)
	if !strings.ContainsAny(pattern, "*?") || !slices.ContainsFunc(names, matches) {
		return nil
	}
	return vec.Where[int](len(names), func(j int) bool { return matches(names[j]) })
}

// Numbered returns prefix1, prefix2, …. Without a prefix these are the names of a bare array's columns.
func Numbered(prefix string, count int) []string {
	return vec.Generate(count, func(j int) string { return prefix + strconv.Itoa(j+1) })
}

// Positions returns the first index of each name, for many look-ups.
func Positions(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for j, name := range slices.Backward(names) {
		index[name] = j
	}
	return index
}

// Level returns the place of an answer on a scale, from 1 and whatever its case, or 0 if it is not there.
func Level(scale []string, answer string) int {
	answer = strings.TrimSpace(answer)
	return 1 + slices.IndexFunc(scale, func(level string) bool { return strings.EqualFold(strings.TrimSpace(level), answer) })
}

// Locate returns the index for a name or a position, or -1.
func Locate(names []string, name string) int {
	if found := Named(names, name); len(found) == 1 {
		return found[0]
	}
	if position, err := strconv.Atoi(strings.TrimSpace(name)); err == nil && 1 <= position && position <= len(names) {
		return position - 1
	}
	return -1
}

// Glob returns a test of whether a text matches pattern in any case. Unlike in path.Match, slashes and
// brackets, which are common in column names, mean nothing special.
func Glob(pattern string) func(text string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return func(text string) bool { return strings.EqualFold(pattern, text) }
	}
	wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`)
	return regexp.MustCompile(`(?is)^` + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))) + `$`).MatchString
}

// MatchOne is Match for a pattern that must name a single column.
func MatchOne(names []string, pattern string) (int, error) {
	found, err := Match(names, []string{pattern})
	if err != nil {
		return 0, err
	}
	if len(found) > 1 {
		return 0, fmt.Errorf("%q names %d columns", pattern, len(found))
	}
	return found[0], nil
}

// Rejoin puts together the names that a list was split in at their own commas.
func Rejoin(names, parts []string) (patterns []string) {
	const mostCommas = 8 // in one name
	for len(parts) > 0 {
		n := min(len(parts), 1+mostCommas)
		for n > 1 && !slices.Contains(names, strings.Join(parts[:n], ",")) {
			n--
		}
		patterns = append(patterns, strings.Join(parts[:n], ","))
		parts = parts[n:]
	}
	return patterns
}

// FindAll returns the place in names of each wanted one, as Find does.
func FindAll(names, wanted []string) ([]int, error) {
	place := Positions(names)
	columns := make([]int, len(wanted))
	for k, name := range wanted {
		j, exact := place[name]
		if !exact {
			var err error
			if j, err = Find(names, name); err != nil {
				return nil, err
			}
		}
		columns[k] = j
	}
	return columns, nil
}
