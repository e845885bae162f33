package model

// This file brings models of older formats up to date, so that no other code asks for a version.

import (
	"cmp"
	"errors"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// format1 has the fields that only format 1 has in its header.
type format1 struct {
	CountsCopies *bool `json:"counts_copies,omitempty"`
	sentences
}

// sentences are notices as format 1 has them.
type sentences struct {
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (s sentences) notices() (list notice.List) {
	for k, text := range slices.Concat(s.Notes, s.Warnings) {
		level := notice.Note
		if k >= len(s.Notes) {
			level = notice.Warning
		}
		list = append(list, &notice.Notice{Code: notice.Code(level), Level: level, Text: text})
	}
	return list
}

// migrate rewrites the header of an older format in today's terms. Under a global ε, format 1 took its N
// as given, also where it had chosen it; migrate returns that N, or else 0.
func (h *header) migrate() (fixedNeighbors int) {
	h.Rule.FarRemoteness = cmp.Or(h.Rule.FarRemoteness, kernel.LargestRemoteness) // Formats 1 and 2 had that bound for all data.
	if h.CountsCopies == nil {
		return 0
	}
	h.Notices = slices.Concat(h.Notices, h.notices())
	if *h.CountsCopies {
		h.Rule.CopyPower = 1
	}
	if h.Rule.Epsilon > 0 {
		return h.Rule.Neighbors
	}
	return 0
}

// migrateToNodes gives a kernel the squared reaches of formats 1 and 2, if there are any. Those formats
// number the reaches and the ends of bridges by distinct row, in the order of first occurrence.
func migrateToNodes(k *kernel.Kernel, reach2 []float64) error {
	if reach2 == nil {
		return nil
	}
	if len(reach2) != len(k.Copies) || !vec.All(reach2, isReach) {
		return errors.New("the reaches do not match the nodes")
	}
	k.Reach2 = make([]float64, len(reach2))
	nodeOf, _ := vec.Encode(k.Node)
	for distinct, node := range nodeOf {
		k.Reach2[node] = reach2[distinct]
	}
	for i, b := range k.Bridges {
		k.Bridges[i].I, k.Bridges[i].J = nodeOf[b.I], nodeOf[b.J]
	}
	return nil
}
