package main

import (
	"strings"
	"testing"
)

func TestExplainReadsTheTableAsTheReportDid(t *testing.T) {
	for typed, want := range map[string]string{
		"cluster t.csv --per people -k30 -opark.csv --scale=standard --whiten --report r.html --color a": "explain t.csv --per people --neighbors 30 --scale standard --whiten",
		"embed t.csv --per people --model m.dmap --report r.html":                                        "explain m.dmap",
		"embed m.dmap --join u.csv --on key --report r.html":                                             "explain m.dmap --join u.csv --on key",
	} {
		j, args := new(job), strings.Fields(typed)
		flags := command{use: "embed FILE", groups: append(j.ownOptions("", nil), j.fitOptions()...)}.build(j).Flags()
		if err := flags.Parse(args); err != nil {
			t.Fatal(err)
		}
		j.noteTyped(flags, args)
		j.views.input = args[1]
		if got := strings.Join(j.explainArguments(), " "); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
