package explain

import (
	"strings"
	"testing"

	"github.com/diffmap/diffmap/engine"
)

func TestFindingsTellTailsAndLeadingComponents(t *testing.T) {
	r := Result{Components: []Component{
		{Name: "dc1", Direction: Direction{New: true}, Variables: []Correlation{{Name: "bulk", Spearman: 0.8, Pearson: 0.4}, {Name: "tail", Spearman: 0.1, Pearson: 0.8}}},
		{Name: "dc2", Variables: []Correlation{{Name: "clear", Spearman: -0.85, Pearson: -0.8}}},
		{Name: "dc3", Variables: []Correlation{{Name: "faint", Spearman: 0.3, Pearson: 0.3}}},
	}}
	r.tell(engine.Summary{})
	found := strings.Join(r.Findings, " ")
	for part, want := range map[string]bool{"By rank, dc1 follows bulk": true, "By value, dc1 follows tail": true, "dc2 follows clear": true, "faint": false} {
		if strings.Contains(found, part) != want {
			t.Errorf("%q in %q: want %v", part, found, want)
		}
	}
}

func TestFindingsQualifyDirections(t *testing.T) {
	r := Result{Components: []Component{
		{Name: "dc1", Direction: Direction{New: true, Residual: 1}},
		{Name: "dc2", Direction: Direction{New: true, Crowded: true, Residual: 0.1}},
		{Name: "dc3", Direction: Direction{Residual: 0.6, Of: []string{"dc1", "dc2"}}},
		{Name: "dc4", Direction: Direction{Residual: 0.4, Of: []string{"dc1", "dc2"}}},
	}}
	r.tell(engine.Summary{})
	found := strings.Join(r.Findings, " ") + r.Components[2].Verdict()
	for _, part := range []string{"dc1 and dc2 are new.", "dc2 is new in effect", ". dc3 is only partly", "partly a function of dc1 and dc2"} {
		if !strings.Contains(found, part) {
			t.Errorf("%q lacks %q", found, part)
		}
	}
}
