package explain

import (
	"math/rand/v2"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// units are the groups of rows that are observations of one thing, such as the years of a country.
// With nil units, and where the label is empty, each row is a unit of its own.
type units struct {
	label string
	first []int // by row: the first row of its unit, which stands for the unit
}

// unitsOf returns nil if no label is named.
func unitsOf(m *engine.Map, name string) (*units, error) {
	if name == "" {
		return nil, nil
	}
	label, err := m.Table().Label(name)
	if err != nil {
		return nil, notice.Refusef(BadGroup, "{unit}: %w", err)
	}
	u, first := &units{label: label.Name}, map[string]int{}
	for row, value := range textsOf(*label) {
		if _, seen := first[value]; !seen || value == "" {
			first[value] = row
		}
		u.first = append(u.first, first[value])
	}
	if vec.Constant(u.first) {
		return nil, notice.Refusef(BadGroup, "{unit}: %q is the same in every row; name a label that tells units apart", label.Name)
	}
	return u, nil
}

func (u *units) of(row int) int {
	if u == nil {
		return row
	}
	return u.first[row]
}

// best returns the top rows by score, with only the best row of each unit. Rows that score −Inf are left out.
func (u *units) best(scores []float64, top int) []int {
	bestOf := vec.Sequence[int](0, len(scores)) // by unit
	for row, score := range scores {
		if unit := u.of(row); score > scores[bestOf[unit]] {
			bestOf[unit] = row
		}
	}
	rows := vec.Where[int](len(scores), func(row int) bool { return bestOf[u.of(row)] == row && !missing(scores[row]) })
	return vec.Pick(rows, vec.Largest(len(rows), top, func(i int) float64 { return scores[rows[i]] }))
}

// drawHalf returns the rows of a random half of the units, ascending. order lists all rows.
func (u *units) drawHalf(order []int32, random *rand.Rand) []int {
	all, _ := vec.Encode(vec.Map(order, func(row int32) int { return u.of(int(row)) }))
	drawn := make([]bool, len(order))
	for _, i := range random.Perm(len(all))[:len(all)/2] {
		drawn[all[i]] = true
	}
	return vec.Where[int](len(order), func(row int) bool { return drawn[u.of(row)] })
}
