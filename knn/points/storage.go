package points

import (
	"reflect"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
)

// EntryBytes is the size of one entry of a neighbour list or a graph: an int32 and a float64.
const EntryBytes = 12

// Storage returns what p views: a []float64, []float32 or []uint8 with all stored rows, before
// Select and Scaled. Of sparse rows it holds only the entries. The caller must not change it.
func Storage(p *Points) any { return p.data }

// StoredRow returns the row of Storage that is row i of p.
func StoredRow(p *Points, i int) int { return p.stored(i) }

// Scale returns the factor of each column, or nil if p is not scaled. The caller must not change it.
func Scale(p *Points) []float64 { return p.scale }

// Factors is Scale with ones in place of nil.
func Factors(p *Points) []float64 {
	if p.scale == nil {
		return slices.Repeat([]float64{1}, p.columns)
	}
	return p.scale
}

// Packed returns the numbers in view, row after row, for callers that save or hash them. Of sparse
// rows these are the stored entries, whose places Pattern gives. Unless p comes from Select or
// Scaled, they are its own storage, and the caller must not change them.
func Packed(p *Points) any {
	if p.scale == nil && p.selected == nil {
		return p.data
	}
	packed := make([]float64, 0, p.Entries())
	reader := p.NewReader()
	for i := range p.rows {
		_, values := reader.Entries(i)
		packed = append(packed, values...)
	}
	return packed
}

// Pattern returns the start and index with which NewSparse makes p from its Packed numbers, or nil
// if p is dense. The caller must not change them.
func Pattern(p *Points) (start []int, index []int32) {
	if !p.IsSparse() || p.selected == nil {
		return p.start, p.index
	}
	start = make([]int, 1, p.rows+1)
	index = make([]int32, 0, p.Entries())
	for i := range p.rows {
		lo, hi := p.span(i)
		index = append(index, p.index[lo:hi]...)
		start = append(start, len(index))
	}
	return start, index
}

// NewLike returns float64 rows with the same stored cells as p, for the caller to fill through Writable.
func NewLike(p *Points) *Points {
	start, index := Pattern(p)
	return &Points{rows: p.rows, columns: p.columns, data: pages.Make[float64](p.Entries()), start: start, index: index}
}

// Writable returns the storage of row i of float64 rows, for the one who made them to change.
func Writable(p *Points, i int) []float64 {
	lo, hi := p.span(i)
	return p.data.([]float64)[lo:hi]
}

// Entries returns the number of stored cells in view. In dense rows that is all cells.
func (p *Points) Entries() int {
	switch {
	case !p.IsSparse():
		return p.rows * p.columns
	case p.selected == nil:
		return len(p.index)
	}
	entries := 0
	for _, row := range p.selected {
		entries += p.start[row+1] - p.start[row]
	}
	return entries
}

// Bytes returns the memory that the rows in view take.
func (p *Points) Bytes() int64 {
	entries := int64(p.Entries())
	if p.IsSparse() {
		return sparseBytes(p.rows, entries, p.numberBytes())
	}
	return entries * p.numberBytes()
}

func (p *Points) numberBytes() int64 { return int64(reflect.TypeOf(p.data).Elem().Size()) }

// SharesStorage reports whether p and q are views of the same numbers.
func (p *Points) SharesStorage(q *Points) bool {
	return reflect.ValueOf(p.data).Pointer() == reflect.ValueOf(q.data).Pointer()
}

// Widen fills dst with the first numbers of src.
func Widen[T Element | int32 | int64](dst []float64, src []T) {
	for c, value := range src[:len(dst)] {
		dst[c] = float64(value)
	}
}

// ChunkRows returns how many rows of so many columns make a convenient piece of parallel work.
func ChunkRows(columns int) int {
	const chunkNumbers = 1 << 16
	return max(1, chunkNumbers/columns)
}

// chunkRows is ChunkRows for the mean length of the stored rows.
func (p *Points) chunkRows() int { return ChunkRows(max(1, p.Entries()/max(1, p.rows))) }
