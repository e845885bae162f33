package knn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/internal/search"
)

const (
	candidateBytes = 24 // what a scan holds for each entry meanwhile
	spillBytes     = 48 // an entry beyond the usual, which is gathered and copied

	// Ties may lengthen the lists tieFactor times, and by tieEntries more.
	tieFactor  = 32
	tieEntries = 1 << 24

	sampleQueries = 64 // enough to find what concerns a few percent of the rows
)

// ErrOutOfRange is wrapped by the error for a number that is not finite, or too large to be squared.
var ErrOutOfRange = search.ErrOutOfRange

// A TooLargeError says that the result would exceed Options.MaxBytes, or that ties make it
// absurdly larger than K suggests.
type TooLargeError struct {
	Bytes int64 // an estimate of what is needed
	Ties  bool  // ties are the cause
}

func (e *TooLargeError) Error() string {
	size := words.Size(e.Bytes)
	if e.Ties {
		return "knn: so many rows are equally far apart that the ties would need about " + size +
			"; add columns that tell the rows apart, or use fewer rows"
	}
	return "knn: the neighbours would need about " + size + "; lower K or the radius, or raise MaxBytes"
}

// endless tells whether ties have made absurdly more entries than were asked for.
func endless(entries int64, asked float64) bool { return float64(entries) > tieFactor*asked+tieEntries }

// afford returns an error if the lists of a request may not have so many entries.
func (ix *Index) afford(r *search.Request, entries int64) error {
	rule, queries := &r.Rule, int64(r.Queries.Len())
	asked := float64(queries) * float64(min(rule.K, rule.Rows))
	tied := rule.K > 0 && rule.Reach2 == nil && float64(entries) > 2*asked // most entries are ties
	usual, usualBytes := queries*int64(usualLength(rule)), float64(pages.EntryBytes)
	if ix.opt.Method == Scan && !rule.WantsAll() {
		usualBytes += candidateBytes
	}
	bytes := int64(min(float64(usual)*usualBytes+float64(max(entries-usual, 0))*spillBytes, math.MaxInt64/2))
	if tied && endless(entries, asked) || ix.opt.MaxBytes > 0 && bytes > ix.opt.MaxBytes {
		return &TooLargeError{Bytes: bytes, Ties: tied}
	}
	return nil
}

// findAffordably lets find answer a request, and stops it once afford refuses the entries that it holds.
func findAffordably(ctx context.Context, r *search.Request, find func(context.Context, *search.Request) error, afford func(entries int64) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.Hold = func(entries int64) {
		if err := afford(entries); err != nil {
			stop(err)
		}
	}
	err := find(ctx, r)
	return cmp.Or(context.Cause(ctx), err)
}

// foresee refuses a request whose lists, judged by a sample of its queries, are too long.
func (ix *Index) foresee(ctx context.Context, r *search.Request) error {
	queries, rows := int64(r.Queries.Len()), int64(r.Rule.Rows)
	if err := ix.afford(r, queries*int64(usualLength(&r.Rule))); err != nil {
		return err
	}
	if queries <= sampleQueries || ix.afford(r, queries*rows) == nil {
		return nil
	}
	// One odd row, such as an outlier to which all others tie, does not speak for the rest.
	judge := func(entries, oddest int64) error { return ix.afford(r, (entries-oddest)*queries/(sampleQueries-1)) }
	sample := search.NewRequest(r.Table, search.Sample(r.Queries, sampleQueries), r.Rule, r.Threads)
	var lengths [sampleQueries]int64
	sample.Deliver = func(_, query int, list search.List) { lengths[query] = int64(len(list.Neighbors)) }
	judgeHalf := func(entries int64) error { return judge(entries/2, rows) } // not all candidates will stay
	if err := findAffordably(ctx, sample, ix.find, judgeHalf); err != nil {
		return err
	}
	var entries int64
	for _, length := range lengths {
		entries += length
	}
	return judge(entries, slices.Max(lengths[:]))
}
