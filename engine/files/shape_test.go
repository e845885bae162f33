package files_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/table"
)

// saved returns the path of a new file with the given content.
func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "other.csv")
	must(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func TestJoin(t *testing.T) {
	on := func(key string, contents ...string) files.Options {
		opt := files.Options{On: strings.Fields(key)}
		for _, content := range contents {
			opt.Join = append(opt.Join, saved(t, content))
		}
		return opt
	}
	const codes = "k,x\n01001,1\n12002,2\n12003,3\n"
	partial, chosen, latin := on("town", "town,z\nCole,9\nDale,5\nAby,7\n"), on("town", "town,z,w\nCole,9,1\nAby,7,2\nBree,8,3\n"), on("n", "n,land\nK\xf6ln,D\n")
	partial.Missing = "drop-rows"
	chosen.Columns, chosen.Labels, chosen.Where = []string{"x", "4"}, []string{"w"}, []string{"z>7"}
	latin.Encoding = "latin1"
	check(t, []readCase{
		{name: "another order", content: clean, opt: on("town", "z;town\n9,5;Cole\n7;Aby\n8;Bree\n"), want: cleanRead + " z[7 8 9.5]"},
		{name: "two files, of words too", content: clean, opt: on("town town=name", "town,z\nAby,7\nBree,8\nCole,9\n", "name,land\nCole,S\nBree,N\nAby,N\n"),
			want: "town{Aby|Bree|Cole} land{N|N|S} x[1.5 -2 3] y[1200 30 4] z[7 8 9]"},
		{name: "options name its columns", content: clean, opt: chosen, want: "town{Bree|Cole} w{3|1} x[-2 3] z[8 9]"},
		{name: "unmatched", content: clean, opt: partial, want: "town{Aby|Cole} x[1.5 3] y[1200 4] z[7 9]", note: `lacks the key of 1 of the 3 rows, whose cells from there are missing: "Bree"`},
		{name: "unused", content: clean, opt: partial, want: "town{Aby|Cole} x[1.5 3] y[1200 4] z[7 9]", note: `1 row of other.csv, whose keys no row here has: "Dale"`},
		{name: "unmatched, and no policy", content: clean, opt: on("town", "town,z\nAby,7\n"), want: `error: "Bree" and "Cole"`},
		{name: "doubled", content: clean, opt: on("town", "town,z\nAby,7\nBree,1\nAby,8\n"), want: `error: "Aby" (line 2 and line 4)`},
		{name: "no match", content: clean, opt: on("town", "town,z\nA,7\n"), want: "error: no key is found"},
		{name: "no key", content: clean, opt: on("", "town,z\nAby,7\n"), want: "error: --on town"},
		{name: "zeros lost", content: codes, opt: on("k", "k,z\n12003.0,9\n1001,7\n12002,8\n"), want: "k{01001|12002|12003} x[1 2 3] z[7 8 9]"},
		{name: "long keys", content: "k,x\n9007199254740993,1\n9007199254740992,2\n", opt: on("k", "k,z\n9007199254740992,8\n9007199254740993,7\n"),
			want: "k{9007199254740993|9007199254740992} x[1 2] z[7 8]"},
		{name: "two columns, many to one", content: "c,year,x\nA,1990,1\nA,1991,2\nA,1991,3\n", opt: on("c,year=y", "y,c,z\n1991,A,8\n1990,A,7\n1990,B,0\n"),
			want: "c{A|A|A} year{1990|1991|1991} x[1 2 3] z[7 8 8]"},
		{name: "names taken", content: clean, opt: on("town", "town,x,y\nAby,1.5,5\nBree,-2,6\nCole,3,7\n"), want: cleanRead + " y_2[5 6 7]", note: `"y_2"`},
		{name: "encoding", content: "n,a\nK\xf6ln,1\n", opt: latin, want: "n{Köln} land{D} a[1]"},
	})
}

func TestPivot(t *testing.T) {
	const long = ",code,land,what,unit,v,flag\n0,A,Au,rent,EUR,5,\n1,B,Bo,rent,EUR,6,e\n2,B,Bo,rooms,n,2.5,\n3,A,Au,rooms,n,1.5,\n"
	const groups = "land,sex,what,v\nA,all,x,1\nA,all,y,2\nA,f,x,3\nB,all,x,4\nB,all,y,5\nB,f,x,6\n"
	const doubt = "p,q,what,v\nA,k,x,1\nA,m,y,2\nB,m,x,3\nB,k,y,4\n"
	check(t, []readCase{
		{name: "plain", content: long, opt: files.Options{Pivot: "what=v", Drop: []string{"flag"}}, want: "code{A|B} land{Au|Bo} rent[5 6] rooms[1.5 2.5]", note: `2 rows by "code"`},
		{name: "conditions before and after", content: groups, opt: files.Options{Pivot: "what=v", Where: []string{"sex=all", "y>2"}}, want: "land{B} sex{all} x[4] y[5]"},
		{name: "a key of two", content: groups, opt: files.Options{Pivot: "what=v", Missing: "zero"}, want: "land{A|A|B|B} sex{all|f|all|f} x[1 3 4 6] y[2 0 5 0]"},
		{name: "numbers as key and names", content: "unit,wave,v\n7,1,1.5\n7,2,2\n9,2,4\n9,1,3\n", opt: files.Options{Pivot: "wave=v"}, want: "unit{7|9} 1[1.5 3] 2[2 4]"},
		{name: "a doubt", content: doubt, opt: files.Options{Pivot: "what=v"}, want: "error: --pivot-key p (2 rows) or --pivot-key q (2 rows)"},
		{name: "settled", content: doubt, opt: files.Options{Pivot: "what=v", PivotKey: []string{"q"}}, want: "q{k|m} x[1 3] y[4 2]"},
		{name: "doubled", content: groups + "A,f,x,7\n", opt: files.Options{Pivot: "what=v"}, want: "error: line 4 and line 8 both have"},
		{name: "a word among the values", content: groups + "A,f,y,secret\n", opt: files.Options{Pivot: "what=v", Missing: "zero"}, want: `error: "secret" is not a number`},
		{name: "a word in the first line", content: "k,n,v\nA,x,1a\nA,y,2\nB,x,3\nB,y,4\n", opt: files.Options{Pivot: "n=v"}, want: `error: "1a" is not a number`},
		{name: "a name spelt in two ways", content: "k,n,v\nA,x,1\nA,y,2\nB,X,3\nB,y,4\n", opt: files.Options{Pivot: "n=v"}, want: `error: 2 missing cells`},
		{name: "too large", content: generate("k,what,v", 4000, func(i int) string { return fmt.Sprintf("k%d,w%d,1", i/2, (i+1)/2) }),
			opt: files.Options{Pivot: "what=v", MaxMemory: 1 << 24}, want: "error: 2000 rows of 2002 columns"},
		{name: "half given", content: long, opt: files.Options{Pivot: "what"}, want: "error: --pivot"},
	})
	lines := generate("Country,Indicator,Value", 60, func(i int) string { return fmt.Sprintf("c%d,v%d,%s", i/3, i%3, measures(i)[:5]) })
	screen(t, []screenCase{
		{name: "found", content: lines, features: "stop", says: []string{"20 rows", "--pivot Indicator=Value", "--columns Value"}},
		{name: "by times", content: generate("person,timepoint,signal", 60, func(i int) string { return fmt.Sprintf("p%d,%d,%s", i%12, i/12, measures(i)[:5]) }),
			features: "stop", says: []string{"--pivot timepoint=signal"}},
		{name: "meant", content: lines, opt: files.Options{Columns: []string{"Value"}}, features: "Value"},
		{name: "groups of measurements", content: generate("sex,town,height", 60, func(i int) string { return fmt.Sprintf("s%d,t%d,%s", i%2, i%5, measures(i)[:5]) }), features: "height"},
	})
}

// A matrix that is written long and shuffled, or the other way round, comes back as it was.
func TestReshapingRestoresTheMatrix(t *testing.T) {
	const rows, width = 150, 70
	random := rand.New(rand.NewPCG(7, 8))
	x := mat.NewDense(rows, width, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	order := random.Perm(rows * width)
	long := generate("row,name,v", rows*width, func(k int) string {
		i, j := order[k]/width, order[k]%width
		return fmt.Sprintf("r%d,v%d,%v", i, j, x.At(i, j))
	})
	header := []string{"row"}
	for i := range rows {
		header = append(header, fmt.Sprint("r", i))
	}
	turned := generate(strings.Join(header, ","), width, func(j int) string {
		return fmt.Sprint("v", j, ",", strings.Join(strings.Fields(strings.Trim(fmt.Sprint(mat.Col(nil, j, x)), "[]")), ","))
	})
	for content, opt := range map[string]files.Options{long: {Pivot: "name=v"}, turned: {Transpose: true}} {
		read, err := files.ReadFrom(t.Context(), strings.NewReader(content), opt)
		must(t, err)
		if r, c := read.Dims(); r != rows || c != width {
			t.Fatalf("%+v: got %d × %d", opt, r, c)
		}
		for k, row := range read.Labels[0].Text {
			for n, name := range read.Names {
				var i, j int
				_, err := fmt.Sscanf(row+name, "r%dv%d", &i, &j)
				if err != nil || read.At(k, n) != x.At(i, j) {
					t.Fatalf("%+v: %s of %s differs", opt, name, row)
				}
			}
		}
	}
}

func TestTranspose(t *testing.T) {
	turn := files.Options{Transpose: true}
	check(t, []readCase{
		{name: "names", content: "town,Aby,Bree,Cole\nx,1.5,-2,3\ny,1200,30,4\n\nSource: us\n", opt: turn, want: cleanRead},
		{name: "a second label", content: "kind,gene,c1,c2\nRNA,g1,1,2\nRNA,g2,3,4\n", opt: turn, want: "gene{c1|c2} g1[1 2] g2[3 4]", note: `left out "kind"`},
		{name: "a row of words", content: "n,A,B\nx,1,2\ny,3,4\nland,N,S\n", opt: turn, want: "n{A|B} land{N|S} x[1 2] y[3 4]"},
		{name: "options follow", content: "n,A,B,C\nx,1,2,5\ny,3,,6\nz,0,0,0\n", opt: files.Options{Transpose: true, Drop: []string{"z"}, Missing: "drop-rows"}, want: "n{A|C} x[1 5] y[3 6]"},
		{name: "no names", content: "5,2,3\n4,1,6\n", opt: turn, want: "column1[5 2 3] column2[4 1 6]"},
		{name: "an array", content: array(t, []uint8{1, 2, 3, 4, 5, 6}, 2, 3), opt: turn, want: "1[1 2 3] 2[4 5 6]"},
		{name: "a named array", content: array(t, []uint8{1, 2, 3, 4}, 2, 2), opt: files.Options{Names: saved(t, "year\r\nb\r\n")}, want: "year[1 3] b[2 4]"},
		{name: "too few names", content: array(t, []uint8{1, 2, 3, 4}, 2, 2), opt: files.Options{Names: saved(t, "a")}, want: "error: 1 name for 2 columns"},
		{name: "declared in an array", content: array(t, []uint8{1, 255, 3, 4}, 2, 2), opt: files.Options{NA: []string{"255"}, Missing: "zero"}, want: "1[1 3] 2[0 4]"},
	})
}

func TestCodebook(t *testing.T) {
	path := saved(t, "Variables of 2024\n\ntopic,name,tag,question,n\nSize,X,q_1,How wide it is,1\nSize,y,q_2,\"How long, in m\",2\nAge,z,q_3,Unused,3\n")
	for suffix, want := range map[string]string{"": "map[x:How wide it is y:How long, in m]", ":topic+3": "map[x:Size: q_1 y:Size: q_2]"} {
		read, err := files.ReadFrom(t.Context(), strings.NewReader(clean), files.Options{Codebook: path + suffix})
		must(t, err)
		if got := fmt.Sprint(read.Descriptions); got != want {
			t.Errorf("%q: got %s", suffix, got)
		}
	}
	check(t, []readCase{
		{name: "no header", content: clean, opt: files.Options{Codebook: saved(t, "x\twidth\ny\tlength\n")}, want: cleanRead, note: "Described 2 of the 3"},
		{name: "another table's", content: clean, opt: files.Options{Codebook: saved(t, "a,b\nu,v\n")}, want: "error: no column of other.csv holds the names"},
		{name: "no such text", content: clean, opt: files.Options{Codebook: path + ":questoin"}, want: `error: the nearest is "question"`},
	})
}

func TestMemoryAndFileAgree(t *testing.T) {
	x := mat.NewDense(4, 3, []float64{11, 1.5, -9, 12, 2.5, 7, 15, 3.5, math.NaN(), 19, 4.5, 8})
	before := fmt.Sprint(x)
	memory := &table.Table{Matrix: x, Names: []string{"area_id", "a", "b"}, Labels: []table.Label{{Name: "n", Text: []string{"A", "B", "C", "D"}}}}
	other := &table.Table{Matrix: mat.NewDense(4, 1, []float64{4, 3, 2, 1}), Names: []string{"z"}, Labels: []table.Label{{Name: "n", Text: []string{"D", "C", "B", "A"}}}}
	got := render(table.Screen(t.Context(), memory, table.Options{NA: []string{"-9"}, Missing: "drop-rows"}, table.Join{Table: other, On: "n"}))
	want := render(files.ReadFrom(t.Context(), strings.NewReader("area_id,a,b,n\n11,1.5,-9,A\n12,2.5,7,B\n15,3.5,,C\n19,4.5,8,D\n"),
		files.Options{NA: []string{"-9"}, Missing: "drop-rows", Join: []string{saved(t, "n,z\nD,4\nC,3\nB,2\nA,1\n")}, On: []string{"n"}}))
	if got != want || got != "area_id{12|19} n{B|D} a[2.5 4.5] b[7 8] z[2 4]" || fmt.Sprint(x) != before {
		t.Errorf("from memory %s, from a file %s; the caller's matrix is now %v", got, want, x)
	}
}

func TestAnnotateKeepsTheFeatures(t *testing.T) {
	read, err := files.ReadFrom(t.Context(), strings.NewReader(clean), files.Options{})
	must(t, err)
	opt := files.Options{Join: []string{saved(t, "town,lon\nCole,9.5\nAby,7\n")}, On: []string{"town"}, Codebook: saved(t, "x,Width\ny,Length\n")}
	annotated, err := files.Annotate(t.Context(), read, opt)
	if got := render(annotated, err); got != "town{Aby|Bree|Cole} lon{7||9.5} x[1.5 -2 3] y[1200 30 4]" {
		t.Fatalf("got %s", got)
	}
	if annotated.Labels[1].Values[2] != 9.5 || annotated.Describe("y") != "Length" || annotated.Notices.Find(table.Unmatched) == nil || len(read.Labels) != 1 {
		t.Errorf("got %+v from %+v", annotated, read)
	}
}

func FuzzShape(f *testing.F) {
	f.Add([]byte("k,n,v\nA,x,1 e\nA,y,(2)\nB,x,-99\nB,y,4\n"), uint16(0))
	f.Add([]byte("k\tn\tv\n\"a\\\"\"\tyes\tno\nb\tno\tno\n"), uint16(77))
	f.Fuzz(func(t *testing.T, content []byte, choice uint16) {
		next := func(values ...string) string {
			value := values[int(choice)%len(values)]
			choice /= uint16(len(values))
			return value
		}
		path := saved(t, string(content))
		opt := files.Options{
			Pivot: next("", "2=3"), Transpose: next("", "yes") != "", NA: strings.Fields(next("", "1 x", "2=4")), Missing: next("zero", "", "drop-rows"),
			Codebook: next("", path), Join: strings.Fields(next("", path)),
			Needs: table.Needs{Categories: strings.Fields(next("", "", "*", "2"))},
		}
		if len(opt.Join) > 0 {
			opt.On = []string{"1"}
		}
		if next("", "yes") != "" {
			opt.Levels = [][]string{{"no", "yes"}}
		}
		if len(opt.Categories) == 0 {
			opt.Categories = nil
			checkSound(t, content, opt)
		}
		_, errRead := files.Read(t.Context(), path, opt)
		if _, err := files.Inspect(t.Context(), path, opt); errRead == nil && err != nil {
			t.Errorf("it is read, but not inspected: %v", err)
		}
	})
}

func TestATableHasItsNoticesAsSentences(t *testing.T) {
	got, err := files.Read(t.Context(), saved(t, "Title\nname,a,b\nAby,1,2\nBree,3,\nCory,5,7\n"), files.Options{Missing: "drop-rows"})
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Notes) != 1 || !strings.HasPrefix(got.Notes[0], "Skipped line 1") || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "Bree") {
		t.Errorf("the notes are %q, and the warnings %q", got.Notes, got.Warnings)
	}
}
