package prepare

// A reader that is told of categories and levels makes features of their columns. A table that was
// read without them, or made in memory, has those columns as labels, which this file adds.

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// labelsToEncode returns the labels that a pattern of Categories names or that lie on a scale of
// Levels. Where a feature answers to the pattern or the scale, the labels stay labels.
func labelsToEncode(t *table.Table, opt Options) []string {
	if t.Names == nil || len(opt.Categories)+len(opt.Levels) == 0 {
		return nil
	}
	m := newMatcher(t, t.Names)
	var chosen []string
	for _, pattern := range opt.Categories {
		if _, err := m.match("categories", pattern); err != nil {
			labels, _ := table.Match(m.labels, []string{pattern}) // encode reports a pattern that names nothing
			chosen = append(chosen, vec.Pick(m.labels, labels)...)
		}
	}
	for _, scale := range opt.Levels {
		onScale := func(answers []string) bool { return answers != nil && scaleOf(answers, [][]string{scale}) != nil }
		if wasReadWith(t, scale) || slices.ContainsFunc(t.Names, func(name string) bool { return onScale(t.Words[name]) }) {
			continue
		}
		for _, label := range t.Labels {
			if _, answers := codesOf(label); onScale(answers) {
				chosen = append(chosen, label.Name)
			}
		}
	}
	return slices.DeleteFunc(m.labels, func(name string) bool { return !slices.Contains(chosen, name) || slices.Contains(t.Names, name) })
}

// wasReadWith reports whether the reader knew the scale, and so has chosen which of its columns are features.
func wasReadWith(t *table.Table, scale []string) bool {
	return slices.ContainsFunc(t.Levels, func(known []string) bool { return slices.Equal(known, scale) })
}

// codesOf returns the different words of a label, and each row's place among them, or NaN if missing.
func codesOf(label table.Label) (codes []float64, answers []string) {
	codes = make([]float64, len(label.Text))
	place := map[string]float64{"": math.NaN(), "NA": math.NaN()}
	for i, text := range label.Text {
		text = strings.TrimSpace(text)
		if _, known := place[text]; !known {
			place[text] = float64(len(answers))
			answers = append(answers, text)
		}
		codes[i] = place[text]
	}
	return codes, answers
}

// addLabels appends the named labels of t to the batch, as features in words.
func (b *batch) addLabels(ctx context.Context, t *table.Table, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(t.Names, name) })
	if len(names) == 0 || t.Names == nil {
		return nil
	}
	rows, features := b.rows.Dims()
	width := features + len(names)
	if err := b.afford(points.DenseBytes(rows, width), notice.Phrasef("{categories} and {levels} make the rows dense")); err != nil {
		return err
	}
	data := make([]float64, rows*width)
	for i := range rows {
		b.rows.Row(data[i*width:], i)
	}
	b.words = make(map[string][]string)
	maps.Copy(b.words, t.Words)
	for k, name := range names {
		label, err := t.Label(name)
		if err != nil {
			return notice.Refusef(BadColumn, "the new rows lack a column of the fit: %w", err)
		}
		codes, answers := codesOf(*label)
		for i, code := range codes {
			data[i*width+features+k] = code
		}
		b.words[name] = answers
	}
	var err error
	b.rows, err = points.New(rows, width, data)
	b.names = slices.Concat(b.names, names)
	b.owned = true
	return cmp.Or(err, ctx.Err())
}
