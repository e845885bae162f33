package lookup_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/diffmap/diffmap/engine/internal/lookup"
)

func TestMatch(t *testing.T) {
	names := []string{"name", "Age", "age [a/b]", "1990", "2000", "x-y", "Größe"}
	for pattern, want := range map[string]string{
		"AGE": "[1]", "age*": "[1 2]", "*[a/b]": "[2]", "gr??e": "[6]", "2": "[1]", "1990": "[3]", "x-y": "[5]",
		"2-4": "[1 2 3]", "1990-2000": "[3 4]", "name:age": "[0 1]", "6-": "[5 6]", "2000:x-y": "[4 5]",
		"agee": `nearest is "Age"`, "8": "from 1 to 7", "4-2": "no column", "z*": "no column",
	} {
		if got, err := lookup.Match(names, []string{pattern, pattern}); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s: got %v, %v; want %s", pattern, got, err, want)
		}
	}
	if j, err := lookup.Find([]string{"ab", "AB"}, "AB"); j != 1 || err != nil {
		t.Errorf("an exact name gave %d, %v", j, err)
	}
	if _, err := lookup.Find([]string{"ab", "AB"}, "Ab"); err == nil {
		t.Error("an ambiguous name was found")
	}
}

func ExampleMatch() {
	fmt.Println(lookup.Match([]string{"town", "age_0", "age_18", "income"}, []string{"Income", "age_*"}))
	// Output: [3 1 2] <nil>
}
