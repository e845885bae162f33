package view

import (
	"fmt"
	"image/color"
	"math"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A Color is opaque, and written as 0xRRGGBB.
type Color uint32

// The colours that stand for no value.
const (
	Plain Color = 0x2a6496 // points that are coloured by nothing
	Gray  Color = 0xb8bcc2 // missing values, and categories too small for a colour of their own
	White Color = 0xffffff
)

// NRGBA returns the colour with an opacity from 0 to 1.
func (c Color) NRGBA(opacity float64) color.NRGBA {
	return color.NRGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), uint8(255 * opacity)}
}

// String returns the colour as CSS writes it.
func (c Color) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// Ramp returns the colour at t from 0 to 1 on a scale after viridis. Its lightness rises
// steadily, so it reads in grey and with any colour blindness.
func Ramp(t float64) Color {
	stops := [...]Color{0x440a5c, 0x462f7c, 0x3b528b, 0x2c718e, 0x21908c, 0x27ab82, 0x58c565, 0xa2d838, 0xf0dc1e}
	at := min(max(t, 0), 1) * float64(len(stops)-1)
	i := min(int(at), len(stops)-2)
	return stops[i].Mix(stops[i+1], at-float64(i))
}

// Mix returns the colour that lies the given share, from 0 to 1, of the way from c to other.
func (c Color) Mix(other Color, share float64) Color {
	var mixed Color
	for shift := 0; shift < 24; shift += 8 {
		from, to := float64(c>>shift&255), float64(other>>shift&255)
		mixed |= Color(math.Round(from+(to-from)*share)) << shift
	}
	return mixed
}

// Color returns the colour of a value on the ramp from Low to High.
func (s Spread) Color(value float64) Color {
	switch {
	case !vec.Finite(value):
		return Gray
	case s.Low == s.High:
		return Ramp(0.5)
	}
	return Ramp((value - s.Low) / (s.High - s.Low))
}

// palette starts with Okabe and Ito's colours, which people with colour blindness can tell apart.
// No longer list can promise that.
var palette = [...]Color{
	0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x222222, 0xe0d030, 0x5b3a9b, 0x8a1c4a,
	0x7fd6c2, 0x7a5a1e, 0xb3a2f0, 0x1d5c38, 0xf5a58c, 0x14306b, 0x9cb53a, 0xe0408a, 0x5f7683, 0xc9b183,
}

// LineColors are for trajectories. They are dark, and neither on the ramp nor in the palette.
var LineColors = []Color{0xd7191c, 0x1d2530, 0xb01fc4, 0x1f3fd0, 0x9a5200, 0x6b6f76}
