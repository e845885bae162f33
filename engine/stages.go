package engine

// This file takes prepared rows through the stages. For a given N they are
//
//	rule      how the edges are weighed, and so the points of directed diffusion
//	connect   the neighbours of the distinct points, and the weights of their edges
//	solve     bridges and α, and then the eigenpairs
//	extend    coordinates for the rows that the kernel lacks: see docs/method.md on landmarks and weights
//	finish    signs, checks and notices (finish.go)
//
// wide.go runs connect and solve on a sample, and automatic.go chooses N by doing so for several. Under α,
// rates.go chooses N.

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/landmark"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/lanczos"
)

// A fitter takes one fit through the stages. It holds their inputs, and collects their notices and
// times. What they return is passed along as values.
type fitter struct {
	options    settings
	components int

	table    *table.Table     // nil for a given graph or given distances
	recipe   *prepare.Recipe  // likewise
	guide    []float64        // what Options.Orient names, or nil
	labels   []table.Label    // of given distances
	all      *search.Rows     // nil for a given graph
	searcher *search.Searcher // of those rows that shape the map, which are all but those of weight 0

	notices  notice.List
	products int
	seconds  Seconds
}

// A solution is a kernel with its eigenpairs.
type solution struct {
	kernel   *kernel.Kernel
	spectrum *spectrum.Spectrum

	share      float64            // N as a share of the rows; 0 if it is a plain number
	estimate   *landmark.Estimate // nil unless the kernel is that of landmarks
	kernelRows *search.Rows       // nil for a given graph
}

// fitRows returns the map of a searcher's rows.
func (f *fitter) fitRows(ctx context.Context, searcher *search.Searcher) (*Map, error) {
	f.all, f.searcher = searcher.Rows, searcher.WithoutWeightless()
	rule, err := f.rule(ctx)
	if err != nil {
		return nil, err
	}
	if f.options.Directed != "" {
		if searcher, err = f.directed(ctx, rule.Epsilon); err != nil {
			return nil, err
		}
		f.all, f.searcher = searcher.Rows, searcher.WithoutWeightless()
	}
	rows := f.searcher.Rows
	if f.components, err = f.options.componentCount(len(rows.Point), len(rows.First)); err != nil {
		return nil, err
	}
	solved, err := f.solveByOptions(ctx, rule)
	if large, ok := errors.AsType[*MemoryError](err); ok && f.options.edges == withinEpsilon {
		large.Remedy = f.smallerGraph(ctx, len(rows.Point))
	}
	if err == nil && len(solved.spectrum.Nodes.Node) < len(f.all.Point) {
		solved, err = f.extend(ctx, solved)
	}
	if err != nil {
		return nil, err
	}
	f.seconds.Neighbors, *searcher.Seconds = *searcher.Seconds, 0 // The next map of a space reports its own.
	return f.finish(ctx, solved)
}

// rule returns the rule that the options ask for, with ε settled and N still open.
func (f *fitter) rule(ctx context.Context) (kernel.Rule, error) {
	opt := f.options
	rule := kernel.Rule{Kind: opt.Kernel, Radius: opt.Radius, Custom: opt.Weight, CopyPower: opt.copyPower}
	if opt.Bandwidth == LocalBandwidth {
		rule.Generator.Alpha, rule.OwnLoop = opt.Alpha, true
	}
	if !opt.findsEpsilon() {
		if opt.global {
			rule.Epsilon = cmp.Or(opt.Epsilon, opt.Radius*opt.Radius/2)
		}
		return rule, nil
	}
	if opt.Directed == "" && opt.Neighbors < len(f.searcher.Rows.First) && !opt.givesLandmarks() {
		// The graph needs this search anyway, and ε can be read from it.
		if _, err := f.searcher.Lists(ctx, knn.Query{K: max(opt.Neighbors, FirstNeighbors)}); err != nil {
			return rule, err
		}
	}
	var err error
	if opt.Bandwidth == NearestBandwidth {
		rule.Epsilon, err = f.searcher.NearestEpsilon(ctx)
		return rule, err
	}
	sums, err := kernelSums(ctx, f.searcher)
	if err != nil {
		return rule, err
	}
	rule.Epsilon = sums.Steepest().Epsilon
	return rule, nil
}

// directed returns a search over the points of directed diffusion, which depend on ε.
func (f *fitter) directed(ctx context.Context, epsilon float64) (*search.Searcher, error) {
	opt := f.options
	wider, err := input.Directed(ctx, f.all.Points, f.table, opt.Directed, epsilon, opt.MemoryLimit())
	if err != nil {
		return nil, err
	}
	rows, err := opt.distinctRows(ctx, f.table, f.recipe, wider)
	if err != nil {
		return nil, err
	}
	searcher := opt.newSearcher(f.table, rows)
	searcher.Frugal, searcher.Seconds = true, f.searcher.Seconds
	return searcher, nil
}

// solveByOptions settles N as the options say, and returns the solution for it.
func (f *fitter) solveByOptions(ctx context.Context, rule kernel.Rule) (solution, error) {
	opt, counted := f.options, f.searcher.Rows.Counted(rule.Separate())
	n := opt.Neighbors
	if opt.edges == withinEpsilon {
		n = AllNeighbors
	}
	choosesN := opt.edges == automaticN
	switch {
	case opt.edges == automaticForRates:
		return f.solveForRates(ctx, rule)
	case opt.Share > 0:
		return f.solveWide(ctx, rule, opt.Share)
	case opt.givesLandmarks():
		share := float64(n) / float64(counted)
		if choosesN { // Take the wide scale, with at least FirstNeighbors among the landmarks.
			share = max(WideShare, FirstNeighbors/float64(min(opt.Landmarks, counted)))
		}
		return f.solveWide(ctx, rule, min(share, 1))
	case choosesN:
		return f.solveAutomatic(ctx, rule)
	}
	return f.solveSample(ctx, rule, n, 0, nil)
}

// smallerGraph says what would fit, where the edges that ε gives do not.
func (f *fitter) smallerGraph(ctx context.Context, rows int) notice.Phrase {
	remedy := notice.Phrasef("with {alpha}, ε decides the edges, so leave out {epsilon}")
	const round, mostUseful = 100, 10_000
	if count := min(int(math.Sqrt(f.searcher.AffordablePairs()))/round*round, mostUseful); f.table != nil && count > 0 {
		remedy = notice.Phrasef("with {alpha}, ε decides the edges. Leave out {epsilon}, or estimate the map from {landmarks %d}", count)
	}
	if dist2, err := f.searcher.Affordable(ctx); err == nil && dist2 > 0 {
		const margin = 0.8 // The distance comes from a sample of pairs, and the advice is rounded.
		remedy += notice.Phrasef(", or use at most about {epsilon %.2g}", margin*kernel.EpsilonWithin(dist2, rows))
	}
	return remedy
}

// connect returns the kernel over n neighbours of the searcher's rows.
func (f *fitter) connect(ctx context.Context, searcher *search.Searcher, rule kernel.Rule, n int) (*kernel.Kernel, error) {
	counted := searcher.Rows.Counted(rule.Separate())
	rule.Neighbors = min(n, counted)
	q := rule.Query(counted)
	if err := f.checkMemory(searcher, q); err != nil {
		return nil, err
	}
	// The searcher measures its own time, so only the rest counts for the graph.
	start, searched := time.Now(), *searcher.Seconds
	defer func() { f.seconds.Graph += time.Since(start).Seconds() - (*searcher.Seconds - searched) }()
	graph, err := searcher.Graph(ctx, q, rule.Separate())
	if err != nil {
		return nil, err
	}
	return kernel.BuildInPlace(ctx, rule, graph, searcher.Rows.Point, searcher.Rows.Weights, f.options.Threads)
}

// checkMemory refuses a fit whose size is known from N to be too large. The peak is either the lists
// with their graph, or the graph with the solver.
func (f *fitter) checkMemory(searcher *search.Searcher, q knn.Query) error {
	rows, size := searcher.Rows, searcher.Size(q)
	nodes := len(rows.First)
	solver := spectrum.Bytes(nodes, size.Entries, min(f.components, nodes-1), rows.InFewDimensions())
	solver += pages.DenseBytes(len(rows.Point)-nodes, f.components) // the coordinates of copies
	remedy := spectrum.FewerComponents
	if q.K > FirstNeighbors && size.PeakBytes > solver/2 {
		remedy = search.FewerEdges
	}
	return searcher.Budget.Afford(max(size.PeakBytes, size.GraphBytes+solver), remedy)
}

// solve returns the eigenpairs of a kernel after bridges, if N was not given, and α. Unless α is 0,
// it changes k in place. The searcher is that of the kernel's rows, or nil for a given graph.
func (f *fitter) solve(ctx context.Context, searcher *search.Searcher, k *kernel.Kernel) (_ solution, err error) {
	stop := stopwatch(&f.seconds.Graph)
	components := f.components
	if searcher != nil && f.options.automatic() {
		components = max(components, diagnose.Leading) // Those judge the map.
		if k, err = k.Bridged(ctx, searcher); err != nil {
			return solution{}, err
		}
	} else if searcher != nil && searcher == f.searcher {
		searcher.ReleaseIndex()
	}
	if err = k.NormalizeInPlace(ctx, f.options.Alpha); err != nil {
		return solution{}, err
	}
	stop()
	defer stopwatch(&f.seconds.Eigen)()
	solved := solution{kernel: k}
	opt := spectrum.Options{Budget: budget.Budget{Limit: f.options.MemoryLimit()}, Method: f.options.solver, Progress: f.options.report(StageEigen)}
	if searcher != nil {
		solved.kernelRows, opt.Budget, opt.FewDimensions = searcher.Rows, searcher.Budget, searcher.Rows.InFewDimensions()
	}
	solved.spectrum, err = spectrum.Solve(ctx, k, components, opt)
	if errors.Is(err, lanczos.ErrNotConverged) {
		w, name := f.wording(solved), rowNamer(f.table, f.labels)
		w.RowNamer = func() func(int) string { return func(row int) string { return name(solved.kernelRows.TableRow(row)) } }
		err = w.NotConverged(err, k)
	}
	if err != nil {
		return solution{}, err
	}
	f.products += solved.spectrum.Products
	return solved, nil
}

// extend returns the solution with its spectrum on all rows, which it places by Nyström's extension.
func (f *fitter) extend(ctx context.Context, solved solution) (solution, error) {
	if err := f.searcher.Budget.Afford(solved.kernel.Bytes()+2*pages.DenseBytes(len(f.all.Point), f.components), spectrum.FewerComponents); err != nil {
		return solution{}, err
	}
	defer f.searcher.Clock()()
	extension, err := kernel.NewExtension(ctx, solved.kernel, solved.kernelRows, f.searcher.Options)
	if err != nil {
		return solution{}, err
	}
	solved.spectrum, err = spectrum.NewPlacer(solved.spectrum, extension).Extend(ctx, f.all, solved.kernelRows.InTable)
	return solved, f.searcher.Explain(err)
}
