// Package dates writes dates as text, and reads those that tables hold, so that they can be put in order.
package dates

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/diffmap/diffmap/engine/internal/vec"
)

// dateLayouts are the ways in which tables write dates, in the notation of package time. A clock
// time may follow each. Days and months may have one digit or two.
var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2/1/2006", "1/2/2006", "2/1/06", "1/2/06", "2-1-2006", "1-2-2006",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "02Jan2006", "Jan 2, 2006", "January 2, 2006",
	"2006-1", "2006/1", "2006M1", "1/2006", "Jan 2006", "January 2006", "Jan-2006", "Jan-06",
}

var clockLayouts = []string{"", " 15:04", " 15:04:05", "T15:04:05", "T15:04:05Z07:00", " 15:04:05Z07:00", " 3:04 PM", " 3:04:05 PM"}

// Format writes a date, with the time of day unless that is midnight.
func Format(t time.Time) string {
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

// Times returns dates as days since 1970, with NaN for an empty text. It returns nil unless all the
// others are dates, written in one way. If both 2/1/2020 and 1/2/2020 could be meant, it takes the
// reading whose dates are spread more evenly, since the wrong one bunches them at the start of years
// or months.
func Times(texts []string) []float64 {
	var best []float64
	for _, layout := range dateLayouts {
		days := parseDays(texts, layout)
		if days != nil && (best == nil || longestPause(days) < longestPause(best)) {
			best = days
		}
	}
	return best
}

func parseDays(texts []string, layout string) []float64 {
	var days []float64
	for _, text := range texts {
		day, ok := parseDay(strings.TrimSpace(text), layout)
		if !ok {
			return nil
		}
		days = append(days, day)
	}
	if !slices.ContainsFunc(days, vec.Finite) {
		return nil
	}
	return days
}

func parseDay(text, layout string) (day float64, ok bool) {
	if text == "" {
		return math.NaN(), true
	}
	for _, clock := range clockLayouts {
		if date, err := time.Parse(layout+clock, text); err == nil {
			return float64(date.Unix()) / (24 * time.Hour).Seconds(), true
		}
	}
	return 0, false
}

// longestPause returns the longest step between dates, as a share of their whole span.
func longestPause(days []float64) float64 {
	days = slices.DeleteFunc(slices.Sorted(slices.Values(days)), math.IsNaN)
	longest := 0.0
	for i := 1; i < len(days); i++ {
		longest = max(longest, days[i]-days[i-1])
	}
	return longest / (days[len(days)-1] - days[0])
}
