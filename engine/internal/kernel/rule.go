package kernel

import (
	"math"

	"github.com/diffmap/diffmap/knn"
)

// A Kind is a way to weigh an edge of length d.
type Kind string

// The kinds. Package engine describes them.
const (
	Gaussian   Kind = "gaussian"
	Binary     Kind = "binary"
	Inverse    Kind = "inverse"
	Similarity Kind = "similarity"
)

// A Rule says which rows are joined and how strongly, once N and ε are settled. Fitted rows and
// new rows go through the same rule.
type Rule struct {
	Neighbors int     `json:"neighbors"` // 0 if only the radius counts
	Radius    float64 `json:"radius"`    // 0 if there is none
	Kind      Kind    `json:"kernel"`    // "" for a weight function or a given graph
	Epsilon   float64 `json:"epsilon"`   // 0 for the local bandwidth
	// CopyPower is p in the weight (c_i·c_j)^p·K_ij between rows that occur c_i and c_j times. At 0
	// copies count as one row, and at 1 as separate rows.
	CopyPower float64 `json:"copy_power"`
	// Steepness, if not 0, is s in the weights exp(−s·d²/(r_i·r_j)) that the analyses use in place of
	// the local bandwidth. Such a kernel has no loops.
	Steepness float64   `json:"-"`
	Generator Generator `json:"generator,omitzero"`

	// FarRemoteness is the remoteness beyond which a new row is far: see far.go. Building a kernel sets it.
	FarRemoteness float64 `json:"far_remoteness"`
	// OwnLoop gives a new row a loop, as fitted rows have. Without one its coordinates shrink.
	OwnLoop bool `json:"own_loop,omitempty"`

	Custom func(distance float64) float64 `json:"-"` // replaces Kind
}

// Separate reports whether copies count as separate rows, also towards N.
func (r *Rule) Separate() bool { return r.CopyPower == 1 }

// weight returns K_ij for rows at squared distance d2, whose reaches squared are a and b.
func (r *Rule) weight(d2, a, b float64) float64 {
	switch {
	case r.Radius > 0 && d2 > r.Radius*r.Radius*knn.Tie:
		return 0
	case r.Steepness > 0:
		const largestExponent = 30 // keeps the edges of an outlier from vanishing beside the others
		return math.Exp(-min(r.Steepness*d2/max(math.Sqrt(a)*math.Sqrt(b), math.SmallestNonzeroFloat64), largestExponent))
	case r.Kind == Gaussian && d2 > 0:
		return decay(r.exponent(d2, a, b))
	case r.Custom != nil:
		return r.Custom(math.Sqrt(d2))
	case r.Kind == Inverse && d2 == 0:
		return 0
	case r.Kind == Inverse:
		return 1 / math.Sqrt(d2)
	case r.Kind == Similarity:
		return similarity(d2)
	}
	return 1 // for the binary kernel, and the Gaussian at distance 0
}

// exponent returns d²/ε for the Gaussian. The local ε is the mean of the two squared reaches.
func (r *Rule) exponent(d2, a, b float64) float64 {
	if r.Epsilon > 0 {
		return d2 / r.Epsilon
	}
	return 2 * d2 / (a + b)
}

// similarity is the cosine between unit vectors at squared distance d2. Values that rounding
// cannot tell from 0 are 0, so that they join no pieces.
func similarity(d2 float64) float64 {
	if d2*knn.Tie >= 2 {
		return 0
	}
	return 1 - d2/2
}

// bridgeWeight returns the weight of a bridge between rows whose reaches squared are a and b: e^−2,
// the least that an edge weighs under the local bandwidth, in the kernel's own unit.
func (r *Rule) bridgeWeight(a, b float64) float64 {
	unit := 1.0
	switch {
	case r.HasGenerator():
		unit = r.Generator.pace(float64(r.Neighbors)*a) * r.Generator.pace(float64(r.Neighbors)*b)
	case r.Kind == Inverse:
		unit = r.weight(max(a, b), a, b)
	case r.Custom != nil && r.Custom(0) > 0:
		unit = r.Custom(0)
	}
	return unit * math.Exp(-2)
}

// negligibleExponent returns the d²/ε beyond which a weight is below 2^−53/rows². All such weights of
// a row together are lost in rounding its degree, even after α has favoured some by a factor of rows.
func negligibleExponent(rows int) float64 { return 53*math.Ln2 + 2*math.Log(float64(rows)) }

// EpsilonWithin returns the largest ε under which no weight that matters lies beyond a squared distance.
func EpsilonWithin(dist2 float64, rows int) float64 { return dist2 / negligibleExponent(rows) }

// Query returns the search that finds the rule's edges among so many rows, counted as N counts them.
func (r *Rule) Query(rows int) knn.Query {
	if r.Neighbors > 0 && (r.Neighbors < rows || r.Epsilon == 0) {
		return knn.Query{K: r.Neighbors} // Reaches ignore the radius, which weight applies.
	}
	q := knn.Query{K: r.Neighbors, Radius: r.Radius}
	if r.Epsilon > 0 {
		negligible := math.Sqrt(r.Epsilon) * math.Sqrt(negligibleExponent(rows))
		if q.Radius == 0 || negligible < q.Radius {
			q.Radius = negligible
		}
	}
	return q
}
