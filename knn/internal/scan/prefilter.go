package scan

// This file rules out pairs by their first coordinates alone, which is enough for most pairs between
// distant groups. It works wholly in integers, and takes under half the time of a first segment.
//
// Let ρ be the length of a stored row u beyond its first 15 coordinates, and ρ̄ the mean of that in
// its group. The row's prefix H is those coordinates followed by ρ − ρ̄. With σ for the same of a row
// v in another group, Cauchy–Schwarz gives
//
//	u·v ≤ H(u)·H(v) + σ̄(ρ − ρ̄/2) + ρ̄(σ − σ̄/2).
//
// All prefixes of a group are rounded on one scale, H ≈ s·q, so each code in q is off by at most ½ and
//
//	H(u)·H(v) ≤ s(u)s(v)·(q(u)·q(v) + margin(u) + margin(v)),   with margin = ‖q‖₁/2 + 16/8.
//
// Every term but q(u)·q(v) belongs to one row, and so can join its base (bounds.go). Bases and
// limits are then whole multiples of 2s(u)s(v), rounded so that more pairs pass.

import (
	"math"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// hasPrefilter tells whether groups have prefixes. Rows of one narrow segment are sifted about as quickly without.
func (p *projection) hasPrefilter() bool {
	return simd.FastPrefilter() && p.segments[0].Len() >= 2*simd.PrefixCodes
}

// prefixes holds H for each row of a group, quantised on one scale.
type prefixes struct {
	scale    float64 // s
	meanRest float64 // ρ̄
	codes    []simd.Prefix
	terms    []prefixTerms
}

// prefixTerms are what a row's prefix adds to its base.
type prefixTerms struct {
	rest   float32 // ρ − ρ̄/2, rounded up
	margin int32
}

// newPrefixes returns the prefixes of a group whose rows are encoded.
func (p *projection) newPrefixes(g *group, room *[]float64) *prefixes {
	const last = simd.PrefixCodes - 1
	n, stride := len(g.rows), simd.Header+p.words(0)
	h := &prefixes{codes: make([]simd.Prefix, n), terms: make([]prefixTerms, n)}
	exact := dense.View(n, simd.PrefixCodes, search.Resize(room, n*simd.PrefixCodes))
	for i, row := range g.rounded {
		prefix := exact.Row(i)
		p.codec.Decode(prefix[:last], g.records[0][i*stride:])
		prefix[last] = math.Sqrt(max(float64(roundUp(float64(row.length2)))-dense.Dot(prefix[:last], prefix[:last]), 0))
		h.meanRest += prefix[last] / float64(n)
	}
	for i := range n {
		prefix := exact.Row(i)
		h.terms[i].rest = float32(prefix[last] - h.meanRest/2 + roundingRoom*(prefix[last]+h.meanRest))
		prefix[last] -= h.meanRest
		h.scale = max(h.scale, simd.PrefixScale(prefix))
	}
	for i := range n {
		h.terms[i].margin = int32(h.codes[i].Encode(exact.Row(i), h.scale)+1)/2 + simd.PrefixCodes/8
	}
	return h
}

// A prefilterState serves one pair of groups.
type prefilterState struct {
	lanes, rows    simd.PrefixRows
	tested, passed int // counts of rows
}

// prefilter drops the rows that their prefixes rule out, as long as that saves more than it costs for this pair of groups.
func (f *comparer) prefilter(t *blockTest) {
	const worthwhile = 0.6 // the share that pass; BenchmarkPrefilter and BenchmarkSift in package simd give the costs
	s := &f.prefilterState
	if f.rows.state.group.prefixes == nil || float64(s.passed) > worthwhile*float64(s.tested) {
		return
	}
	if s.tested == 0 {
		f.setThresholds(&s.lanes, &f.lanes, &f.rows)
		f.setThresholds(&s.rows, &f.rows, &f.lanes)
	}
	first := t.lanes.Lo
	s.tested += len(t.rows)
	t.rows = simd.Prefilter(t.rows, t.sieve.Masks, &s.rows, &f.packed.prefixes[first/block],
		(*[block]int32)(s.lanes.Limits[first:]), (*[block]int32)(s.lanes.Bases[first:]))
	s.passed += len(t.rows)
}

// setThresholds sets the integer limits and bases of one group against the other.
func (f *comparer) setThresholds(dst *simd.PrefixRows, own, other *rowBounds) {
	// Numbers are cut off, so that no sum overflows. To lower a base only lets more pairs pass, and
	// a limit or base that is cut off the other way is still so extreme that all of them do.
	const greatestBase, extreme = 1 << 27, 1 << 29
	h, against, n := own.state.group.prefixes, other.state.group.prefixes, own.len()
	perUnit := 1 / (2 * h.scale * against.scale)
	perLimit, perRest := float64(f.widen)*perUnit, 2*against.meanRest
	dst.Codes = h.codes
	limits, bases := search.Resize(&dst.Limits, n+block), search.Resize(&dst.Bases, n+block)
	for i, terms := range h.terms {
		limit := float64(own.limits[i]) * perLimit
		if !(limit < extreme) {
			limit = extreme
		}
		base := (float64(own.bases[i]) - perRest*float64(terms.rest)) * perUnit
		if !(base > -extreme) { // a row too remote to encode has the base NaN or −Inf
			base = -extreme
		}
		if base > greatestBase { // The built-in min would take longer, for its care of NaN.
			base = greatestBase
		}
		limits[i] = int32(limit) + 1
		bases[i] = int32(base) - 1 - terms.margin
	}
	for i := n; i < n+block; i++ { // Spare lanes repeat the last, as in the packed block.
		limits[i], bases[i] = limits[n-1], bases[n-1]
	}
}
