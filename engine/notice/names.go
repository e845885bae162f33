package notice

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
)

// An option's neutral name is its flag without the dashes. In Go it is a field of some package's
// Options, in camel case, and in Python a parameter in snake case. The exceptions follow.
var (
	// goOwners lists the options that are no fields of engine.Options, by what holds them.
	goOwners = map[string][]string{
		"Prepare": {"per", "per-except", "apply", "clip", "categories", "levels", "scale", "weights", "whiten", "metric", "periodic", "within"},
		"files.Options": {
			"codebook", "columns", "decimal", "delimiter", "drop", "encoding", "header", "join", "labels", "max-missing", "missing", "names", "on",
			"pivot", "pivot-key", "sheet", "transpose", "where",
		},
		"explain.Options": {"against", "by", "group", "like", "resample", "top", "unit"},
		"figure.Options":  {"axes", "limits", "mark", "paths", "places", "size"},
		"geo.Options":     {"location", "shapes", "shapes-key"},
		"scan.Options":    {"without"},
	}

	goNames = map[string]string{
		"pca":           "Prepare.PCA",
		"na":            "files.Options.NA",
		"color":         "figure.Options.Colors",
		"try-neighbors": "scan.Options.Neighbors",
		"try-epsilon":   "scan.Options.Epsilons",
		"graph":         "FitGraph",
		"distances":     "FitDistances",
		"shard":         "WriteShard",
		// These are arguments of functions.
		"branches":    "the number of branches",
		"classes":     "the column of classes",
		"clusters":    "the number of clusters",
		"independent": "the number of directions",
		"predict":     "the column to predict",
		"root":        "the root",
		"steps":       "the number of steps",
		"tips":        "the tips",
	}

	// goSettings holds the mentions whose value is not written in Go as it is typed.
	goSettings = map[string]string{
		"landmarks all":   "Options.Landmarks = AllLandmarks",
		"neighbors all":   "Options.Neighbors = AllNeighbors",
		"clusters auto":   "analysis.Auto clusters",
		"epsilon nearest": "Options.Bandwidth = NearestBandwidth",
		"missing mean":    "Prepare.Fill = Mean",
	}

	pythonNames = map[string]string{
		"components":  "n_components",
		"neighbors":   "n_neighbors",
		"threads":     "n_jobs",
		"row-weights": "sample_weight",
	}
)

func goName(option string) string {
	name := "Options."
	for owner, options := range goOwners {
		if slices.Contains(options, option) {
			name = owner + "."
		}
	}
	for word := range strings.FieldsFuncSeq(option, func(r rune) bool { return r == '-' }) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return cmp.Or(goNames[option], name)
}

// goSetting writes an option with a value as a Go program sets it.
func goSetting(option, value string) string {
	name := goName(option)
	if option == "neighbors" && strings.HasSuffix(value, "%") {
		name = "Options.Share"
	}
	return cmp.Or(goSettings[option+" "+value], name+" = "+literal(value))
}

func pythonName(option string) string {
	return cmp.Or(pythonNames[option], strings.ReplaceAll(option, "-", "_"))
}

// listOptions are those whose value is a line of CSV on the command line, and a list in Python.
var listOptions = []string{"categories", "columns", "drop", "labels", "na", "per-except"}

// pythonValue rewrites a value that is quoted for a shell, or is a list, as Python takes it.
func pythonValue(option, value string) string {
	text, isQuoted := strings.CutPrefix(value, "'")
	if isQuoted {
		text = strings.ReplaceAll(strings.TrimSuffix(text, "'"), `'\''`, "'")
	}
	items, err := csv.NewReader(strings.NewReader(text)).Read()
	switch {
	case err == nil && slices.Contains(listOptions, option):
		for k, item := range items {
			items[k] = strconv.Quote(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case isQuoted:
		return strconv.Quote(text)
	}
	return literal(value)
}
