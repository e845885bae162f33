package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn/points"
)

// A Space is a table's prepared rows with a search over them. It remembers its widest search, so
// that maps with many settings cost one search. It is not safe for concurrent use.
type Space struct {
	table    *table.Table
	recipe   *prepare.Recipe
	options  settings // only Prepare, RowWeights and Resources
	searcher *search.Searcher

	preparing float64 // the seconds that no map has reported yet
}

// NewSpace prepares the rows of x, which may be a *table.Table. Of the options it uses Prepare, the
// row weights and Resources, and it leaves the column Directed out of the features.
func NewSpace(ctx context.Context, x mat.Matrix, options Options) (*Space, error) {
	opt := options.resolve()
	if err := opt.validate(); err != nil {
		return nil, err
	}
	start := time.Now()
	t, err := input.Table(ctx, x, opt.Directed, opt.MemoryLimit())
	if err != nil {
		return nil, err
	}
	if opt.RowWeights, err = input.RowWeights(t, opt.RowWeightsColumn, opt.RowWeights); err != nil {
		return nil, err
	}
	// The weights are no feature. If they are a divisor too, the recipe leaves them out.
	if column := opt.RowWeightsColumn; column != "" && !slices.Contains(opt.Prepare.Divisors(), column) {
		if t, err = input.WithLabel(t, "row-weights", column); err != nil {
			return nil, err
		}
	}
	preparation := opt.Prepare
	preparation.RowWeights, preparation.MaxMemory = opt.RowWeights, opt.MemoryLimit()
	recipe, prepared, err := prepare.Fit(ctx, t, t.Names, preparation, opt.Threads)
	if err != nil {
		return nil, input.NameRow(err, t)
	}
	rows, err := opt.distinctRows(ctx, t, recipe, prepared)
	if err != nil {
		return nil, err
	}
	s := newSpace(t, recipe, rows, opt)
	s.preparing = time.Since(start).Seconds()
	return s, nil
}

// distinctRows finds the copies among the prepared rows of a table, and orders the distinct points by
// their content.
func (s settings) distinctRows(ctx context.Context, t *table.Table, recipe *prepare.Recipe, prepared *points.Points) (*search.Rows, error) {
	hashes, err := s.rowHashes(ctx, t, recipe)
	if err != nil {
		return nil, err
	}
	rows, err := search.DistinctRows(ctx, prepared, hashes, s.Threads)
	if err != nil {
		return nil, err
	}
	rows.Weights = s.RowWeights
	return rows, nil
}

// rowHashes returns a hash of each row's cells as they were read. The last bits of prepared rows would
// depend on the order in which their columns were summed.
func (s settings) rowHashes(ctx context.Context, t *table.Table, recipe *prepare.Recipe) ([]uint64, error) {
	cells, err := recipe.Cells(ctx, t, s.Threads)
	if err != nil {
		return nil, err
	}
	return points.Hashes(ctx, cells, s.Threads)
}

func newSpace(t *table.Table, recipe *prepare.Recipe, rows *search.Rows, opt settings) *Space {
	return &Space{
		table: t, recipe: recipe,
		options:  Options{Prepare: opt.Prepare, RowWeights: opt.RowWeights, Resources: opt.Resources}.resolve(),
		searcher: opt.newSearcher(t, rows),
	}
}

// Table returns the rows that the space was made from.
func (s *Space) Table() *table.Table { return s.table }

// Recipe returns the preparation of the rows.
func (s *Space) Recipe() *prepare.Recipe { return s.recipe }

// Points returns the prepared rows.
func (s *Space) Points() *points.Points { return s.searcher.Rows.Points }

// RowWeights returns the weight of each row, or nil if the rows have no weights.
func (s *Space) RowWeights() []float64 { return slices.Clone(s.options.RowWeights) }

// Options returns the Prepare, RowWeights and Resources of the space, with the defaults for all else.
func (s *Space) Options() Options { return s.options.public() }

// DistinctRows groups the rows that are equal once prepared. The groups are in the order of a hash of
// their cells, so a sample that is drawn by place in this list does not depend on the order of the table.
func (s *Space) DistinctRows() [][]int32 {
	return vec.Members(s.searcher.Rows.Point, s.searcher.Rows.Copies)
}

// Principal returns the plain PCA of the prepared rows, the linear baseline for a map, with each
// component's share of the variance in the summary. 0 components means 10, or all there are.
func (s *Space) Principal(ctx context.Context, components int) (*mat.Dense, Summary, error) {
	summary := s.Summary()
	if err := s.searcher.Rows.CheckSpread(); err != nil {
		return nil, summary, err
	}
	width := cmp.Or(s.options.Prepare.PCA, s.recipe.Width())
	components = cmp.Or(components, min(DefaultComponents, width, summary.DistinctRows-1))
	remedy := notice.Phrasef("ask for fewer {components}, or use fewer rows")
	if err := s.searcher.Budget.Afford(pages.DenseBytes(summary.Rows, min(components, width)), remedy); err != nil {
		return nil, summary, err
	}
	pca, err := prepare.WeightedPrincipal(ctx, s.Points(), s.options.RowWeights, components, s.options.Threads)
	if err != nil {
		return nil, summary, err
	}
	summary.Explained = pca.Shares
	scores, err := pca.Scores(ctx, s.Points(), s.options.Threads)
	return scores, summary, err
}

// NearestEpsilon returns Lafon's first guess for ε: the mean over all rows of the squared distance
// to the nearest row that is not a copy.
func (s *Space) NearestEpsilon(ctx context.Context) (float64, error) {
	return s.searcher.NearestEpsilon(ctx)
}

// A KernelSum is the value of Σ_ij exp(−d_ij²/ε), over all pairs of rows, at one ε.
type KernelSum struct {
	Epsilon float64 `json:"epsilon"`
	Sum     float64 `json:"sum"`
	Slope   float64 `json:"slope"` // d ln Sum / d ln ε: half the dimension of the data at this scale
}

// KernelSums is the curve of the kernel's sum, in order of rising ε.
type KernelSums []KernelSum

// Steepest returns the point with the largest slope.
func (c KernelSums) Steepest() KernelSum {
	return slices.MaxFunc(c, func(a, b KernelSum) int { return cmp.Compare(a.Slope, b.Slope) })
}

// KernelSums returns the curve from an ε at which each row sees only itself to one at which it
// sees all. Pairs of near neighbours count exactly; in a large table the others are sampled.
func (s *Space) KernelSums(ctx context.Context) (KernelSums, error) {
	return kernelSums(ctx, s.searcher)
}

func kernelSums(ctx context.Context, searcher *search.Searcher) (KernelSums, error) {
	curve, err := searcher.KernelSums(ctx)
	return vec.Map(curve, func(point search.KernelSum) KernelSum { return KernelSum(point) }), err
}
