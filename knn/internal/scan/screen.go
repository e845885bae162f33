package scan

// Most pairs between distant groups are ruled out by their first coordinates alone. The screen does
// that wholly in integers, which takes a fraction of the time of a first segment in the sieve.
//
// Let ρ be the length of a stored row u beyond its first 15 coordinates, and ρ̄ the mean of that in
// its group. The row's head H is those coordinates followed by ρ − ρ̄. With σ for the same of a row
// v in another group, Cauchy–Schwarz gives
//
//	u·v ≤ H(u)·H(v) + σ̄(ρ − ρ̄/2) + ρ̄(σ − σ̄/2).
//
// All heads of a group are rounded on one scale, H ≈ s·q, so each code in q is off by at most ½ and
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

// screens tells whether groups have heads. Rows of one narrow segment are sifted about as quickly.
func (p *projection) screens() bool { return simd.FastPrefilter() && p.segments[0].Len() >= 2*simd.PrefixCodes }

// heads holds the heads of a group's rows.
type heads struct {
	scale    float64 // s
	meanRest float64 // ρ̄
	codes    []simd.Prefix
	terms    []headTerms
}

// headTerms are what a row's head adds to its base.
type headTerms struct {
	rest   float32 // ρ − ρ̄/2, rounded up
	margin int32
}

// newHeads returns the heads of a group whose rows are encoded.
func (p *projection) newHeads(g *group, room *[]float64) *heads {
	const last = simd.PrefixCodes - 1
	n, stride := len(g.rows), simd.Header+p.words(0)
	h := &heads{codes: make([]simd.Prefix, n), terms: make([]headTerms, n)}
	exact := dense.View(n, simd.PrefixCodes, search.Resize(room, n*simd.PrefixCodes))
	for i, row := range g.rounded {
		head := exact.Row(i)
		p.codec.Decode(head[:last], g.records[0][i*stride:])
		head[last] = math.Sqrt(max(float64(roundUp(float64(row.length2)))-dense.Dot(head[:last], head[:last]), 0))
		h.meanRest += head[last] / float64(n)
	}
	for i := range n {
		head := exact.Row(i)
		h.terms[i].rest = float32(head[last] - h.meanRest/2 + roundingRoom*(head[last]+h.meanRest))
		head[last] -= h.meanRest
		h.scale = max(h.scale, simd.PrefixScale(head))
	}
	for i := range n {
		h.terms[i].margin = int32(h.codes[i].Encode(exact.Row(i), h.scale)+1)/2 + simd.PrefixCodes/8
	}
	return h
}

// A screening is the state of the screen in one meeting.
type screening struct {
	lanes, rows      simd.PrefixRows
	screened, passed int // counts of rows
}

// screen drops the rows that their heads rule out, as long as that repays its cost in this meeting.
func (f *pairFilter) screen(t *blockTest) {
	const worthwhile = 0.6 // the share that pass; BenchmarkScreen and BenchmarkSift in package simd give the costs
	s := &f.screening
	if f.rows.party.group.heads == nil || float64(s.passed) > worthwhile*float64(s.screened) {
		return
	}
	if s.screened == 0 {
		f.setThresholds(&s.lanes, &f.lanes, &f.rows)
		f.setThresholds(&s.rows, &f.rows, &f.lanes)
	}
	first := t.lanes.Lo
	s.screened += len(t.rows)
	t.rows = simd.Prefilter(t.rows, t.sieve.Masks, &s.rows, &f.panels.heads[first/block],
		(*[block]int32)(s.lanes.Limits[first:]), (*[block]int32)(s.lanes.Bases[first:]))
	s.passed += len(t.rows)
}

// setThresholds sets the integer limits and bases of one side of a meeting. The kernel adds shift
// to each code of the other side, which the bases undo.
func (f *pairFilter) setThresholds(dst *simd.PrefixRows, own, other *rowBounds) {
	// Numbers are cut off, so that no sum overflows. To lower a base only lets more pairs pass, and
	// a limit or base that is cut off the other way is still so extreme that all of them do.
	const greatestBase, extreme = 1 << 27, 1 << 29
	h, against, n := own.party.group.heads, other.party.group.heads, own.len()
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
	for i := n; i < n+block; i++ { // Spare lanes repeat the last, as in the panel.
		limits[i], bases[i] = limits[n-1], bases[n-1]
	}
}
