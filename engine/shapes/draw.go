package shapes

import (
	"math"
	"math/rand/v2"
)

// roll draws from the spiral (t cos t, t sin t), 1.5π ≤ t < 4.5π, drawn out to a width of 21 along
// y, with noise of 0.01. Any columns past the third repeat y, with noise of a tenth of the width.
func roll(x, truth []float64, _ float64, random *rand.Rand) {
	const start, width = 1.5 * math.Pi, 21
	t, y := start*(1+2*random.Float64()), width*random.Float64()
	sin, cos := math.Sincos(t)
	for j, exact := range [...]float64{t * cos, y, t * sin} {
		x[j] = exact + 0.01*random.NormFloat64()
	}
	for j := 3; j < len(x); j++ {
		x[j] = y + 0.1*width*random.NormFloat64()
	}
	truth[0], truth[1] = spiralLength(t)-spiralLength(start), y
}

// spiralLength is the arc length of the roll's spiral from its centre.
func spiralLength(t float64) float64 { return (t*math.Hypot(1, t) + math.Asinh(t)) / 2 }

func helix(x, truth []float64, place float64, _ *rand.Rand) {
	const rise = 0.25
	t := 6 * math.Pi * place
	x[1], x[0] = math.Sincos(t)
	x[2] = rise * t
	truth[0] = math.Hypot(1, rise) * t
}

func openCurve(x, truth []float64, place float64, random *rand.Rand) {
	circle(x, truth, 0.75*place, random) // on the unit circle the angle is the length
}

func circle(x, truth []float64, place float64, _ *rand.Rand) {
	truth[0] = 2 * math.Pi * place
	x[1], x[0] = math.Sincos(truth[0])
}

// rings puts a third of the rows around each of the radii 1, 2 and 3.
func rings(x, truth []float64, place float64, random *rand.Rand) {
	ring, turn := math.Modf(3 * place)
	radius, angle := ring+1+0.05*random.NormFloat64(), 2*math.Pi*turn
	sin, cos := math.Sincos(angle)
	x[0], x[1] = radius*cos, radius*sin
	truth[0], truth[1] = ring+1, angle
}

const clockSide = 300

// clock draws white hands on black. Its parameter is the minutes since 3:00.
func clock(x, truth []float64, place float64, _ *rand.Rand) {
	minutes := math.Round(180*60*place) / 60
	hand(x, (3+minutes/60)/12, 80, 12)
	hand(x, minutes/60, 120, 4)
	truth[0] = minutes
}

// hand sets the pixels of a rectangle that starts at the centre, turned clockwise from twelve.
func hand(image []float64, turns, length, width float64) {
	const center = (clockSide - 1) / 2.0
	sin, cos := math.Sincos(2 * math.Pi * turns)
	for pixel := range image {
		right, up := float64(pixel%clockSide)-center, center-float64(pixel/clockSide)
		along, across := right*sin+up*cos, right*cos-up*sin
		if along >= 0 && along <= length && math.Abs(across) <= width/2 {
			image[pixel] = 1
		}
	}
}

// langevin draws from e^−U, the stationary density of ẋ = −∇U + √2 ẇ, for the double well
// U = 3(x² − 1)² + 2y²: x by rejection, and y, which is normal, directly.
func langevin(x, truth []float64, _ float64, random *rand.Rand) {
	var wells float64
	for {
		x[0] = 4*random.Float64() - 2 // beyond ±2 the density is below 2e-12
		wells = 3 * (x[0]*x[0] - 1) * (x[0]*x[0] - 1)
		if random.ExpFloat64() > wells {
			break
		}
	}
	x[1] = random.NormFloat64() / 2
	truth[0], truth[1] = math.Copysign(1, x[0]), wells+2*x[1]*x[1]
}
