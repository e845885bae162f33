package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/table"
)

// Columns are a result as the commands write it, after the labels of its rows.
type Columns struct {
	Text     []table.Label
	Names    []string   // of the columns of Values
	Values   mat.Matrix // nil if there are no Names
	Integers []string   // those Names whose numbers stand for categories
}

// Labels returns the columns in the form in which figures and reports take them. Those that stand
// for categories become text.
func (c Columns) Labels() []table.Label {
	labels := slices.Clone(c.Text)
	for j, name := range c.Names {
		label := table.Label{Name: name, Values: mat.Col(nil, j, c.Values)}
		if slices.Contains(c.Integers, name) {
			label = table.Label{Name: name, Text: table.NumericLabel(name, label.Values).Text}
		}
		labels = append(labels, label)
	}
	return labels
}

// columnsOf makes Columns of labels, of which the named ones stand for categories. Those without Values are text.
func columnsOf(labels []table.Label, integers ...string) Columns {
	c := Columns{Integers: integers}
	var numbers [][]float64
	for _, label := range labels {
		if label.Values == nil {
			c.Text = append(c.Text, label)
		} else {
			c.Names, numbers = append(c.Names, label.Name), append(numbers, label.Values)
		}
	}
	if numbers != nil {
		values := mat.NewDense(len(numbers[0]), len(numbers), nil)
		for j, column := range numbers {
			values.SetCol(j, column)
		}
		c.Values = values
	}
	return c
}

// codes returns the numbers of groups as a column that counts from first. Negative ones become NaN.
func codes(groups []int, first int) []float64 {
	column := slices.Repeat([]float64{math.NaN()}, len(groups))
	for row, group := range groups {
		if group >= 0 {
			column[row] = float64(first + group)
		}
	}
	return column
}
