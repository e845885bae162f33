//go:build unix

package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func text(s string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return errors.Join(err, failure)
	}
}

func TestWholeOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	path, link := filepath.Join(folder, "map.csv"), filepath.Join(folder, "link.csv")
	if err := errors.Join(os.Symlink("map.csv", link), WriteAtomic(link, text("first", nil)), os.Chmod(path, 0o660), WriteAtomic(link, text("second", nil))); err != nil {
		t.Fatal(err)
	}
	if err := WriteAtomic(path, text(strings.Repeat("third", 1<<16), io.ErrShortWrite)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("a failed write gave %v", err)
	}
	content, _ := os.ReadFile(path)
	info, _ := os.Stat(path)
	entries, _ := os.ReadDir(folder)
	if string(content) != "second" || info.Mode().Perm() != 0o660 || len(entries) != 2 || entries[0].Type() != os.ModeSymlink {
		t.Errorf("got %.10q with mode %v among %v", content, info.Mode(), entries)
	}
	if err := WriteAtomic(filepath.Join(folder, "absent", "map.csv"), text("", nil)); !strings.HasSuffix(fmt.Sprint(err), "no folder "+filepath.Join(folder, "absent")) {
		t.Errorf("an absent folder gave %v", err)
	}
}

func TestWriteProtection(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write anywhere")
	}
	folder := t.TempDir()
	path, closed := filepath.Join(folder, "map.csv"), filepath.Join(folder, "closed")
	if err := errors.Join(Check(path), os.WriteFile(path, []byte("kept"), 0o444), os.Mkdir(closed, 0o555)); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{Check(path), WriteAtomic(path, text("new", nil)), Check(filepath.Join(closed, "map.csv"))} {
		if !errors.Is(err, os.ErrPermission) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(folder); string(content) != "kept" || len(entries) != 2 {
		t.Errorf("got %q among %v", content, entries)
	}
}

func TestAbandonRemovesWhatIsBeingWritten(t *testing.T) {
	folder := t.TempDir()
	err := WriteAtomic(filepath.Join(folder, "map.csv"), func(io.Writer) error {
		Abandon()
		defer temporary.Unlock() // this process goes on
		if entries, _ := os.ReadDir(folder); len(entries) > 0 {
			t.Errorf("%v is left", entries)
		}
		return nil
	})
	if err == nil || strings.Contains(err.Error(), ".diffmap") {
		t.Errorf("an abandoned write gave %v", err)
	}
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- WriteAtomic(path, text("through", nil)) }()
	content, _ := os.ReadFile(path)
	if err := <-done; err != nil || string(content) != "through" || !IsStream(path) {
		t.Errorf("got %q, %v", content, err)
	}
}

// Such a link picks a format for standard output, which the shell may be appending to a file.
func TestLinkToStandardOutputIsAStream(t *testing.T) {
	link := filepath.Join(t.TempDir(), "map.tsv")
	if err := os.Symlink("/dev/stdout", link); err != nil {
		t.Fatal(err)
	}
	if target := Target(link); target != "/dev/stdout" || !IsStream(link) {
		t.Errorf("the link leads to %s", target)
	}
}
