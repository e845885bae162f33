//go:build unix

package main

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startWriting runs a shell line, and returns once it has begun to fill the pipe that both its outputs share.
func startWriting(t *testing.T, line string) (*exec.Cmd, io.Reader) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // ends a process that hangs
	t.Cleanup(cancel)
	process := exec.CommandContext(ctx, "sh", "-c", line+" 2>&1")
	output, err := process.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return process, output
}

func TestNohupIsRespected(t *testing.T) {
	process, output := startWriting(t, "trap '' HUP; exec diffmap generate roll -n 50000")
	sent := process.Process.Signal(syscall.SIGHUP)
	text, err := io.ReadAll(output)
	if err := errors.Join(sent, err, process.Wait()); err != nil || !strings.Contains(string(text), "Wrote") {
		t.Errorf("after a hangup that is to be ignored: %v", err)
	}
}

func TestSignalEndsAWriteToAFullPipe(t *testing.T) {
	process, _ := startWriting(t, "exec diffmap generate roll -n 50000")
	if err := process.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := process.Wait(); process.ProcessState.ExitCode() != exitFailure {
		t.Errorf("got %v, want exit status 1", err)
	}
}
