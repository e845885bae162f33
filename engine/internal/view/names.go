package view

// This file finds the columns of a Source by the names that users type.

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// BadColumn is the code of a refusal to show a column that is absent or of the wrong kind.
const BadColumn notice.Code = "view_column"

// RowAxis names the axis of row numbers, unless a column has that name.
const RowAxis = "row"

// A Choice names the columns of a scatter plot.
type Choice struct {
	X     string `json:"x"`     // by default the first coordinate
	Y     string `json:"y"`     // by default the second, or else the row number
	Color string `json:"color"` // may be ""
}

// Resolve fills in the defaults of a choice, checks it, and spells its names as the columns do.
func (s *Source) Resolve(c Choice) (Choice, error) {
	defaults := append(slices.DeleteFunc(slices.Clone(s.Axes), func(name string) bool { return name == "dc0" }), RowAxis)
	x, errX := s.findAxis(cmp.Or(c.X, defaults[0]))
	y, errY := s.findAxis(cmp.Or(c.Y, defaults[1]))
	if err := cmp.Or(errX, errY); err != nil {
		return c, notice.Refusef(BadColumn, "{axes}: %w", err)
	}
	color, err := s.Find(c.Color)
	if err != nil {
		return c, notice.Refusef(BadColumn, "{color}: %w", err)
	}
	return Choice{X: x, Y: y, Color: color}, nil
}

func (s *Source) findAxis(name string) (string, error) {
	found, err := s.Find(name)
	if err == nil && s.Column(found, []int{0}).Values == nil {
		return "", fmt.Errorf("column %q holds text, not numbers", found)
	}
	return found, err
}

// Find returns the name of the column that a user means. A feature also answers to the name that it
// had in the table. A column of the table that is called pc1 comes before the principal component.
func (s *Source) Find(name string) (string, error) {
	if name == RowAxis || name == "" {
		return name, nil
	}
	labels := labelNames(s.Labels)
	names := slices.Concat(s.Axes, labelNames(s.Results), labels)
	meant := slices.Clone(names)
	for j, feature := range s.Features {
		names, meant = append(names, feature), append(meant, feature)
		if origin := s.read[s.origins[j]]; origin != feature && !slices.Contains(labels, origin) {
			names, meant = append(names, origin), append(meant, feature)
		}
	}
	if found, err := lookup.FindOne(names, meant, name); err == nil {
		return found, nil
	}
	principal := labelNames(s.Principal)
	return lookup.FindOne(append(names, principal...), append(meant, principal...), name)
}

func labelNames(labels []table.Label) []string {
	return vec.Map(labels, func(label table.Label) string { return label.Name })
}

// Column returns some rows of the column of a name that Find returned.
func (s *Source) Column(name string, rows []int) table.Label {
	if k := slices.Index(s.Axes, name); k >= 0 && !slices.Contains(labelNames(s.Principal), name) {
		return table.Label{Name: name, Values: vec.Pick(mat.Col(nil, k, s.Coordinates), rows)}
	}
	labels := slices.Concat(s.Results, s.Labels)
	if at := slices.Index(labelNames(labels), name); at >= 0 {
		return labels[at].Take(rows)
	}
	if j := slices.Index(s.Features, name); j >= 0 {
		column := table.Label{Name: name, Values: s.ReadFeatures([]int{j}, rows)[0]}
		if s.Table.Words[name] != nil { // a scale of answers
			column.Text = s.answers(s.origins[j], rows).Text
		}
		return column
	}
	if k := slices.Index(labelNames(s.Principal), name); k >= 0 {
		column := s.Principal[k].Take(rows)
		column.Name = fmt.Sprintf("%s (%.0f%%)", name, 100*s.shares[k])
		return column
	}
	return s.RowNumbers(rows)
}

// RowNumbers returns the places of some rows in the input, as a column.
func (s *Source) RowNumbers(rows []int) table.Label {
	return table.Label{Name: RowAxis, Values: vec.Map(rows, func(row int) float64 { return float64(s.RowNumber(row)) })}
}
