package engine

import (
	"math"

	"github.com/diffmap/diffmap/knn"
)

// A rule says which rows are joined and how strongly, once N and ε are settled. Fitted rows and
// new rows go through the same rule, which is why a fitted row lands on its own coordinates.
type rule struct {
	Neighbors int     `json:"neighbors"` // 0 if only the radius counts
	Radius    float64 `json:"radius"`    // 0 if there is none
	Kernel    Kernel  `json:"kernel"`    // "" for a weight function or a given graph
	Epsilon   float64 `json:"epsilon"`   // 0 for the local bandwidth

	custom func(distance float64) float64
}

// weight returns K_ij for rows at squared distance d2, whose reaches squared are a and b.
func (r *rule) weight(d2, a, b float64) float64 {
	switch {
	case r.Radius > 0 && d2 > r.Radius*r.Radius*knn.Tie:
		return 0
	case r.custom != nil:
		return r.custom(math.Sqrt(d2))
	case r.Kernel == Inverse && d2 == 0:
		return 0
	case r.Kernel == Inverse:
		return 1 / math.Sqrt(d2)
	case r.Kernel == Similarity:
		return similarity(d2)
	case r.Kernel == Binary || d2 == 0:
		return 1
	case r.Epsilon > 0:
		return decay(d2 / r.Epsilon)
	}
	return decay(2 * d2 / (a + b))
}

// similarity is the cosine between unit vectors at squared distance d2. Values that rounding
// cannot tell from 0 are 0, so that they join no pieces.
func similarity(d2 float64) float64 {
	if d2*knn.Tie >= 2 {
		return 0
	}
	return 1 - d2/2
}

// bridge returns the weight of a bridge between rows whose reaches squared are a and b: e^−2, the
// least that an edge weighs under the local bandwidth, in the kernel's own unit.
func (r *rule) bridge(a, b float64) float64 {
	unit := 1.0
	switch {
	case r.Kernel == Inverse:
		unit = r.weight(max(a, b), a, b)
	case r.custom != nil && r.custom(0) > 0:
		unit = r.custom(0)
	}
	return unit * math.Exp(-2)
}

// query returns the search that finds the rule's edges among the given number of rows.
func (r *rule) query(rows int) knn.Query {
	if r.Neighbors > 0 && (r.Neighbors < rows || r.Epsilon == 0) {
		return knn.Query{K: r.Neighbors} // reaches ignore the radius; weight applies it
	}
	q := knn.Query{K: r.Neighbors, Radius: r.Radius}
	if r.Epsilon > 0 {
		// Beyond this distance a weight is below 2^−53/rows². All such weights of a row together
		// are lost in rounding its degree, even after α has favoured some by a factor of rows.
		negligible := math.Sqrt(r.Epsilon) * math.Sqrt(53*math.Ln2+2*math.Log(float64(rows)))
		if q.Radius == 0 || negligible < q.Radius {
			q.Radius = negligible
		}
	}
	return q
}
