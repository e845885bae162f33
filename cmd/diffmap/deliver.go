package main

// This file writes the result of a command, its further outputs and its closing lines.

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/james-bowman/sparse"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/internal/disk"
)

// needsMap reports whether an output besides the command's own result is asked for, all of which show a map.
func (j *job) needsMap() bool {
	return slices.ContainsFunc(j.sideOutputs(), func(path string) bool { return path != "" })
}

// deliverTable is deliver for a result that has one line for each row of the map.
func (j *job) deliverTable(ctx context.Context, m *engine.Map, out files.Output) error {
	j.views.result = out
	out.Labels = m.Labels()
	return j.deliver(ctx, m, func() error { return j.writeTable(ctx, out) })
}

// deliver writes a command's result and the further outputs, and prints the closing lines.
func (j *job) deliver(ctx context.Context, m *engine.Map, write func() error) error {
	j.stopProgress()
	start := time.Now()
	var kernel *sparse.CSR
	if j.kernel != "" { // It may be refused, and then nothing is written.
		var err error
		if kernel, err = m.Kernel(ctx); err != nil {
			return err
		}
	}
	if err := write(); err != nil {
		return err
	}
	if j.model != "" {
		if err := m.Save(ctx, j.model); err != nil {
			return err
		}
	}
	if kernel != nil {
		if err := files.WriteGraph(ctx, j.kernel, kernel); err != nil {
			return err
		}
	}
	if err := j.saveStationary(m); err != nil {
		return err
	}
	if err := j.views.write(ctx, m, j.findings); err != nil {
		return err
	}
	return j.conclude(m.Summary(), start)
}

// conclude writes the summary and prints the closing lines.
func (j *job) conclude(s engine.Summary, writingSince time.Time) error {
	s = s.With(slices.Concat(j.findings, j.views.notices())...)
	s.Seconds.Read = j.readSeconds
	s.Seconds.Write = time.Since(writingSince).Seconds()
	s.Seconds.Total = time.Since(j.began).Seconds()
	if j.summary != "" {
		if err := writeJSON(j.summary, s.For(caller)); err != nil {
			return err
		}
	}
	if j.saved != nil {
		j.describeAgain(s, j.saved.Notices)
	} else {
		j.describe(s)
	}
	j.sayWritten()
	return nil
}

func (j *job) sayWritten() {
	written := slices.DeleteFunc(j.outputs(), func(path string) bool { return path == "" })
	if j.output == "" {
		written = slices.Insert(written, 0, "standard output")
	}
	j.say("Wrote", "%s in %.2f s", strings.Join(written, ", "), time.Since(j.began).Seconds())
}

func (j *job) writeTable(ctx context.Context, out files.Output) error {
	j.stopProgress()
	out.Threads = j.fit.Threads
	if j.output != "" {
		return files.Write(ctx, j.output, out)
	}
	return unlessPipeClosed(files.WriteCSV(ctx, os.Stdout, out))
}

// unlessPipeClosed forgives a reader of standard output, such as head, that has seen enough.
func unlessPipeClosed(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

func writeJSON(path string, value any) error {
	write := func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	if disk.IsStandardOutput(path) {
		return unlessPipeClosed(write(os.Stdout))
	}
	return disk.WriteAtomic(path, write)
}
