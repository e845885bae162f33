// Package source opens a file or stream for the decoders: it decompresses it, reports progress and
// holds it to the limits. A decoder is a function of an Input and a Request that returns a grid.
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

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/grid"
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
func FromPath[T any](ctx context.Context, path string, read func(io.Reader) (*T, error)) (result *T, err error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // only read
		name = path
	}
	result, err = read(file)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

// An Input is the decompressed content of a file or stream.
type Input struct {
	*bufio.Reader
	content   *io.SectionReader // the same for random access; nil until a stream is read whole
	failure   error             // of reading a stream whole
	held      float64           // the bytes of that stream, and those that are reserved
	counter   *progressReader
	maxMemory int64
	closers   []func()
}

// Decode calls a decoder on the content of r.
func Decode[T any](ctx context.Context, r io.Reader, opt Request, decoder func(*Input) (T, error)) (result T, err error) {
	in, err := open(ctx, r, opt)
	if err != nil {
		return result, err
	}
	defer in.close()
	result, err = decoder(in)
	if err != nil {
		return result, cmp.Or(ctx.Err(), err)
	}
	return result, nil
}

// open starts to read r. The caller must close the result.
func open(ctx context.Context, r io.Reader, opt Request) (*Input, error) {
	in := &Input{counter: &progressReader{ctx: ctx, threads: opt.Threads, progress: opt.Progress}, maxMemory: math.MaxInt64}
	if opt.MaxMemory > 0 {
		in.maxMemory = opt.MaxMemory
	}
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, errors.New("this is a folder, not a file")
		case info.Mode().IsRegular():
			start, err := file.Seek(0, io.SeekCurrent)
			if err != nil {
				return nil, err
			}
			in.counter.file = file
			in.counter.total = info.Size() - start
			in.content = io.NewSectionReader(in.counter, start, in.counter.total)
		default:
			r = in.interruptible(ctx, file)
		}
	}
	if in.content != nil {
		r = io.NewSectionReader(in.content, 0, in.content.Size())
	} else {
		r = io.TeeReader(r, in.counter)
	}
	in.Reader = bufio.NewReaderSize(r, bufferBytes)
	if err := in.decompress(); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// interruptible reads a pipe or terminal aside, so that waiting for it ends with ctx.
func (in *Input) interruptible(ctx context.Context, file *os.File) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, file)
		w.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	in.closers = append(in.closers, func() {
		stop()
		r.CloseWithError(nil)
	})
	return r
}

// decompress puts a decompressor in front of content that needs one.
func (in *Input) decompress() error {
	var expanded io.Reader
	switch {
	case in.StartsWith(gzipMagic):
		r, err := gzip.NewReader(in.Reader)
		if err != nil {
			return Damaged(err)
		}
		expanded = r
	case in.StartsWith(zstdMagic):
		r, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		expanded = r
		in.closers = append(in.closers, r.Close)
	default:
		return nil
	}
	in.Reader = bufio.NewReaderSize(&boundedExpansion{r: expanded, counter: in.counter}, bufferBytes)
	in.content = nil
	return nil
}

// close ends what open has started. It leaves the reader itself open.
func (in *Input) close() {
	for _, closer := range in.closers {
		closer()
	}
}

// StartsWith reports whether the content starts with magic.
func (in *Input) StartsWith(magic string) bool {
	start, _ := in.Peek(len(magic))
	return string(start) == magic
}

// Afford refuses to hold so many bytes if they pass Options.MaxMemory. It names no size, since a
// decoder that streams knows only how far it has come.
func (in *Input) Afford(bytes float64) error {
	if in.held+bytes > float64(in.maxMemory) {
		return notice.Refusef(budget.TooLarge, "reading it needs more memory than the limit ({max-memory}) of %s: raise that, or save fewer rows or columns", words.Size(in.maxMemory))
	}
	return nil
}

// Reserve is Afford for bytes that stay in use, and so count against all that is asked for later.
func (in *Input) Reserve(bytes float64) error {
	in.held += bytes
	return in.Afford(0)
}

// Whole gives random access to the content, for which a stream is held in memory.
func (in *Input) Whole() (*io.SectionReader, error) {
	if in.content == nil {
		data, err := io.ReadAll(io.LimitReader(in.Reader, in.maxMemory/2+1)) // What is made of it takes as much again.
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

// Fraction returns the share of a file that has been read, or 0 for a stream.
func (in *Input) Fraction() float64 {
	if in.counter.total == 0 {
		return 0
	}
	return float64(in.counter.done) / float64(in.counter.total)
}

// MaxMemory returns the bytes that Afford allows.
func (in *Input) MaxMemory() int64 { return in.maxMemory }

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
