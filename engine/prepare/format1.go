package prepare

// Models of format 1 hold a recipe with fixed fields rather than steps. This file reads them.

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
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
	d.Notices = notice.Plain(notice.Note, old.Notes...)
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

// repeatChecks finds the notices on units and counts again, since format 1 did not store them. It
// looks at a few rows only.
func (r *Recipe) repeatChecks(ctx context.Context, opt Options) error {
	if r.fitted.Names == nil {
		return nil
	}
	all, err := points.FromMatrix(r.fitted.Matrix)
	if err != nil {
		return err
	}
	sample := &table.Table{Matrix: all.Select(evenRows(all, sampleRows(all))), Names: r.fitted.Names}
	prepared, err := r.Apply(ctx, sample, 1)
	if err != nil {
		return err
	}
	r.plan.Notices = append(r.plan.Notices, countsNote(sample, prepared, opt)...)
	if checksUnits(sample, opt) && warnsOfUnits(opt) {
		stats, err := summarize(ctx, prepared, nil, 1)
		if err != nil {
			return err
		}
		ones := slices.Repeat([]float64{1}, len(stats))
		r.plan.Notices = append(r.plan.Notices, unitsWarning(sample.Names, spread(stats, ones))...)
	}
	return nil
}
