package view

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

// A Source is every column that a view of a map can show. Its methods return the rows asked for,
// and those that only read may be called from many goroutines.
type Source struct {
	Rows      int
	Axes      []string      // the names of the coordinates
	Results   []table.Label // such as clusters
	Labels    []table.Label // of the table; as in any output, one whose name is taken gets "_input"
	Features  []string      // as the table names them, or after UseVariables as the map does
	Principal []table.Label // pc1, pc2, …, after SetPrincipal

	Weights     []float64  // of the rows; nil if they have none
	Scales      [][]string // of answers, as in the table's Levels
	Coordinates mat.Matrix
	Table       *table.Table // nil for a given graph

	fit       *engine.Map  // nil if the rows are not those of a map
	variables *table.Table // holds the values of Features
	read      []string     // the features as Table names them
	origins   []int        // for each of Features, the feature of Table that it comes from
	filled    [][]int      // for each of Features, the rising rows that were filled in; nil if none were
	shares    []float64    // of the variance, for each of Principal
}

// NewSource returns the columns of a map, and further results with one entry for each row.
func NewSource(m *engine.Map, results []table.Label) (*Source, error) {
	s := &Source{fit: m, Weights: m.RowWeights(), Scales: m.Options().Prepare.Levels}
	return s, s.fill(m.Table(), m.Labels(), m.Names(), m.Coordinates(), results) // A matrix of distances has labels, but no table.
}

// SourceOf is [NewSource] for rows with any coordinates, which axes names. t may be nil.
func SourceOf(t *table.Table, axes []string, coordinates mat.Matrix, results []table.Label) (*Source, error) {
	s, labels := new(Source), []table.Label(nil)
	if t != nil {
		labels = t.Labels
	}
	return s, s.fill(t, labels, axes, coordinates, results)
}

func (s *Source) fill(t *table.Table, labels []table.Label, axes []string, coordinates mat.Matrix, results []table.Label) error {
	s.Axes, s.Results, s.Coordinates, s.Table, s.variables = axes, results, coordinates, t, t
	s.Rows, _ = coordinates.Dims()
	for _, result := range results {
		if texts, values := len(result.Text), len(result.Values); max(texts, values) != s.Rows || !slices.Contains([]int{0, s.Rows}, min(texts, values)) {
			return fmt.Errorf("column %q does not have the map's %d rows", result.Name, s.Rows)
		}
	}
	if t != nil {
		s.read, s.Scales = t.FeatureNames(), slices.Concat(s.Scales, t.Levels)
		s.Features = s.read
		s.origins = vec.Sequence[int](0, len(s.Features))
	}
	taken := slices.Concat(s.Axes, labelNames(s.Results))
	for _, label := range labels {
		if slices.Contains(s.Features, label.Name) { // a divisor may be both
			continue
		}
		if slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, label.Name) }) {
			label.Name += "_input"
		}
		if label.Values == nil {
			label.Values = label.OnScale(s.Scales) // Answers on a scale are ordered by it.
		}
		s.Labels = append(s.Labels, label)
	}
	return nil
}

// CheckPlaces refuses places, if there are any, that are not those of the rows.
func (s *Source) CheckPlaces(places *geo.Places) error {
	if places != nil && len(places.X) != s.Rows {
		return notice.Refusef(notice.BadOption, "the places are those of %d rows, and the map has %d; locate the map's own table", len(places.X), s.Rows)
	}
	return nil
}

// UseVariables replaces the features as they were read by those of [engine.Map.Variables], such as
// "beds per resident". That may take a pass over the table, so it is left to those who show them.
func (s *Source) UseVariables(ctx context.Context) error {
	if s.fit == nil || s.Table == nil {
		return nil
	}
	variables, err := s.fit.Variables(ctx)
	if err != nil {
		return err
	}
	s.filled, err = s.fit.Recipe().Filled(ctx, s.Table, s.fit.Options().Threads)
	if err != nil {
		return err
	}
	s.variables, s.Features, s.origins = variables, variables.FeatureNames(), nil
	position, parts := make(map[string]int, len(s.read)), make([]int, len(s.read))
	for j, name := range s.read {
		position[name] = j
	}
	for _, name := range s.fit.Recipe().Sources() {
		s.origins = append(s.origins, position[name])
		parts[position[name]]++
	}
	// A feature that became several variables, a cosine and a sine or one for each category, is also shown as one column.
	for _, j := range vec.Where[int](len(parts), func(j int) bool { return parts[j] > 1 }) {
		label := s.answers(j, vec.Sequence[int](0, s.Rows))
		if s.fit.Recipe().Periods()[slices.Index(s.origins, j)] > 0 {
			label.Values = mat.Col(nil, j, s.Table)
		}
		s.Labels = append(s.Labels, label)
	}
	return nil
}

// answers returns feature j of the table as text: in its words, if it was given in words.
func (s *Source) answers(j int, rows []int) table.Label {
	label := table.Label{Name: s.read[j], Text: make([]string, len(rows))}
	words := s.Table.Words[label.Name]
	for i, row := range rows {
		if value := s.Table.At(row, j); words != nil && !math.IsNaN(value) {
			label.Text[i] = words[int(value)]
		} else {
			label.Text[i] = number.Format(value)
		}
	}
	return label
}

// SetPrincipal adds the columns of scores as pc1, pc2, …, with their shares of the variance.
func (s *Source) SetPrincipal(scores mat.Matrix, shares []float64) {
	s.shares = shares
	s.Principal = vec.Generate(len(shares), func(k int) table.Label {
		return table.Label{Name: "pc" + strconv.Itoa(k+1), Values: mat.Col(nil, k, scores)}
	})
}

// Describe returns the codebook's words to show beside the name of a column, or "". For a variable
// they are those of the column that it comes from, since its name tells what was done to that.
func (s *Source) Describe(name string) string {
	if s.Table == nil || s.Table.Descriptions == nil {
		return ""
	}
	if j := slices.Index(s.Features, name); j >= 0 {
		name = s.read[s.origins[j]]
	}
	return s.Table.Describe(name)
}

// Title returns the name of a column in the codebook's words, to show in place of the name.
func (s *Source) Title(name string) string {
	if s.Table == nil {
		return name
	}
	return cmp.Or(s.variables.Describe(name), s.Table.Describe(name), name)
}

// ReadFeatures returns different features in their own units, with NaN for a cell that was missing
// and has been filled in. A few at once cost little more than one, since the table is stored by row.
func (s *Source) ReadFeatures(features, rows []int) [][]float64 {
	columns := readColumns(s.variables.Matrix, features, rows)
	for k, j := range features {
		for i := 0; s.filled != nil && i < len(rows); i++ {
			if _, isFilled := slices.BinarySearch(s.filled[j], rows[i]); isFilled {
				columns[k][i] = math.NaN()
			}
		}
	}
	return columns
}

// cellCost is about how many cells of a whole row can be read in the time of one call of At.
const cellCost = 8

// readColumns reads whole rows if they are sparse or much of them is wanted, and else single cells.
func readColumns(x mat.Matrix, wanted, rows []int) [][]float64 {
	columns := vec.Map(wanted, func(int) []float64 { return make([]float64, len(rows)) })
	p, isPoints := x.(*points.Points)
	if !isPoints || !p.IsSparse() && cellCost*len(wanted) < p.Width() {
		for i, row := range rows {
			for k, j := range wanted {
				columns[k][i] = x.At(row, j)
			}
		}
		return columns
	}
	columnOf := make([][]float64, p.Width()) // nil for those not wanted
	for k, j := range wanted {
		columnOf[j] = columns[k]
	}
	reader := p.NewReader()
	for i, row := range rows {
		stored, values := reader.Entries(row)
		for entry, j := range stored {
			if columnOf[j] != nil {
				columnOf[j][i] = values[entry]
			}
		}
	}
	return columns
}

// RowNumber returns a row's place in the input, from 1.
func (s *Source) RowNumber(row int) int {
	if s.Table != nil && s.Table.Places != nil {
		row = s.Table.Places[row]
	}
	return row + 1
}
