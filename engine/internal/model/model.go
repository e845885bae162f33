// Package model is the saved form of a map, which docs/models.md describes. Every format version
// that was once released must keep opening.
package model

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/diffmap/diffmap/engine/drivers"
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/landmark"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/hook"
)

// Format names the file's kind and its newest version.
var Format = bundle.Format{Name: "diffmap model", Version: 3}

// recipes saves and restores recipes, which is no part of the public API of package prepare.
var recipes = hook.Recipes.(interface {
	Encode(*prepare.Recipe, bundle.Arrays) (json.RawMessage, error)
	Restore(context.Context, json.RawMessage, bundle.Arrays, *table.Table, prepare.Options) (*prepare.Recipe, error)
})

// A Model is what the stages of a fit returned. The prepared points are not saved, since the recipe
// makes them again.
type Model struct {
	Table       *table.Table    // nil for a given graph
	Labels      []table.Label   // of given distances
	RowWeights  []float64       // as they were given; nil if there are none
	Recipe      *prepare.Recipe // nil without a table
	Kernel      *kernel.Kernel
	Spectrum    *spectrum.Spectrum // always of all rows
	Share       float64            // N as a share of the rows; 0 if it is a plain number
	Estimate    *landmark.Estimate // nil unless Kernel is that of landmarks
	KernelRows  []int32            // the rows that Kernel has: landmarks, or those of positive weight; nil if it has all
	Diagnostics diagnose.Diagnostics
	Drivers     []drivers.Driver
	Notices     notice.List // those of the fit, without the table's and the recipe's

	// FixedNeighbors, if not 0, is the N that the options of an older format imply without naming it.
	FixedNeighbors int
}

// A header is all of a model that is not a large array.
type header struct {
	Options     any                  `json:"options"`
	Rule        kernel.Rule          `json:"rule"`
	Recipe      json.RawMessage      `json:"recipe,omitempty"`
	Table       *tableHeader         `json:"table,omitempty"`
	Labels      []table.Label        `json:"labels,omitempty"`
	Bridges     []kernel.Bridge      `json:"bridges,omitempty"`
	Share       float64              `json:"share,omitempty"`
	Stranded    [2]int               `json:"stranded_pieces"` // of all rows, and of the kernel
	Estimate    *landmark.Estimate   `json:"landmarks,omitempty"`
	Contrasts   [2]int               `json:"contrasts"`
	Diagnostics diagnose.Diagnostics `json:"diagnostics"`
	Notices     notice.List          `json:"notices,omitempty"`
	Drivers     []drivers.Driver     `json:"drivers,omitempty"`
	Products    int                  `json:"products"`

	format1
}

// Write writes a model, with the options of its fit as JSON.
func Write(ctx context.Context, w io.Writer, m *Model, options any) error {
	k, s := m.Kernel, m.Spectrum
	h := header{
		Options: options, Rule: k.Rule, Bridges: k.Bridges, Contrasts: s.Contrasts,
		Diagnostics: m.Diagnostics, Drivers: m.Drivers, Notices: m.Notices, Products: s.Products, Labels: m.Labels, Share: m.Share, Estimate: m.Estimate,
		Stranded: [2]int{s.Nodes.PieceCount() - s.Nodes.MappedPieces, k.PieceCount() - k.MappedPieces},
	}
	arrays := bundle.Arrays{
		"node":          bundle.Vector(s.Nodes.Node),
		"psi":           {Shape: []int{len(s.Psi), len(s.Nodes.Degree)}, Data: slices.Concat(s.Psi...)},
		"gaps":          bundle.Vector(s.Gaps),
		"residuals":     bundle.Vector(s.Residuals),
		"piece":         bundle.Vector(s.Nodes.Piece),
		"kernel_start":  bundle.Offsets(k.Graph.Start),
		"kernel_index":  bundle.Vector(k.Graph.Index),
		"kernel_weight": bundle.Vector(k.Graph.Weight),
		"kernel_loop":   bundle.Vector(k.Graph.Loop),
	}
	if m.KernelRows != nil {
		arrays["degree"] = bundle.Vector(s.Nodes.Degree)
		arrays["landmark_row"] = bundle.Vector(m.KernelRows)
		arrays["landmark_node"] = bundle.Vector(k.Node)
		arrays["landmark_piece"] = bundle.Vector(k.Piece)
		if k.RowWeights != nil {
			arrays["landmark_row_weight"] = bundle.Vector(k.RowWeights)
		}
	}
	for name, values := range map[string][]float64{"density": k.Density, "node_reach2": k.Reach2, "row_weight": m.RowWeights} {
		if values != nil {
			arrays[name] = bundle.Vector(values)
		}
	}
	if m.Table != nil {
		var err error
		if h.Table, err = encodeTable(ctx, m.Table, arrays, k.Threads); err != nil {
			return err
		}
		if h.Recipe, err = recipes.Encode(m.Recipe, arrays); err != nil {
			return err
		}
	}
	return Format.Write(ctx, w, h, arrays)
}
