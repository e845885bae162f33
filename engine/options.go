package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// Options are the settings of a fit. The zero value gives the defaults.
type Options struct {
	// Components is the number of coordinates. 0 means 10, or as many as a tiny table has.
	Components int `json:"components,omitempty"`
	// Accuracy δ, if not 0, keeps only the components with λ_k^t > δ·λ_1^t.
	Accuracy float64 `json:"accuracy,omitempty"`
	// Time is t in the coordinates λ^t ψ. nil means 1; write new(0.0) for t = 0.
	Time *float64 `json:"time,omitempty"`
	// Convention selects the coordinates and the distance that they keep. "" means WalkConvention.
	Convention Convention `json:"convention,omitempty"`
	// Orient names a column of the table. Each component is turned so that it rises with it.
	Orient string `json:"orient,omitempty"`

	// Neighbors is N, which counts the row itself, or AllNeighbors. With neither Neighbors nor
	// Radius, N is chosen from the data, and a graph in pieces is joined by bridges.
	Neighbors int `json:"neighbors,omitempty"`
	// Radius, if not 0, joins only rows that are at most this far apart.
	Radius float64 `json:"radius,omitempty"`

	// Kernel turns distances into weights. "" means Gaussian.
	Kernel Kernel `json:"kernel,omitempty"`
	// Weight, if not nil, replaces Kernel. It gets the distance along an edge, or 0 for a row and
	// itself, must return a finite number that is not negative, and is called from many goroutines.
	Weight func(distance float64) float64 `json:"-"`
	// Epsilon, if not 0, is the global ε in exp(−d²/ε).
	Epsilon float64 `json:"epsilon,omitempty"`
	// Bandwidth finds ε when Epsilon is 0. "" means LocalBandwidth.
	Bandwidth Bandwidth `json:"bandwidth,omitempty"`
	// Alpha divides out the density: 0 keeps it, 1 removes it. It needs a global ε.
	Alpha float64 `json:"alpha,omitempty"`
	// Directed names the column F of directed diffusion, exp(−d²/ε − ΔF²/ε²). It needs a global ε.
	Directed string `json:"directed,omitempty"`

	// Prepare says how columns are scaled and combined before distances are taken.
	Prepare prepare.Options `json:"prepare"`

	Resources `json:"-"`
}

// Resources say how the work is done. They never change what is computed, though another Search
// orders the sums differently, and so agrees to the solver's accuracy and not to the last bit.
type Resources struct {
	Threads   int        // 0 means all cores
	MaxMemory int64      // in bytes; 0 means what the machine or its cgroup has
	Search    knn.Method // the zero value chooses from the data
	// DeferIndex makes Load leave the search index to the first Transform, which may never come.
	DeferIndex bool
	// Progress, if not nil, is told how far a stage has come. Calls never overlap, and a stage
	// may start more than once.
	Progress func(stage Stage, done, total int64)

	solver laplacian.Method // tests force one
}

// AllNeighbors joins every pair of rows.
const AllNeighbors = math.MaxInt32

// A Kernel is a way to weigh an edge of length d.
type Kernel string

// The kernels.
const (
	Gaussian   Kernel = "gaussian"   // exp(−d²/ε)
	Binary     Kernel = "binary"     // 1
	Inverse    Kernel = "inverse"    // 1/d, and 0 for a row and itself
	Similarity Kernel = "similarity" // the metric's cosine or correlation, or 0 where that is negative
)

// A Bandwidth is a way to find the Gaussian kernel's ε.
type Bandwidth string

// The bandwidths. All but LocalBandwidth give a global ε.
const (
	LocalBandwidth   Bandwidth = "local"   // (r_i² + r_j²)/2, with r the distance to the N-th neighbour
	NearestBandwidth Bandwidth = "nearest" // see Space.NearestEpsilon
	ScanBandwidth    Bandwidth = "scan"    // see KernelSums.Steepest
)

// A Convention is a definition of the coordinates.
type Convention string

// The conventions.
const (
	WalkConvention      Convention = "walk"      // λ^t ψ, from the right eigenvectors of the walk
	SymmetricConvention Convention = "symmetric" // λ^(t/2) v, from the eigenvectors of S, with dc0
)

// A Stage is a part of the work, as Progress names it.
type Stage string

// The stages that report progress.
const (
	StageNeighbors Stage = "neighbours"
	StageEigen     Stage = "eigenpairs"
)

// DefaultComponents is the number of components when Options.Components is 0 and the table has as many.
const DefaultComponents = 10

// Validate reports settings that are wrong whatever the data. Fit calls it.
func (o Options) Validate() error {
	if err := cmp.Or(o.validateValues(), o.Prepare.Validate()); err != nil {
		return err
	}
	const addEpsilon = "needs a global ε: add --epsilon NUMBER, nearest or scan"
	givesEpsilon := o.Epsilon != 0 || o.findsEpsilon()
	switch {
	case o.Epsilon != 0 && o.Bandwidth != "":
		return fmt.Errorf("both ε = %g and the bandwidth %q are set; keep one", o.Epsilon, o.Bandwidth)
	case o.Weight != nil && o.Kernel != "":
		return fmt.Errorf("both a weight function and the kernel %q are set; keep one", o.Kernel)
	case givesEpsilon && !o.gaussian():
		return errors.New("--epsilon belongs to the Gaussian kernel; leave out --epsilon or --kernel")
	case o.Alpha != 0 && !o.global() && o.Weight == nil:
		return errors.New("--alpha " + addEpsilon)
	case o.Directed != "" && !o.global():
		return errors.New("--directed " + addEpsilon)
	case o.Radius != 0 && (o.Radius < 1e-144 || o.Radius > 1e150):
		return fmt.Errorf("--radius is %g; float64 can work with 1e-144 to 1e150", o.Radius)
	case o.Epsilon != 0 && o.Epsilon < 1e-288:
		return fmt.Errorf("--epsilon is %g; float64 can work with 1e-288 and above", o.Epsilon)
	case o.Kernel == Similarity && o.Prepare.Metric == prepare.Euclidean:
		return errors.New("--kernel similarity needs --metric cosine, pearson or spearman")
	}
	return nil
}

// validateValues checks each setting by itself.
func (o Options) validateValues() error {
	switch {
	case o.Components < 0:
		return fmt.Errorf("--components is %d; it must be at least 1", o.Components)
	case o.Neighbors < 0 || o.Neighbors == 1:
		return fmt.Errorf("--neighbors is %d; it must be at least 2, since a row is its own first neighbour", o.Neighbors)
	case !(o.Accuracy >= 0 && o.Accuracy < 1):
		return fmt.Errorf("--accuracy is %g; it must lie between 0 and 1", o.Accuracy)
	case !(o.Alpha >= 0 && o.Alpha <= 1):
		return fmt.Errorf("--alpha is %g; it must be from 0 to 1", o.Alpha)
	}
	return cmp.Or(
		notNegative("--radius", o.Radius), notNegative("--epsilon", o.Epsilon), notNegative("--time", o.time()),
		notNegative("--threads", float64(o.Threads)), notNegative("--max-memory", float64(o.MaxMemory)),
		oneOf("--kernel", o.Kernel, Gaussian, Binary, Inverse, Similarity),
		oneOf("--epsilon", o.Bandwidth, LocalBandwidth, NearestBandwidth, ScanBandwidth),
		oneOf("--convention", o.Convention, WalkConvention, SymmetricConvention),
	)
}

func notNegative(option string, value float64) error {
	if !isWeight(value) {
		return fmt.Errorf("%s is %g; it must be finite and not negative", option, value)
	}
	return nil
}

func oneOf[T ~string](option string, value T, choices ...T) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%s is %q; the choices are %v", option, value, choices)
	}
	return nil
}

// clone returns a copy that shares nothing that can be changed.
func (o Options) clone() Options {
	o.Time = new(o.time())
	o.Prepare.PerExcept, o.Prepare.Weights = slices.Clone(o.Prepare.PerExcept), maps.Clone(o.Prepare.Weights)
	return o
}

func (o Options) time() float64 {
	if o.Time == nil {
		return 1
	}
	return *o.Time
}

// power is the exponent of λ in the coordinates.
func (o Options) power() float64 {
	if o.Convention == SymmetricConvention {
		return o.time() / 2
	}
	return o.time()
}

func (o Options) convention() Convention { return cmp.Or(o.Convention, WalkConvention) }

func (o Options) automatic() bool { return o.Neighbors == 0 && o.Radius == 0 }

func (o Options) gaussian() bool { return o.Weight == nil && cmp.Or(o.Kernel, Gaussian) == Gaussian }

func (o Options) findsEpsilon() bool { return cmp.Or(o.Bandwidth, LocalBandwidth) != LocalBandwidth }

// global reports whether one ε holds for all edges.
func (o Options) global() bool {
	return o.gaussian() && (o.Epsilon != 0 || o.findsEpsilon() || o.Radius != 0 && o.Neighbors == 0)
}

// countsCopies reports whether the kernel takes equal rows as separate rows, and not as one.
func (o Options) countsCopies() bool { return o.global() || o.Weight != nil }

// report returns the progress callback for one stage, or nil.
func (r Resources) report(stage Stage) func(done, total int64) {
	if r.Progress == nil {
		return nil
	}
	return func(done, total int64) { r.Progress(stage, done, total) }
}
