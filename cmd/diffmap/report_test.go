package main

import (
	"strings"
	"testing"
)

func TestExplainReadsTheTableAsTheReportDid(t *testing.T) {
	for typed, want := range map[string]string{
		"cluster t.csv --clusters 3 --per people -k30 -opark.csv --scale=standard --report r.html --color a": "explain t.csv --per=people --neighbors=30 --scale=standard",
		"embed t.csv --per people --model m.dmap --report r.html":                                            "explain m.dmap",
		"embed m.dmap --join u.csv --on key --report r.html":                                                 "explain m.dmap --join=u.csv --on=key",
	} {
		args := strings.Fields(typed)
		if got := strings.Join((&views{input: args[1]}).explainArguments(args), " "); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
