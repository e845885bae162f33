package table

// This file recognises a long table, which has a line for each row and variable. Mapped as it is, it
// would give a map of its one column of values.

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// These match names as snakeCase writes them.
var (
	valueName    = regexp.MustCompile(`^(value|values|obs_value|observation|wert|valeur|valor|estimate|data_value|numeric_value)$`)
	variableName = regexp.MustCompile(`(^|_)(indicators?|indic|variables?|measure|series|item|question|feature|metric|attribute|parameter|merkmal|gene|key)(_|$)`)
	timeName     = regexp.MustCompile(`(^|_)(year|time|timepoint|wave|period|date|jahr)(_|$)`)
	unitName     = regexp.MustCompile(`(^|_)(units?|uom|einheit)(_|$)`)
	boundName    = regexp.MustCompile(`(^|_)(low|lower|lo|lb|lcl|lci|high|upper|up|hi|ub|ucl|uci|min|max|ci|confidence|error|err|se|sd|std|moe)(_|\d|$)`)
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
	if d.cells.Array || d.opt.Like != nil || d.opt.Pivot != "" || len(d.kept) <= leastRows {
		return nil
	}
	value, inKey := d.valueColumn()
	if value < 0 || d.asked.columns[value].namedAlone {
		return nil
	}
	fields := d.repeatingFields(value)
	labels, numbers := keyFields(d.cells, d.kept, fields)
	whole := singleGroup(len(d.kept))
	found := shortestKeys(slices.Concat(labels, numbers), whole, func(key) bool { return true })
	// Numbers alone that cross are a lattice with a height.
	if found == nil || !slices.ContainsFunc(found[0].columns, func(j int) bool { return d.isLabel[j] }) ||
		!vec.All(inKey, func(j int) bool { return slices.Contains(found[0].columns, j) }) {
		return nil
	}
	units := slices.DeleteFunc(slices.Clone(fields), func(k key) bool { return !unitName.MatchString(snakeCase(d.asked.names[k.columns[0]])) })
	fields = slices.DeleteFunc(fields, func(k key) bool { return !slices.Contains(found[0].columns, k.columns[0]) })
	slices.SortStableFunc(fields, func(a, b key) int {
		return cmp.Or(d.namesVariables(b, units)-d.namesVariables(a, units), a.count-b.count)
	})
	names, rows := fields[0], whole
	for _, field := range fields[1:] {
		rows = rows.cross(field.partition)
	}
	if float64(len(d.kept)) < leastFilled*float64(rows.count)*float64(names.count) || d.namesVariables(names, units) == likeTimes && d.hasOtherMeasure(value) {
		return nil
	}
	d.likelyPivot = d.columnArgument(names.columns[0]) + "=" + d.columnArgument(value)
	remedy := notice.Phrasef("{pivot %s}", words.ShellWord(d.likelyPivot))
	d.remedies = append(d.remedies, remedy)
	return notice.Refusef(LongTable, "this is a long table, with a %s for each value: %q names %s. To make them the columns of %s, give %s; to map the values alone, {columns %s}",
		d.cells.Unit, d.asked.names[names.columns[0]], words.Count(names.count, "variable"), words.Count(rows.count, "row"), remedy, d.columnsArgument([]int{value}))
}

// repeatingFields returns the labels, and the features besides the values, whose cells vary and repeat.
// It returns nil if too many features vary on their own. A code or a sort order only follows a label.
func (d *draft) repeatingFields(value int) (fields []key) {
	free := 0
	for _, j := range slices.Concat(d.labels(), d.features) {
		p := groupByColumn(d.cells, d.kept, j)
		follows := p.count == 1 || slices.ContainsFunc(fields, func(k key) bool { return k.determines(p) })
		if !d.isLabel[j] && !follows {
			if free++; free > mostLongFeatures {
				return nil
			}
		}
		if j != value && p.count > 1 && 2*p.count <= len(d.kept) && (d.isLabel[j] || !follows) {
			fields = append(fields, key{[]int{j}, p})
		}
	}
	return fields
}

// hasOtherMeasure reports whether a feature has fractions, mostly its own in each line, and is no bound.
// Then lines by time are a panel, one of whose measurements is called "value", as a firm's is.
func (d *draft) hasOtherMeasure(value int) bool {
	return slices.ContainsFunc(d.features, func(j int) bool {
		if j == value || boundName.MatchString(snakeCase(d.asked.names[j])) {
			return false
		}
		return slices.ContainsFunc(d.cells.Values(d.kept, j), hasFraction) && 2*groupByColumn(d.cells, d.kept, j).count > len(d.kept)
	})
}

// valueColumn returns the feature that is named as the values, or the only one that varies, or the only
// one with fractions; or -1. In the last case, the others that vary must be part of the key.
func (d *draft) valueColumn() (value int, inKey []int) {
	if k := slices.IndexFunc(d.names(d.features), isValueName); k >= 0 {
		return d.features[k], nil
	}
	if len(d.features) > mostLongFeatures {
		return -1, nil
	}
	var whole, fractional []int
	for _, j := range d.features {
		switch values := d.cells.Values(d.kept, j); {
		case d.words[j] != nil:
			return -1, nil
		case vec.Constant(values):
		case slices.ContainsFunc(values, hasFraction):
			fractional = append(fractional, j)
		default:
			whole = append(whole, j)
		}
	}
	switch {
	case len(fractional) == 1:
		return fractional[0], whole
	case len(whole) == 1 && fractional == nil:
		return whole[0], nil
	}
	return -1, nil
}

func isValueName(name string) bool { return valueName.MatchString(snakeCase(name)) }

// The scores of namesVariables.
const (
	likeOthers = iota
	likeTimes
	likeVariables
)

// namesVariables scores how much a field suggests that its cells should become columns: by its name,
// or because each of its values has its own unit.
func (d *draft) namesVariables(field key, units []key) int {
	hasUnit := slices.ContainsFunc(units, func(unit key) bool { return unit.columns[0] != field.columns[0] && field.determines(unit.partition) })
	switch name := snakeCase(d.asked.names[field.columns[0]]); {
	case hasUnit, variableName.MatchString(name):
		return likeVariables
	case timeName.MatchString(name):
		return likeTimes
	}
	return likeOthers
}
