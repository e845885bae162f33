package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn"
)

// Automatic N doubles from firstNeighbors to lastNeighbors, until no piece is small and none of
// the leading components sits on a few rows.
const (
	firstNeighbors    = 15
	lastNeighbors     = 120
	leadingComponents = 3
)

// Fit computes the diffusion map of the rows of x. If x is a *table.Table, options may name its
// columns and messages name its rows. To pass float32 or uint8 data, use knn.NewPoints.
func Fit(ctx context.Context, x mat.Matrix, opt Options) (*Map, error) {
	s, err := NewSpace(ctx, x, opt)
	if err != nil {
		return nil, err
	}
	s.oneFit = true
	return s.Fit(ctx, opt)
}

// Fit computes a diffusion map of the space. Prepare and Resources are those given to NewSpace,
// whatever opt says.
func (s *Space) Fit(ctx context.Context, opt Options) (*Map, error) {
	opt.Prepare, opt.Resources = s.settings, s.resources
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	m, err := s.newMap(opt)
	if err != nil {
		return nil, err
	}
	if m.rule.Epsilon, err = s.epsilon(ctx, opt); err != nil {
		return nil, err
	}
	if opt.Directed != "" {
		if s, err = s.directed(ctx, opt.Directed, m.rule.Epsilon); err != nil {
			return nil, err
		}
	}
	components, err := componentCount(opt, len(s.group), len(s.first))
	if err != nil {
		return nil, err
	}
	if m.cloud = s.cloud; opt.automatic() {
		err = s.fitAutomatic(ctx, m, components)
	} else {
		err = s.fitAsAsked(ctx, m, components)
	}
	if err != nil {
		return nil, err
	}
	m.cloud = s.cloud // now with its index
	m.seconds.Prepare, m.seconds.Neighbors, s.seconds = s.seconds.Prepare, s.seconds.Neighbors, Seconds{}
	if err := m.finish(ctx, components); err != nil {
		return nil, err
	}
	return m, nil
}

func (s *Space) newMap(opt Options) (*Map, error) {
	if opt.Kernel == Similarity && s.settings.Metric == "" {
		return nil, errors.New("--kernel similarity needs a space with --metric cosine, pearson or spearman")
	}
	if opt.Orient != "" {
		if _, err := s.table.Column(opt.Orient); err != nil {
			return nil, fmt.Errorf("--orient: %w", err)
		}
	}
	m := &Map{options: opt.clone(), table: s.table, recipe: s.recipe, rule: rule{Radius: opt.Radius, custom: opt.Weight}}
	if opt.Weight == nil {
		m.rule.Kernel = cmp.Or(opt.Kernel, Gaussian)
	}
	return m, nil
}

// directed returns a space whose points also hold the named column.
func (s *Space) directed(ctx context.Context, column string, epsilon float64) (*Space, error) {
	points, err := withField(s.points, s.table, column, epsilon)
	if err != nil {
		return nil, err
	}
	wider := *s
	wider.oneFit, s.seconds = true, Seconds{}
	return &wider, wider.setPoints(ctx, points)
}

// A ComponentsError refuses more components than the rows have, which is one fewer than their number.
type ComponentsError struct {
	Components int  // as asked for
	Rows       int  // as the kernel counts them
	Distinct   bool // whether copies were left out of Rows
}

func (e *ComponentsError) Error() string {
	what := "rows"
	if e.Distinct {
		what = "distinct rows"
	}
	return fmt.Sprintf("--components is %d, but %d %s have at most %d", e.Components, e.Rows, what, e.Rows-1)
}

// componentCount returns how many components to compute for a table with so many distinct rows.
func componentCount(opt Options, rows, distinct int) (int, error) {
	counted := distinct
	if opt.countsCopies() {
		counted = rows
	}
	switch {
	case rows < 2:
		return 0, fmt.Errorf("a map needs at least 2 rows, and there is only %d", rows)
	case distinct < 2:
		return 0, prepare.ErrAllEqual
	case opt.Components >= counted:
		return 0, &ComponentsError{opt.Components, counted, counted < rows}
	}
	return cmp.Or(opt.Components, min(DefaultComponents, distinct-1)), nil
}

func (s *Space) fitAsAsked(ctx context.Context, m *Map, components int) error {
	if err := s.connect(ctx, m, m.options.Neighbors, components); err != nil {
		return err
	}
	return m.solve(ctx, components)
}

func (s *Space) fitAutomatic(ctx context.Context, m *Map, components int) error {
	for n := firstNeighbors; ; n *= 2 {
		if err := s.connect(ctx, m, n, components); err != nil {
			return err
		}
		last := n >= min(lastNeighbors, m.countedRows())
		flaw := m.smallPiece()
		if flaw == "" || last {
			if err := s.bridge(ctx, m); err != nil {
				return err
			}
			if err := m.solve(ctx, max(components, leadingComponents)); err != nil {
				return err
			}
			if flaw = m.narrowComponent(); flaw == "" || last {
				return nil
			}
		}
		m.notes = append(m.notes, fmt.Sprintf("N was raised from %d to %d, because %s.", n, 2*n, flaw))
	}
}

// connect gives m the kernel over n neighbours, and its pieces.
func (s *Space) connect(ctx context.Context, m *Map, n, components int) error {
	rows, counts := len(s.first), []int32(nil)
	if m.options.countsCopies() && rows < len(s.group) {
		rows, counts = len(s.group), s.copies
	}
	m.walk, m.psi, m.bridges = nil, nil, nil // frees an earlier attempt
	m.rule.Neighbors = min(n, rows)
	q := m.rule.query(rows)
	if err := s.checkMemory(q, components); err != nil {
		return err
	}
	if m.options.automatic() && n == 2*firstNeighbors && q.Radius == 0 {
		q.K *= 2 // a table that needs one doubling tends to need two
	}
	lists, err := s.search(ctx, q)
	if err != nil {
		return err
	}
	tooLong := counts != nil || lists == s.lists && s.widest > m.rule.Neighbors
	if s.oneFit && s.widest <= n {
		s.lists, s.widest = nil, 0
	}
	defer stopwatch(&m.seconds.Graph)()
	if n > 0 && tooLong {
		lists = lists.Nearest(m.rule.Neighbors, counts)
	}
	m.reach2 = slices.Clip(lists.Reach2)
	var graph *knn.Graph
	if graph, err = lists.Graph(ctx, s.searchOptions()); err != nil {
		return s.explainSize(err)
	}
	if lists != s.lists { // nothing keeps them
		pages.Release(lists.Index)
		pages.Release(lists.Dist2)
	}
	if m.walk, err = m.weigh(ctx, graph, s.group); err != nil {
		return err
	}
	m.piece = m.walk.partition()
	return nil
}
