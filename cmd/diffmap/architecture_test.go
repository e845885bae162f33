package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/diffmap/diffmap/"

// flow lists the packages in the order of docs/architecture.md. A package may import only those on
// earlier lines, and those below its own folder that the list does not name.
var flow = [][]string{
	{"internal"},
	{"engine/notice", "engine/internal/vec", "engine/internal/cutoff", "engine/internal/number"},
	{"knn/points", "lanczos", "engine/internal/budget", "engine/internal/dates", "engine/internal/lookup"},
	{"engine/internal/grid", "engine/internal/moments"},
	{"engine/internal/variance"},
	{"engine/table"},
	{"engine/files", "engine/prepare", "engine/shapes", "engine/geo"},
	{"knn", "engine/internal/input", "engine/drivers"},
	{"engine/internal/picture"},
	{"engine/internal/search"},
	{"engine/internal/kernel"},
	{"engine/internal/spectrum"},
	{"engine/internal/diagnose", "engine/internal/landmark"},
	{"engine/internal/model"},
	{"engine/internal/shard"},
	{"engine"},
	{"engine/analysis", "engine/scan", "engine/internal/view"},
	{"engine/explain"},
	{"engine/figure", "engine/report"},
	{"cmd", "bench"},
}

// stageOf returns the longest entry of flow that holds a package, and its line.
func stageOf(pkg string) (entry string, line int) {
	for i, entries := range flow {
		for _, e := range entries {
			if (pkg == e || strings.HasPrefix(pkg, e+"/") && e != "engine") && len(e) > len(entry) {
				entry, line = e, i
			}
		}
	}
	return entry, line
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestImportsGoOneWay(t *testing.T) {
	for listed := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")) {
		paths := strings.Fields(listed)
		pkg := strings.TrimPrefix(paths[0], module)
		entry, line := stageOf(pkg)
		if entry == "" {
			t.Errorf("%s has no place in the flow", pkg)
			continue
		}
		for _, path := range paths[1:] {
			imported, ours := strings.CutPrefix(path, module)
			other, otherLine := stageOf(imported)
			standsAlone := !strings.HasPrefix(pkg, "engine") && line < len(flow)-1
			if ours && (other != entry && otherLine >= line || standsAlone && strings.HasPrefix(imported, "engine")) {
				t.Errorf("%s imports %s, against the flow", pkg, imported)
			}
		}
	}
}

func TestTheEngineLinksNoFormatsOrPlots(t *testing.T) {
	unwanted := []string{"parquet", "excelize", "gonum.org/v1/plot", "cobra", "engine/files"}
	for path := range strings.Lines(goList(t, "-deps", module+"engine")) {
		if slices.ContainsFunc(unwanted, func(part string) bool { return strings.Contains(path, part) }) {
			t.Errorf("engine links %s", path)
		}
	}
}
