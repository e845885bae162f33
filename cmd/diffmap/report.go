package main

// This file writes the command lines that a report shows.

import (
	"os"
	"regexp"
	"strings"

	"github.com/diffmap/diffmap/internal/words"
)

// explainArguments returns those with which explain compares rows of the same table: the saved model
// if there is one, or else the input with the options that read and prepare it.
func (j *job) explainArguments() []string {
	if j.model != "" {
		return []string{"explain", j.model}
	}
	args := append([]string{"explain", j.views.input}, j.typedIn(j.groups.reading, j.groups.features, j.groups.graph)...)
	if labels := j.views.ground.Labels(); labels != nil && !isModel(j.views.input) {
		args = append(args, "--labels", strings.Join(labels, ","))
	}
	return args
}

// optionAndValue splits an argument such as --join=x.csv or -ox.csv.
var optionAndValue = regexp.MustCompile(`(?s)^(--[a-z-]+=|-[a-zA-Z]=?)?(.*)$`)

// commandLine returns the command as a shell would take it. A page gets passed on, and folders tell
// of people and projects, so each file has only its name.
func commandLine(args []string) string {
	line := []string{"diffmap"}
	for _, arg := range args {
		parts := optionAndValue.FindStringSubmatch(arg)
		line = append(line, words.ShellWord(parts[1]+withoutFolder(parts[2])))
	}
	return strings.Join(line, " ")
}

// withoutFolder drops the longest start of a text that is a folder. Other slashes, as in km/h, stay.
func withoutFolder(text string) string {
	for end := len(text) - 2; end >= 0; end-- {
		if os.IsPathSeparator(text[end]) && isFolder(text[:end+1]) {
			return text[end+1:]
		}
	}
	return text
}
