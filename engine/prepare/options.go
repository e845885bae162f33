// Package prepare turns rows of numbers into the points between which distances are measured.
//
// [Fit] takes these steps, in this order: it divides by a column, scales, weights, projects on
// principal components, and applies the metric. The [Recipe] that it returns takes the same
// steps on new rows. Every metric is a change of the points, so one Euclidean search serves all.
package prepare

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// Scale says how columns are brought to a common unit.
type Scale string

// The scales. The empty Scale is None, except that a table in mixed units is refused.
const (
	None     Scale = "none"
	Standard Scale = "standard" // mean 0 and population deviation 1
	MinMax   Scale = "minmax"   // from 0 to 1
)

// Metric says how rows are compared.
type Metric string

// The metrics. The empty Metric is Euclidean. The others map rows to unit vectors, between which
// d² = 2(1 − similarity).
const (
	Euclidean Metric = "euclidean"
	Cosine    Metric = "cosine"
	Pearson   Metric = "pearson"
	Spearman  Metric = "spearman" // tied values share their mean rank
)

// Angular reports whether m maps rows to unit vectors.
func (m Metric) Angular() bool { return m == Cosine || m == Pearson || m == Spearman }

// Options says how to prepare rows. The zero value leaves them as they are.
type Options struct {
	// Per is a column, such as residents, that divides the others and is no feature itself.
	Per string `json:"per,omitempty"`
	// PerExcept lists columns that Per does not divide.
	PerExcept []string `json:"per_except,omitempty"`
	Scale     Scale    `json:"scale,omitempty"`
	// Weights multiply columns after scaling. A weight of 0 leaves its column out.
	Weights map[string]float64 `json:"weights,omitempty"`
	// PCA, if not 0, replaces the columns by that many principal components.
	PCA int `json:"pca,omitempty"`
	// Whiten gives each principal component the variance 1.
	Whiten bool   `json:"whiten,omitempty"`
	Metric Metric `json:"metric,omitempty"`
}

// Validate returns an error for options that would be wrong for any input.
func (o Options) Validate() error {
	switch {
	case !slices.Contains([]Scale{"", None, Standard, MinMax}, o.Scale):
		return fmt.Errorf("--scale %q is unknown; use none, standard or minmax", o.Scale)
	case o.Metric != "" && o.Metric != Euclidean && !o.Metric.Angular():
		return fmt.Errorf("--metric %q is unknown; use euclidean, cosine, pearson or spearman", o.Metric)
	case o.Per == "" && len(o.PerExcept) > 0:
		return errors.New("--per-except needs --per, the column to divide by")
	case o.PCA < 0:
		return fmt.Errorf("--pca %d is negative; give the number of principal components to keep", o.PCA)
	case o.Whiten && o.PCA == 0:
		return errors.New("--whiten needs --pca, the number of principal components to keep")
	}
	for _, column := range slices.Sorted(maps.Keys(o.Weights)) {
		if weight := o.Weights[column]; weight < 0 || !vec.Finite(weight) {
			return fmt.Errorf("--weights gives %q the weight %g; use a finite number, 0 or more", column, weight)
		}
	}
	return nil
}
