package scan

import (
	"cmp"
	"context"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
)

// columnsToOmit returns the names of the features that Options.Without matches.
func (s *scanner) columnsToOmit() ([]string, error) {
	names := s.space.Table().FeatureNames()
	columns, err := lookup.Match(names, s.opt.Without)
	if err != nil {
		return nil, notice.Refusef(notice.BadOption, "{without}: %w", err)
	}
	return vec.Pick(names, columns), nil
}

// omit fits the setting again with the weight 0 on one column, which takes a search of its own.
func (s *scanner) omit(ctx context.Context, column string, setting Setting) Omission {
	opt := setting.Apply(s.opt.Map)
	opt.Prepare.Scale = cmp.Or(opt.Prepare.Scale, prepare.None) // the whole table's units have passed
	opt.Prepare.Weights = s.weightsWithout(column)
	m, err := engine.Fit(ctx, s.space.Table(), opt)
	o := Omission{Column: column, Outcome: s.judge(ctx, m, err)}
	if o.Verdict != Failed {
		o.Change = change(setting.Outcome, o.Outcome)
	}
	return o
}

// weightsWithout spells out the weights by column, since no column may have two.
func (s *scanner) weightsWithout(column string) map[string]float64 {
	names, weights := s.space.Table().FeatureNames(), map[string]float64{}
	for pattern, weight := range s.opt.Map.Prepare.Weights {
		columns, _ := lookup.Match(names, []string{pattern}) // the space has accepted it
		for _, j := range columns {
			weights[names[j]] = weight
		}
	}
	weights[column] = 0
	return weights
}
