package main

// This file prints the result of a scan as text.

import (
	"fmt"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/internal/words"
)

func (p page) scan(r *scan.Result) {
	p.kernelSums(r)
	p.line("\nSettings")
	p.line("  N\tε\tpieces\t1 − λ\tfewest rows\tpicture\tlike PCA\tto next N\tto next ε\tverdict")
	for i, s := range r.Settings {
		mark, epsilon := " ", "-"
		if i == r.Recommendation.Setting {
			mark = "*"
		}
		if s.Epsilon > 0 {
			epsilon = fmt.Sprintf("%.4g", s.Epsilon)
		} else if r.Summary.Kernel == engine.Gaussian {
			epsilon = "local"
		}
		n, judged := fmt.Sprint(s.Neighbors), verdict(s.Outcome)
		if s.CutsAcross {
			judged += "; cuts across folds"
		}
		if s.Neighbors == 0 {
			n = "-"
		}
		if s.Share > 0 {
			n += " (" + words.Percent(s.Share) + ")"
		}
		pieces, gap, rows, score, linear := figures(s.Outcome)
		p.line("%s %s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", mark, n, epsilon, pieces, gap, rows, score, linear, percent(s.NextNeighbors), percent(s.NextEpsilon), judged)
	}
	if r.Without != nil {
		p.line("\nLeaving out one variable, at %s", r.Settings[r.Recommendation.Setting].Name())
		p.line("  without\tchange\tverdict")
	}
	for _, o := range r.Without {
		change := &o.Change
		if o.Verdict == scan.Failed {
			change = nil
		}
		p.line("  %s\t%s\t%s", o.Column, percent(change), verdict(o.Outcome))
	}
	p.line("\nRecommended: %s", r.Recommendation.Options)
	p.paragraph("  ", r.Recommendation.Reason)
}

func (p page) kernelSums(r *scan.Result) {
	const (
		shown = 10  // about so many points of the curve
		flat  = 0.1 // the share of the steepest slope below which a point is left out
	)
	p.line("The kernel's sum over all pairs of rows")
	p.line("  ε\tsum per row\tdimension")
	steepest := r.KernelSums.Steepest()
	rising := slices.DeleteFunc(slices.Clone(r.KernelSums), func(point engine.KernelSum) bool { return point.Slope < flat*steepest.Slope })
	step := 1 + len(rising)/shown
	for i := slices.Index(rising, steepest) % step; i < len(rising); i += step {
		point := rising[i]
		p.line("  %.3g\t%.1f\t%.1f", point.Epsilon, point.Sum/float64(r.Rows), 2*point.Slope)
	}
	breaks := func(epsilon float64) string {
		if r.Breaks(epsilon) {
			return " The map breaks up there."
		}
		return ""
	}
	p.line("  It is steepest at ε = %.3g (--epsilon scan), with the dimension %.1f.%s", steepest.Epsilon, r.Dimension, breaks(steepest.Epsilon))
	p.line("  The nearest neighbours suggest ε = %.3g (--epsilon nearest).%s", r.NearestEpsilon, breaks(r.NearestEpsilon))
}

// figures returns the cells of the table that measure one map.
func figures(o scan.Outcome) (pieces, gap, fewestRows, score, linear string) {
	if o.Verdict == scan.Failed {
		return "-", "-", "-", "-", "-"
	}
	const judged = 3 // the components on which the verdict rests
	leading := o.Participation[:min(judged, len(o.Participation))]
	return fmt.Sprint(o.Pieces), fmt.Sprintf("%.2g", o.Gaps[0]), fmt.Sprintf("%.0f", slices.Min(leading)), fmt.Sprintf("%.2f", o.Score), fmt.Sprintf("%.0f%%", 100*o.Linear)
}

func percent(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}

func verdict(o scan.Outcome) string {
	if o.Problem == "" {
		return string(o.Verdict)
	}
	return fmt.Sprintf("%s: %s", o.Verdict, o.Problem)
}
