package report

import (
	"fmt"
	"math"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/notice"
)

// A milestone is the root, a tip or a fork of a pseudotime.
type milestone struct {
	Name   string `json:"name"`
	Number int    `json:"number"` // of the row in the input
	row    int
}

func milestonesOf(notices notice.List, source *view.Source) (all []milestone) {
	for _, n := range notices {
		for k, row := range n.Rows {
			names := map[notice.Code]string{analysis.RootUsed: "root", analysis.TipsFound: fmt.Sprint("tip ", k+1), analysis.ForksFound: "fork"}
			if name := names[n.Code]; name != "" && row < source.Rows {
				all = append(all, milestone{name, source.RowNumber(row), row})
			}
		}
	}
	return all
}

// showsBranches returns the component, from 1 for dc2, beside which dc1 keeps the closest two milestones
// farthest apart. Distances are those of the pseudotime, in ψ·λ/(1 − λ). Forks may coincide.
func showsBranches(m *engine.Map, milestones []milestone) int {
	psi, gaps := m.Psi(), m.Gaps()
	return 1 + vec.Largest(len(gaps)-1, 1, func(k int) float64 {
		least := math.Inf(1)
		for i, a := range milestones {
			for _, b := range milestones[:i] {
				along := func(k int) float64 { return (psi.At(a.row, k) - psi.At(b.row, k)) * (1 - gaps[k]) / gaps[k] }
				if a.Name != b.Name && a.row != b.row {
					least = min(least, math.Hypot(along(0), along(1+k)))
				}
			}
		}
		return least
	})[0]
}
