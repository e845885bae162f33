package npy

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func open(t testing.TB, data []byte) *Archive {
	t.Helper()
	archive, err := OpenArchive(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func blocks(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/blocks.npz")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// NumPy saved 0, 1, … 23 in every type, byte order and memory order.
func TestReadsWhatNumPyWrote(t *testing.T) {
	archive := open(t, blocks(t))
	want := make([]float64, 24)
	for i := range want {
		want[i] = float64(i)
	}
	if len(archive.Names()) != 13 {
		t.Fatalf("the arrays are %v", archive.Names())
	}
	for _, name := range archive.Names() {
		a, err := archive.Array(name)
		if err != nil || !slices.Equal(a.Shape, []int{2, 3, 4}) || !slices.Equal(As[float64](a), want) {
			t.Errorf("%s: got %v, %v", name, a, err)
		}
	}
	if _, err := archive.Array("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent array gave %v", err)
	}
}

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]float64{0x3c00: 1, 0xc100: -2.5, 1: 0x1p-24, 0x7bff: 65504, 0xfc00: math.Inf(-1)} {
		if got := float64(Half(bits)); got != want {
			t.Errorf("Half(%#x) = %v, want %v", bits, got, want)
		}
	}
}

func zipped(t *testing.T, a Array) []byte {
	t.Helper()
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	if err := errors.Join(WriteMember(w, "a", a), w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestRoundTrip(t *testing.T) {
	for _, want := range []Array{
		{Shape: []int{2, 2}, Data: []float64{1, -2, 1e-300, 4}}, {Shape: []int{1}, Data: []float32{0.1}}, {Shape: []int{0, 3}, Data: []int32{}},
		{Shape: nil, Data: []int64{-7}}, {Shape: []int{1 << 19}, Data: bytes.Repeat([]byte{7}, 1<<19)}, {Shape: nil, Data: "csr"},
	} {
		if got, err := open(t, zipped(t, want)).Array("a"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%T of shape %v: got shape %v, %v", want.Data, want.Shape, got.Shape, err)
		}
	}
	if err := Write(new(bytes.Buffer), Array{Shape: []int{3}, Data: []float64{1}}); err == nil {
		t.Error("wrote an array that does not fill its shape")
	}
}

func TestAlteredMemberIsRefused(t *testing.T) {
	data := zipped(t, Array{Shape: []int{4}, Data: []uint8("abcd")})
	archive := open(t, bytes.Replace(data, []byte("abcd"), []byte("abce"), 1))
	if _, err := archive.Array("a"); !errors.Is(err, zip.ErrChecksum) {
		t.Errorf("got %v", err)
	}
}

func TestLyingSizesAllocateNothing(t *testing.T) {
	header := formatHeader('f', 8, []int{1 << 20, 1 << 7})
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	member, _ := w.CreateRaw(&zip.FileHeader{Name: "a.npy", CompressedSize64: uint64(len(header)), UncompressedSize64: 1 << 31})
	_, err := member.Write(header)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, errAlone := Read(bytes.NewReader(header), int64(len(header)))
	_, errMember := open(t, file.Bytes()).Array("a")
	runtime.ReadMemStats(&after)
	if errAlone == nil || !strings.Contains(errAlone.Error(), "cut short") || errMember == nil || after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("got %v and %v after allocating %d bytes", errAlone, errMember, after.TotalAlloc-before.TotalAlloc)
	}
}

func FuzzRead(f *testing.F) {
	archive := open(f, blocks(f))
	for _, member := range archive.File {
		data, _ := archive.Bytes(member.Name)
		f.Add(data)
	}
	f.Add(blocks(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if archive, err := OpenArchive(bytes.NewReader(data), int64(len(data))); err == nil {
			for _, name := range archive.Names() {
				_, _ = archive.Array(name)
			}
		}
		a, err := Read(bytes.NewReader(data), int64(len(data)))
		if _, text := a.Data.(string); err == nil && !text {
			if size, _ := product(a.Shape, 1); size != len(As[float64](a)) {
				t.Errorf("shape %v has %d values", a.Shape, len(As[float64](a)))
			}
		}
	})
}

type longestWrite struct {
	bytes.Buffer
	longest int
}

func (w *longestWrite) Write(p []byte) (int, error) {
	w.longest = max(w.longest, len(p))
	return w.Buffer.Write(p)
}

func TestLargeArrayIsWrittenInParts(t *testing.T) {
	data, file := bytes.Repeat([]byte{1, 2, 3}, 3<<20), new(longestWrite)
	err := Write(file, Array{Shape: []int{len(data)}, Data: data})
	if err != nil || file.longest > 1<<22 || !bytes.HasSuffix(file.Bytes(), data) {
		t.Errorf("the longest write had %d bytes, of %d in all: %v", file.longest, file.Len(), err)
	}
}
