package moments

// rowsPerCategory is the least mean size of the categories of a label. One with more values mostly names rows.
const rowsPerCategory = 3

// Categories are the groups of rows that share the text of a label.
type Categories struct {
	Label string
	Names []string // in order of appearance
	Of    []int    // by row
}

// Categorize returns the categories of a label, and whether there are several, and not too many.
func Categorize(label string, texts []string) (c Categories, ok bool) {
	c.Label, c.Of = label, make([]int, len(texts))
	known := map[string]int{}
	for row, text := range texts {
		category, seen := known[text]
		if !seen {
			category = len(c.Names)
			known[text], c.Names = category, append(c.Names, text)
		}
		if len(c.Names)*rowsPerCategory > len(texts) {
			return Categories{}, false
		}
		c.Of[row] = category
	}
	return c, len(c.Names) > 1
}

// A Fit says how well the means of categories predict a variable.
type Fit struct {
	Means []float64 // by category
	R2    float64   // the share of the variance that lies between the means: the correlation ratio η²
	// HeldOut is R² when each row is left out of the mean that predicts it. Unlike R2, it does not
	// grow by chance with the number of categories, so it is the figure by which to choose a label.
	HeldOut float64
}

// Tie is the difference in R² within which the earlier column wins, so that rounding, and with it the
// order of the rows, never chooses between a code and its name, or a share and its complement.
const Tie = 1e-6

// BestLabel returns the categories that predict z-scores best, or nil if none has a HeldOut above least.
func BestLabel(all []Categories, z, weights []float64, least float64) (best *Categories, fit Fit) {
	for i, c := range all {
		if f := c.Fit(z, weights); f.HeldOut > least+Tie {
			best, fit, least = &all[i], f, f.HeldOut
		}
	}
	return best, fit
}

// Fit predicts z-scores, as from Standardize, by the means of the categories.
func (c Categories) Fit(z, weights []float64) Fit {
	sums, sizes := make([]float64, len(c.Names)), make([]float64, len(c.Names))
	for row, category := range c.Of {
		sums[category] += Weight(weights, row) * z[row]
		sizes[category] += Weight(weights, row)
	}
	fit := Fit{Means: make([]float64, len(c.Names))}
	var total, between, missed float64
	for category, size := range sizes {
		if size > 0 {
			fit.Means[category] = sums[category] / size
			between += sums[category] * fit.Means[category]
		}
	}
	for row, category := range c.Of {
		w, miss := Weight(weights, row), z[row]
		if others := sizes[category] - w; others > 0 { // A row that is alone is predicted by the mean of all.
			miss -= (sums[category] - w*z[row]) / others
		}
		total += w * z[row] * z[row]
		missed += w * miss * miss
	}
	if total > 0 {
		fit.R2, fit.HeldOut = min(1, between/total), 1-missed/total
	}
	return fit
}
