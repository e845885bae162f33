package files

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

	"github.com/diffmap/diffmap/internal/npy"
	"github.com/diffmap/diffmap/internal/words"
)

// fromPath calls read on a file or standard input, and puts its name before any error.
func fromPath[T any](ctx context.Context, path string, read func(io.Reader) (*T, error)) (result *T, err error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // only read
		name = path
	}
	if result, err = read(file); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

// An input is the decompressed content of a file or stream.
type input struct {
	*bufio.Reader
	content   *io.SectionReader // the same for random access; nil until a stream is read whole
	meter     *meter
	maxMemory int64
	closers   []func()
}

func openInput(ctx context.Context, r io.Reader, opt Options) (*input, error) {
	in := &input{meter: &meter{ctx: ctx, threads: opt.Threads, progress: opt.Progress}, maxMemory: cmp.Or(max(opt.MaxMemory, 0), math.MaxInt64)}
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
			in.meter.file, in.meter.total = file, info.Size()-start
			in.content = io.NewSectionReader(in.meter, start, in.meter.total)
		default:
			r = in.interruptible(ctx, file)
		}
	}
	if in.content != nil {
		r = io.NewSectionReader(in.content, 0, in.content.Size())
	} else {
		r = io.TeeReader(r, in.meter)
	}
	in.Reader = bufio.NewReaderSize(r, 1<<16)
	if err := in.decompress(); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// interruptible reads a pipe or terminal aside, so that waiting for it ends with ctx.
func (in *input) interruptible(ctx context.Context, file *os.File) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, file)
		w.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	in.closers = append(in.closers, func() { stop(); r.CloseWithError(nil) })
	return r
}

func (in *input) decompress() error {
	var expanded io.Reader
	switch {
	case in.startsWith("\x1f\x8b"):
		r, err := gzip.NewReader(in.Reader)
		if err != nil {
			return errDamaged(err)
		}
		expanded = r
	case in.startsWith("\x28\xb5\x2f\xfd"):
		r, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		expanded, in.closers = r, append(in.closers, r.Close)
	default:
		return nil
	}
	in.Reader, in.content = bufio.NewReaderSize(&expansion{r: expanded, meter: in.meter}, 1<<16), nil
	return nil
}

func (in *input) close() {
	for _, closer := range in.closers {
		closer()
	}
}

func (in *input) startsWith(magic string) bool {
	start, _ := in.Peek(len(magic))
	return string(start) == magic
}

// afford refuses to hold so many bytes if they pass Options.MaxMemory.
func (in *input) afford(bytes float64) error {
	if bytes > float64(in.maxMemory) {
		return fmt.Errorf("reading it needs more memory than the limit (--max-memory) of %s: save fewer rows or columns", words.Size(in.maxMemory))
	}
	return nil
}

// whole gives random access to the content, for which a stream is held in memory.
func (in *input) whole() (*io.SectionReader, error) {
	if in.content == nil {
		data, err := io.ReadAll(io.LimitReader(in.Reader, in.maxMemory/2+1)) // what is made of it takes as much again
		if err = cmp.Or(err, in.afford(2*float64(len(data)))); err != nil {
			return nil, err
		}
		in.content = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	return in.content, nil
}

func (in *input) archive() (*npy.Archive, error) {
	content, err := in.whole()
	if err != nil {
		return nil, err
	}
	return npy.OpenArchive(content, content.Size())
}

func errDamaged(cause error) error { return fmt.Errorf("the file is damaged or cut short: %w", cause) }

// recoverDamage turns a library's panics on damaged files into errors.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = errDamaged(fmt.Errorf("%v", cause))
	}
}
