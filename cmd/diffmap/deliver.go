package main

// This file writes the result of a command, its further outputs and its closing lines.

import (
	"cmp"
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
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/disk"
	"github.com/diffmap/diffmap/internal/npy"
)

// needsMap reports whether an output besides the command's own result is asked for, all of which show a map.
func (j *job) needsMap() bool { return cmp.Or(j.outputs()[1:]...) != "" }

// deliverMap gets the map at or of path, and delivers j.result once analyze has set it.
func (j *job) deliverMap(ctx context.Context, path string, analyze func(*engine.Map) error) error {
	m, err := j.loadMap(ctx, path)
	if err != nil {
		return err
	}
	if err := analyze(m); err != nil {
		return inFile(path, err)
	}
	return j.deliver(ctx, m, func() error { return j.writeResult(ctx, m.Labels()) })
}

// deliver writes a command's result and the further outputs, and prints the closing lines.
func (j *job) deliver(ctx context.Context, m *engine.Map, write func() error) error {
	return j.conclude(m.Summary(), func() (err error) {
		var kernel *sparse.CSR
		if j.kernel != "" { // It comes first because it may be refused, and then nothing is written.
			kernel, err = m.Kernel(ctx)
		}
		if err == nil {
			err = write()
		}
		if err == nil && j.model != "" {
			err = m.Save(ctx, j.model)
		}
		if err == nil && j.kernel != "" {
			err = files.WriteGraph(ctx, j.kernel, kernel)
		}
		if err == nil && j.stationary != "" {
			shares := m.Walk().Stationary()
			err = disk.WriteAtomic(j.stationary, func(w io.Writer) error { return npy.Write(w, npy.Array{Shape: []int{len(shares)}, Data: shares}) })
		}
		if err != nil {
			return err
		}
		return j.writeViews(ctx, m)
	})
}

// conclude calls write and times it. It then writes the summary, and prints the closing lines.
func (j *job) conclude(s engine.Summary, write func() error) error {
	j.stopProgress()
	start := time.Now()
	if err := write(); err != nil {
		return err
	}
	s = s.With(slices.Concat(j.findings, j.views.notices())...)
	s.Seconds.Read = j.readSeconds
	s.Seconds.Write = time.Since(start).Seconds()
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

// writeResult writes the labels of the rows, and then the columns of j.result.
func (j *job) writeResult(ctx context.Context, labels []table.Label) error {
	j.stopProgress()
	r := j.result
	out := files.Output{Labels: labels, Text: r.Text, Names: r.Names, Values: r.Values, Integers: r.Integers, Threads: j.fit.Threads}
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
