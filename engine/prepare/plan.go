package prepare

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn"
)

// plan starts a recipe with all that does not depend on the values: the division and the weights.
func plan(p *knn.Points, names []string, opt Options) (*Recipe, error) {
	rows, columns := p.Dims()
	if rows == 0 {
		return nil, errors.New("there are no rows")
	}
	if names != nil && len(names) != columns {
		return nil, fmt.Errorf("there are %d names for %d columns", len(names), columns)
	}
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	r := &Recipe{Columns: columns, Names: slices.Clone(names), Factors: slices.Repeat([]float64{1}, columns), Metric: opt.Metric}
	if err := r.planWeights(opt.Weights); err != nil {
		return nil, err
	}
	if err := r.planDivision(opt.Per, opt.PerExcept); err != nil {
		return nil, err
	}
	if r.Width() == 0 {
		return nil, errors.New("--per and --weights leave no feature column")
	}
	return r, nil
}

func (r *Recipe) planWeights(weights map[string]float64) error {
	given := map[int]string{}
	for _, pattern := range slices.Sorted(maps.Keys(weights)) {
		columns, err := r.match("--weights", pattern)
		if err != nil {
			return err
		}
		for _, j := range columns {
			if earlier, ok := given[j]; ok {
				return fmt.Errorf("--weights gives column %s two weights, as %q and as %q", title(r.Names, j), earlier, pattern)
			}
			given[j], r.Factors[j] = pattern, weights[pattern]
		}
	}
	return nil
}

func (r *Recipe) planDivision(per string, except []string) error {
	if per == "" {
		return nil
	}
	divisors, err := r.match("--per", per)
	if err != nil {
		return err
	}
	if len(divisors) != 1 {
		return fmt.Errorf("--per %q matches %d columns; name one", per, len(divisors))
	}
	spared, err := r.match("--per-except", except...)
	if err != nil {
		return err
	}
	r.Per = &Division{Divisor: divisors[0]}
	r.Factors[r.Per.Divisor] = 0
	for j, factor := range r.Factors {
		if factor != 0 && !slices.Contains(spared, j) {
			r.Per.Divided = append(r.Per.Divided, j)
		}
	}
	return nil
}

// match returns the positions of the columns that the patterns of an option name.
func (r *Recipe) match(option string, patterns ...string) ([]int, error) {
	names := r.Names
	if names == nil {
		names = make([]string, r.Columns)
		for j := range names {
			names[j] = title(nil, j)
		}
	}
	for _, pattern := range patterns {
		// A position would count only the features here, but all columns in a file.
		first, _, _ := strings.Cut(strings.ReplaceAll(pattern, ":", "-"), "-")
		if _, err := strconv.Atoi(first); err == nil && r.Names != nil && !slices.Contains(names, first) && !slices.Contains(names, pattern) {
			return nil, fmt.Errorf("%s: no feature column is named %q; in a table, give a name rather than a position", option, pattern)
		}
	}
	columns, err := table.Match(names, patterns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return columns, nil
}
