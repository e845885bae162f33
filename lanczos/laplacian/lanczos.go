package laplacian

import "github.com/diffmap/diffmap/lanczos/internal/krylov"

// lanczos runs Lanczos on a filter, with about the given number of products at most. If it may give
// up, it does so as soon as the gaps are seen to be crowded.
func (s *solver) lanczos(count, products int, mayGiveUp bool) (*krylov.Pairs, error) {
	f, err := s.chooseFilter(count)
	if err != nil {
		return nil, err
	}
	problem := &krylov.Problem{
		Space: s.Space, Known: s.trivial(s.pieces()), KnownCount: s.pieces(), Count: count,
		Apply:     func(dst, src krylov.Panel) error { s.applyFilter(f, dst, src); return nil },
		Tolerance: f.tolerance, Floor: f.at(0), MaxProducts: products / f.degree,
		Watch: func(values []float64, progress float64) error {
			if mayGiveUp && crowded(func(j int) float64 { return f.gap(values[j]) }, count) {
				return krylov.ErrNotConverged
			}
			s.report(0.9 * progress)
			return nil
		},
	}
	defer s.Release(problem.Known...)
	pairs, err := problem.Lanczos()
	if err != nil {
		return nil, err
	}
	for j, value := range pairs.Values {
		pairs.Values[j] = f.gap(value)
	}
	return pairs, nil
}
