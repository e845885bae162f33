package engine

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/prepare"
)

// towns returns rows like a census's: a noisy cloud that is longest in its first column, and last
// two small tight groups at its edge.
func towns(rows int) *mat.Dense {
	const columns = 12
	random, group := seeded(1), rows/200
	return tabulate(rows, func(i int) []float64 {
		row := make([]float64, columns)
		for j := range row {
			row[j] = random.NormFloat64()
		}
		if i < rows-2*group {
			row[0], row[1], row[2] = 12*random.Float64(), 9*random.Float64(), 7*random.Float64()
			return row
		}
		floats.Scale(0.3, row)
		floats.Add(row[:3], []float64{6, 4, 3})
		row[3+(rows-1-i)/group] += 5
		return row
	})
}

// normalCloud returns standard normal rows whose first column is stretched and then shifted.
func normalCloud(seed uint64, rows, columns int, stretch, shift float64) *mat.Dense {
	random := seeded(seed)
	return tabulate(rows, func(int) []float64 {
		row := make([]float64, columns)
		for j := range row {
			row[j] = random.NormFloat64()
		}
		row[0] = stretch*row[0] + shift
		return row
	})
}

// bestCorrelation returns how well one of the first components follows a truth about the first rows.
func bestCorrelation(m *Map, components int, truth []float64) (best float64) {
	for k := range components {
		best = max(best, math.Abs(stat.Correlation(column(m.Coordinates(), k)[:len(truth)], truth, nil)))
	}
	return best
}

func TestALargeTableGoesWideWithoutASearchOfAllRows(t *testing.T) {
	const rows = 21_000
	x, searches := towns(rows), 0
	m := mustFit(t, x, Options{Components: 3, Resources: Resources{Progress: func(stage Stage, done, total int64) {
		if stage == StageNeighbors && done == total {
			searches++
		}
	}}})
	if s := m.Summary(); s.Landmarks != 10_000 || s.Share != WideShare || len(s.Warnings) > 0 || searches != 0 {
		t.Errorf("%d landmarks, N = %d, warnings %q, %d searches", s.Landmarks, s.Neighbors, s.Warnings, searches)
	}
	_ = wantNotice(t, m, WideScale)
	wantCorrelation(t, "dc1 and the longest column", column(m.Coordinates(), 0), column(x, 0), 0.95)
	near(t, "the map at the N that was chosen", m.Gaps(), mustFit(t, x, Options{Components: 3, Share: WideShare}).Gaps(), 1e-9)

	fine := mustFit(t, x, Options{Components: 3, FineOnly: true})
	if verdict, _ := fine.Verdict(); fine.Landmarks() > 0 || verdict != "broken" {
		t.Errorf("the fine map has %d landmarks and is %s", fine.Landmarks(), verdict)
	}
}

// At N = 15 the graph falls apart along the two yes-or-no columns, and the plot is four dots.
func TestThePictureIsMoreThanAFewDots(t *testing.T) {
	random := seeded(1)
	x := tabulate(600, func(int) []float64 {
		size, age := random.NormFloat64(), random.NormFloat64()
		return []float64{2 * float64(random.IntN(2)), 2 * float64(random.IntN(2)), size, size, size, age, age, age}
	})
	m, narrow := mustFit(t, x, Options{}), mustFit(t, x, Options{FineOnly: true})
	score, err := m.PictureScore(t.Context())
	narrowScore, narrowErr := narrow.PictureScore(t.Context())
	if err != nil || narrowErr != nil || score < narrowScore+0.1 {
		t.Errorf("N = %d scores %.2f, and N = 15 scores %.2f: %v, %v", m.Summary().Neighbors, score, narrowScore, err, narrowErr)
	}
}

// A far group of just over 2% of the rows takes dc1 at N = 15, as one of just under 2% does.
func TestASmallGroupNearTheThresholdDoesNotTakeTheMap(t *testing.T) {
	for _, group := range []int{55, 65, 70} {
		x := stack(normalCloud(1, 3000, 8, 3, 0), normalCloud(2, group, 8, 1, 0))
		for row := range group {
			x.Set(3000+row, 7, x.At(3000+row, 7)+9)
		}
		m, narrow := mustFit(t, x, Options{}), mustFit(t, x, Options{FineOnly: true})
		if share := narrow.LeastParticipation(); share > 0.025 {
			t.Fatalf("%d rows: at N = 15 every leading component sits on at least %.3f of the rows", group, share)
		}
		wantCorrelation(t, "dc1 and the longest column", column(m.Coordinates(), 0), column(x, 0), 0.9)
	}
}

// The last roll is so tight that a sample of it has shortcuts even at N = 15.
func TestFarRowsDoNotFoldARoll(t *testing.T) {
	for rows, turns := range map[int]float64{4000: 2, 12_000: 3, 60_000: 9} {
		sheet, angles := roll(rows, turns)
		group := normalCloud(2, 40, 3, 1, -200)
		m := mustFit(t, stack(stack(sheet, group), normalCloud(3, rows/4, 3, 3, 200)), Options{Components: 5})
		if r := bestCorrelation(m, 5, angles); r < 0.95 {
			t.Errorf("%d rows: at N = %d no component follows the angle, at best %.2f", rows, m.Summary().Neighbors, r)
		}
	}
}

func TestAWiderMapOfARollCutsAcrossIt(t *testing.T) {
	x, _ := roll(3000, 1.5)
	narrow := mustFit(t, x, Options{})
	_ = wantNotice(t, narrow, KeptFine)
	for share, want := range map[float64]bool{0.008: false, 0.12: true} {
		if got := mustFit(t, x, Options{Share: share}).CutsAcross(narrow); got != want {
			t.Errorf("at a share of %g: got %t", share, got)
		}
	}
}

func TestOneMoreRowChangesLittle(t *testing.T) {
	for _, rows := range []int{10_000, 20_000} {
		x := stack(normalCloud(1, rows/70, 5, 1, 16), normalCloud(2, rows+1-rows/70, 5, 2, 0))
		before, after := mustFit(t, x.Slice(0, rows, 0, 5), Options{Components: 3}), mustFit(t, x, Options{Components: 3})
		if a, b := before.Summary().Share, after.Summary().Share; a != b {
			t.Errorf("at %d rows the share goes from %g to %g", rows, a, b)
		}
		wantCorrelation(t, "dc1 before and after", column(before.Coordinates(), 0), column(after.Coordinates(), 0)[:rows], 0.99)
	}
}

// Whole numbers make ties for the bridges, and for the samples to break.
func TestTheOrderOfTheRowsChangesNoMap(t *testing.T) {
	for seed := range uint64(6) {
		random := seeded(seed)
		rows := 200 + random.IntN(500<<(seed%4))
		x := tabulate(rows, func(int) []float64 {
			return []float64{float64(random.IntN(2)), float64(random.IntN(10) / 9), float64(random.IntN(40)), float64(random.IntN(9) * random.IntN(4))}
		})
		order := random.Perm(rows)
		shuffled := func(x *mat.Dense) *mat.Dense {
			return tabulate(rows, func(i int) []float64 { return x.RawRowView(order[i]) })
		}
		opt := Options{Components: 3, FineOnly: seed%2 == 0, Prepare: prepare.Options{Scale: prepare.Standard}}
		near(t, "coordinates", values(mustFit(t, shuffled(x), opt).Coordinates()), values(shuffled(mustFit(t, x, opt).Coordinates())), 1e-4)
	}
}

func TestARareGroupKeepsItsNeighbours(t *testing.T) {
	const common, rare, words, ownWords = 1500, 25, 150, 20
	random := seeded(1)
	x := tabulate(common+rare, func(i int) []float64 {
		counts := make([]float64, words+ownWords)
		for range 30 {
			if i < common {
				counts[(i*words/common+random.IntN(40))%words]++
			} else {
				counts[words+random.IntN(ownWords)]++
			}
		}
		return counts
	})
	for _, opt := range []Options{{}, {Neighbors: 60}, {Share: 0.04, Landmarks: 300}} {
		opt.Prepare.Metric = prepare.Cosine
		m := mustFit(t, x, opt)
		pieces := m.Pieces()
		if s := m.Summary(); s.Stranded != nil || !slices.Equal(s.Pieces, []int{common, rare}) || pieces[common] != 1 {
			t.Errorf("N = %d: pieces %v, stranded %v", s.Neighbors, s.Pieces, s.Stranded)
		}
	}
}
