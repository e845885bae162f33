package files_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/notice"
)

// districts returns the lines of n districts, whose keys have the given format.
func districts(n int, key string) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, key+",d%[1]d,%d,%d\n", i+1, 5+i%3, 9-i%4)
	}
	return lines.String()
}

func TestWarningOfTotalsLeavesTheRealRows(t *testing.T) {
	for name, c := range map[string]struct {
		lines, where string
		rows         int
	}{
		"nested codes": {"DG,All,80,100\n01,North,72,90\n02,City,8,10\n01003001,Ward,1,2\n" + districts(12, "01%03d"), "key=?????|02", 13},
		"no code":      {",Sum,900,900\n,Sum,800,800\n" + districts(12, "k%d"), "key!=", 12},
		"by name":      {"it's all,x,900,900\n" + districts(12, "k%d"), "key!=it?s all", 12},
		"padded codes": {districts(400, "%02d"), "", 400},
	} {
		read := func(where ...string) (rows int, suggested string) {
			table, err := files.ReadFrom(t.Context(), strings.NewReader("key,name,a,b\n"+c.lines), files.Options{Where: where})
			if err != nil {
				t.Fatal(name, err)
			}
			if found := regexp.MustCompile(`--where '(.*)'`).FindStringSubmatch(fmt.Sprint(table.Notices.For(notice.CommandLine).Texts(notice.Warning))); found != nil {
				suggested = found[1]
			}
			rows, _ = table.Dims()
			return rows, suggested
		}
		rows, where := read()
		if where != c.where {
			t.Errorf("%s: suggested %q, want %q", name, where, c.where)
		}
		if where != "" {
			rows, where = read(where)
		}
		if rows != c.rows || where != "" {
			t.Errorf("%s: %d rows and the suggestion %q are left, want %d and none", name, rows, where, c.rows)
		}
	}
}

func TestTotalIsFoundByNameAmongRates(t *testing.T) {
	countries := func(last string) string {
		return generate("country,coal,gas,a,b,c", 60, func(i int) string {
			if i == 40 {
				return last + "," + measures(i)
			}
			return fmt.Sprintf("c%d,%d.5,%d.5,%s", i, 10+i*7%31, 20+i*11%37, measures(i))
		})
	}
	const features = "coal gas a b c"
	screen(t, []screenCase{
		{name: "a sum", content: countries("World,1530,2310"), features: features, says: []string{`line 42 "World"`, "country!=*world*"}},
		{name: "left out", content: countries("World,1530,2310"), opt: files.Options{Where: []string{"country!=World"}}, features: features, says: []string{"Left out 1 row"}},
		{name: "a mean", content: countries("World,25,38"), features: features},
		{name: "a large country", content: countries("China,1530,2310"), features: features},
	})
}
