package table

// This file recognises a survey whose answers are words. Left alone they would all be labels, and
// the map would be made of whatever numbers happen to stand beside them.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

const (
	// mostAnswers is the most that a closed question offers.
	mostAnswers = 15
	// leastBattery questions with the same answers make a battery. Two may be ordinary labels, such as the
	// sexes of two partners.
	leastBattery = 3
)

// A battery is some columns that share their answers.
type battery struct {
	columns []int
	words   []string
	gaps    bool // whether some row has no answer, or one of no opinion
}

// checkAnswers stops if there is nothing but answers in words, or a battery of them that is at least
// half as large as the features. A few columns of words beside measurements are ordinary labels.
func (d *draft) checkAnswers() error {
	settled := d.opt.Like != nil || d.opt.Levels != nil || d.opt.Categories != nil || d.opt.Columns != nil
	if settled && len(d.features) > 0 {
		return nil
	}
	questions, batteries := d.findBatteries()
	batteries = slices.DeleteFunc(batteries, func(b battery) bool { return len(b.columns) < leastBattery })
	size := vec.SumOf(batteries, func(b battery) int { return len(b.columns) })
	if questions == nil || len(d.features) > 0 && 2*size < len(d.features) {
		return nil
	}
	unordered := notice.Phrasef("{categories %s}", d.columnsArgument(questions))
	ordered, ordinal := adviseLevels(batteries)
	// These options would lead to the next refusal, for the missing cells, so they settle that too.
	gaps := slices.ContainsFunc(d.features, func(j int) bool { return d.keptHoles(j) != nil })
	unordered += d.thenFill(gaps)
	ordered += d.thenFill(gaps || slices.ContainsFunc(batteries, func(b battery) bool { return b.gaps }))
	likeliest := unordered
	if 2*ordinal > len(questions) {
		likeliest = ordered
	}
	d.remedies = append(d.remedies, likeliest)
	ignore := notice.Phrase("")
	if len(d.features) > 0 {
		ignore = notice.Phrasef("; to map the %s of numbers alone, {columns %s}", words.Count(len(d.features), "column"), d.columnsArgument(d.features))
	}
	return notice.Refusef(Answers, "there are answers in words in %s, such as %q. If they have an order, give it, as in %s; if not, give %s%s",
		words.Count(len(questions), "column"), words.Shorten(d.names[questions[0]], namingWidth), ordered, unordered, ignore).About(nil, d.namesOf(questions))
}

// findBatteries returns the labels with a few answers that each come again, and groups them by their answers.
func (d *draft) findBatteries() (questions []int, batteries []battery) {
	for j, asked := range d.asked {
		// A map is compared with a column such as "class", and so must not be made from it.
		if d.reasons[j] != reasonText || asked.label || asked.tested || keyName.MatchString(snakeCase(d.names[j])) {
			continue
		}
		v := d.vocabularyOf(j, min(mostAnswers, len(d.kept)/2))
		if len(v.words) < 2 {
			continue
		}
		questions = append(questions, j)
		k := slices.IndexFunc(batteries, func(b battery) bool {
			all := len(appendNew(slices.Clone(b.words), v.words...))
			shared := len(b.words) + len(v.words) - all
			return shared >= 2 && 2*shared >= all
		})
		if k < 0 {
			k = len(batteries)
			batteries = append(batteries, battery{})
		}
		batteries[k].columns = append(batteries[k].columns, j)
		batteries[k].gaps = batteries[k].gaps || v.count < len(d.kept) || slices.ContainsFunc(v.words, noOpinion.MatchString)
		batteries[k].words = appendNew(batteries[k].words, v.words...)
	}
	return questions, batteries
}

// adviseLevels writes the scales of those batteries whose order is known, and returns how many columns these have.
func adviseLevels(batteries []battery) (advice notice.Phrase, columns int) {
	var options, refusals []string
	graded := slices.ContainsFunc(batteries, func(b battery) bool { return len(b.words) > 2 })
	for _, b := range batteries {
		if graded && len(b.words) == 2 { // beside a graded scale, questions of yes or no are mostly filters
			continue
		}
		scale := slices.DeleteFunc(slices.Clone(b.words), noOpinion.MatchString)
		slices.SortStableFunc(scale, func(a, b string) int { return cmp.Compare(strength(a), strength(b)) })
		if len(scale) < 2 || len(slices.CompactFunc(slices.Clone(scale), func(a, b string) bool { return strength(a) == strength(b) })) < len(scale) {
			continue
		}
		columns += len(b.columns)
		options = append(options, string(notice.Phrasef("{levels %s}", words.ShellWord(strings.Join(scale, "<")))))
		refusals = appendNew(refusals, vec.Filter(b.words, noOpinion.MatchString)...)
	}
	if options == nil {
		return notice.Phrasef("{levels 'low<middle<high'}"), 0
	}
	if refusals != nil {
		options = append(options, string(notice.Phrasef("{na %s}", missingArgument(refusals))))
	}
	return notice.Phrase(strings.Join(options, " ")), columns
}

// These match the English of common scales. They only order a suggestion, which the user sees.
var (
	noOpinion = regexp.MustCompile(`(?i)don.?t know|not sure|unsure|unfamiliar|refused|no (answer|opinion|response)|not applicable|n/a|prefer not|not asked`)
	neutral   = regexp.MustCompile(`(?i)^(neither|neutral|undecided|sometimes|occasionally|medium|middle|average|fair|maybe)\b`)
	negative  = regexp.MustCompile(`(?i)\b(dis\w+|un\w+|in(accurate|frequent)\w*|not|no|n|false|never|rarely|seldom|low|poor|bad|worse|oppose|negative)\b`)
	intense   = regexp.MustCompile(`(?i)\b(strongly|very|extremely|completely|totally|much|at all|always|never|excellent)\b`)
	mild      = regexp.MustCompile(`(?i)\b(somewhat|slightly|a little|tend|rather|fairly|not very|not too)\b`)
)

// strength places an answer on a scale from -3 to 3.
func strength(answer string) int {
	size := 2
	switch {
	case neutral.MatchString(answer):
		return 0
	case mild.MatchString(answer):
		size = 1
	case intense.MatchString(answer):
		size = 3
	}
	if negative.MatchString(answer) {
		return -size
	}
	return size
}
