package figure

// This file draws rows as dots. Translucent dots saturate once a few overlap, so a large table would
// be a blot that looks the same with ten rows on a spot as with ten thousand. So the density around
// each dot is estimated first, and its logarithm sets how strong the dot's colour is. On the ground
// the density sets the size instead: dots shrink in towns, so that they do not hide each other, and
// grow where each stands for more land.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/diffmap/diffmap/engine/internal/view"
)

// A cloud is rows to draw as dots. Those outside the frame or without a position are left out.
type cloud struct {
	x, y     []float64
	coloring coloring
	onGround bool
}

// shades are the colours of dots that no column colours, from the sparsest to the densest.
type shades [3]view.Color

var (
	plainShades = shades{0x8db8dc, 0x3f7fb8, 0x04142a}
	grayShades  = shades{0xd0d3d8, view.Gray, 0x80868f}
)

func (s shades) at(t float64) view.Color {
	if t < 0.5 {
		return s[0].Mix(s[1], 2*t)
	}
	return s[1].Mix(s[2], 2*t-1)
}

const (
	// The radius of a dot in points: the largest hides little, and the smallest still prints.
	largestDot, smallestDot = 2.6, 0.35
	// loneDot is the least radius of a dot with no other near it, so that no outlier is overlooked.
	loneDot = 0.7
	// smallestCell is the least width over which the density is taken. Less would show only noise.
	smallestCell = 2
	// dotOpacity lets a dot show through the one above it.
	dotOpacity = 0.85
	// faintestColor is the strength of a lone dot's colour in a crowded panel. Any paler, and it could
	// not be matched to the key.
	faintestColor = 0.65
	// crowded is the number of rows on one spot from which the whole range of shades is used.
	crowded = 100
	// checkEvery is the number of dots or areas between two looks at the context.
	checkEvery = 1024
)

// dotRadius shrinks dots as they get more, so that the ink on a panel grows only with the root of
// their number. They shrink with a small panel too. The factors were chosen by eye.
func dotRadius(dots int, panel vg.Point) vg.Length {
	scale := min(1, math.Sqrt(float64(panel.X*panel.Y/(singleWidth*singleHeight)))*1.3)
	return vg.Length(max(smallestDot, scale*min(largestDot, 11*math.Pow(float64(dots), -0.25))))
}

func (c cloud) draw(ctx context.Context, f frame) {
	var rows []int
	var centers []vg.Point
	for row := range c.x {
		if center := f.at(c.x[row], c.y[row]); f.shows(center) {
			rows = append(rows, row)
			centers = append(centers, center)
		}
	}
	if rows == nil {
		return
	}
	usual := dotRadius(len(rows), f.Size())
	cell := max(2*usual, smallestCell)
	density := densities(centers, f.Rectangle, cell)
	// The densest spot sets the range of shades. With little overlap all dots stay near the middle.
	peak := math.Log(max(slices.Max(density), 1))
	span := max(peak, math.Log(crowded))
	for i, row := range rows {
		if i%checkEvery == 0 && ctx.Err() != nil {
			return
		}
		level := math.Log(max(density[i], 1))
		radius := max(usual, loneDot/vg.Length(1+level))
		switch {
		case c.onGround:
			drawDot(f.Canvas, centers[i], groundRadius(density[i], cell, usual), c.coloring.colors[row].NRGBA(1))
		case c.coloring.colors == nil:
			drawDot(f.Canvas, centers[i], radius, c.coloring.shades.at(0.5+(level-peak/2)/span).NRGBA(dotOpacity))
		default:
			paleness := (1 - faintestColor) * (peak - level) / span
			drawDot(f.Canvas, centers[i], radius, c.coloring.colors[row].Mix(view.White, paleness).NRGBA(dotOpacity))
		}
	}
}

// groundRadius returns the radius at which dots of the given density just cover their cell, within
// limits that keep them recognisable as the same kind of mark.
func groundRadius(density float64, cell, usual vg.Length) vg.Length {
	covering := cell / vg.Length(math.Sqrt(2*density))
	const leastGrowth, mostGrowth = 0.7, 2.5
	return min(max(covering, leastGrowth*usual, smallestDot), mostGrowth*usual, largestDot)
}

// densities estimates, at each point, the number of points in a square cell around it. Each point is
// shared among the four nearest nodes of a grid, and reads them back with the same weights, so that
// no edges of cells show.
func densities(points []vg.Point, within vg.Rectangle, cell vg.Length) []float64 {
	stride := int(within.Size().X/cell) + 3
	nodes := make([]float64, stride*(int(within.Size().Y/cell)+3))
	around := func(p vg.Point) (at [4]int, weights [4]float64) {
		column, across := math.Modf(max(0, float64((p.X-within.Min.X)/cell)))
		row, up := math.Modf(max(0, float64((p.Y-within.Min.Y)/cell)))
		first := int(row)*stride + int(column)
		at = [4]int{first, first + 1, first + stride, first + stride + 1}
		return at, [4]float64{(1 - across) * (1 - up), across * (1 - up), (1 - across) * up, across * up}
	}
	for _, p := range points {
		at, weights := around(p)
		for k, node := range at {
			nodes[node] += weights[k]
		}
	}
	density := make([]float64, len(points))
	for i, p := range points {
		at, weights := around(p)
		for k, node := range at {
			density[i] += weights[k] * nodes[node]
		}
	}
	return density
}
