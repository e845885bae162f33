package view

import (
	"encoding/binary"
	"hash/crc64"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/radix"
)

// Shuffled returns all rows in a fixed random order, so that no group of a sorted table is painted over the
// others, and every prefix is a fair sample. The order follows from the rows' coordinates and labels, and
// not from their places in the table.
func Shuffled(coordinates mat.Matrix, labels []table.Label) []int {
	rows, axes := coordinates.Dims()
	keys, copies := make([]float64, rows), make(map[uint64]uint64, rows)
	var content []byte
	polynomial := crc64.MakeTable(crc64.ISO)
	for row := range keys {
		content = content[:0]
		for k := range axes {
			content = binary.LittleEndian.AppendUint32(content, math.Float32bits(float32(coordinates.At(row, k))))
		}
		for _, label := range labels {
			if label.Text != nil {
				content = append(content, label.Text[row]...)
			}
		}
		hash := crc64.Checksum(content, polynomial)
		copies[hash]++ // Equal rows get different keys, or a sample would hold all of them or none.
		keys[row] = float64(rand.NewPCG(hash, copies[hash]).Uint64())
	}
	return vec.Pick(vec.Sequence[int](0, rows), new(radix.Sorter).Order(keys))
}
