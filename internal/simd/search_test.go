package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func eachSearchPath(t *testing.T, test func(t *testing.T, k searchKernels, random *rand.Rand)) {
	for _, path := range Supported() {
		t.Run(string(path), func(t *testing.T) { test(t, searchKernelsOf(path), rand.New(rand.NewPCG(1, 2))) })
	}
}

// numbers returns unaligned random numbers of mixed sizes.
func numbers[T float64 | float32 | uint8](random *rand.Rand, n int) []T {
	values := make([]T, n+1)
	for i := range values {
		values[i] = T(255 * random.Float64() * random.Float64())
	}
	return values[1:]
}

func TestGapsMatchPortable(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		for columns := 1; columns < 40; columns++ {
			x, scale, low := numbers[float64](random, columns), numbers[float64](random, columns), numbers[float64](random, columns*Fan)
			high := numbers[float64](random, columns*Fan)
			axpyGo(1, low, high)
			low[Fan-1], high[Fan-1] = math.Inf(1), math.Inf(1)
			var got, want [Fan]float64
			gapsGo(&want, x, scale, low, high, 0)
			limit := want[columns%(Fan-1)]
			if mask := k.gaps(&got, x, scale, low, high, limit); mask != gapsGo(&want, x, scale, low, high, limit) || got != want {
				t.Fatalf("%d columns: got %v with mask %b, want %v", columns, got, mask, want)
			}
		}
	})
}

func TestRanksSort(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		for n := 1; n < 100; n++ {
			keys, ranks, want := make([]int32, n, n+RankSlack), make([]int32, n, n+RankSlack), random.Perm(n)
			for i, rank := range want {
				keys[i] = int32(rank) * (math.MaxInt32 / 100)
			}
			k.ranks(ranks, keys)
			if !slices.EqualFunc(ranks, want, func(a int32, b int) bool { return int(a) == b }) {
				t.Fatalf("got %v, want %v", ranks, want)
			}
		}
	})
}

func TestEitherMatchesPortable(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		for n := 1; n < 100; n++ {
			a, b := numbers[float32](random, n+SiftSlack)[:n], numbers[float32](random, n+SiftSlack)[:n]
			got, want := make([]int32, n+SiftSlack), make([]int32, n+SiftSlack)
			got, want = got[:k.either(got, 7, a, b, a[0], 90)], want[:eitherGo(want, 7, a, b, a[0], 90)]
			if !slices.Equal(got, want) || got[0] != 7 {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func testDistance[T float64 | float32 | uint8](t *testing.T, kernel func(z, x, scale []float64, y, next []T) float64, random *rand.Rand) {
	for n := distanceGroup; n < 200; n += distanceGroup {
		x, y := numbers[float64](random, n), numbers[T](random, n)
		for _, sizes := range [][2]int{{0, 0}, {n, 0}, {n, n}} {
			scale, z, wantZ := numbers[float64](random, sizes[0]), make([]float64, sizes[1]), make([]float64, sizes[1])
			if got, want := kernel(z, x, scale, y, y), distanceGo(wantZ, x, scale, y, y); got != want || !slices.Equal(z, wantZ) {
				t.Fatalf("%d columns of %T: got %v, want %v", n, y, got, want)
			}
		}
	}
}

func TestDistancesMatchPortable(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		testDistance(t, k.distance64, random)
		testDistance(t, k.distance32, random)
		testDistance(t, k.distance8, random)
	})
}

func testDistances[T float64 | float32 | uint8](t *testing.T, kernel func(dst, x, scale []float64, data []T, starts []int), random *rand.Rand) {
	for n := distanceGroup; n < 100 && kernel != nil; n++ {
		x, data, starts := numbers[float64](random, n), numbers[T](random, 3*n), []int{2 * n, 0, n, 0, 0}
		for _, scale := range [][]float64{nil, numbers[float64](random, n)} {
			got := make([]float64, len(starts)-DistancesAhead)
			kernel(got, x, scale, data, starts)
			for i := range got {
				if want := Distance(x, scale, data[starts[i]:], data); got[i] != want {
					t.Fatalf("%d columns of %T: got %v, want %v", n, data, got[i], want)
				}
			}
		}
	}
}

func TestListsOfDistancesMatchSingleOnes(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		testDistances(t, k.distances64, random)
		testDistances(t, k.distances32, random)
		testDistances(t, k.distances8, random)
	})
}

func testBlockDistances[T float64 | float32 | uint8](t *testing.T, kernel blockKernel[T], random *rand.Rand) {
	for n := distanceGroup; n < 100 && kernel != nil; n++ {
		stride := n + random.IntN(9)
		block, y := numbers[float64](random, Block*stride), numbers[T](random, n)
		for _, scale := range [][]float64{nil, numbers[float64](random, n)} {
			for _, mask := range []uint32{0, 1 << 31, random.Uint32(), math.MaxUint32} {
				var got, want [Block]float64
				kernel(&got, mask, block, stride, scale, y, y)
				blockDistancesGo(&want, mask, block, stride, scale, y, y)
				if got != want {
					t.Fatalf("%d columns of %T, lanes %b: got %v, want %v", n, y, mask, got, want)
				}
			}
		}
	}
}

func TestBlocksOfDistancesMatchSingleOnes(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		testBlockDistances(t, k.block64, random)
		testBlockDistances(t, k.block32, random)
		testBlockDistances(t, k.block8, random)
	})
}

func TestLevelsMatchPortable(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		const n = 40
		sums, bases, slacks := make([][Block]float32, n), numbers[float32](random, n), numbers[float32](random, n)
		rows, rowLimits := make([]int32, n), make([]int16, n)
		for i, row := range random.Perm(n) {
			sums[i] = [Block]float32(numbers[float32](random, Block))
			rows[i], rowLimits[i] = int32(row), Level(bases[i]/2)
		}
		bases[0], slacks[0], bases[1] = float32(math.Inf(-1)), float32(math.Inf(1)), 1e20
		sums[0][5] = bases[0] // gives NaN
		weights := &BoundWeights{[Block]float32(numbers[float32](random, Block)), 0.99, 1.01, 0.2}
		type results struct {
			lower, upper [n]Levels
			counts       Levels
			masks        [n]uint32
		}
		run := func(k levelKernels) (r results) {
			k.bounds(r.lower[:], r.upper[:], rows, sums, bases, slacks, weights)
			k.count(&r.counts, &r.upper[7], r.upper[:])
			k.mark(r.masks[:], &r.lower[7], r.lower[:], rowLimits)
			return r
		}
		if got, want := run(k.levels), run(portableLevels); got != want || got.counts == (Levels{}) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
	for _, x := range []float32{-1, 0, 1e-20, 0.3, 1, 1e9, 1e20} {
		if end := LevelEnd(Level(x)); end <= x || x > 1e-9 && x <= 1e9 && end > 1.001*x {
			t.Errorf("the level of %g ends at %g", x, end)
		}
	}
}

// code returns the i-th integer in the words.
func code(c *Codec, words []uint32, i int) int32 {
	bits := 32 / c.PerWord
	return int32(words[i/c.PerWord]>>(i%c.PerWord*bits)<<(32-bits)) >> (32 - bits)
}

// signed returns a vector with entries of both signs.
func signed(random *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}

// records encodes random rows of so many codes with c, and returns them as records of as: c
// itself, or the portable codec.
func records(c, as *Codec, random *rand.Rand, rows, codes int) []uint32 {
	var all []uint32
	for range rows + 1 {
		record := make([]uint32, Header+c.Words(codes))
		c.Encode(record, record[Header:], signed(random, codes))
		SetRest(record, random.Float64())
		if as != c {
			shorts := make([]uint32, as.Words(codes))
			for i := range codes {
				shorts[i/2] |= uint32(uint16(code(c, record[Header:], i))) << (i % 2 * 16)
			}
			record = append(record[:Header], shorts...)
		}
		all = append(all, record...)
	}
	return all
}

func TestEncodeReportsItsError(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		for _, c := range []*Codec{k.fast, k.fine} {
			for n := 1; n <= min(150, c.MaxCodes()); n++ {
				x, record := signed(random, n), slices.Repeat([]uint32{math.MaxUint32}, Header+c.Words(n)+1)
				length2, error2 := c.Encode(record, record[Header:], x)
				scale := float64(Scale(record))
				wantLength2, wantError2 := 0.0, 0.0
				for i, value := range append(x, make([]float64, c.Words(n)*c.PerWord-n)...) {
					rounded := scale * float64(code(c, record[Header:], i))
					wantLength2, wantError2 = wantLength2+rounded*rounded, wantError2+(value-rounded)*(value-rounded)
				}
				if math.Abs(length2-wantLength2) > 1e-13*length2 || math.Abs(math.Sqrt(error2)-math.Sqrt(wantError2)) > 1e-14 ||
					error2 > float64(n)*scale*scale/4 || record[len(record)-1] != math.MaxUint32 {
					t.Fatalf("%d codes: got %g and %g, want %g and %g", n, length2, error2, wantLength2, wantError2)
				}
			}
		}
	})
}

func TestDotsMatchPortable(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, _ *rand.Rand) {
		for _, c := range []*Codec{k.fast, k.fine} {
			for words := Vector; words < 5*Vector; words += Vector {
				var got [2][3]int32
				for i, as := range []*Codec{c, portableShorts} {
					n := words * c.PerWord
					codes := records(c, as, rand.New(rand.NewPCG(1, uint64(n))), 5, n)[Header:]
					as.Dots(got[i][:], []int32{4, 0, 2}, codes[:as.Words(n)], codes, Header+as.Words(n))
				}
				if got[0] != got[1] || got[0][1] <= 0 {
					t.Fatalf("%d words: got %v, want %v", words, got[0], got[1])
				}
			}
		}
	})
}

// The largest products are those of a row with itself and with its opposite. These rows have their
// length in one pair of codes, in one half of each word, or everywhere.
func TestSiftNeverOverflows(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, random *rand.Rand) {
		for _, c := range []*Codec{k.fast, k.fine} {
			for trial := range 2000 {
				x := make([]float64, 1+random.IntN(min(c.MaxCodes(), 256)))
				for i := range x[:1+random.IntN(len(x))>>(trial%3*3)] {
					x[i] = float64(1-trial%2*(i/2%2)) * (1 + 0.05*random.NormFloat64())
				}
				words := c.Words(len(x))
				all, packed := make([]uint32, 3*(Header+words)), make([]uint32, PackedWords(words))
				length2, _ := c.Encode(all, all[Header:], x)
				axpyGo(-2, x, x)
				c.Encode(all[Header+words:], all[2*Header+words:], x)
				c.Pack(packed, all[:2*(Header+words)], words)
				s := &Sieve{Lanes: new(Sides), Rows: make([]Side, 3), Sums: make([][Block]float32, 3), Masks: make([]uint32, 2+SiftSlack)}
				c.Sift(s, append(make([]int32, 0, 2+SiftSlack), 0, 1), all, packed, words, true)
				for i, got := range []float32{s.Sums[0][0], -s.Sums[0][1], -s.Sums[1][0], s.Sums[1][1]} {
					if !(math.Abs(float64(got)/(2*length2)-1) < 1e-6) {
						t.Fatalf("product %d of %v is %g, want %g", i, x, got, 2*length2)
					}
				}
			}
		}
	})
}

// sifted runs two segments through a codec's sieve.
func sifted(encoder, c *Codec, seed uint64, rows, codes int) (*Sieve, []int32) {
	random, words := rand.New(rand.NewPCG(seed, 3)), c.Words(codes)
	s := &Sieve{Lanes: new(Sides), Rows: make([]Side, rows+1), Sums: make([][Block]float32, rows+1), Masks: make([]uint32, rows+SiftSlack)}
	for lane := range Block {
		s.Lanes.Limit[lane], s.Lanes.MinusBase[lane] = random.Float32(), -random.Float32()
	}
	list := make([]int32, rows, rows+SiftSlack)
	for i, row := range random.Perm(rows) {
		list[i], s.Rows[row] = int32(row), Side{random.Float32(), 8 * random.Float32() * float32(math.Sqrt(float64(codes)))}
	}
	s.Rows[0].Base = float32(math.NaN()) // passes every test
	packed := make([]uint32, PackedWords(words))
	for segment := range 2 {
		c.Pack(packed, records(encoder, c, random, Block, codes)[:Block*(Header+words)], words)
		list = c.Sift(s, list, records(encoder, c, random, rows, codes), packed, words, segment == 0)
	}
	return s, list
}

func TestSiftMatchesPortable(t *testing.T) {
	eachSearchPath(t, func(t *testing.T, k searchKernels, _ *rand.Rand) {
		for _, c := range []*Codec{k.fast, k.fine} {
			for size := 1; size < 65; size++ {
				got, gotList := sifted(c, c, uint64(size), size, 65-size)
				want, wantList := sifted(c, portableShorts, uint64(size), size, 65-size)
				if n := len(wantList); !slices.Equal(gotList, wantList) || !slices.Equal(got.Masks[:n], want.Masks[:n]) || !slices.Contains(gotList, 0) {
					t.Fatalf("%d rows: kept %v with %x, want %v with %x", size, gotList, got.Masks, wantList, want.Masks)
				}
				for row := range size {
					for lane, sum := range want.Sums[row] {
						if !(math.Abs(float64(got.Sums[row][lane]-sum)) <= 256*0x1p-22) { // sums stay below 256
							t.Fatalf("%d rows: sum %v, want %v", size, got.Sums[row][lane], sum)
						}
					}
				}
			}
		}
	})
}

func BenchmarkSift(b *testing.B) {
	c, _ := Codecs()
	for _, size := range [][2]int{{1024, 32}, {1024, 64}, {1024, 256}} {
		rows, codes := size[0], size[1]
		codes = min(codes, c.MaxCodes())
		b.Run(fmt.Sprintf("rows=%d/codes=%d", rows, codes), func(b *testing.B) {
			s, _ := sifted(c, c, 1, rows, codes)
			all, packed := records(c, c, rand.New(rand.NewPCG(1, 1)), rows, codes), make([]uint32, PackedWords(c.Words(codes)))
			list, every := make([]int32, rows, rows+SiftSlack), make([]int32, rows)
			for i := range every {
				every[i] = int32(i)
			}
			for b.Loop() {
				copy(list, every)
				c.Sift(s, list, all, packed, c.Words(codes), true)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	c, _ := Codecs()
	for _, n := range []int{32, 1024} {
		b.Run(fmt.Sprint("codes=", n), func(b *testing.B) {
			x, record := signed(rand.New(rand.NewPCG(1, 1)), n), make([]uint32, Header+n)
			for b.Loop() {
				c.Encode(record, record[Header:], x)
			}
		})
	}
}

func BenchmarkDistances(b *testing.B) {
	const columns, listed = 324, 256
	random := rand.New(rand.NewPCG(1, 1))
	for _, rows := range []int{16, 500, 10000} {
		x, data, starts := make([]float64, columns), numbers[float32](random, rows*columns), make([]int, 1<<14)
		for i := range starts {
			starts[i] = random.IntN(rows) * columns
		}
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			dst := make([]float64, listed)
			for at := 0; b.Loop(); at = (at + listed) % (len(starts) - listed) {
				Distances(dst, x, nil, data, starts[at:])
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*listed), "ns/row")
		})
	}
}

func TestWidenKeepsEveryNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	floats, bytes := numbers[float32](random, 700), numbers[uint8](random, 700)
	for n := range 600 {
		a, b := make([]float64, n+1), make([]float64, n+1)
		Widen(a[:n], floats, 3)
		Widen(b[:n], bytes, 3)
		for c := range n {
			if a[c] != float64(floats[3+c]) || b[c] != float64(bytes[3+c]) {
				t.Fatalf("number %d of %d: got %g and %g, want %g and %d", c, n, a[c], b[c], floats[3+c], bytes[3+c])
			}
		}
		if a[n] != 0 || b[n] != 0 {
			t.Fatalf("%d numbers: wrote past the end", n)
		}
	}
}
