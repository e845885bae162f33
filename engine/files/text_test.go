package files_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// render prints labels in braces and features in brackets, or the error.
func render(t *table.Table, err error) string {
	if err != nil {
		return "error: " + notice.Word(err, notice.CommandLine)
	}
	var columns []string
	for _, label := range t.Labels {
		columns = append(columns, label.Name+"{"+strings.Join(label.Text, "|")+"}")
	}
	for j, name := range t.FeatureNames() {
		columns = append(columns, name+fmt.Sprint(mat.Col(nil, j, filled(t))))
	}
	return strings.Join(columns, " ")
}

// filled returns the features with the missing cells filled as the table asks of a recipe.
func filled(t *table.Table) *mat.Dense {
	x := mat.DenseCopyOf(t)
	rows, width := x.Dims()
	for j := 0; j < width && t.Fill != ""; j++ {
		value := 0.0
		if t.Fill == "mean" {
			value = stat.Mean(slices.DeleteFunc(mat.Col(nil, j, x), math.IsNaN), nil)
		}
		for i := range rows {
			if math.IsNaN(x.At(i, j)) {
				x.Set(i, j, value)
			}
		}
	}
	return x
}

// like asks for new rows with the given features, if there are any.
func like(features ...string) table.Needs {
	if len(features) == 0 {
		return table.Needs{}
	}
	return table.Needs{Like: &table.Table{Matrix: mat.NewDense(1, len(features), nil), Names: features}}
}

// A readCase wants a rendered table, or "error: " and a part of the message.
type readCase struct {
	name, content string
	opt           files.Options
	want, note    string
}

func check(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		read, err := files.ReadFrom(t.Context(), strings.NewReader(c.content), c.opt)
		part, wantsError := strings.CutPrefix(c.want, "error: ")
		if got := render(read, err); got != c.want && (!wantsError || err == nil || !strings.Contains(got, part)) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		} else if err == nil && !strings.Contains(fmt.Sprint(read.Notices.For(notice.CommandLine)), c.note) {
			t.Errorf("%s: no %q in %q", c.name, c.note, read.Notices)
		}
	}
}

const (
	clean     = "town,x,y\nAby,1.5,1200\nBree,-2,30\nCole,3,4\n"
	cleanRead = "town{Aby|Bree|Cole} x[1.5 -2 3] y[1200 30 4]"
)

func TestSavedAnotherWay(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for name, content := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": utf16, "no last line end": strings.TrimSpace(clean),
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"bars":             strings.ReplaceAll(clean, ",", " | "),
		"trailing commas":  strings.ReplaceAll(clean, "\n", ",,\n") + ",,,,\n",
		"offset":           ",,,\n," + strings.ReplaceAll(clean, "\n", "\n,"),
		"blanks":           "town   x    y\n Aby  1.5 1200 \nBree \t-2   30\n\"Cole\"  3 4  ",
		"quotes":           `"town","x","y"` + "\n" + `"Aby","1.5","1,200"` + "\n" + `"Bree", "-2" ,"30"` + "\n" + `"Cole","3","4"`,
		"German":           "sep=;\ntown;x;y\nAby;1,5;1.200\nBree;-2;30\nCole;3;4\n",
		"French":           "town\tx\ty\nAby\t1,5\t1\u202f200\nBree\t−2\t30\nCole\t3\t4\n",
		"quoted comma":     "town,x,y\nAby,\"1,5\",1200\nBree,-2,30\nCole,3,4\n",
		"symbols":          "town,x,y\nAby,1.5%,$1200\nBree,-2%,$30\nCole,3%,$4\n",
		"title and footer": "Towns, by size\nYear,2020\n\n" + clean + "\nSource: a survey\nwhich, alas, is, quite, old\n",
		"comments":         "# of 3 towns, 2020\n#\ntown,x,y\nAby,1.5,1200\n# Dale,1,2\n\n  \nBree,-2,30\n#checked\nCole,3,4\n",
		"groups and units": ",size,\ntown,x,y\n,km,people\nAby,1.5,1200\nBree,-2,30\nCole,3,4\n",
		"header repeated":  "town,x,y\nAby,1.5,1200\ntown,x,y\nBree,-2,30\nSouth\nCole,3,4\n",
		"NumPy's header":   "# town x y\nAby 1.5e+00 1.2e3\nBree -2 30\nCole 3 4\n",
		"total":            clean + "Total,2.5,1234\n",
	} {
		check(t, []readCase{{name: name, content: content, want: cleanRead}})
	}
}

func TestHeaders(t *testing.T) {
	check(t, []readCase{
		{name: "none", content: "1,2,3\n1,1,0\n5,0,4\n", want: "column1[1 1 5] column2[2 1 0] column3[3 0 4]", note: "no header"},
		{name: "none, with labels", content: "a 7 2\nb 3 4\n", want: "column1{a|b} column2[7 3] column3[2 4]"},
		{name: "none, one column", content: "0\n1\n2\n", want: "column1[0 1 2]"},
		{name: "none, under a title", content: "My data\n5.5,2\n3,4\n", want: "column1[5.5 3] column2[2 4]", note: "line 1, above"},
		{name: "none, with a gap first", content: "7,,\n4,5,2\n7,1,9\n", want: "error: 2 missing cells"},
		{name: "under column numbers and a gap", content: "No.,1,2\n\ntown,a,b\nAby,7,2\nBree,3,9\n", want: "town{Aby|Bree} a[7 3] b[2 9]"},
		{name: "x alone", content: "x\n0\n1\n", want: "x[0 1]"},
		{name: "counting data", content: "x,y,z\n1,2,3\n1,1,0\n", want: "x[1 1] y[2 1] z[3 0]"},
		{name: "year-like data", content: "a,b\n1900,2000\n5,7\n8,9\n", want: "a[1900 5 8] b[2000 7 9]"},
		{name: "pandas index", content: ",x,y\n0,1,2\n1,3,4\n", want: "column1{0|1} x[1 3] y[2 4]"},
		{name: "pandas index, twice", content: ",Unnamed: 0,x\n0,0,2\n1,1,4\n", want: "column1{0|1} Unnamed: 0{0|1} x[2 4]"},
		{name: "pandas numbers", content: ",0,1\n0,7,2\n1,3,4\n", want: "column1{0|1} 0[7 3] 1[2 4]"},
		{name: "pandas without index", content: "0,1,2\n0.5,7,2\n1,3.5,4\n", want: "0[0.5 1] 1[7 3.5] 2[2 4]", note: "names from line 1"},
		{name: "R write.csv", content: "\"\",\"a\"\n\"1\",5\n\"2\",6\n", want: "column1{1|2} a[5 6]"},
		{name: "R write.table", content: "\"a\" \"b\"\n\"1\" 5 7\n\"2\" 6 8\n", want: "column1{1|2} a[5 6] b[7 8]"},
		{name: "years", content: "land,1990,2000\nA,5,7\nB,9,8\n", want: "land{A|B} 1990[5 9] 2000[7 8]"},
		{name: "years after id", content: "id,1990,2000\n1,5,7\n2,9,8\n", want: "id{1|2} 1990[5 9] 2000[7 8]"},
		{name: "years under a group", content: ";in;in\n;1990;2000\nA;5;7\nB;9;8\n", want: "column1{A|B} 1990[5 9] 2000[7 8]"},
		{name: "years over groups", content: "town,2019,2019,2020,2020\n,m,w,m,w\nA,1,7,3,4\nB,5,2,9,8\n", want: "town{A|B} 2019 m[1 5] 2019 w[7 2] 2020 m[3 9] 2020 w[4 8]"},
		{name: "wavelengths", content: "401,403,408,410,420,425,431,440\n1,3,2,4,5,6,7,8\n", want: "401[1] 403[3] 408[2] 410[4] 420[5] 425[6] 431[7] 440[8]"},
		{name: "ambiguous", content: "n,10,20,30\na,5,1,7\nb,2,9,8\n", want: "error: --header 1 or --header none"},
		{name: "identifiers", content: ",5,17,3\nA,0.5,1,7\nB,2,9,0.8\n", want: "column1{A|B} 5[0.5 2] 17[1 9] 3[7 0.8]"},
		{name: "identifiers, or data", content: "n,5,17,3\nA,0.5,1,7\nB,2,9,0.8\n", want: "error: --header 1"},
		{name: "years over year-like data", content: "n,2019,2020\nA,2001,1999\nB,5,7\n", want: "n{A|B} 2019[2001 5] 2020[1999 7]"},
		{name: "said to be names", content: "n,10,20,30\na,5,1,7\n", opt: files.Options{Header: "1"}, want: "n{a} 10[5] 20[1] 30[7]"},
		{name: "said to be data", content: "0,1\n5,7\n", opt: files.Options{Header: "none"}, want: "column1[0 5] column2[1 7]"},
		{name: "said to be two lines", content: "T\nm,m\n1,1\n5,7\n", opt: files.Options{Header: "2-3"}, want: "m 1[5] m 1_2[7]"},
		{name: "beyond the end", content: clean, opt: files.Options{Header: "9"}, want: "error: --header 9"},
		{name: "alone", content: "a,b\n", want: "error: no rows of numbers"},
		{name: "empty", content: "\n", want: "error: empty"},
	})
}

func TestNothingIsMisread(t *testing.T) {
	check(t, []readCase{
		{name: "ambiguous point", content: "a;b\n20.282;5\n950;6\n", want: `error: line 2, column "a": 20.282 could be 20.282 (--decimal point) or 20282`},
		{name: "ambiguous comma", content: "a,b\n\"20,282\",5\n950,6\n", want: "error: --decimal"},
		{name: "settled by option", content: "a;b\n20.282;5\n950;6\n", opt: files.Options{Decimal: "comma"}, want: "a[20282 950] b[5 6]"},
		{name: "not settled by a label", content: "id;a\n1.1;20.282\n1.2;950\n", opt: files.Options{Labels: []string{"id"}}, want: "error: --decimal"},
		{name: "point between commas", content: "a,b\n20.282,5\n", want: "a[20.282] b[5]"},
		{name: "both marks", content: "a;b\n1.5;2,5\n2.5;3,5\n4.5;7,5\n", want: `error: column "b": "2,5" is not a number with the decimal mark "."`},
		{name: "decimal commas between commas", content: "n,a,b\nA,1,5,3\nB,2,5,4\n", want: "error: line 2: it has 4 cells"},
		{name: "one column of decimal commas", content: "a\n1,5\n2,25\n", want: "error: --decimal"},
		{name: "the same, declared", content: "a\n1,5\n2,25\n", opt: files.Options{Decimal: ","}, want: "a[1.5 2.25]"},
		{name: "stray word", content: "a,b\n1,2\n3,four\n5,6\n", want: `error: line 3, column "b": "four" is not a number`},
		{name: "stray word, one column", content: "a\n1\ntwo\n3\n", want: "error: line 3"},
		{name: "mostly one word", content: "a,b\n1,no\n2,no\n3,no\n4,7\n5,8\n", want: `error: "no" is not a number`},
		{name: "units", content: "a,b\n1,2 kg\n3,4 kg\n", want: `error: the unit "kg"`},
		{name: "numbered answers", content: "a,b\n1,1. Male\n3,1. Male\n", want: "b{1. Male|1. Male} a[1 3]"},
		{name: "mixed symbols", content: "a,b\n1,0.5\n3,40%\n", want: "error: write them alike"},
		{name: "gap between blanks", content: "a b c\n1 2 3\n4 6\n7 9 8\n", want: "error: line 3: it has 2 cells"},
		{name: "cut short", content: "a,b,c\n1,2,3\n4,5", want: `error: line 3, column "c"`},
		{name: "open quote", content: "n,a\nA,1\n\"B,2\nC,3\n", want: "error: line 3: a quote"},
		{name: "quote that swallows rows", content: "n,a\nA,1\n\"B,2\nC,3\n\"D\",4\n", want: "error: line 3: a quote"},
		{name: "Latin-1", content: "n,a\nK\xf6ln,1\n", want: "error: line 2: byte 0xF6 is not UTF-8"},
		{name: "Latin-1, declared", content: "n,a\nK\xf6ln,1\n", opt: files.Options{Encoding: "latin1"}, want: "n{Köln} a[1]"},
		{name: "dated footer", content: "n,a,b,c\nA,1,2,3\nB,4,6,5\n\nSource: census, 2021\n", want: "n{A|B} a[1 4] b[2 6] c[3 5]", note: "line 5"},
		{name: "old workbook", content: "\xd0\xcf\x11\xe0\xa1", want: "error: .xls"},
	})
}

func TestLabels(t *testing.T) {
	check(t, []readCase{
		{name: "codes", content: "k,ID,Year,a\nDG,1,2020,5\n01,2.50,2021,6\n10,3,,7\n11,4,2021,8\n", want: "k{DG|01|10|11} ID{1|2.50|3|4} Year{2020|2021||2021} a[5 6 7 8]"},
		{name: "a padded number is no code", content: "a\n05\n1.5\n", want: "a[5 1.5]"},
		{name: "as they came", content: "n,a\nNA,1\n#1,2\n\"a, \"\"b\"\"\nc \",3\n5\" nail,4\n1e3,5\n", want: "n{NA|#1|a, \"b\"\nc |5\" nail|1e3} a[1 2 3 4 5]"},
		{name: "dates and classes", content: "d,s,a\n31.12.1995,2C,1\n2024-01-31,4C,2\n", want: "d{31.12.1995|2024-01-31} s{2C|4C} a[1 2]"},
		{name: "numbers in labels", content: "Area 12\t1\nArea 13\t2\n", want: "column1{Area 12|Area 13} column2[1 2]"},
		{name: "asked for", content: clean, opt: files.Options{Labels: []string{"X"}, Drop: []string{"1"}}, want: "x{1.5|-2|3} y[1200 30 4]"},
		{name: "chosen", content: "n,year,a,b\nA,1990,2,no\nB,1991,3,4\n", opt: files.Options{Columns: []string{"n", "year", "a*"}}, want: "n{A|B} year[1990 1991] a[2 3]"},
		{name: "a range spares year", content: "year,a\n1990,2\n", opt: files.Options{Columns: []string{"1-2"}}, want: "year{1990} a[2]"},
		{name: "misspelt", content: clean, opt: files.Options{Drop: []string{"tawn"}}, want: `error: --drop: no column is named "tawn"; the nearest is "town"`},
		{name: "kept", content: "c,d,a\n1,,5\n,,6\nb,,7\n2,,8\n", opt: files.Options{Needs: table.Needs{Keep: []string{"c", "d"}}, Drop: []string{"c"}}, want: "c{1||b|2} d{|||} a[5 6 7 8]"},
		{name: "features", content: "b,n,z,year,a\n1,A,2,1990,03\n", opt: files.Options{Needs: like("A", "year", "b")}, want: "n{A} a[3] year[1990] b[1]"},
		{name: "a feature is absent", content: clean, opt: files.Options{Needs: like("x", "z")}, want: `error: "z"`},
		{name: "features without names", content: "4,2\n", opt: files.Options{Needs: like("a", "b", "c")}, want: "error: fitted on 3"},
		{name: "features by position", content: "A,4,2.5\nB,3,1\n", opt: files.Options{Needs: like("a", "b")}, want: "column1{A|B} a[4 3] b[2.5 1]"},
		{name: "text as divisor", content: clean, opt: files.Options{Needs: table.Needs{Divisors: []string{"town"}}}, want: `error: --per: column "town" holds text`},
		{name: "nothing left", content: clean, opt: files.Options{Labels: []string{"x", "y"}}, want: "error: no column of numbers"},
	})
}

func TestMissingAndSelectedRows(t *testing.T) {
	const gaps = "n,a,b,c,d\nA,1,2,NA,\nB,-,.,x,\nC,3,Inf,4,...\nD,5,6,8,\n"
	totals := "n,a,b\nAll,5000,9000\n" + strings.Repeat("A,5,9\nB,6,7\n", 5)
	check(t, []readCase{
		{name: "default", content: gaps, want: `error: 2 missing cells (empty, or a sign such as NA, NaN, Inf or -), first at line 2, column "c"; give --missing`},
		{name: "only choices that work", content: "a,b\n1,\n,2\n", want: "error: give --missing mean or zero"},
		{name: "rows", content: gaps, opt: files.Options{Missing: "drop-rows"}, want: "n{D} a[5] b[6] c[8]", note: "Dropped 2 rows"},
		{name: "columns", content: gaps, opt: files.Options{Missing: "drop-columns"}, want: "n{A|C|D} a[1 3 5]", note: `line 3 "B"`},
		{name: "mean", content: gaps, opt: files.Options{Missing: "mean"}, want: "n{A|C|D} a[1 3 5] b[2 4 6] c[6 4 8]", note: `no number: "d"`},
		{name: "zero", content: gaps, opt: files.Options{Missing: "zero"}, want: "n{A|C|D} a[1 3 5] b[2 0 6] c[0 4 8]", note: "line 3"},
		{name: "selected first", content: gaps, opt: files.Options{Where: []string{"a>1", "n!=c"}, Drop: []string{"n"}}, want: "a[5] b[6] c[8]", note: `--where "a>1"`},
		{name: "none selected", content: clean, opt: files.Options{Where: []string{"x>9"}}, want: "error: leaves no row"},
		{name: "totals", content: totals, opt: files.Options{Drop: []string{"n"}}, want: "a[5000 5 6 5 6 5 6 5 6 5 6] b[9000 9 7 9 7 9 7 9 7 9 7]", note: `dwarfed by 1 row: line 2 "All"`},
	})
	for _, opt := range []files.Options{{Missing: "guess"}, {Where: []string{"x"}}, {Header: "first"}, {Decimal: ";"}, {Delimiter: "::"}, {Encoding: "klingon"}} {
		if opt.Validate() == nil {
			t.Errorf("%+v is valid", opt)
		}
	}
}

// These are laid out as statistical offices do it.
func TestOfficeLayouts(t *testing.T) {
	check(t, []readCase{{
		name: "comments, column numbers and totals",
		content: "\ufeff# © Amt 2024;;;;;;\r\n#;;;;;;\r\nNr.;;1;2;3;;\r\nKey;Name;Dichte (%, roh);Lohn;Saldo;Noten;\r\n" +
			"03001;Au, Stadt;1.631,4;20.282;-4,2;;\r\n03;Land;94,7;21.000;1,0;;\r\n12002;Bach;7,0;950;–;neu;\r\n",
		opt:  files.Options{Where: []string{"key=?????"}, Missing: "zero"},
		want: "Key{03001|12002} Name{Au, Stadt|Bach} Noten{|neu} Dichte (%, roh)[1631.4 7] Lohn[20282 950] Saldo[-4.2 0]",
	}, {
		name: "titles, four header rows and a quoted footer",
		content: "Tabelle: 1-2\nWert;;;;;\n;;;Wert;Zweige;Zweige\n;;;;Liste;Liste\n;;;;Bau;Handel,Verkehr\n;;;EUR;EUR;EUR\n" +
			"2014;DG;Bund;90;80;70\n2014;02;  S\xfcd;9;8;7\n2014;03001;    Au;1;2;3\n2014;03002;    Alt;-;-;-\n2014;12002;    Bach;6;5;4\n" +
			"_____\n\"zu \"\"Wert\"\":\n2011\"\nStand: 11.03.2017 / 09:36:16\n",
		opt:  files.Options{Encoding: "latin1", Where: []string{"2=?????|02"}, Drop: []string{"1"}},
		want: "column2{02|03001|12002} column3{Süd|Au|Bach} Wert[9 1 6] Zweige Liste Bau EUR[8 2 5] Zweige Liste Handel,Verkehr EUR[7 3 4]",
	}, {
		name:    "dates as names",
		content: "Tabelle: 3\n;;Stichtag;Stichtag\n;;31.12.1995;31.12.1996\n03001;Au;87;86\n12002;Bach;24;25\n____\n© Amt, 2020\n",
		want:    "column1{03001|12002} column2{Au|Bach} 31.12.1995[87 24] 31.12.1996[86 25]",
	}, {
		name: "details above years",
		content: `"Source","Indicators",` + "\n\n" + `"Updated","2016-11-17",` + "\n\n" + `"Land","1960","1961","1962","1963",` + "\n" +
			`"Au","","","5","",` + "\n" + `"Bach","1","2","3","",` + "\n" + `"Cole","7","6","8","",` + "\n",
		opt:  files.Options{Missing: "zero"},
		want: "Land{Au|Bach|Cole} 1960[0 1 7] 1961[0 2 6] 1962[5 3 8]",
	}})
}

func TestNotesLeaveOutWhatTellsNothing(t *testing.T) {
	content := "unit,town,x,,y,z,,\nkg,Aby,1,,2,,,\nkg,Bree,3,,5,,,\nkg,Cole,4,,9,,,\n"
	read, err := files.ReadFrom(t.Context(), strings.NewReader(content), files.Options{Where: []string{"x>1"}})
	must(t, err)
	if notes := strings.Join(read.Notices.For(notice.CommandLine).Texts(notice.Note), " "); !strings.HasSuffix(notes, `line 2 "Aby 1". Skipped 2 columns with no number: "column4" and "z".`) {
		t.Errorf("the notes are %s", notes)
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{clean, "# a\r\n;x;y\r\n01;1.234,5;–\r\n2;\"3\n\";4%\r\n\r\nnote, 1", "\"a\" \"b\"\n1 2 3\n4 5 6 ", "id\t1990\t2000\n1\t2\t3\n"} {
		f.Add([]byte(seed), uint16(0))
	}
	f.Fuzz(func(t *testing.T, content []byte, choice uint16) {
		next := func(values ...string) string {
			value := values[int(choice)%len(values)]
			choice /= uint16(len(values))
			return value
		}
		opt := files.Options{
			Missing: next("zero", "", "mean", "drop-rows", "drop-columns"), Header: next("", "none", "1", "2-3"),
			Decimal: next("", ",", "."), Delimiter: next("", " ", ",", "\t"), Where: strings.Fields(next("", "1!=*a*", "2>0")),
			Labels: strings.Fields(next("", "2")), Drop: strings.Fields(next("", "1")), Needs: like(strings.Fields(next("", "y x"))...),
		}
		checkSound(t, content, opt)
	})
}
