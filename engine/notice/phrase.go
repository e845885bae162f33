package notice

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Phrase is text in which the mentions of options are marked, so that it can be worded for any
// caller. It keeps its marks when it is an argument of another format.
type Phrase string

// The marks are code points that Unicode sets aside for a program's own use, so that a brace in a
// user's text stays a brace.
const (
	openMark  = "\ufdd0"
	closeMark = "\ufdd1"
)

var (
	marks   = strings.NewReplacer("{", openMark, "}", closeMark)
	mention = regexp.MustCompile("(?s)" + openMark + "([a-z-]+) ?(.*?)" + closeMark)
)

// Phrasef is fmt.Sprintf for a format in which braces mention an option, alone or with a value:
// "{alpha} needs {epsilon %g}".
func Phrasef(format string, args ...any) Phrase {
	return Phrase(fmt.Sprintf(marks.Replace(format), args...))
}

// For returns the phrase with its options spelt as the caller types them.
func (p Phrase) For(caller Caller) string {
	return mention.ReplaceAllStringFunc(string(p), func(marked string) string {
		parts := mention.FindStringSubmatch(marked)
		return caller.spell(parts[1], parts[2])
	})
}

// options returns the names of the options that the phrase mentions, each once.
func (p Phrase) options() []string {
	var names []string
	for _, parts := range mention.FindAllStringSubmatch(string(p), -1) {
		if !slices.Contains(names, parts[1]) {
			names = append(names, parts[1])
		}
	}
	return names
}

// A Caller is a way to use diffmap, with its own spelling of the options.
type Caller string

// The callers.
const (
	Go          Caller = "go"      // Prepare.Scale = "standard"
	CommandLine Caller = "command" // --scale standard
	Python      Caller = "python"  // scale="standard"
)

// spell writes an option, and its value unless that is empty.
func (c Caller) spell(option, value string) string {
	switch {
	case c == CommandLine:
		return strings.TrimSuffix("--"+option+" "+value, " ")
	case c == Python && value == "":
		return pythonName(option)
	case c == Python:
		return pythonName(option) + "=" + pythonValue(option, value)
	case value == "":
		return goName(option)
	}
	return goSetting(option, value)
}

// literal writes a value as Go and Python take it: a percentage as a share, and a word in quotes.
// Numbers, placeholders such as NUMBER and quoted text stay as they are.
func literal(value string) string {
	if number, isPercentage := strings.CutSuffix(value, "%"); isPercentage {
		if percent, err := strconv.ParseFloat(number, 64); err == nil {
			return fmt.Sprintf("%.3g", percent/100)
		}
	}
	if value != "" && 'a' <= value[0] && value[0] <= 'z' {
		return strconv.Quote(value)
	}
	return value
}
