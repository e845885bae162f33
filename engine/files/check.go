package files

import (
	"fmt"
	"math"
	"regexp"

	"github.com/diffmap/diffmap/engine/files/internal/number"
)

// checkFeatures refuses stray words, and 50% in a column with 0.5.
func (g *grid) checkFeatures(Options) error {
	for _, j := range g.features {
		first := -1
		for i, text := range g.columns[j].text {
			switch {
			case g.out[i]:
			case math.IsNaN(g.value(i, j)):
				if !number.IsMissing(text) {
					return g.errWord(i, j)
				}
			case g.value(i, j) == 0:
			case first < 0:
				first = i
			case number.Symbol(text) != number.Symbol(g.columns[j].text[first]):
				return fmt.Errorf("%s: %q may not be in the unit of %q in %s; write them alike", g.cellPlace(i, j), g.text(i, j), g.text(first, j), g.place(first))
			}
		}
	}
	return nil
}

// measure matches a number with a unit, such as "12 kg" or "1.5m", but not a class such as "2C".
var measure = regexp.MustCompile(`^[-+]?(?:\d[\d.,]*[\s\pZ]|\d+[.,]\d+)([^\d\s.,]{1,8}[23]?)$`)

// checkText refuses to pass as a label what are numbers with a unit or the other decimal mark.
func (g *grid) checkText(j int, ignore func(i int32) bool) error {
	c := &g.columns[j]
	first, words, foreign, units := 0, 0, 0, map[string]int{}
	for _, i := range c.holes {
		if words == 100 {
			break
		} else if ignore(i) || !c.isWord(i) {
			continue
		}
		if words++; words == 1 {
			first = int(i)
		}
		if _, ok := number.Parse(c.text[i], number.Other(g.mark)); ok {
			foreign++
		} else if match := measure.FindStringSubmatch(c.text[i]); match != nil {
			units[match[1]]++
		}
	}
	if foreign == words {
		return g.errWord(first, j)
	}
	for unit, n := range units {
		if n == words {
			return fmt.Errorf("%s: %q has the unit %q; remove it from the cells, or give --labels or --drop for this column",
				g.cellPlace(first, j), c.text[first], unit)
		}
	}
	return nil
}

func (g *grid) errWord(i, j int) error {
	text := g.columns[j].text[i]
	if _, ok := number.Parse(text, number.Other(g.mark)); ok {
		return fmt.Errorf("%s: %q is not a number with the decimal mark %q; correct it, or give --decimal, or --labels for this column",
			g.cellPlace(i, j), text, string(g.mark))
	}
	return fmt.Errorf("%s: %.60q is not a number; correct it, or give --labels or --drop for this column", g.cellPlace(i, j), text)
}
