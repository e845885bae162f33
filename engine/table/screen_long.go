package table

// This file recognises a long table, which has a line for each row and variable. Mapped as it is, it
// would give a map of its one column of values.

import (
	"regexp"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// These match names as snakeCase writes them.
var (
	valueName    = regexp.MustCompile(`^(value|values|obs_value|observation|wert|valeur|valor|estimate|data_value|numeric_value)$`)
	variableName = regexp.MustCompile(`(^|_)(indicators?|indic|variables?|measure|series|item|question|feature|metric|attribute|parameter|merkmal|gene|key)(_|$)`)
	unitName     = regexp.MustCompile(`(^|_)(units?|uom|einheit)(_|$)`)
)

const (
	// mostLongFeatures may vary freely beside a column that is named as the values: bounds, powers of ten.
	mostLongFeatures = 6
	// leastFilled is the share of the wide table's cells that the lines must fill. Names that merely
	// repeat, as those of counties do in other states, fill far less.
	leastFilled = 0.25
)

// checkLong stops if there is one column of values, and labels that cross to tell the lines apart.
func (d *draft) checkLong() error {
	value, inKey := d.valueColumn()
	if value < 0 || d.asked[value].namedAlone || d.opt.Pivot != "" || len(d.kept) <= leastRows {
		return nil
	}
	fields, measures := d.repeatingFields(value)
	labels, numbers := keyFields(d.cells, d.kept, fields)
	found := shortestKeys(slices.Concat(labels, numbers), singleGroup(len(d.kept)), func(key) bool { return true })
	// A key without any label is the coordinates of a grid, such as x and y beside a height, and no sign of a long table.
	if found == nil || !slices.ContainsFunc(found[0].columns, func(j int) bool { return d.isLabel[j] }) ||
		!vec.All(inKey, func(j int) bool { return slices.Contains(found[0].columns, j) }) {
		return nil
	}
	crossing := vec.Filter(fields, func(k key) bool { return slices.Contains(found[0].columns, k.columns[0]) })
	names, certain := d.chooseVariables(crossing, fields)
	rows := crossAll(len(d.kept), vec.Filter(crossing, func(k key) bool { return k.columns[0] != names.columns[0] }))
	// A table with further measurements in each line is panel data, in which "value" may be just one of them.
	if float64(len(d.kept)) < leastFilled*float64(rows.count)*float64(names.count) || measures && !certain {
		return nil
	}
	d.likelyPivot = d.columnArgument(names.columns[0]) + "=" + d.columnArgument(value)
	remedy := notice.Phrasef("{pivot %s}", words.ShellWord(d.likelyPivot))
	d.remedies = append(d.remedies, remedy)
	return notice.Refusef(LongTable, "this is a long table, with a %s for each value: %q names %s. To make them the columns of %s, give %s; to map the values alone, {columns %s}",
		d.cells.Unit, d.names[names.columns[0]], words.Count(names.count, "variable"), words.Count(rows.count, "row"), remedy, d.columnsArgument([]int{value}))
}

// repeatingFields returns the labels, and the features besides the values, whose cells vary and repeat.
// It returns nil if too many features vary freely, that is, are not determined by an earlier field as a
// code is by its label. Measures says whether a free feature has fractions and differs in most lines.
func (d *draft) repeatingFields(value int) (fields []key, measures bool) {
	free := 0
	for _, j := range slices.Concat(d.labels(), d.features) {
		p := groupByColumn(d.cells, d.kept, j)
		follows := p.count == 1 || slices.ContainsFunc(fields, func(k key) bool { return k.determines(p) })
		if !d.isLabel[j] && !follows {
			if free++; free > mostLongFeatures {
				return nil, false
			}
			measures = measures || j != value && 2*p.count > len(d.kept) && d.hasFractions(j)
		}
		if j != value && p.count > 1 && 2*p.count <= len(d.kept) && (d.isLabel[j] || !follows) {
			fields = append(fields, key{[]int{j}, p})
		}
	}
	return fields, measures
}

// valueColumn returns the feature that is named as the values, or else the only one with fractions, or the
// only one that varies; or -1. Without such a name, the others that vary must be part of the key.
func (d *draft) valueColumn() (value int, inKey []int) {
	if byName := vec.Filter(d.features, func(j int) bool { return valueName.MatchString(snakeCase(d.names[j])) }); byName != nil {
		return byName[0], nil
	}
	if len(d.features) > mostLongFeatures || slices.ContainsFunc(d.features, func(j int) bool { return d.words[j] != nil }) {
		return -1, nil
	}
	varying := vec.Filter(d.features, func(j int) bool { return !vec.Constant(d.cells.Values(d.kept, j)) })
	candidates := vec.Filter(varying, d.hasFractions)
	if candidates == nil {
		candidates = varying
	}
	if len(candidates) != 1 {
		return -1, nil
	}
	return candidates[0], vec.Filter(varying, func(j int) bool { return j != candidates[0] })
}

func (d *draft) hasFractions(j int) bool {
	return slices.ContainsFunc(d.cells.Values(d.kept, j), number.HasFraction)
}

// chooseVariables returns that field of a key whose cells should become the columns. It is certain of one
// that is named so, or whose values each have their own unit among all fields. Otherwise it takes the
// years, or the field with the fewest values.
func (d *draft) chooseVariables(crossing, all []key) (field key, certain bool) {
	isNamed := func(k key, pattern *regexp.Regexp) bool { return pattern.MatchString(snakeCase(d.names[k.columns[0]])) }
	variables := vec.Filter(crossing, func(k key) bool {
		return isNamed(k, variableName) || slices.ContainsFunc(all, func(unit key) bool {
			return isNamed(unit, unitName) && unit.columns[0] != k.columns[0] && k.determines(unit.partition)
		})
	})
	years := vec.Filter(crossing, func(k key) bool { return vec.All(d.cells.Values(d.kept, k.columns[0]), number.IsYear) })
	if variables != nil {
		crossing = variables
	} else if years != nil {
		crossing = years
	}
	return slices.MinFunc(crossing, func(a, b key) int { return a.count - b.count }), variables != nil
}
