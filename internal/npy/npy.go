// Package npy reads and writes NumPy's array files, alone (.npy) and in zip archives (.npz).
package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
)

// An Array is a block of values, row after row.
type Array struct {
	Shape []int // empty for a single value
	Data  any   // a slice of a sized integer or float type, or a string for a single byte string

	Boolean bool // whether the bytes in Data were read as truth values

	// Fill, if it is set, writes the values, so that they are never held. Data then only gives their type.
	Fill func(io.Writer) error
}

// Len returns the number of values.
func (a Array) Len() int {
	count, _ := product(a.Shape, 1)
	return count
}

// Number is a type that arrays are stored in.
type Number = pages.Number

var bigEndianCPU = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// Read reads one array from r, which holds size bytes. Booleans become uint8, and float16
// float32. The values arrive by one io.ReadFull, straight into the slice that is returned.
func Read(r io.Reader, size int64) (Array, error) {
	h, err := readHeader(r, size)
	if err != nil {
		return Array{}, err
	}
	read := readers[h.dtype]
	if h.dtype[0] == 'S' && len(h.shape) == 0 {
		read = readString
	} else if read == nil {
		return Array{}, errNotReal(h.dtype)
	}
	data, err := read(r, h)
	if err != nil {
		return Array{}, fmt.Errorf("reading the array: %w", err)
	}
	return Array{Shape: h.shape, Data: data, Boolean: h.dtype == "b1"}, nil
}

// readers read the values of each dtype.
var readers = map[string]func(io.Reader, header) (any, error){
	"f8": readValues[float64], "f4": readValues[float32], "f2": readHalves,
	"i8": readValues[int64], "i4": readValues[int32], "i2": readValues[int16], "i1": readValues[int8],
	"u8": readValues[uint64], "u4": readValues[uint32], "u2": readValues[uint16], "u1": readValues[uint8], "b1": readValues[uint8],
}

func readString(r io.Reader, h header) (any, error) {
	text := make([]byte, h.bytes)
	_, err := io.ReadFull(r, text)
	return string(text), err
}

func readValues[T Number](r io.Reader, h header) (any, error) {
	values := pages.Make[T](h.bytes / h.width)
	raw := pages.Bytes(values)
	if _, err := io.ReadFull(r, raw); err != nil {
		return nil, err
	}
	if h.swapped {
		for value := range slices.Chunk(raw, h.width) {
			slices.Reverse(value)
		}
	}
	// Fortran order is row order with the axes reversed: bring one axis at a time to the front.
	for axis, size := 0, len(values); h.fortran && size > 0 && axis < len(h.shape)-1; axis++ {
		values = transposeBlocks(values, size/h.shape[axis], h.shape[axis])
		size /= h.shape[axis]
	}
	return values, nil
}

// transposeBlocks transposes each of the rows × columns blocks that make up src.
func transposeBlocks[T Number](src []T, rows, columns int) []T {
	const strip = 16 // rows that are read together, so that whole cache lines are written
	dst := pages.Make[T](len(src))
	for block := 0; block < len(src); block += rows * columns {
		for top := 0; top < rows; top += strip {
			for j := range columns {
				for i := top; i < min(top+strip, rows); i++ {
					dst[block+j*rows+i] = src[block+i*columns+j]
				}
			}
		}
	}
	return dst
}

func readHalves(r io.Reader, h header) (any, error) {
	data, err := readValues[uint16](r, h)
	halves, _ := data.([]uint16)
	values := make([]float32, len(halves))
	for i, half := range halves {
		values[i] = Half(half)
	}
	return values, err
}

// Half returns the value of a float16.
func Half(bits uint16) float32 {
	sign := uint32(bits&0x8000) << 16
	rest := uint32(bits&0x7fff) << 13 // the exponent and the fraction
	if bits&0x7c00 == 0x7c00 {        // infinite or NaN
		rest |= 0x7f800000
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // the exponents' biases are 127 and 15
}

// Write writes a in the format's version 1.0.
func Write(w io.Writer, a Array) error {
	var kind byte
	var width int
	var raw []byte
	switch data := a.Data.(type) {
	case []float64:
		kind, width, raw = 'f', 8, pages.Bytes(data)
	case []float32:
		kind, width, raw = 'f', 4, pages.Bytes(data)
	case []int64:
		kind, width, raw = 'i', 8, pages.Bytes(data)
	case []int32:
		kind, width, raw = 'i', 4, pages.Bytes(data)
	case []uint16:
		kind, width, raw = 'u', 2, pages.Bytes(data)
	case []uint8:
		kind, width, raw = 'u', 1, data
	case string:
		kind, width, raw = 'S', len(data), []byte(data)
	default:
		return fmt.Errorf("npy: cannot write %T", a.Data)
	}
	if size, ok := product(a.Shape, width); !ok || size != len(raw) && a.Fill == nil {
		return fmt.Errorf("npy: %d bytes of %T do not have the shape %v", len(raw), a.Data, a.Shape)
	}
	if _, err := w.Write(formatHeader(kind, width, a.Shape)); err != nil {
		return err
	}
	if a.Fill != nil {
		return a.Fill(w)
	}
	// A file cannot be removed during a write, so one long write would hold up an interrupt.
	const partBytes = 4 << 20
	for part := range slices.Chunk(raw, partBytes) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// As returns the values of a in the type T. It copies nothing if they have that type already.
func As[T Number](a Array) []T {
	switch data := a.Data.(type) {
	case []float64:
		return convert[T](data)
	case []float32:
		return convert[T](data)
	case []int64:
		return convert[T](data)
	case []int32:
		return convert[T](data)
	case []int16:
		return convert[T](data)
	case []int8:
		return convert[T](data)
	case []uint64:
		return convert[T](data)
	case []uint32:
		return convert[T](data)
	case []uint16:
		return convert[T](data)
	case []uint8:
		return convert[T](data)
	}
	return nil
}

func convert[To, From Number](src []From) []To {
	if same, ok := any(src).([]To); ok {
		return same
	}
	dst := pages.Make[To](len(src))
	for i, value := range src {
		dst[i] = To(value)
	}
	return dst
}
