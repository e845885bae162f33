package simd

import "math"

// Levels holds a number for each lane of a block, in 16 bits. A level is the leading bits of a
// float32, so levels order as their numbers do and lie under 0.1% apart. They span 2⁻³² to 2³², and
// the least and the greatest stand for all beyond.
type Levels [Block]int16

const (
	levelShift = 13
	levelOfOne = 127 << (23 - levelShift) // the leading bits of 1, whose level is 0
)

// Level returns the level in which a number lies.
func Level(x float32) int16 {
	return int16(min(max(int32(math.Float32bits(x))>>levelShift-levelOfOne, math.MinInt16), math.MaxInt16))
}

// LevelEnd returns a number above all those in a level.
func LevelEnd(level int16) float32 {
	if level == math.MaxInt16 {
		return float32(math.Inf(1))
	}
	return math.Float32frombits(uint32(int32(level)+1+levelOfOne) << levelShift)
}

// levelKernels are the kernels of one path that work on Levels.
type levelKernels struct {
	bounds func(lower, upper []Levels, rows []int32, sums [][Block]float32, bases, slacks []float32, w *BoundWeights)
	count  func(counts, limits *Levels, levels []Levels)
	mark   func(masks []uint32, limits *Levels, levels []Levels, rowLimits []int16)
}

var portableLevels = levelKernels{boundsGo, countGo, markGo}

// FastLevels tells whether the functions on Levels use vectors on this path.
func FastLevels() bool { return Active() != Portable }

// BoundWeights turn least = base − sum, for a row and a lane of a Sieve, into two bounds:
//
//	lower = Lower·least, or −Inf if that is NaN
//	upper = Upper·least + (Slack·the row's slack + LaneTerms[lane]), or +Inf if that is NaN.
type BoundWeights struct {
	LaneTerms           [Block]float32
	Lower, Upper, Slack float32
}

// Bounds sets lower[i] and upper[i] to the levels of the bounds of rows[i]. The caller vouches that
// the rows lie within sums, bases and slacks.
func Bounds(lower, upper []Levels, rows []int32, sums [][Block]float32, bases, slacks []float32, w *BoundWeights) {
	if len(rows) > 0 {
		search.levels.bounds(lower[:len(rows)], upper[:len(rows)], rows, sums, bases, slacks, w)
	}
}

// Count sets each lane of counts to the number of levels, of which there are from 1 to 32,767, that
// lie above that lane of limits.
func Count(counts, limits *Levels, levels []Levels) {
	_ = levels[0]
	search.levels.count(counts, limits, levels)
}

// Mark sets masks[i] to the lanes of levels[i] that are at most their limit or rowLimits[i].
func Mark(masks []uint32, limits *Levels, levels []Levels, rowLimits []int16) {
	if len(levels) > 0 {
		search.levels.mark(masks[:len(levels)], limits, levels, rowLimits[:len(levels)])
	}
}

func boundsGo(lower, upper []Levels, rows []int32, sums [][Block]float32, bases, slacks []float32, w *BoundWeights) {
	for i, row := range rows {
		for lane, sum := range &sums[row] {
			least := bases[row] - sum
			most := float32(w.Upper*least) + (float32(w.Slack*slacks[row]) + w.LaneTerms[lane])
			lower[i][lane], upper[i][lane] = math.MinInt16, math.MaxInt16
			if !math.IsNaN(float64(least)) {
				lower[i][lane] = Level(w.Lower * least)
			}
			if !math.IsNaN(float64(most)) {
				upper[i][lane] = Level(most)
			}
		}
	}
}

func countGo(counts, limits *Levels, levels []Levels) {
	*counts = Levels{}
	for i := range levels {
		for lane, level := range &levels[i] {
			if level > limits[lane] {
				counts[lane]++
			}
		}
	}
}

func markGo(masks []uint32, limits *Levels, levels []Levels, rowLimits []int16) {
	for i := range levels {
		masks[i] = 0
		for lane, level := range &levels[i] {
			if level <= max(limits[lane], rowLimits[i]) {
				masks[i] |= 1 << lane
			}
		}
	}
}
