// Package cutoff holds the thresholds on which several of the engine's packages must agree.
package cutoff

const (
	// SmallPiece is the share of the rows below which a piece of the graph is a few strays, and no cluster.
	SmallPiece = 0.01
	// Mirror is the relative difference up to which mirrored entries make a matrix symmetric. It allows for float32.
	Mirror = 1e-6
	// Gap is the 1 − λ below which a graph is cut in all but name.
	Gap = 1e-12
	// Eigenvalue is the size below which λ is 0 but for rounding.
	Eigenvalue = 1e-13
	// Share is the part of the variance below which a principal component is lost in rounding.
	Share = 1e-13
	// Underflow is the least squared distance or weight that is still far from underflow.
	Underflow = 0x1p-960
	// Leading is the part of a component's largest entry from which others tie with it for deciding its sign.
	Leading = 1 - 1e-4
)
