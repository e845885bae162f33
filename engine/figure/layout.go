package figure

// This file divides the page. Under the title, the groups stand in a grid. Each has its key on the
// right, and its panels in a grid of their own. All panels leave the same room for their axes, and
// all groups for their keys, so that everything lines up.

import (
	"context"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/diffmap/diffmap/engine/notice"
)

const (
	margin = vg.Length(8) // around the page, and between its parts

	// A figure of one panel fits the text of a journal's page.
	singleWidth, singleHeight = 6 * vg.Inch, 4.2 * vg.Inch
	// Each of several panels gets this much, so that two with their key are about as wide.
	panelWidth, panelHeight = 2.9 * vg.Inch, 2.5 * vg.Inch
	// A geographic map gets the height that its shape asks for, up to this multiple of the usual one.
	tallestGround = 1.6
	// Below this width or height a panel has no room for two ticks.
	smallestPanel = 0.4 * vg.Inch
)

// A grid is a number of cells that are filled row by row.
type grid struct{ columns, rows int }

// gridFor returns a grid that is about square, except that up to three cells stay in one row.
func gridFor(cells int) grid {
	columns := max(min(cells, 3), int(math.Ceil(math.Sqrt(float64(cells)))))
	if cells == 4 {
		columns = 2
	}
	return grid{columns, (cells + columns - 1) / columns}
}

func (g grid) cell(c draw.Canvas, i int) draw.Canvas {
	return draw.Tiles{Cols: g.columns, Rows: g.rows, PadX: 2 * margin, PadY: margin}.At(c, i%g.columns, i/g.columns)
}

// grids returns the grid of the groups, and that of the panels in each. With several of both, each
// colour has a row and each pair of axes a column.
func (f *Figure) grids() (groups, panels grid) {
	colors, axes := len(f.groups), len(f.groups[0].panels)
	if colors > 1 && axes > 1 {
		return grid{1, colors}, grid{axes, 1}
	}
	return gridFor(colors), gridFor(axes)
}

// setSize takes the given size in inches, or else chooses one.
func (f *Figure) setSize(inches []float64) {
	if inches != nil {
		f.width = vg.Length(inches[0]) * vg.Inch
		f.height = vg.Length(inches[1]) * vg.Inch
		return
	}
	groups, panels := f.grids()
	if groups == (grid{1, 1}) && panels == groups {
		f.width = singleWidth
		f.height = f.heightFor(singleWidth-f.keysWidth(singleHeight), singleHeight)
		return
	}
	cell := vg.Point{X: panelWidth, Y: f.heightFor(panelWidth, panelHeight)}
	room := f.roomForAxes(cell)
	groupHeight := vg.Length(panels.rows) * cell.Y
	groupWidth := vg.Length(panels.columns)*cell.X + f.keysWidth(groupHeight-room.top-room.bottom)
	f.width = vg.Length(groups.columns) * groupWidth
	f.height = vg.Length(groups.rows) * groupHeight
	if f.pathKey != nil {
		f.width += f.pathKey.width(f.height)
	}
	f.height += vg.Length(groups.rows+1)*margin + f.titleHeight()
}

// heightFor returns the usual height of a panel, or more if it holds a tall geographic map.
func (f *Figure) heightFor(width, usual vg.Length) vg.Length {
	height := usual
	for _, p := range f.groups[0].panels {
		if p.ground != nil {
			height = max(height, min(width*p.aspect(), tallestGround*usual))
		}
	}
	return height
}

func (f *Figure) keysWidth(height vg.Length) (width vg.Length) {
	for _, g := range f.groups {
		if g.key != nil {
			width = max(width, g.key.width(height))
		}
	}
	return width
}

func (f *Figure) draw(ctx context.Context, page draw.Canvas) error {
	if pixelsOf(page) == nil { // a picture starts white
		page.SetColor(color.White)
		page.Fill(page.Path())
	}
	page.FillText(titleStyle(), vg.Point{X: page.Center().X, Y: page.Max.Y - margin}, f.wrappedTitle())
	page = draw.Crop(page, margin, -margin, margin, -margin-f.titleHeight())
	groups, panels := f.grids()
	room := f.roomForAxes(panels.cell(groups.cell(page, 0), 0).Size())
	// keyPlace is the strip on the right of c that is as high as the frames of the panels.
	keyPlace := func(c draw.Canvas, width vg.Length) draw.Canvas {
		return draw.Crop(c, c.Size().X-width, 0, room.bottom, -room.top)
	}
	if f.pathKey != nil {
		width := f.pathKey.width(keyPlace(page, 0).Size().Y)
		f.pathKey.draw(keyPlace(page, width))
		page = draw.Crop(page, 0, -width, 0, 0)
	}
	keyWidth := f.keysWidth(keyPlace(groups.cell(page, 0), 0).Size().Y)
	for i, g := range f.groups {
		cell := groups.cell(page, i)
		if g.key != nil {
			g.key.draw(keyPlace(cell, keyWidth))
		}
		for k, p := range g.panels {
			inner := room.inside(panels.cell(draw.Crop(cell, 0, -keyWidth, 0, 0), k), p)
			if size := inner.Size(); min(size.X, size.Y) < smallestPanel {
				return notice.Refusef(TooSmall, "%.3g by %.3g inches leave no room for the panels; give a larger {size}", f.width/vg.Inch, f.height/vg.Inch)
			}
			p.draw(ctx, inner, room)
		}
	}
	return ctx.Err()
}

func titleStyle() draw.TextStyle { return textStyle(titleSize, draw.XCenter, draw.YTop) }

func (f *Figure) wrappedTitle() string {
	return fit(f.title, titleStyle(), f.width-2*margin, mostTitleLines)
}

// titleHeight returns the room that the title takes, with the margin below it.
func (f *Figure) titleHeight() vg.Length {
	if f.title == "" {
		return 0
	}
	return titleStyle().Height(f.wrappedTitle()) + margin
}

// insets are the room on each side of a panel's frame.
type insets struct{ left, right, bottom, top vg.Length }

// roomForAxes returns the insets that hold the axes and headings of every panel in a cell of about
// the given size.
func (f *Figure) roomForAxes(cell vg.Point) insets {
	room := insets{right: margin}
	for _, g := range f.groups {
		for _, p := range g.panels {
			if p.heading != "" {
				room.top = lineHeight + gap
			}
			if p.ground == nil {
				room.left = max(room.left, p.y.room(cell.Y, left))
				room.bottom = max(room.bottom, p.x.room(cell.X, below)+gap)
			}
		}
	}
	return room
}

// inside returns the part of a cell in which a panel draws its rows. A geographic map has no axes,
// and takes their room.
func (room insets) inside(cell draw.Canvas, p panel) draw.Canvas {
	if p.ground != nil {
		return draw.Crop(cell, 0, 0, 0, -room.top)
	}
	return draw.Crop(cell, room.left, -room.right, room.bottom, -room.top)
}
