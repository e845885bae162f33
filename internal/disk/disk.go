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
)

// WriteAtomic fills a temporary file by calling write, which gets a buffered writer, and renames
// it to path. After an error path is as it was and nothing is left behind. A file that is
// replaced keeps its permissions, a symbolic link is followed, and a stream is written directly.
func WriteAtomic(path string, write func(io.Writer) error) error {
	if IsStream(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return fill(file, write)
	}
	err := replace(followLinks(path), write)
	if failure, ok := errors.AsType[*fs.PathError](err); ok { // it names the temporary file
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	return err
}

// IsStream reports whether path is a device, a pipe or an open descriptor such as /dev/stdout.
func IsStream(path string) bool {
	if path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func replace(path string, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	old, err := os.Stat(path)
	switch {
	case err == nil && old.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder", path)
	case err == nil:
		mode = old.Mode().Perm()
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	folder, _ := filepath.Split(path)
	file, err := os.OpenFile(folder+".diffmap-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // it is gone once renamed
	if old != nil {
		_ = file.Chmod(mode) // undoes the umask, where the file system has permissions
	}
	if err := fill(file, write); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func fill(file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 1<<16)
	err := write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	return errors.Join(err, file.Close())
}

// followLinks resolves a chain of symbolic links whose target need not exist yet.
func followLinks(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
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
