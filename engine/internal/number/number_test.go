package number

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const none = math.MaxFloat64
	for cell, want := range map[string][2]float64{ // with a point, and with a comma
		"12": {12, 12}, " +5 ": {5, 5}, "1e3": {1000, 1000}, "-1.5E-3": {-0.0015, none}, ".5": {0.5, none}, "5,": {none, 5},
		"20.282": {20.282, 20282}, "1,234": {1234, 1.234}, "0.123": {0.123, none}, "1234.567": {1234.567, none},
		"1.631,4": {none, 1631.4}, "1,234,567.5": {1234567.5, none}, "1,23,456": {123456, none}, "1'234.5": {1234.5, none},
		"1\u00a0234,5": {none, 1234.5}, "− 4,2": {none, -4.2}, "12,5 %": {none, 12.5}, "－１２．５": {-12.5, none}, "-$1,200.50": {-1200.5, none},
	} {
		for k, mark := range []byte{Point, Comma} {
			if got, ok := Parse(cell, mark); ok != (want[k] != none) || ok && got != want[k] {
				t.Errorf("%q with %c: got %v, %v", cell, mark, got, ok)
			}
		}
	}
	for _, cell := range []string{"", "-", ".", "e5", "1e", "--1", "31.12.1995", "1,2,3", "12 34", "1 234.567,8", "0x10", "1_0", "1e1_0", "1e999", "NaN", "-Inf", "1-2", "%", "(5)"} {
		if evidence := Examine(cell); evidence != NoNumber {
			t.Errorf("%q is a number of kind %d", cell, evidence)
		}
	}
}

// scan reports whether Scan takes cell, which must then have the value that Parse gives it.
func scan(t *testing.T, cell string, mark byte) bool {
	t.Helper()
	text := append([]byte(cell+";"), make([]byte, Padding)...)
	var got [1]float64
	n, next, _ := Scan(got[:], text, 0, ';', mark)
	if n == 0 {
		return false
	}
	taken := string(text[:next-1])
	if taken[0] == '"' {
		taken = strings.ReplaceAll(taken, `"`, "")
	}
	if want, ok := Parse(taken, mark); !ok || IsCode(taken) || math.Float64bits(got[0]) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, want %v, %v", cell, got[0], want, ok)
	}
	return true
}

func TestScanRoundsCorrectly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	taken := 0
	const trials = 200_000
	for range trials {
		value := random.NormFloat64() * math.Pow10(random.IntN(14)-7)
		if scan(t, strconv.FormatFloat(value, "efg"[random.IntN(3)], random.IntN(20)-1, 64), Point) {
			taken++
		}
		// Odd numbers just above 2^53, and halves just below, lie halfway between two floats.
		whole := 1<<52 + random.Uint64N(1e16-1<<52)
		for _, fraction := range []string{"", ".5", ".501", ".499", ".000"} {
			// An integer that is rounded is left to the caller, who keeps its digits.
			if want := fraction != "" || whole < MaxExact; scan(t, strconv.FormatUint(whole, 10)+fraction, Point) != want {
				t.Fatalf("%d%s: want taken = %v", whole, fraction, want)
			}
		}
	}
	if taken < trials*8/10 {
		t.Errorf("only %d of %d numbers took the fast way", taken, trials)
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"0", "12345678", "-0,5", `"1.5e+03"`, "9007199254740993.000", "1 234,5 €", "007"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		scan(t, cell, Point)
		scan(t, cell, Comma)
		if want, err := strconv.ParseFloat(cell, 64); err == nil {
			if got, ok := Parse(cell, Point); ok && got != want {
				t.Errorf("%q: got %v, want %v", cell, got, want)
			}
		}
		if IsMissing(cell) && Examine(cell) != NoNumber {
			t.Errorf("%q is both missing and a number", cell)
		}
	})
}
