package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
)

// addFeatures spends what is left of the budget.
func (p *packer) addFeatures(ctx context.Context, opening []string) error {
	features, left := p.rankFeatures(opening), budget
	for _, b := range p.blocks() {
		left -= len(b.data)
	}
	left = max(left, budget/6)
	if len(features) < len(p.source.Features) {
		p.sayf("It holds %s: those named under Components, and a random sample of the others.", counted(len(features), "variable"))
	}
	width, complete, sample := p.width, len(features), p.Rows
	if width != exact && 2*p.Rows*len(features) > left {
		width = 1
	}
	if width != exact && len(features) > 0 {
		p.sayf("Variables are rounded to one of %s, except for small whole numbers.", counted(1<<(8*width)-1, "step"))
	}
	if p.Rows*len(features) > left {
		complete = max(len(opening), left/4/p.Rows)
		sample = (left - complete*p.Rows) / (len(features) - complete)
		p.sayf("The %s that follow the components most are held for all plotted rows, and the others for a random sample of %s.",
			counted(complete, "variable"), counted(sample, "row"))
	}
	encoded := make([]column, len(p.source.Features))
	encode := func(features, rows []int) error {
		features = slices.Sorted(slices.Values(features))
		return parallel.For(ctx, p.threads, len(features), min(1+len(features)/4, 32), func(_, lo, hi int) {
			for k, values := range p.source.ReadFeatures(features[lo:hi], rows) {
				j := features[lo+k]
				encoded[j] = column{Name: p.source.Features[j], Role: featureRole, Per: p.source.Per(j), Numbers: encodeNumbers(values, width)}
			}
		})
	}
	err := cmp.Or(encode(features[:complete], p.rows), encode(features[complete:], p.rows[:sample]))
	p.Columns = append(p.Columns, slices.DeleteFunc(encoded, func(c column) bool { return c.Numbers == nil })...)
	return err
}

// rankFeatures returns the features that the page will hold, the most wanted first.
func (p *packer) rankFeatures(opening []string) []int {
	wanted := slices.Clone(opening)
	for sum := range len(p.found.Components) + 10 { // by component plus place in its list
		for k, c := range p.found.Components[:min(sum+1, len(p.found.Components))] {
			if sum-k < len(c.Variables) {
				wanted = append(wanted, c.Variables[sum-k].Name)
			}
		}
	}
	all := p.source.Features
	var ranked []int
	for _, name := range wanted {
		ranked = append(ranked, slices.Index(all, name))
	}
	taken := map[int]bool{-1: true} // which stands for a label
	ranked = slices.DeleteFunc(append(ranked, vec.Sample(len(all), mostFeatures)...), func(j int) bool {
		again := taken[j]
		taken[j] = true
		return again
	})
	return ranked[:min(len(ranked), mostFeatures)]
}
