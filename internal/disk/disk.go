// Package disk writes files that appear whole or not at all.
package disk

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// WriteAtomic fills a temporary file by calling write, which gets a buffered writer, and renames
// it to path. After an error path is as it was and nothing is left behind. A file that is
// replaced keeps its permissions, and must allow writing. A symbolic link is followed, and a
// stream is written directly.
func WriteAtomic(path string, write func(io.Writer) error) error {
	if IsStream(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return fill(file, write)
	}
	return explain(path, replace(Target(path), write))
}

// IsStream reports whether path is a device, a pipe or an open descriptor such as /dev/stdout.
func IsStream(path string) bool {
	if isStandardStream(Target(path)) || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func isStandardStream(path string) bool { return IsStandardOutput(path) || path == "/dev/stderr" }

// IsStandardOutput reports whether path is one of the names of descriptor 1.
func IsStandardOutput(path string) bool {
	return path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1"
}

// Check returns the error that WriteAtomic would meet before it has written anything.
func Check(path string) error {
	if IsStream(path) {
		return nil
	}
	file, err := createBeside(Target(path))
	if err != nil {
		return explain(path, err)
	}
	defer discard(file.Name())
	return explain(path, file.Close())
}

// temporary holds the names of the files that are being filled.
var temporary = struct {
	sync.Mutex
	names map[string]bool
}{names: map[string]bool{}}

// Abandon removes all temporary files, for a process that is about to exit without waiting for
// its writers. Those never return.
func Abandon() {
	temporary.Lock()
	for name := range temporary.names {
		_ = os.Remove(name) // it may just have been renamed
	}
}

func replace(path string, write func(io.Writer) error) error {
	file, err := createBeside(path)
	if err != nil {
		return err
	}
	defer discard(file.Name())
	if err := fill(file, write); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// createBeside opens a temporary file that may take the place of path.
func createBeside(path string) (*os.File, error) {
	mode := fs.FileMode(0o666)
	old, err := os.OpenFile(path, os.O_WRONLY, 0) // a rename alone would ignore write protection
	if err == nil {
		info, err := old.Stat()
		if err := errors.Join(err, old.Close()); err != nil {
			return nil, err
		}
		mode = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	temporary.Lock()
	defer temporary.Unlock()
	folder, _ := filepath.Split(path)
	file, err := os.OpenFile(folder+".diffmap-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &fs.PathError{Path: path, Err: fmt.Errorf("there is no folder %s", filepath.Clean(folder))}
	} else if err != nil {
		return nil, err
	}
	temporary.names[file.Name()] = true
	if old != nil {
		_ = file.Chmod(mode) // undoes the umask, where the file system has permissions
	}
	return file, nil
}

func discard(name string) {
	_ = os.Remove(name) // it is gone once renamed
	temporary.Lock()
	defer temporary.Unlock()
	delete(temporary.names, name)
}

// explain puts path in the place of the temporary file that an error names.
func explain(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	return err
}

func fill(file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 1<<16)
	err := write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	return errors.Join(err, file.Close())
}

// Target resolves a chain of symbolic links whose target need not exist yet. It stops at standard
// output and error, since a file that the shell has opened for them is not ours to replace.
func Target(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil || isStandardStream(path) {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return path
}
