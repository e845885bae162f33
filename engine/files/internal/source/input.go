// Package source opens a file or stream for the decoders: it decompresses it, reports progress and
// holds it to the limits. A decoder is a function of an Input that returns a grid.
package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/words"
)

// Limits on the input.
const (
	MaxLine     = 64 << 20      // bytes; enough for the most columns that a table may have
	MaxExpanded = npy.MaxMember // bytes that compressed input may expand to

	// Past ratioFree bytes, compressed input may expand to maxRatio times its size. Real tables stay
	// far below that, and a small file that would fill the memory is stopped early.
	maxRatio  = 500
	ratioFree = 32 << 20
)

// bufferBytes is the size of an Input's buffer, and so the most that Peek can show.
const bufferBytes = 64 << 10

// These start a zip archive, and the two kinds of compressed stream.
const (
	ZipMagic  = "PK\x03\x04"
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// FromPath calls read on a file or standard input, and puts its name before any error.
func FromPath[T any](ctx context.Context, path string, read func(io.Reader) (T, error)) (result T, err error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return result, err
		}
		defer file.Close() //nolint:errcheck // only read
		name = path
	}
	if result, err = read(file); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return *new(T), err
	}
	return result, nil
}

// An Input is the decompressed content of a file or stream, and what is asked of its decoder.
type Input struct {
	*bufio.Reader
	Request
	content *io.SectionReader // the same for random access; nil until a stream is read whole
	failure error             // of reading a stream whole
	held    float64           // the bytes of that stream, and those that are reserved
	counter *progressReader
}

// A Decoder makes something of an input.
type Decoder[T any] func(context.Context, *Input) (T, error)

// DecodeFile is Decode for a path, as in FromPath.
func DecodeFile[T any](ctx context.Context, path string, request Request, decode Decoder[T]) (T, error) {
	return FromPath(ctx, path, func(r io.Reader) (T, error) { return Decode(ctx, r, request, decode) })
}

// Decode calls a decoder on the content of r, which it leaves open.
func Decode[T any](ctx context.Context, r io.Reader, request Request, decode Decoder[T]) (result T, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if request.MaxMemory <= 0 {
		request.MaxMemory = math.MaxInt64
	}
	in := &Input{Request: request, counter: &progressReader{ctx: ctx, threads: request.Threads, progress: request.Progress}}
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		start, _ := file.Seek(0, io.SeekCurrent) // Only a stream fails, and needs none.
		switch {
		case err != nil:
			return result, err
		case info.IsDir():
			return result, errors.New("this is a folder, not a file")
		case info.Mode().IsRegular():
			in.counter.file, in.counter.total = file, info.Size()-start
			in.content = io.NewSectionReader(in.counter, start, in.counter.total)
		default:
			r = interruptible(ctx, file)
		}
	}
	if in.content != nil {
		r = io.NewSectionReader(in.content, 0, in.content.Size())
	} else {
		r = io.TeeReader(r, in.counter)
	}
	in.Reader = bufio.NewReaderSize(r, bufferBytes)
	if err = in.decompress(); err == nil {
		result, err = decode(ctx, in)
	}
	return result, cmp.Or(ctx.Err(), err)
}

// interruptible reads a pipe or terminal aside, so that waiting for it ends with ctx.
func interruptible(ctx context.Context, file *os.File) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, file)
		w.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	return r
}

// decompress puts a decompressor in front of content that needs one.
func (in *Input) decompress() (err error) {
	var expanded io.Reader
	switch {
	case in.StartsWith(gzipMagic):
		expanded, err = gzip.NewReader(in.Reader)
	case in.StartsWith(zstdMagic): // On one thread it starts no goroutine, and need not be closed.
		expanded, err = zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1))
	default:
		return nil
	}
	if err != nil {
		return Damaged(err)
	}
	in.Reader = bufio.NewReaderSize(&boundedExpansion{r: expanded, counter: in.counter}, bufferBytes)
	in.content = nil
	return nil
}

// StartsWith reports whether the content starts with magic.
func (in *Input) StartsWith(magic string) bool {
	start, _ := in.Peek(len(magic))
	return string(start) == magic
}

// Whole gives random access to the content, for which a stream is held in memory.
func (in *Input) Whole() (*io.SectionReader, error) {
	if in.content == nil {
		data, err := io.ReadAll(io.LimitReader(in.Reader, in.MaxMemory/2+1)) // What is made of it takes as much again.
		in.failure = cmp.Or(err, in.Afford(2*float64(len(data))))
		in.held = float64(len(data))
		in.content = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
		in.Reader = bufio.NewReader(bytes.NewReader(data)) // StartsWith still sees the start.
	}
	return in.content, in.failure
}

// Archive opens the content as a zip archive.
func (in *Input) Archive() (*npy.Archive, error) {
	content, err := in.Whole()
	if err != nil {
		return nil, err
	}
	return npy.OpenArchive(content, content.Size())
}

// Share returns how much of a file has been read, or 0 for a stream.
func (in *Input) Share() float64 {
	return float64(min(in.counter.done, in.counter.total)) / float64(max(in.counter.total, 1))
}

// Damaged says that a file is unsound.
func Damaged(cause error) error {
	return notice.Refusef(grid.Unreadable, "the file is damaged or cut short: %w", cause)
}

// RecoverDamage turns a library's panics on damaged files into errors.
func RecoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = Damaged(fmt.Errorf("%v", cause))
	}
}

// A Request is what a decoder is told. Its fields mean what those of files.Options do.
type Request struct {
	Delimiter string // one character, or empty
	Decimal   string // ".", "," or empty
	Encoding  string
	Sheet     string
	Header    string
	AsRows    bool     // whether the options show that a symmetric matrix is meant as rows
	Fitted    []string // the features of the table in whose map the rows will be placed

	MaxMemory int64
	Threads   int
	Progress  func(done, total int64)

	Hint grid.Hinter // for grid.New
}

// Pick returns the sheet or array that Sheet names.
func (r Request) Pick(names []string) (string, error) {
	found := lookup.Expand(names, r.Sheet)
	if len(found) != 1 {
		return "", notice.Refusef(notice.BadOption, "{sheet %q}: the choices are %s", r.Sheet, words.Quoted(names, 20))
	}
	return names[found[0]], nil
}
