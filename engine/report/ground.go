package report

// This file packs the outlines of areas, which page/ground.js reads. Corners are rounded to a grid,
// and each is stored as the step from the last, which compresses well.

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
)

const (
	gridSteps   = math.MaxUint16 // The grid spans all areas, so a step is 15 metres for a country of 1,000 km.
	mostCorners = 500_000        // So many take 2 MB, and more would not pan smoothly.
	coarsestGap = 256            // Skipping corners that are more steps apart would show in the whole map.
)

// outlines are the areas of a page.
type outlines struct {
	RingCounts   block      `json:"ringCounts"`   // by area
	CornerCounts block      `json:"cornerCounts"` // by ring
	Steps        block      `json:"steps"`        // x and y in turn, modulo 2¹⁶
	AreaOfRow    block      `json:"areaOfRow"`    // from 1, or 0 for a row that is drawn as a dot
	Origin       [2]float64 `json:"origin"`
	Unit         float64    `json:"unit"` // a step of the grid
}

// A corner is a point of the grid.
type corner [2]int

// encodeOutlines returns the outlines for the given rows, or nil if there are none to draw.
func encodeOutlines(places *geo.Places, rows []int) *outlines {
	if places == nil {
		return nil
	}
	ringCounts := vec.Map(places.Areas, func(area geo.Area) int { return len(area.Rings) })
	rings := slices.Concat(vec.Map(places.Areas, func(area geo.Area) [][]geo.Point { return area.Rings })...)
	all := slices.Concat(rings...)
	across := view.RangeOf(vec.Map(all, func(p geo.Point) float64 { return p.X }))
	up := view.RangeOf(vec.Map(all, func(p geo.Point) float64 { return p.Y }))
	o := &outlines{Origin: [2]float64{across.Min, up.Min}, Unit: max(across.Max-across.Min, up.Max-up.Min) / gridSteps}
	if o.Unit == 0 {
		return nil
	}
	cornerCounts, corners := o.thin(rings, 1)
	for gap := 2; len(corners) > mostCorners && gap <= coarsestGap; gap *= 2 {
		cornerCounts, corners = o.thin(rings, gap)
	}

	o.RingCounts = wholeBlock(len(ringCounts), slices.Max(ringCounts), func(i int) int { return ringCounts[i] })
	o.CornerCounts = wholeBlock(len(cornerCounts), slices.Max(cornerCounts), func(i int) int { return cornerCounts[i] })
	o.Steps = wholeBlock(2*len(corners), gridSteps, func(i int) int {
		step := corners[i/2][i%2]
		if i >= 2 {
			step -= corners[i/2-1][i%2]
		}
		return int(uint16(step))
	})
	o.AreaOfRow = wholeBlock(len(rows), len(ringCounts), func(i int) int {
		if places.AreaOf == nil || places.AreaOf[rows[i]] < 0 || ringCounts[places.AreaOf[rows[i]]] == 0 {
			return 0
		}
		return places.AreaOf[rows[i]] + 1
	})
	return o
}

// thin rounds rings to the grid, and skips each corner that is less than gap steps from the last one
// kept. It returns how many each ring keeps, and all of them in turn.
func (o *outlines) thin(rings [][]geo.Point, gap int) (counts []int, corners []corner) {
	for _, ring := range rings {
		start := len(corners)
		for i, point := range ring {
			c := corner{int(math.Round((point.X - o.Origin[0]) / o.Unit)), int(math.Round((point.Y - o.Origin[1]) / o.Unit))}
			if i == 0 || c.distance(corners[len(corners)-1]) >= gap {
				corners = append(corners, c)
			}
		}
		counts = append(counts, len(corners)-start)
	}
	return counts, corners
}

// distance is the larger of the distances along x and y.
func (c corner) distance(other corner) int {
	dx, dy := c[0]-other[0], c[1]-other[1]
	return max(dx, -dx, dy, -dy)
}
