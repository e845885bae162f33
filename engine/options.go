package engine

import (
	"math"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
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
	// Orient names a column of the table. Each component is turned so that it rises with it: with a
	// feature as the map used it, such as per resident.
	Orient string `json:"orient,omitempty"`

	// RowWeights, if not nil, says how much each row stands for, such as a survey's design weights.
	// Only their ratios matter. A row of weight 0 is placed in the map, and does not shape it.
	RowWeights []float64 `json:"-"`
	// RowWeightsColumn names a column that holds those weights. It is then no feature, but
	// Prepare.Per may still divide by it. New rows in a matrix without names must leave it out.
	RowWeightsColumn string `json:"row_weights_column,omitempty"`

	// Neighbors is N, which counts the row itself, or AllNeighbors. With none of Neighbors, Share
	// and Radius, N is chosen from the data, and a graph in pieces is joined by bridges.
	Neighbors int `json:"neighbors,omitempty"`
	// Share, if not 0, gives N as a share of the rows, such as WideShare, in place of Neighbors. In a
	// large table the map is then an estimate: a sample of landmarks is fitted, and the rest placed.
	Share float64 `json:"share,omitempty"`
	// Landmarks is their number, or AllLandmarks for the exact map. 0 means 10,000, or more for a small
	// share. A number also makes a sample stand in for a plain N, and automatic N go wide at once.
	Landmarks int `json:"landmarks,omitempty"`
	// FineOnly keeps automatic N from going on to a share of the rows, so that small groups stay apart.
	FineOnly bool `json:"fine_only,omitempty"`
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
	// Alpha, from 0 to 1, divides out the density, and gives the map the rates of a diffusion: at ½
	// that of the Fokker–Planck equation, and at 1 that of the geometry alone. The local bandwidth needs
	// no other setting. A global ε decides the edges, unless N or a radius is given.
	Alpha float64 `json:"alpha,omitempty"`
	// Directed names the column F of directed diffusion, exp(−d²/ε − ΔF²/ε²). It needs a global ε.
	Directed string `json:"directed,omitempty"`

	// Prepare says how columns are scaled and combined before distances are taken.
	Prepare prepare.Options `json:"prepare"`

	Resources `json:"-"`
}

// AllNeighbors joins every pair of rows.
const AllNeighbors = math.MaxInt32

// AllLandmarks fits every row, however wide the neighbourhoods.
const AllLandmarks = math.MaxInt32

// A Kernel is a way to weigh an edge of length d.
type Kernel = kernel.Kind

// The kernels.
const (
	Gaussian   = kernel.Gaussian   // exp(−d²/ε)
	Binary     = kernel.Binary     // 1
	Inverse    = kernel.Inverse    // 1/d, and 0 for a row and itself
	Similarity = kernel.Similarity // the metric's cosine or correlation, or 0 where that is negative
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

// DefaultComponents is the number of components when Options.Components is 0 and the table has as many.
const DefaultComponents = 10

// ChoosesGraph reports whether the options leave the graph and its weights wholly to the engine.
func (o Options) ChoosesGraph() bool {
	s := o.resolve()
	return s.edges == automaticN && s.Landmarks == 0 && s.Bandwidth == LocalBandwidth
}

// Needs returns what a fit with these options asks of the columns of its table, for the options
// of files.Read and table.Screen. With it, a column that an option names is read as that option
// needs it, even if it would otherwise be left out or be a label.
func (o Options) Needs() table.Needs {
	p := o.Prepare
	needs := table.Needs{Divisors: p.Divisors(), Features: p.PeriodicColumns(), Categories: p.Categories, Levels: p.Levels, Fill: string(p.Fill)}
	needs.Keep = vec.Filter([]string{o.Directed, o.RowWeightsColumn, p.Within}, func(column string) bool { return column != "" })
	if o.Orient != "" {
		needs.Carry = []string{o.Orient}
	}
	return needs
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

// A MemoryError refuses work that would need more memory than Resources allow.
type MemoryError = notice.MemoryError

// A Stage is a part of the work, as Progress names it.
type Stage string

// The stages that report progress.
const (
	StageNeighbors Stage = "neighbours"
	StageLandmarks Stage = "landmarks"
	StageEigen     Stage = "eigenpairs"
)

// report returns the progress callback for one stage, or nil.
func (r Resources) report(stage Stage) func(done, total int64) {
	if r.Progress == nil {
		return nil
	}
	return func(done, total int64) { r.Progress(stage, done, total) }
}

// MemoryLimit returns MaxMemory, or if that is 0 what the machine or its cgroup has.
func (r Resources) MemoryLimit() int64 {
	if r.MaxMemory > 0 {
		return r.MaxMemory
	}
	return budget.Available()
}

// newSearcher returns a search over the prepared rows of a table, within what those leave of the memory.
func (r Resources) newSearcher(t *table.Table, rows *search.Rows) *search.Searcher {
	b := budget.Budget{Limit: r.MemoryLimit(), Held: input.Bytes(t, rows.Points)}
	return search.NewSearcher(rows, b, knn.Options{Method: r.Search, Threads: r.Threads, Progress: r.report(StageNeighbors)})
}
