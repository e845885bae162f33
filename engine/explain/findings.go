package explain

// This file puts what Explain has measured into the few sentences that matter most.

import (
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	mostTold   = 3 // how many findings of one kind are put in words
	mostListed = 7 // the number of items after which a sentence only counts the rest
	// accounting is the least share of a component's variance at which a variable is said to follow it,
	// or a label to account for it: it then explains more than it leaves.
	accounting    = 0.5
	agreeing      = 0.9  // the least |Pearson| that counts as agreement with PCA: four fifths of the variance
	notableCopies = 0.05 // the least share of the squared distances for which near-copies are named
)

func (r *Result) say(format string, args ...any) {
	r.phrases = append(r.phrases, notice.Phrasef(format, args...))
}

// sayOf names the components that pass a test, if any do, and goes on with the rest of a sentence after "is" or "are".
func (r *Result) sayOf(holds func(Component) bool, rest string) {
	if names := r.namesWhere(holds); names != nil {
		r.say("%s %s", are(names), rest)
	}
}

func (r *Result) namesWhere(holds func(Component) bool) []string {
	return vec.Map(vec.Filter(r.Components, holds), func(c Component) string { return c.Name })
}

// tell puts the findings in words, first those that were asked for. The coordinates, by component, and
// the rows' weights are needed only for the labels.
func (r *Result) tell(summary engine.Summary, labels []table.Label, coordinates [][]float64, weights []float64) {
	if l := r.Likeness; l != nil && len(l.InMap) > 0 {
		r.say("Most like %s in the map: %s. By their features: %s.", l.Name, nameFirstFew(l.InMap), nameFirstFew(l.ByFeatures))
	}
	resampled := r.Components[0].Recurrence != nil
	if resampled {
		r.tellRecurrence()
	}
	if labels != nil && r.Unit == "" && (r.Likeness != nil || resampled) {
		r.tellUnit(labels, coordinates[0], weights)
	}
	inWords := categoriesOf(labels, false) // A label in numbers is told of as a variable.
	directions := r.firstDirections()
	for k, c := range r.Components {
		// A function of earlier components may still be the clearer picture of a group or a variable.
		worthTelling := k < mostTold && (c.Apart != nil || c.followers() != "")
		if !worthTelling && !slices.Contains(directions, k) {
			continue
		}
		if summary.Bridges == 0 && k+1 < len(summary.Pieces) {
			r.say("%s only tells pieces of the graph apart.", c.Name)
		}
		r.tellComponent(c)
		if inWords != nil {
			r.tellCategories(inWords, c.Name, coordinates[k], weights)
		}
	}
	r.tellDirections()
	if r.Distances != nil {
		r.tellDistances(r.Distances)
	}
	if r.PCA != nil {
		r.tellAgreement(directions)
		r.tellPicture()
	}
}

// firstFew returns the first mostTold items.
func firstFew[T any](items []T) []T { return items[:min(mostTold, len(items))] }

// firstDirections returns the first few new components, and further new ones until as many of them are
// not localized. Components that sit on few rows often come first, and say little about the others.
func (r *Result) firstDirections() []int {
	var directions []int
	broad := 0
	for k, c := range r.Components {
		if !c.New || len(directions) >= mostTold && (c.Apart != nil || broad >= mostTold) {
			continue
		}
		directions = append(directions, k)
		if c.Apart == nil {
			broad++
		}
	}
	return directions
}

// tellDirections says which components are new.
func (r *Result) tellDirections() {
	names := r.namesWhere(func(c Component) bool { return c.New })
	switch count := len(r.Components); {
	case len(names) < count:
		r.say("Of %s, only %s new. The others are mostly functions of earlier ones.", words.Count(count, "component"), are(names))
	case count > 1:
		r.say("All %d components are new directions, and later ones may hold more.", count)
	}
	r.sayOf(func(c Component) bool { return c.Crowded },
		"new in effect: earlier components give a good prediction, but they leave half of the rows in one spot, and so do not show the same.")
	r.sayOf(Component.partial, "only partly predicted, with over a quarter of the variance left, and may be worth a look.")
}

func (r *Result) tellComponent(c Component) {
	for _, end := range c.Apart {
		r.say("%s", end.Sentences(c.Name))
	}
	if followers := c.followers(); followers != "" {
		r.say("%s follows %s.", c.Name, followers)
	} else if c.Apart == nil && len(c.Variables) > 0 {
		r.say("No single variable accounts for %s; the closest %s.", c.Name, c.closest())
	}
}

// closest names the variable that correlates best, and those that nearly match it. In a survey, each
// item is too noisy to account for a component, and only several together show what it means.
func (c Component) closest() string {
	const nearly = 0.5 // of the best one's R²
	named := vec.Filter(firstFew(c.Variables), func(v Correlation) bool { return v.R2 >= nearly*c.Variables[0].R2 })
	if len(named) > 1 {
		return "are " + enumerate(vec.Map(named, Correlation.byValue))
	}
	return "is " + c.Variables[0].byValue()
}

// followers names what accounts for the component: a periodic column, or variables by value, or failing that by rank.
func (c Component) followers() string {
	if c.Cycle != nil && c.Cycle.R2 >= accounting {
		return fmt.Sprintf("the cycle of %s (R² %.2f), and is highest near %.3g", c.Cycle.Name, c.Cycle.R2, c.Cycle.Peak)
	}
	byValue := vec.Filter(c.Variables, func(v Correlation) bool { return v.R2 >= accounting })
	byRank := vec.Filter(c.Variables, func(v Correlation) bool { return v.RankR2 >= accounting })
	if byValue == nil && byRank != nil {
		return "the ranks of " + enumerate(vec.Map(firstFew(byRank), Correlation.byRank))
	}
	return enumerate(vec.Map(firstFew(byValue), Correlation.byValue))
}

func (v Correlation) byRank() string {
	return fmt.Sprintf("%s (Spearman %+.2f, R² %.2f)", v.Title(), v.Spearman, v.RankR2)
}

func (v Correlation) byValue() string {
	return fmt.Sprintf("%s (Pearson %+.2f, R² %.2f)", v.Title(), v.Pearson, v.R2)
}

// tellRecurrence sorts the components by how they come back in halves of the rows.
func (r *Result) tellRecurrence() {
	drawn := "rows"
	if r.Unit != "" {
		drawn = "values of " + r.Unit
	}
	alone := func(c Component) bool { return c.Recurrence.Alone >= recurring }
	r.sayOf(alone, "found again in random halves of the "+drawn+".")
	r.sayOf(func(c Component) bool { return !alone(c) && c.Recurrence.InSpan >= recurring },
		"found again in halves only as a mix with other components, so the pattern holds but the axis is arbitrary.")
	r.sayOf(func(c Component) bool { return !alone(c) && c.Recurrence.InSpan < recurring }, "not reliably found again in halves, and may be chance.")
}

func (r *Result) tellDistances(d *Distances) {
	if d.Dominated {
		r.say("%s makes up %.0f%% of the squared distances. Unless that is meant, use {scale standard} or {weights}.", d.Heaviest[0].Title(), 100*d.Heaviest[0].Share)
	}
	for _, v := range firstFew(d.Discrete) {
		levels := vec.Map(v.Levels, func(level float64) string { return fmt.Sprintf("%.4g", level) })
		r.say("%s is discrete: %.0f%% of the rows have one of the values %s. Its widest step is a distance of %.3g, where neighbours are about %.3g apart, "+
			"so it may split the map; a scan with {without} measures how much it matters.", v.Title(), 100*v.Coverage, enumerate(levels), v.Gap, d.EdgeLength)
	}
	for _, group := range firstFew(d.Copies) {
		if group.Share >= notableCopies {
			r.say("%s are near-copies, so what they measure counts in %d columns and makes up %.0f%% of the squared distances.", enumerate(group.Names), len(group.Names), 100*group.Share)
		}
	}
	copies := vec.SumOf(d.Copies, func(group Copies) int { return len(group.Names) })
	share := vec.SumOf(d.Copies, func(group Copies) float64 { return group.Share })
	if n := len(d.Copies); share >= notableCopies && (n > mostTold || d.Copies[n-1].Share < notableCopies) {
		r.say("In all, %d variables fall into %d groups of near-copies, which make up %.0f%% of the squared distances.", copies, n, 100*share)
	}
}

func (r *Result) tellAgreement(directions []int) {
	var parts []string
	for _, k := range directions {
		name, a := r.Components[k].Name, r.PCA.Agreements[k]
		if math.Abs(a.Pearson) >= agreeing {
			r.say("%s is close to the principal component %s (Pearson %+.2f).", name, a.Closest, a.Pearson)
		} else {
			parts = append(parts, fmt.Sprintf("%.0f%% of %s", 100*a.Linear, name))
		}
	}
	if parts != nil {
		r.say("PCA, with %s, explains %s.", words.Count(len(r.PCA.Shares), "component"), enumerate(parts))
	}
}

func enumerate(items []string) string { return words.List(items, mostListed) }

// are returns "a is" or "a and b are".
func are(names []string) string {
	if len(names) == 1 {
		return names[0] + " is"
	}
	return enumerate(names) + " are"
}
