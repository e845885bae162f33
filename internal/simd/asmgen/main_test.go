package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAssemblyIsCurrent(t *testing.T) {
	dir := t.TempDir()
	for name := range families {
		assembly, stubs := name+"_amd64.s", name+"_stubs_amd64.go"
		generate := exec.Command("go", "run", ".", "-family", name, "-pkg", "simd",
			"-out", filepath.Join(dir, assembly), "-stubs", filepath.Join(dir, stubs))
		if output, err := generate.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		for _, file := range []string{assembly, stubs} {
			if !bytes.Equal(afterHeader(t, filepath.Join(dir, file)), afterHeader(t, filepath.Join("..", file))) {
				t.Errorf("%s is stale: run go generate in asmgen", file)
			}
		}
	}
}

// afterHeader returns a generated file without its first line, which quotes the command.
func afterHeader(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	return rest
}
