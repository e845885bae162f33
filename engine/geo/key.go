package geo

// This file finds the key: the label of the table and the property of the shapes that name the same
// areas. Every label is tried against every property that tells the shapes apart, and the pair that
// finds the most areas wins. A wrong key gives a map that looks right and is not, so if another pair
// does about as well and puts the rows elsewhere, as two running numbers would, the user must choose.

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// leastShare is the share of the rows or of the shapes that a key must match, unless the user named
	// it. A few matches come by chance, such as Berlin being both a state and a district.
	leastShare = 0.5
	// rivalShare is the share of the best pair's areas that another pair must find to be a rival.
	rivalShare = 0.8
	// namedProperties are listed in a refusal, for the user to choose from.
	namedProperties = 10
)

// An areaIndex holds the areas that one property divides the features into.
type areaIndex struct {
	property      string
	names         []string       // of each area: its value of the property
	areaOfFeature []int          // features with the same value are parts of one area
	exact, loose  map[string]int // areas by name and by loosen(name); −1 if several are loosely alike
}

func newAreaIndex(shapes *Shapes, property string) *areaIndex {
	index := &areaIndex{property: property, exact: map[string]int{}, loose: map[string]int{}}
	for _, feature := range shapes.features {
		name := feature.properties[property]
		area, known := index.exact[name]
		if !known {
			area = len(index.names)
			index.names = append(index.names, name)
		}
		index.areaOfFeature = append(index.areaOfFeature, area)
		if known || name == "" {
			continue
		}
		index.exact[name] = area
		if _, taken := index.loose[loosen(name)]; taken {
			area = -1
		}
		index.loose[loosen(name)] = area
	}
	return index
}

// loosen removes what saving a table tends to change in a key: its case, the zeros that lead a code,
// the ".0" of a number, and the way in which accents are encoded.
func loosen(name string) string {
	name = strings.TrimSuffix(strings.ToLower(norm.NFC.String(name)), ".0")
	return cmp.Or(strings.TrimLeft(name, "0"), name)
}

// find returns the area of the given name, or −1.
func (index *areaIndex) find(name string) int {
	name = strings.TrimSpace(name)
	if area, found := index.exact[name]; found {
		return area
	}
	if area, found := index.loose[loosen(name)]; found {
		return area
	}
	return -1
}

// A match is the outcome of looking up one label in one index.
type match struct {
	*areaIndex
	label                 string
	areaOfRow             []int
	rowsIn                []int // by area
	rowsFound, areasFound int
}

func (index *areaIndex) match(label table.Label) match {
	m := match{areaIndex: index, label: label.Name, areaOfRow: vec.Map(label.Text, index.find), rowsIn: make([]int, len(index.names))}
	for _, area := range m.areaOfRow {
		if area >= 0 {
			m.rowsIn[area]++
			m.rowsFound++
		}
	}
	m.areasFound = vec.Count(m.rowsIn, func(rows int) bool { return rows > 0 })
	return m
}

func (m match) key() string { return m.label + "=" + m.property }

func (m match) isPlausible() bool {
	return float64(m.rowsFound) >= leastShare*float64(len(m.areaOfRow)) || float64(m.areasFound) >= leastShare*float64(len(m.names))
}

// contradicts reports whether most of the rows that both matches place get different features.
func (m match) contradicts(other match) bool {
	overlapping := map[[2]int]bool{}
	for feature, area := range m.areaOfFeature {
		overlapping[[2]int{area, other.areaOfFeature[feature]}] = true
	}
	placed, differing := 0, 0
	for row, area := range m.areaOfRow {
		if area < 0 || other.areaOfRow[row] < 0 {
			continue
		}
		placed++
		if !overlapping[[2]int{area, other.areaOfRow[row]}] {
			differing++
		}
	}
	return 2*differing > placed
}

func chooseKey(t *table.Table, opt Options) (match, error) {
	if opt.ShapesKey != "" {
		return givenKey(t, opt)
	}
	matches := plausibleMatches(t, opt.Shapes)
	if matches == nil {
		return match{}, notice.Refusef(NoKey, "no label of the table matches a property of the shapes (%s); name the pair with {shapes-key LABEL=PROPERTY}",
			words.Quoted(opt.Shapes.properties, namedProperties))
	}
	best := slices.MaxFunc(matches, func(a, b match) int { return cmp.Or(a.areasFound-b.areasFound, a.rowsFound-b.rowsFound) })
	for _, rival := range matches {
		if float64(rival.areasFound) >= rivalShare*float64(best.areasFound) && rival.contradicts(best) {
			return match{}, notice.Refusef(AmbiguousKey, "two keys match the shapes, but give the rows different ones; choose {shapes-key %s} or {shapes-key %s}",
				best.key(), rival.key())
		}
	}
	return best, nil
}

func plausibleMatches(t *table.Table, shapes *Shapes) (matches []match) {
	for _, property := range shapes.properties {
		index := newAreaIndex(shapes, property)
		if 2*len(index.exact) < len(shapes.features) { // it gives the kind of an area, and not its name
			continue
		}
		for _, label := range t.Labels {
			if m := index.match(label); m.areasFound > 0 && m.isPlausible() {
				matches = append(matches, m)
			}
		}
	}
	return matches
}

func givenKey(t *table.Table, opt Options) (match, error) {
	labelName, propertyName := opt.key()
	label, err := t.Label(labelName)
	if err != nil {
		return match{}, notice.Refusef(NoKey, "{shapes-key}: %w", err)
	}
	at, err := lookup.Find(opt.Shapes.properties, propertyName)
	if err != nil {
		return match{}, notice.Refusef(NoKey, "{shapes-key}: the shapes have no property %q, but %s", propertyName, words.Quoted(opt.Shapes.properties, namedProperties))
	}
	m := newAreaIndex(opt.Shapes, opt.Shapes.properties[at]).match(*label)
	if m.areasFound == 0 {
		return match{}, notice.Refusef(NoKey, "{shapes-key}: no value of %q, such as %q, is a value of the property %q, such as %q",
			m.label, label.Text[0], m.property, m.names[0])
	}
	return m, nil
}
