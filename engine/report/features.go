package report

// This file fits the features into the bytes that the other columns have left. If they do not all
// fit, a few are held for every row and the others for the page's first rows only. Means and deviations
// still come from all rows, and leaders.go stores what sets each single row apart.

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
)

const (
	// completeShare of the features' bytes go to those that are held for all rows.
	completeShare = 0.3
	// stripWidth features are read at once: a few cache lines of each row, and at most 64 MB in all.
	stripWidth = 32
)

// A featurePlan says how much of each feature a page holds.
type featurePlan struct {
	Count    int  // of the features
	Width    int  // of a value
	Complete int  // the number of features that are held for all rows
	Held     int  // the number of rows for which the other features are held
	leaders  bool // whether each row's largest differences are held too
}

// planFeatures shares bytes among count features, of which the page opens with up to three.
func (p *packer) planFeatures(count, bytes int) featurePlan {
	rows := p.page.Rows
	plan := featurePlan{Count: count, Width: p.page.Width, Complete: count, Held: rows}
	if p.page.Width == exact || fine*rows*count <= bytes {
		return plan
	}
	plan.Width = coarse
	if rows*count <= bytes {
		return plan
	}
	plan.leaders = bytes-rows*leaderBytes >= p.budget.features
	if plan.leaders {
		bytes -= rows * leaderBytes
	}
	const opening = 3
	plan.Complete = max(opening, int(completeShare*float64(bytes))/rows)
	plan.Held = (bytes - plan.Complete*rows) / (count - plan.Complete)
	return plan
}

func (p *packer) addFeatures(ctx context.Context) error {
	source := p.source
	ranked := rankFeatures(p.subject)
	plan := p.planFeatures(len(ranked), max(p.budget.total-p.page.bytes(), p.budget.features))
	p.page.Plan = plan

	features := slices.Sorted(slices.Values(ranked))
	encoded := make([]column, len(features))
	strip := min(stripWidth, 1+len(features)/parallel.Threads(p.threads))
	err := parallel.For(ctx, p.threads, len(features), strip, func(_, lo, hi int) {
		for k, values := range source.ReadFeatures(features[lo:hi], p.rows) {
			j := features[lo+k]
			held := plan.Held
			if slices.Contains(ranked[:plan.Complete], j) {
				held = len(values)
			}
			name := source.Features[j]
			c := column{Name: p.freeName(name, featureRole), Role: featureRole, Description: source.Describe(name)}
			c.Unused = slices.Contains(p.found.Unused, name)
			c.Numbers = encodeNumbers(values, held, plan.Width)
			c.Numbers.Moments = moments.Of(values, p.weights)
			encoded[lo+k] = c
		}
	})
	p.page.Columns = append(p.page.Columns, encoded...)
	if err != nil || !plan.leaders {
		return err
	}
	p.page.Leaders, err = p.findLeaders(ctx, features, encoded)
	return err
}

// rankFeatures returns the features that the page will hold, the most wanted first: those that it
// opens with, those that describe the components and groups, and then any.
func rankFeatures(s subject) []int {
	rankOf := map[string]int{s.opening.X: 0, s.opening.Y: 0, s.opening.Color: 0}
	want := func(name string, rank int) {
		if before, wanted := rankOf[name]; !wanted || rank < before {
			rankOf[name] = rank
		}
	}
	wantTraits := func(traits explain.Traits, rank int) {
		for place, d := range slices.Concat(traits.High, traits.Low) {
			want(d.Name, rank+place)
		}
	}
	for k, c := range s.found.Components {
		for _, end := range c.Apart {
			wantTraits(end.Traits, 1+k)
		}
		for place, v := range c.Variables {
			want(v.Name, 1+k+place) // dc1's second ranks with dc2's first.
		}
	}
	for _, portraits := range s.portraits {
		for _, group := range portraits.Groups {
			wantTraits(group.Traits, 2)
		}
	}
	names := s.source.Features
	ranked := vec.Where[int](len(names), func(j int) bool { _, wanted := rankOf[names[j]]; return wanted })
	slices.SortStableFunc(ranked, func(a, b int) int { return rankOf[names[a]] - rankOf[names[b]] })
	return firstDistinct(append(ranked, vec.Sample(len(names), mostFeatures)...), mostFeatures)
}
