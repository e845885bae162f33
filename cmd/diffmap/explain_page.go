package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	longestRowName    = 48 // lets two names stand side by side on a wide terminal
	listedDifferences = 10 // the least length of the list that compares a group with other rows
	shownDirections   = 2  // how many new components are described without --top
)

// explanation prints the findings, and then the answers to the options. The components are described
// only if nothing else was asked, and all of them only with --top.
func (p page) explanation(r *explain.Result, top int) {
	if len(r.Findings) > 0 {
		p.line("Findings")
	}
	for _, finding := range r.Findings {
		p.paragraph("  - ", finding)
	}
	if l := r.Likeness; l != nil {
		p.neighbors(l.Name+" in the map", l.InMap)
		p.neighbors(l.Name+" by their features", l.ByFeatures)
	}
	resampled := r.Components[0].Recurrence != nil
	if resampled {
		p.recurrences(r)
	}
	if c := r.Comparison; c != nil {
		p.line("\nThe group against the others (rows: %d, %d), in standard deviations", c.GroupRows, c.AgainstRows)
		p.differences(c.Largest(max(top, listedDifferences)))
	}
	if r.Portraits != nil {
		p.portraits(r.Portraits)
	}
	if top == 0 && (resampled || r.Likeness != nil || r.Comparison != nil || r.Portraits != nil) {
		return
	}
	p.overview(r)
	shown := 0
	for _, c := range r.Components {
		if top > 0 || c.New && shown < shownDirections {
			p.component(c)
			shown++
		}
	}
	if r.Picture != nil {
		p.picture(r.Picture)
	}
	if shown < len(r.Components) {
		p.line("\nAdd --top 5 to describe every component.")
	}
}

func (p page) neighbors(title string, all []explain.Neighbor) {
	p.line("\nMost like %s", title)
	p.line("  distance\trow\tdiffers most in (standard deviations)")
	for _, n := range all {
		var parts []string
		for _, d := range n.Differences {
			parts = append(parts, fmt.Sprintf("%s %+.2f", oneLine(d.Name), d.Difference))
		}
		p.line("  %.3g\t%s\t%s", n.Value, words.Shorten(n.Name, longestRowName), strings.Join(parts, ", "))
	}
}

func (p page) picture(scores *explain.Picture) {
	p.line("\nPicture score: map %.2f, PCA %.2f", scores.Map, scores.PCA)
	if len(scores.Disagreements) > 0 {
		p.line("  dc1\tpc1\tpercentiles of the rows on which they disagree most")
	}
	for _, d := range scores.Disagreements {
		p.line("  %.0f\t%.0f\t%s", d.DC1, d.PC1, words.Shorten(d.Name, longestRowName))
	}
}

func (p page) overview(r *explain.Result) {
	speed := "λ"
	if r.Components[0].Rate > 0 { // Every λ is then close to 1, and tells little.
		speed = "rate"
	}
	p.line("\ncomponent\t%s\tsits on rows\tresidual\tdirection\tclosest in PCA", speed)
	for k, c := range r.Components {
		closest := "-"
		if r.PCA != nil {
			closest = fmt.Sprintf("%s %+.2f", r.PCA.Agreements[k].Closest, r.PCA.Agreements[k].Pearson)
		}
		p.line("%s\t%.6f\t%.0f\t%.2f\t%s\t%s", c.Name, cmp.Or(c.Rate, c.Eigenvalue), c.Participation, c.Residual, c.Verdict(), closest)
	}
}

func (p page) recurrences(result *explain.Result) {
	p.line("\nCorrelation with the maps of random halves, drawn by %s", cmp.Or(result.Unit, "row"))
	p.line("component\talone\tat worst\twithin the span\tat worst")
	for _, c := range result.Components {
		r := c.Recurrence
		p.line("%s\t%.3f\t%.3f\t%.3f\t%.3f", c.Name, r.Alone, r.WorstAlone, r.InSpan, r.WorstInSpan)
	}
}

// component lists the rows that c sets apart, the variables that account for most of it, and its extreme rows.
func (p page) component(c explain.Component) {
	p.line("\n%s: %s", c.Name, c.Verdict())
	for _, end := range c.Apart {
		p.paragraph("  ", end.Sentences(c.Name))
	}
	if len(c.Variables) > 0 {
		p.line("  Spearman\tPearson\tR²\tvariable")
	}
	for _, v := range c.Variables {
		p.line("  %+.2f\t%+.2f\t%.2f\t%s", v.Spearman, v.Pearson, v.R2, v.MarkedTitle())
	}
	p.line("\f  lowest\t\thighest") // a form feed ends the columns above
	for i, low := range c.Lowest {
		high := c.Highest[i]
		p.line("  %+.3g\t%s\t%+.3g\t%s", low.Value, words.Shorten(low.Name, longestRowName), high.Value, words.Shorten(high.Name, longestRowName))
	}
}

func (p page) portraits(all *explain.Portraits) {
	p.line("\nPortraits by %s", all.By)
	p.paragraph("  ", fmt.Sprintf("Groups: %d. They explain %s of the variance of their rows. Differences are from all other rows, in standard deviations.",
		len(all.Groups), words.RoughPercent(all.Explained)))
	if all.Continuum {
		p.line("  The clusters are cuts through a continuum, so their borders are arbitrary.")
	}
	if all.Ungrouped > 0 {
		p.line("  Rows in no group, because %s is empty: %d.", all.By, all.Ungrouped)
	}
	for _, g := range all.Groups {
		p.line("\n%s %s: %s (%s)", all.By, g.Name, words.Count(g.Rows, "row"), words.RoughPercent(g.Share))
		p.differences(slices.Concat(g.High, g.Low))
		var names []string
		for _, row := range g.Typical {
			names = append(names, words.Shorten(row.Name, longestRowName))
		}
		p.paragraph("  typical: ", words.List(names, len(names)))
	}
}

func (p page) differences(all []explain.Difference) {
	if len(all) > 0 {
		p.line("  difference\tgroup mean\tother mean\tvariable")
	}
	for _, d := range all {
		p.line("  %+.2f\t%s\t%s\t%s", d.Difference, meanText(d.GroupMean), meanText(d.AgainstMean), d.MarkedTitle())
	}
}

// meanText gives a mean to four digits, and a large one as a whole number.
func meanText(mean float64) string {
	if size := math.Abs(mean); 1e3 <= size && size < 1e12 {
		return fmt.Sprintf("%.0f", mean)
	}
	return fmt.Sprintf("%.4g", mean)
}
