package files

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/james-bowman/sparse"

	"github.com/diffmap/diffmap/engine/files/internal/sparsefile"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/npy"
)

// WriteGraph writes a matrix, whole or not at all, as Matrix Market (.mtx, also with .gz or .zst)
// or for SciPy's load_npz (.npz).
func WriteGraph(ctx context.Context, path string, graph *sparse.CSR) error {
	format, compression := extensions(path)
	switch {
	case graph == nil:
		return errors.New("there is no graph to write")
	case format != ".mtx" && format+compression != ".npz":
		return fmt.Errorf("cannot tell the format of %s: end it in .mtx, .mtx.gz or .npz", path)
	}
	return writeFile(ctx, path, func(w io.Writer) error {
		if format == ".npz" {
			return writeSciPy(w, graph)
		}
		raw := graph.RawMatrix()
		if _, err := fmt.Fprintf(w, "%s matrix coordinate real general\n%d %d %d\n", sparsefile.MarketMagic, raw.I, raw.J, graph.NNZ()); err != nil {
			return err
		}
		return writeRows(ctx, w, 0, raw.I, 1+3*graph.NNZ()/max(raw.I, 1), func(text []byte, i int) []byte {
			for k := raw.Indptr[i]; k < raw.Indptr[i+1]; k++ {
				text = append(strconv.AppendInt(text, int64(i+1), 10), ' ')
				text = append(strconv.AppendInt(text, int64(raw.Ind[k]+1), 10), ' ')
				text = append(number.Append(text, raw.Data[k]), '\n')
			}
			return text
		})
	})
}

func writeSciPy(w io.Writer, graph *sparse.CSR) error {
	raw := graph.RawMatrix()
	archive := zip.NewWriter(w)
	return cmp.Or(
		npy.WriteMember(archive, "format", npy.Array{Data: "csr"}),
		npy.WriteMember(archive, "shape", bundle.Offsets([]int{raw.I, raw.J})),
		npy.WriteMember(archive, "indptr", bundle.Offsets(raw.Indptr)),
		npy.WriteMember(archive, "indices", bundle.Offsets(raw.Ind)),
		npy.WriteMember(archive, "data", bundle.Vector(raw.Data)),
		archive.Close(),
	)
}
