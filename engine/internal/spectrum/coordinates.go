package spectrum

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/pages"
)

// A Convention defines the coordinates: λ^Power·ψ, or if Symmetric is true λ^Power·√π·ψ after a
// first column dc0 = √π.
type Convention struct {
	Power     float64
	Symmetric bool
}

// Offset returns the number of columns before dc1.
func (c Convention) Offset() int {
	if c.Symmetric {
		return 1
	}
	return 0
}

// factor returns what turns ψ into the convention's eigenvector, on a row with the given degree.
func (c Convention) factor(degree, volume float64) float64 {
	if c.Symmetric {
		return math.Sqrt(degree / volume)
	}
	return 1
}

func (s *Spectrum) factor(c Convention, node int) float64 {
	if !c.Symmetric { // This spares the common case a read far away in memory.
		return 1
	}
	return c.factor(s.Nodes.Degree[node]/s.Nodes.Weight(node), s.Nodes.Volume)
}

// NoPower is the code of the refusal of a fractional power of a negative eigenvalue.
const NoPower notice.Code = "negative_eigenvalue"

// Check refuses a convention under which some coordinate is no number.
func (s *Spectrum) Check(c Convention) error {
	for k, gain := range s.Gains(c.Power) {
		if math.IsNaN(gain) {
			return notice.Refusef(NoPower, "the eigenvalue of dc%d is %.6g, which has no power %g: use at most %d {components}, or a {time} that makes the power whole",
				k+1, 1-s.Gaps[k], c.Power, k)
		}
	}
	return nil
}

// Coordinates returns the map, with one row for each input row.
func (s *Spectrum) Coordinates(c Convention) *mat.Dense {
	gains, offset := s.Gains(c.Power), c.Offset()
	return s.ByRow(offset, func(row []float64, node int) {
		factor := s.factor(c, node)
		floats.AddConst(factor, row[:offset])
		for k, gain := range gains {
			row[offset+k] *= gain * factor
		}
	})
}

// ByRow returns ψ by input row after so many columns of zeros, with adjust applied to each row.
func (s *Spectrum) ByRow(offset int, adjust func(row []float64, node int)) *mat.Dense {
	nodeOf := s.Nodes.Node
	rows, width := len(nodeOf), offset+len(s.Psi)
	result := mat.NewDense(rows, width, pages.Make[float64](rows*width))
	// The background context never ends, so these loops cannot fail.
	each := func(n int, visit func(i int)) { _ = vec.Each(context.Background(), s.Threads, n, visit) }
	// Going by nodes reads every component in order, and misses the cache once a row.
	rowOf := make([]int32, len(s.Nodes.Degree))
	for row, node := range nodeOf {
		rowOf[node] = int32(row)
	}
	each(len(rowOf), func(node int) {
		row := result.RawRowView(int(rowOf[node]))
		clear(row[:offset])
		for k, psi := range s.Psi {
			row[offset+k] = psi[node]
		}
	})
	if len(rowOf) < rows {
		each(rows, func(row int) {
			if original := int(rowOf[nodeOf[row]]); original != row {
				result.SetRow(row, result.RawRowView(original))
			}
		})
	}
	s.fillCopyContrasts(result, offset)
	each(rows, func(row int) { adjust(result.RawRowView(row), int(nodeOf[row])) })
	return result
}

// LeadingByRow returns up to so many leading ψ, each with one entry for each input row.
func (s *Spectrum) LeadingByRow(components int) [][]float64 {
	return vec.Map(s.Psi[:min(components, len(s.Psi))], func(psi []float64) []float64 { return vec.Pick(psi, s.Nodes.Node) })
}

// SquaredDistance returns the squared distance between the coordinates of two nodes, and a bound on
// what the components left out would change. laziness is that of the kernel.
func (s *Spectrum) SquaredDistance(c Convention, a, b int, laziness float64) (squared, bound float64) {
	const rounding = 0x1p-44 // a few hundred units in the last place, for the sums below
	n := s.Nodes
	fa, fb := s.factor(c, a), s.factor(c, b)
	// By Parseval's identity, the squared differences in all eigenvectors add up to whole.
	whole := n.Volume * (fa*fa*n.Count(a)/n.Degree[a] + fb*fb*n.Count(b)/n.Degree[b])
	if a == b {
		if n.CopyPower == 1 && c.Power == 0 {
			return 0, whole // M⁰ tells copies apart.
		}
		return 0, 0
	}
	squared = (fa - fb) * (fa - fb)
	rest := whole - squared
	for k, gain := range s.Gains(c.Power) {
		difference := fa*s.Psi[k][a] - fb*s.Psi[k][b]
		rest -= difference * difference
		squared += (gain * difference) * (gain * difference)
	}
	// The eigenvalues left out lie below the last one kept, and within Gershgorin's discs of M.
	largestLeftOut := max(1-s.Gaps[len(s.Gaps)-1], 1-2*laziness)
	// The pairs are exact for a matrix within 2‖R‖ of S, where R holds their residuals.
	solver := (2*max(2*c.Power, 1)*2*floats.Norm(s.Residuals, 2) + rounding) * whole
	return squared, math.Pow(largestLeftOut, 2*c.Power)*max(rest, 0) + solver
}
