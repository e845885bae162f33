package source

import (
	"slices"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/words"
)

// Afford refuses to hold so many bytes if they pass MaxMemory. The message gives the limit and
// not the need, since a decoder that streams knows only how far it has come.
func (in *Input) Afford(bytes float64) error {
	if in.held+bytes > float64(in.MaxMemory) {
		return notice.Refusef(notice.TooLarge, "reading it needs more memory than the limit ({max-memory}) of %s: raise that, or save fewer rows or columns", words.Size(in.MaxMemory))
	}
	return nil
}

// Reserve is Afford for bytes that stay in use, and so count against all that is asked for later.
func (in *Input) Reserve(bytes float64) error {
	in.held += bytes
	return in.Afford(0)
}

const cellBytes = 8

// Room returns an empty slice for about so many numbers. Memory that is never touched costs nothing.
func (in *Input) Room(cells float64) []float64 {
	const trustedCells = 1 << 29 // The count is only an estimate, so at most 4 GiB are set aside for it.
	return pages.Make[float64](int(min(cells, trustedCells, float64(in.MaxMemory/cellBytes))))[:0]
}

// Extend returns values with so many more numbers. If they must move, their old memory is given back
// while it is copied, so they are never held twice.
func (in *Input) Extend(values []float64, more int) ([]float64, error) {
	const pieceCells = 1 << 20
	length := len(values) + more
	if err := in.Afford(cellBytes * float64(length)); err != nil {
		return nil, err
	}
	if length <= cap(values) {
		return values[:length], nil
	}
	longer := pages.Make[float64](int(min(int64(length+len(values)), in.MaxMemory/cellBytes)))[:0]
	for piece := range slices.Chunk(values, pieceCells) {
		longer = append(longer, piece...)
		pages.Release(piece)
	}
	return longer[:length], nil
}
