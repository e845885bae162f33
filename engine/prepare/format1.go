package prepare

// Models of format 1 hold a recipe with fixed fields rather than steps. This file reads them.

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/diffmap/diffmap/engine/notice"
)

// migrate adds the steps of a format-1 recipe, whose columns, names and factors d has already.
func (d *recipeData) migrate(header json.RawMessage) error {
	var old struct {
		Notes   []string  `json:"notes"`
		Per     *ratio    `json:"per"`
		Origins []float64 `json:"origins"`
		PCA     *PCA      `json:"pca"`
		Metric  Metric    `json:"metric"`
		Noise   float64   `json:"noise"`
	}
	if err := json.Unmarshal(header, &old); err != nil {
		return err
	}
	for _, text := range old.Notes {
		d.Notices = append(d.Notices, &notice.Notice{Code: "note", Level: notice.Note, Text: text})
	}
	d.ToVariables = stepList{new(filling)} // such a model fills new rows before it divides them
	if old.Per != nil {
		d.ToVariables = append(d.ToVariables, &division{Ratios: []ratio{*old.Per}})
	}
	angles := &direction{Metric: old.Metric, Noise: old.Noise}
	switch {
	case old.PCA != nil && old.Metric.Angular():
		d.ToPoints = stepList{old.PCA, angles}
	case old.PCA != nil:
		d.ToPoints = stepList{old.PCA}
	case old.Metric.Angular():
		angles.Factors = d.Factors
		angles.Origins = old.Origins
		d.ToPoints = stepList{angles}
	case !allOnes(d.Factors):
		d.ToPoints = stepList{&scaling{Factors: d.Factors}}
	}
	return Options{Metric: old.Metric}.Validate()
}

// repeatChecks finds the notices on units and counts again, since format 1 did not store them.
func (r *Recipe) repeatChecks(ctx context.Context, opt Options) error {
	if r.fitted.Names == nil {
		return nil
	}
	if again, _, err := Fit(ctx, r.fitted, nil, opt, 1); err == nil { // A model opens even if a fit would now be refused.
		isOther := func(n *notice.Notice) bool { return n.Code != MixedUnits && n.Code != RawCounts }
		r.plan.Notices = append(r.plan.Notices, slices.DeleteFunc(again.plan.Notices, isOther)...)
	}
	return ctx.Err()
}
