package scan

// This file recommends a setting, by the rule of automatic N: the narrowest one, unless a wider one has
// a clearly better picture and does not cut across the folds of the data.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// Breaks reports whether a global ε is no larger than one at which some map broke up.
func (r *Result) Breaks(epsilon float64) bool {
	best := r.Settings[r.Recommendation.Setting]
	return slices.ContainsFunc(r.Settings, func(s Setting) bool {
		return s.Verdict == Broken && s.Epsilon >= epsilon && s.Neighbors >= best.Neighbors
	})
}

// best returns the index of the setting to recommend.
func (s *scanner) best() int {
	best := 0
	for i, wider := range s.Settings {
		if s.prefers(wider, s.Settings[best]) {
			best = i
		}
	}
	return best
}

// prefers reports whether a setting is to replace a narrower one.
func (s *scanner) prefers(wider, narrower Setting) bool {
	if a, b := s.faults(wider), s.faults(narrower); a != b {
		return a < b
	}
	if s.opt.Map.Alpha != 0 { // More neighbours give better rates, and a larger ε worse ones.
		return wider.Neighbors > narrower.Neighbors && wider.Epsilon == 0
	}
	return wider.picture.Beats(narrower.picture)
}

// faults has a bit for each thing that counts against a setting whatever its picture, the gravest highest.
// A global ε is among them, since only the local bandwidth cannot cut an outlier off.
func (s *scanner) faults(x Setting) (faults int) {
	lacksRates, tooNarrow := s.opt.Map.Alpha != 0 && x.summary.Rates == nil, x.Neighbors > 0 && x.Neighbors < engine.FirstNeighbors
	for bit, has := range []bool{tooNarrow, x.Epsilon > 0, lacksRates, x.CutsAcross, x.Verdict == Failed} {
		if has {
			faults |= 1 << bit
		}
	}
	return faults
}

func (s *scanner) recommend() Recommendation {
	at := s.best()
	best := s.Settings[at]
	var options []string
	if best.Share > 0 {
		options = append(options, string(notice.Phrasef("{neighbors %s}", words.Percent(best.Share))))
	} else if best.Neighbors > 0 {
		options = append(options, string(notice.Phrasef("{neighbors %d}", best.Neighbors)))
	}
	if best.Epsilon > 0 {
		options = append(options, string(notice.Phrasef("{epsilon %g}", best.Epsilon)))
	} else if best.Neighbors == 0 && s.opt.Map.Radius > 0 {
		options = append(options, string(notice.Phrasef("{radius %g}", s.opt.Map.Radius)))
	}
	return Recommendation{Setting: at, Options: notice.Phrase(strings.Join(options, " ")).For(notice.CommandLine), Reason: strings.Join(s.reasons(best), " ")}
}

func (s *scanner) reasons(best Setting) []string {
	word := func(format string, args ...any) string { return notice.Phrasef(format, args...).For(s.opt.Caller) }
	reasons := []string{fmt.Sprintf("Its picture score is %.2f, and the PCA's is %.2f. No wider setting that keeps to the folds of the data is clearly better.", best.Score, s.PCAScore)}
	if s.opt.Map.Alpha != 0 {
		reasons = []string{word("Under {alpha}, the setting serves the rates and not the picture.")}
	}
	switch {
	case best.Verdict == Broken && s.opt.Map.Alpha != 0 && best.Epsilon > 0:
		reasons = append(reasons, word("It is flawed: %s. Leave out {epsilon} and {try-epsilon}, so that the bandwidth follows the density.", best.Problem))
	case best.Verdict == Broken:
		reasons = append(reasons, word("It is flawed: %s. Try a larger N or ε, or leave outlying rows out with {where}.", best.Problem))
	case best.summary.Epsilon == engine.LocalBandwidth:
		reasons = append(reasons, word("Its ε is local: each row gets its own from its neighbours, so give no {epsilon}."))
	}
	if best.NextNeighbors != nil {
		reasons = append(reasons, fmt.Sprintf("The next larger N changes it by %.0f%%.", 100**best.NextNeighbors))
	}
	if at := slices.IndexFunc(s.Settings, func(x Setting) bool { return x.Verdict == Pieces }); at >= 0 {
		reasons = append(reasons, fmt.Sprintf("At %s %s, which may be clusters.", s.Settings[at].Name(), s.Settings[at].Problem))
	}
	return reasons
}
