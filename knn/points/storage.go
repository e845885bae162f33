package points

import (
	"reflect"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
)

// Raw is the storage that Points view, for loops that cannot afford a conversion to float64.
type Raw struct {
	Data     any       // []float64, []float32 or []uint8: all stored rows, one after another
	Columns  int       // of a row, stored or not
	Scale    []float64 // a factor for each column; nil means 1
	Selected []int32   // the stored rows that are in view; nil means all

	// In sparse rows, the entries of stored row i are Data[Start[i]:Start[i+1]], and Index has the
	// column of each, ascending within a row. All other cells are 0. Both are nil in dense rows.
	Start []int
	Index []int32
}

// Raw returns the storage of p, which the caller must not change.
func (p *Points) Raw() *Raw { return &p.raw }

// Row returns the stored row that is row i of the view.
func (r *Raw) Row(i int) int {
	if r.Selected != nil {
		return int(r.Selected[i])
	}
	return i
}

// Span returns the places in Data between which row i of the view lies.
func (r *Raw) Span(i int) (lo, hi int) {
	row := r.Row(i)
	if r.Start != nil {
		return r.Start[row], r.Start[row+1]
	}
	return row * r.Columns, (row + 1) * r.Columns
}

// Factors returns what each column is multiplied by. The caller must not change them.
func (p *Points) Factors() []float64 {
	if p.raw.Scale == nil {
		return slices.Repeat([]float64{1}, p.raw.Columns)
	}
	return p.raw.Scale
}

// Packed returns the rows in view with a storage that holds just their numbers, for callers that save
// them. That is a float64 copy if p comes from Select or Scaled, and otherwise p itself.
func (p *Points) Packed() *Points {
	if p.raw.Scale == nil && p.raw.Selected == nil {
		return p
	}
	packed, reader := p.Blank(), p.NewReader()
	data := packed.raw.Data.([]float64)
	for i := range p.rows {
		_, values := reader.Entries(i)
		data = data[copy(data, values):]
	}
	return packed
}

// Blank returns float64 zeros in the cells that p stores. The caller may fill in their Raw.Data.
func (p *Points) Blank() *Points {
	start, index := p.raw.Start, p.raw.Index
	if p.IsSparse() && p.raw.Selected != nil {
		start, index = make([]int, 1, p.rows+1), make([]int32, 0, p.Entries())
		for i := range p.rows {
			lo, hi := p.raw.Span(i)
			index = append(index, p.raw.Index[lo:hi]...)
			start = append(start, len(index))
		}
	}
	return &Points{p.rows, Raw{Data: pages.Make[float64](p.Entries()), Columns: p.raw.Columns, Start: start, Index: index}}
}

// Entries returns the number of stored cells in view. In dense rows that is all cells.
func (p *Points) Entries() int {
	switch {
	case !p.IsSparse():
		return p.rows * p.raw.Columns
	case p.raw.Selected == nil:
		return len(p.raw.Index)
	}
	entries := 0
	for _, row := range p.raw.Selected {
		entries += p.raw.Start[row+1] - p.raw.Start[row]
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

func (p *Points) numberBytes() int64 { return int64(reflect.TypeOf(p.raw.Data).Elem().Size()) }

// SharesStorage reports whether p and q are views of the same numbers.
func (p *Points) SharesStorage(q *Points) bool {
	return reflect.ValueOf(p.raw.Data).Pointer() == reflect.ValueOf(q.raw.Data).Pointer()
}

// chunkRows is ChunkRows for the mean length of the stored rows.
func (p *Points) chunkRows() int { return parallel.ChunkRows(max(1, p.Entries()/max(1, p.rows))) }
