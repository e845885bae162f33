package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/diffmap/diffmap/engine/internal/budget"
	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/disk"
)

// BadModel is the code of the refusal of a file that is no model, is damaged, or has a newer format.
const BadModel notice.Code = "bad_model"

// Save writes the map to a file, which appears whole or not at all. The file holds every row and
// label of the table, so it is as confidential as the table is.
func (m *Map) Save(ctx context.Context, path string) error {
	return disk.WriteAtomic(path, func(w io.Writer) error { return m.Write(ctx, w) })
}

// Write is Save to a stream.
func (m *Map) Write(ctx context.Context, w io.Writer) error {
	return model.Write(ctx, w, m.model, m.options.Options)
}

// Load opens a file that Save wrote. The map does its later work with the given resources.
func Load(ctx context.Context, path string, resources Resources) (*Map, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	m, err := Read(ctx, file, info.Size(), resources)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read is Load from the size bytes of r.
func Read(ctx context.Context, r io.ReaderAt, size int64, resources Resources) (*Map, error) {
	if err := budget.Check(size, resources.MemoryLimit(), "a model is loaded whole"); err != nil {
		return nil, err
	}
	m, err := decodeMap(ctx, r, size, resources)
	if _, large := errors.AsType[*MemoryError](err); err != nil && !large {
		return nil, cmp.Or(ctx.Err(), error(notice.Refusef(BadModel, "%w", err)))
	}
	if err == nil && m.Table() != nil && !resources.DeferIndex {
		_, err = m.newRowsPlacer(ctx)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// decodeMap reads a model, and prepares the rows of its table again.
func decodeMap(ctx context.Context, r io.ReaderAt, size int64, resources Resources) (*Map, error) {
	saved := Options{Resources: resources, Prepare: prepare.Options{MaxMemory: resources.MemoryLimit()}}
	parts, err := model.Read(ctx, r, size, &saved, &saved.Prepare, resources.Threads)
	if err != nil {
		return nil, err
	}
	saved.RowWeights, saved.Prepare.MaxMemory = parts.RowWeights, 0
	saved.Neighbors = cmp.Or(saved.Neighbors, parts.FixedNeighbors)
	opt := saved.resolve()
	if err := opt.validateValues(); err != nil {
		return nil, model.Format.Damaged(err)
	}
	parts.Kernel.Alpha = opt.Alpha
	if parts.Table == nil {
		return newMap(opt, parts, nil, nil), nil
	}
	prepared, _, err := tableOrigin{Model: parts, options: opt}.prepare(ctx, parts.Table)
	if _, large := errors.AsType[*MemoryError](err); large {
		return nil, err
	}
	if err != nil {
		return nil, model.Format.Damaged(err)
	}
	hashes, err := opt.rowHashes(ctx, parts.Table, parts.Recipe)
	if err != nil {
		return nil, err
	}
	rows := search.GroupedRows(prepared, parts.Spectrum.Nodes.Node).SortedBy(hashes)
	rows.Weights = opt.RowWeights
	kernelRows := rows
	if parts.KernelRows != nil {
		kernelRows = search.GroupedRows(prepared.Select(parts.KernelRows), parts.Kernel.Node)
		kernelRows.InTable = parts.KernelRows
	}
	return newMap(opt, parts, rows, kernelRows), nil
}
