package parquet

// This file opens a file, and makes up for two faults of the library on files that others read.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/vec"
)

// A file is an opened Parquet file.
type file struct {
	*parquet.File
	content     *io.SectionReader
	widened     *parquet.File // the same with int64 for int32; nil unless a chunk needs it
	footerBytes float64       // the memory of the decoded footer
}

// footerGrowth is about how many bytes of memory the library takes for each byte of a footer.
const footerGrowth = 12

var openOptions = []parquet.FileOption{
	parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
	parquet.FileCompressionCodecs(emptySafe{&parquet.Snappy}, emptySafe{&parquet.Gzip}, emptySafe{&parquet.Zstd}),
}

// emptySafe decodes no bytes as no bytes. That is how Spark stores a page that has only nulls.
type emptySafe struct{ compress.Codec }

func (c emptySafe) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

func open(in *source.Input) (*file, error) {
	content, err := in.Whole()
	if err != nil {
		return nil, err
	}
	var tail [8]byte // the footer's length, and the signature
	if _, err := content.ReadAt(tail[:], content.Size()-8); err != nil || string(tail[4:]) != signature {
		return nil, source.Damaged(errors.New("it does not end as a Parquet file does"))
	}
	f := &file{content: content, footerBytes: footerGrowth * float64(min(int64(binary.LittleEndian.Uint32(tail[:])), content.Size()))}
	if err := in.Afford(f.footerBytes); err != nil {
		return nil, err
	}
	f.File, err = parquet.OpenFile(content, content.Size(), openOptions...)
	if err != nil {
		return nil, source.Damaged(err)
	}
	for _, group := range f.Metadata().RowGroups {
		for k := range group.Columns {
			chunk := &group.Columns[k].MetaData
			if chunk.Codec == format.LZO {
				return nil, errors.New("it is compressed by LZO, which cannot be read; save it with snappy or zstd")
			}
			if f.widened == nil && hasNarrowDeltas(chunk) {
				f.widened, err = widen(*f.Metadata())
				if err != nil {
					return nil, source.Damaged(err)
				}
				f.footerBytes *= 2
			}
		}
	}
	return f, nil
}

// rows returns how many rows the file claims to have.
func (f *file) rows() float64 {
	return vec.SumOf(f.RowGroups(), func(group parquet.RowGroup) float64 { return float64(max(group.NumRows(), 0)) })
}

// hasNarrowDeltas reports whether a chunk holds int32 as differences only. The difference of two int32
// can take 33 bits. Most writers let it wrap around, but DuckDB stores all 33, and the library then
// gives wrong numbers. Differences are packed alike for both sizes of integer, so such a chunk is
// decoded as int64, whose lower 32 bits are right for either kind of writer.
func hasNarrowDeltas(chunk *format.ColumnMetaData) bool {
	ofValues := slices.DeleteFunc(slices.Clone(chunk.Encoding), func(e format.Encoding) bool { return e == format.RLE || e == format.BitPacked })
	return chunk.Type == format.Int32 && slices.Equal(ofValues, []format.Encoding{format.DeltaBinaryPacked})
}

// widen returns a file that is only a footer, in which each column of int32 is one of plain int64.
func widen(footer format.FileMetaData) (*parquet.File, error) {
	footer.Schema = slices.Clone(footer.Schema)
	for k, element := range footer.Schema {
		if element.Type.Valid && element.Type.V == format.Int32 {
			element.Type.V = format.Int64
			footer.Schema[k] = format.SchemaElement{Type: element.Type, RepetitionType: element.RepetitionType, Name: element.Name}
		}
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	if err != nil {
		return nil, err
	}
	content := slices.Concat([]byte(signature), encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), []byte(signature))
	return parquet.OpenFile(bytes.NewReader(content), int64(len(content)), openOptions...)
}

// A chunkIn is a column chunk whose pages lie in other content than the footer that describes it.
type chunkIn struct {
	*parquet.FileColumnChunk
	content io.ReaderAt
}

func (c chunkIn) Pages() parquet.Pages { return c.PagesFrom(c.content) }

// chunkInfo returns what the footer says about a field in one row group.
func (f *file) chunkInfo(of *field, group int) *format.ColumnMetaData {
	return &f.Metadata().RowGroups[group].Columns[of.leaf.Index()].MetaData
}
