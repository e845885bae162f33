package prepare

// A reader that is told of categories and levels makes features of their columns. A table that was
// read without them, or made in memory, has those columns as labels, which this file adds.

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
)

// labelsToEncode returns the labels that a pattern of Categories names or that lie on a scale of
// Levels. They stay labels where a feature matches the pattern or the scale, or the reader knew the scale.
func labelsToEncode(t *table.Table, opt Options) []string {
	if t.Names == nil || len(opt.Categories)+len(opt.Levels) == 0 {
		return nil
	}
	m := newMatcher(t, t.Names)
	var chosen []string
	for _, pattern := range opt.Categories {
		if _, err := m.match("categories", pattern); err != nil {
			chosen = append(chosen, vec.Pick(m.labels, lookup.Expand(m.labels, pattern))...) // encode reports a pattern that names nothing
		}
	}
	for _, scale := range opt.Levels {
		known := slices.ContainsFunc(t.Levels, func(other []string) bool { return slices.Equal(other, scale) })
		if known || slices.ContainsFunc(t.Names, func(name string) bool { return scaleOf(t.Words[name], scale) != nil }) {
			continue
		}
		for _, label := range t.Labels {
			if _, answers := codesOf(label); scaleOf(answers, scale) != nil {
				chosen = append(chosen, label.Name)
			}
		}
	}
	return slices.DeleteFunc(m.labels, func(name string) bool { return !slices.Contains(chosen, name) || slices.Contains(t.Names, name) })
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
func (b *batch) addLabels(names []string) error {
	t := b.input
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(t.Names, name) })
	if len(names) == 0 || t.Names == nil {
		return nil
	}
	rows, features := b.rows.Dims()
	width := features + len(names)
	if err := b.afford(pages.DenseBytes(rows, width), notice.Phrasef("{categories} and {levels} make the rows dense")); err != nil {
		return err
	}
	widened := dense.New(rows, width)
	for i := range rows {
		b.rows.Row(widened.Row(i), i)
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
			widened.Row(i)[features+k] = code
		}
		b.words[name] = answers
	}
	b.names = slices.Concat(b.names, names)
	return b.setRows(widened)
}
