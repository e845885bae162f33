package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/analysis"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/notice"
)

// A job is one run of a command: its options, and the steps that commands share.
type job struct {
	read          files.Options
	fit           engine.Options
	graph         bool
	distances     bool
	neighborsFrom string
	weightsFile   string
	groups        fitGroups
	independent   int  // if not 0, the map gets enough components for so many new directions
	keepSearch    bool // whether more than one map or graph will be made of the table
	typed         []typedOption

	output, summary, model, kernel, stationary string
	views                                      views

	result   analysis.Columns // what the command writes for each row
	findings notice.List      // what the command says of its result, for the closing lines, the summary and the report
	saved    *engine.Summary  // of the model that FILE is, or nil

	console
	began       time.Time
	readSeconds float64
}

// heapShare is the share of the memory limit at which the garbage collector works harder. The rest is
// for the program and its stacks.
const heapShare = 0.9

// start passes the options for running on to the reader, the engine and Go's runtime.
func (j *job) start() {
	j.began = time.Now()
	j.read.Threads = j.fit.Threads
	j.read.MaxMemory = j.fit.MemoryLimit()
	j.fit.DeferIndex = true // Most commands place no new rows in a saved map.
	if j.fit.Threads > 0 {
		runtime.GOMAXPROCS(min(j.fit.Threads, runtime.GOMAXPROCS(0)))
	}
	fromEnvironment := debug.SetMemoryLimit(-1) // A negative limit only asks.
	debug.SetMemoryLimit(min(int64(heapShare*float64(j.read.MaxMemory)), fromEnvironment))
	if j.showsProgress() {
		j.read.Progress = func(done, total int64) { j.progress("reading", done, total) }
		j.fit.Progress = func(stage engine.Stage, done, total int64) { j.progress(string(stage), done, total) }
	}
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func isModel(path string) bool { return hasExtension(path, ".dmap") }

func isArray(path string) bool { return hasExtension(path, ".npy") }

// space reads and prepares the table at path, and merges its neighbours if they were searched.
func (j *job) space(ctx context.Context, path string, neighbors int) (*engine.Space, error) {
	t, err := j.readTable(ctx, path)
	if err != nil {
		return nil, err
	}
	s, err := engine.NewSpace(ctx, t, j.fit)
	if err != nil || j.neighborsFrom == "" {
		return s, inFile(path, err)
	}
	return s, s.MergeShards(ctx, j.neighborsFrom, neighbors)
}

// loadMap returns the map of the table or matrix at path, or the one saved there.
func (j *job) loadMap(ctx context.Context, path string) (m *engine.Map, err error) {
	if isModel(path) {
		return j.loadModel(ctx, path)
	}
	fit, err := j.readInput(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case j.independent > 0:
		m, err = explain.FitIndependent(ctx, fit, j.fit, j.independent)
	default:
		m, err = fit(ctx, j.fit)
	}
	return m, inFile(path, err)
}

// A fitter gives the map of an input for some options.
type fitter func(context.Context, engine.Options) (*engine.Map, error)

func fitterOf[T any](fit func(context.Context, T, engine.Options) (*engine.Map, error), input T) fitter {
	return func(ctx context.Context, opt engine.Options) (*engine.Map, error) { return fit(ctx, input, opt) }
}

// readInput reads the table or matrix at path.
func (j *job) readInput(ctx context.Context, path string) (fitter, error) {
	if !j.isMatrix() && (j.keepSearch || j.independent > 0 || j.neighborsFrom != "") {
		s, err := j.space(ctx, path, j.fit.Neighbors)
		return s.Fit, err
	}
	defer j.finishReading()
	switch {
	case j.distances:
		matrix, err := files.ReadDistances(ctx, path, j.read)
		return fitterOf[mat.Matrix](engine.FitDistances, matrix), err
	case j.graph:
		affinity, err := files.ReadGraphWith(ctx, path, j.read)
		return fitterOf(engine.FitGraph, affinity), err
	}
	t, err := j.readTable(ctx, path)
	return fitterOf[mat.Matrix](engine.Fit, t), err
}

func (j *job) finishReading() { j.readSeconds = time.Since(j.began).Seconds() }

// loadModel opens a saved map, and adds the labels and descriptions of --join and --codebook.
func (j *job) loadModel(ctx context.Context, path string) (*engine.Map, error) {
	defer j.finishReading()
	m, err := engine.Load(ctx, path, j.fit.Resources)
	if err != nil {
		return nil, err
	}
	j.saved = new(m.Summary())
	if len(j.read.Inputs()) == 0 {
		return m, nil
	}
	if m.Table() == nil {
		return nil, fmt.Errorf("%s is the map of a given matrix, which has no table to join to or describe", path)
	}
	annotated, err := files.Annotate(ctx, m.Table(), j.read)
	if err != nil {
		return nil, inFile(path, err)
	}
	return m.WithLabels(annotated)
}

// isMatrix reports whether FILE is a square matrix between rows, and no table of features.
func (j *job) isMatrix() bool { return j.graph || j.distances }

func inFile(path string, err error) error {
	if err == nil || path == "-" || caller == notice.Python { // Python's files are temporary.
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
