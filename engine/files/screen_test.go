package files_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// generate writes a header and n lines.
func generate(header string, n int, line func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, line(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

// measures returns three ordinary cells for row i.
func measures(i int) string {
	return fmt.Sprintf("%.2f,%.2f,%.2f", 20+5*math.Sin(float64(i)), 40+9*math.Cos(1.7*float64(i)), 7+math.Sin(2.9*float64(i)))
}

// beside returns 200 rows with the given columns before three measures.
func beside(names string, cells func(i int) any) string {
	return generate(names+",a,b,c", 200, func(i int) string { return fmt.Sprint(cells(i), ",", measures(i)) })
}

// odd returns usual, but value in every nth row.
func odd(n int, value any, usual func(i int) any) func(int) any {
	return func(i int) any {
		if i%n == n-1 {
			return value
		}
		return usual(i)
	}
}

func item(i int) any      { return 1 + i*i%13%5 }
func scattered(i int) any { return 1000 + i*7919%1009 }

// A screenCase wants the features, or "stop", and parts of the findings. Without any, there must be none.
type screenCase struct {
	name, content string
	opt           files.Options
	features      string
	says          []string
}

func screen(t *testing.T, cases []screenCase) {
	t.Helper()
	for _, c := range cases {
		read, err := files.ReadFrom(t.Context(), strings.NewReader(c.content), c.opt)
		features, findings := "stop", render(nil, fmt.Errorf("%w", err))
		if err == nil {
			features, findings = strings.Join(read.Names, " "), fmt.Sprint(read.Notices.For(notice.CommandLine))
		}
		missed := slices.ContainsFunc(c.says, func(part string) bool { return !strings.Contains(findings, part) })
		if features != c.features || missed || c.says == nil && findings != "[]" {
			t.Errorf("%s: got %s, %s\nwant %s, %q", c.name, features, findings, c.features, c.says)
		}
	}
}

func TestKeysAreLabels(t *testing.T) {
	var cases []screenCase
	for _, name := range []string{"FIPS", "ags", "respondent_id", "RespondentID", "idno", "index", "...1", "Unnamed: 0.1", "X", "Country code", "class", "quarter"} {
		cases = append(cases, screenCase{name: name, content: beside(name, scattered), features: "a b c", says: []string{name, "Carried along"}})
	}
	screen(t, append(cases, []screenCase{
		{name: "row numbers", content: beside("n", func(i int) any { return i + 1 }), features: "a b c", says: []string{`"n"`}},
		{name: "shuffled row numbers", content: beside("ptid", func(i int) any { return i * 7 % 200 }), features: "a b c", says: []string{`"ptid"`}},
		{name: "sorted by a measurement", content: beside("price", func(i int) any { return 1001 + 3*i + i%2 }), features: "price a b c"},
		{name: "one row for each age", content: beside("age", func(i int) any { return i + 1 }), features: "age a b c"},
		{name: "survival times", content: beside("time", func(i int) any { return 1 + i*i/300 }), features: "time a b c"},
		{name: "years of follow-up", content: beside("year", func(i int) any { return float64(i%50) / 4 }), features: "year a b c"},
		{name: "years in two digits", content: beside("year", func(i int) any { return 70 + i%13 }), features: "a b c"},
		{name: "measures of code", content: beside("lines_of_code,code_churn", func(i int) any { return fmt.Sprint(scattered(i), ",", item(i)) }), features: "lines_of_code code_churn a b c"},
		{name: "pixels", content: beside("u,v", func(i int) any { return fmt.Sprint(i/20, ",", i%20) }), features: "a b c", says: []string{`"u"`, `"v"`}},
		{name: "dates", content: beside("when", func(i int) any { return 20200101 + i*7%12*100 + i%28 }), features: "a b c", says: []string{`"when"`}},
		{name: "days of the month", content: beside("Month,Day,hour", func(i int) any { return fmt.Sprint(1+i%12, ",", 1+i*7%28, ",", i*5%24) }), features: "hour a b c", says: []string{`"Day"`}},
		{name: "days of a trial", content: beside("day", func(i int) any { return 1 + i*7%28 }), features: "day a b c"},
		{name: "the weight of a sample", content: beside("sample_weight", func(i int) any { return 1.5 + float64(i%9) }), features: "sample_weight a b c"},
		{name: "chosen", content: beside("index", scattered), opt: files.Options{Columns: []string{"index", "a"}}, features: "index a"},
		{name: "a price index", content: beside("price_index", scattered), features: "price_index a b c"},
		{name: "an index with fractions", content: beside("index", func(i int) any { return float64(i*7%13) / 8 }), features: "index a b c"},
		{name: "a gene", content: beside("Id2", scattered), features: "Id2 a b c"},
		{name: "coordinates", content: beside("X,Y", func(i int) any { return fmt.Sprint(i, ",", scattered(i)) }), features: "X Y a b c"},
		{name: "a lattice", content: generate("u,v,height", 400, func(i int) string { return fmt.Sprint(i/20, ",", i%20, ",", measures(i)[:5]) }), features: "u v height"},
		{name: "one padded number", content: beside("n", odd(150, "08", func(i int) any { return 5 + i*7%40 })), features: "n a b c"},
		{name: "few padded codes", content: beside("k", odd(150, "01001", func(i int) any { return 12000 + i*7%40 })), features: "a b c"},
	}...))
}

func TestAdviceNeitherLosesValuesNorInventsMostOfAColumn(t *testing.T) {
	for want, content := range map[string]string{
		"--labels spin":   beside("spin", odd(7, "1/2", odd(11, "3/2", odd(13, "5/2", item)))),
		"--na '<1,<2,<3'": beside("lead", odd(7, "<1", odd(11, "<2", odd(13, "<3", item)))),
		"--missing mean --drop rare --max-missing 50%": generate("a,b,c,rare", 100, func(i int) string {
			return []string{"1,2,3,4", "2,,4,", "3,5,,", "4,,,", ",7,8,"}[i%5]
		}),
	} {
		found, err := files.Inspect(t.Context(), saved(t, content), files.Options{})
		must(t, err)
		if got := found.Advice[0].For(notice.CommandLine); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestScalingIsNotAdvisedForRareCounts(t *testing.T) {
	for every, advised := range map[int]int{2: 1, 20: 0} {
		content := generate("a,b", 100, func(i int) string { return fmt.Sprint(odd(every, "1,6", func(int) any { return "0,0" })(i)) })
		found, err := files.Inspect(t.Context(), saved(t, content), files.Options{})
		must(t, err)
		if len(found.Advice) != advised {
			t.Errorf("with counts in one row of %d, the advice is %q", every, found.Advice)
		}
	}
}

func TestOrderOfRowsChangesNoRole(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(beside("price,n,row,col,age,q,level", func(i int) any {
		return fmt.Sprint(500+7*i, ",", i+1, ",", i/20, ",", i%20, ",", i, ",", odd(30, 9, item)(i), ",", i/50)
	})), "\n")
	random := rand.New(rand.NewPCG(3, 4))
	for range 5 {
		found, err := files.Inspect(t.Context(), saved(t, strings.Join(lines, "\n")), files.Options{})
		must(t, err)
		var roles []table.Role
		for _, column := range found.Columns[:7] {
			roles = append(roles, column.Role)
		}
		const want = "[feature label label label feature feature feature] [q]"
		if got := fmt.Sprint(roles, found.Findings.Find(table.MissingCodes).Columns); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		random.Shuffle(len(lines)-1, func(a, b int) { lines[a+1], lines[b+1] = lines[b+1], lines[a+1] })
	}
}

func TestPanelIsNotLong(t *testing.T) {
	lines := func(header string) string {
		return generate(header, 200, func(i int) string { return fmt.Sprintf("firm %c,%d,%s", 'a'+i/20, 1990+i%20, measures(i)) })
	}
	screen(t, []screenCase{
		{name: "three measures", content: lines("firm,year,invest,value,capital"), features: "invest value capital"},
		{name: "bounds of indicators", content: lines("indicator,year,LowerCI,value,upper95"), features: "stop", says: []string{"--pivot indicator=value"}},
	})
}

func TestIndicatorsAreKnownByTheirUnits(t *testing.T) {
	content := generate("area,year,what,unit,value", 240, func(i int) string {
		return fmt.Sprintf("a%d,%d,w%d,u%d,%s", i/24, 2000+i%4, i/4%6, i/4%6/2, measures(i)[:5])
	})
	coded := generate("AREA,AREA_NAME,AREA_ORDER,SERIES,SERIES_NAME,SERIES_ORDER,TYPE,COUNT,OFFSET,OBS_VALUE", 60, func(i int) string {
		return fmt.Sprintf("%d,a%[2]d,%[2]d,%d,s%[4]d,%[4]d,499,60,%d,%v", 900+i/3, i/3, 70+i%3, i%3, i, scattered(i))
	})
	screen(t, []screenCase{
		{name: "units", content: content, features: "stop", says: []string{"--pivot what=value"}},
		{name: "codes and sort orders", content: coded, features: "stop", says: []string{"--pivot SERIES_NAME=OBS_VALUE"}},
	})
}

func TestSquareTableSuggestsDistances(t *testing.T) {
	square := func(corner int) string {
		return fmt.Sprintf("town,A,B,C,D\nA,%d,3.5,4,6\nB,3.5,0,2,5\nC,4,2,0,1\nD,6,5,1,0\n", corner)
	}
	screen(t, []screenCase{
		{name: "distances", content: square(0), features: "A B C D", says: []string{"--distances"}},
		{name: "measurements", content: square(2), features: "A B C D"},
	})
}

func TestLinesAboutTheColumnsAreNoData(t *testing.T) {
	const about = "n,a,b,c\nMonth,3,3,3\nUnit,kg,kg,t\nCount,4,4,4\nSeries,A1,A2,A3\n"
	check(t, []readCase{
		{name: "above the data", content: about + "p,1,1,1\nq,2,5,7\nr,3,6,9\ns,4,8,2\n", want: "n{p|q|r|s} a[1 2 3 4] b[1 5 6 8] c[1 7 9 2]", note: "Skipped 4 rows"},
	})
}

// A word that inspect advises for --na must be one that --na matches.
func TestAdviceForOddWordsWorks(t *testing.T) {
	for word, advice := range map[string]string{"a=b": "*=a=b", "n\x01a?": "n a?"} {
		content := beside("v", odd(50, word, scattered))
		screen(t, []screenCase{
			{name: word, content: content, features: "stop", says: []string{"--na '" + advice + "'"}},
			{name: advice, content: content, opt: files.Options{NA: []string{advice}, Missing: "mean"}, features: "v a b c"},
		})
	}
}

func TestTruthHasOneSpelling(t *testing.T) {
	read := func(content string, needs table.Needs) []string {
		got, err := files.ReadFrom(t.Context(), strings.NewReader(content), files.Options{Needs: needs})
		must(t, err)
		return got.Words["q"]
	}
	const mixed = "q,a\nTrue,1\nTRUE,2\nfalse,3\n"
	if got := read(mixed, table.Needs{Categories: []string{"q"}}); !slices.Equal(got, []string{"false", "true"}) {
		t.Errorf("the answers are %q", got)
	}
	fit := &table.Table{Names: []string{"q", "a"}, Words: map[string][]string{"q": {"False", "True"}}}
	if got := read(mixed, table.Needs{Like: fit}); !slices.Equal(got, fit.Words["q"]) {
		t.Errorf("new rows have the answers %q", got)
	}
}

func TestMissingValueCodes(t *testing.T) {
	age := func(i int) any { return 18 + i*7%60 }
	screen(t, []screenCase{
		{name: "-999", content: beside("v", odd(40, -999, scattered)), features: "stop", says: []string{`-999 far outside the other values, in 5 cells of "v", first in line 41`, "--na -999", "--na none", "--missing"}},
		{name: "one cell", content: beside("v", odd(150, "-666666666.0", scattered)), features: "stop", says: []string{"--na -666666666"}},
		{name: "round", content: beside("v", odd(9, -200, scattered)), features: "stop", says: []string{"--na -200"}},
		{name: "99 in an item", content: beside("q", odd(150, 99, item)), features: "stop", says: []string{"--na 99"}},
		{name: "8 and 9", content: beside("q", odd(30, 8, odd(17, 9, item))), features: "stop", says: []string{"--na 8,9"}},
		{name: "any form", content: beside("v", odd(9, 123456, scattered)), features: "stop", says: []string{"--na 123456"}},
		{name: "the only negative value", content: beside("v", odd(9, -55.5, scattered)), features: "stop", says: []string{"--na -55.5"}},
		{name: "-1 below a scale", content: beside("q", odd(9, -1, item)), features: "stop", says: []string{"--na -1"}},
		{name: "once in each of several columns", content: beside("u,v,w", func(i int) any {
			return fmt.Sprint(odd(120, 54321, scattered)(i), ",", odd(130, 54321, scattered)(i), ",", odd(140, 54321, scattered)(i))
		}), features: "stop", says: []string{"--na 54321"}},
		{name: "a whole scale", content: beside("q1,q2,q3,n", func(i int) any { // q2 alone would pass, and n counts up to 11
			return fmt.Sprint(odd(20, 9, item)(i), ",", odd(150, 9, func(i int) any { return 1 + i%7 })(i), ",", odd(30, 9, item)(i), ",", i*5%12)
		}), features: "stop", says: []string{"--na q1:q3=9;"}},
		{name: "a rare code beside a common one", content: beside("q", odd(150, 8, odd(9, 9, item))), features: "stop", says: []string{"--na 8,9"}},
		{name: "a batch that lies apart", content: beside("v", func(i int) any { return i%2*-40 + 18 + i*7%5 }), features: "v a b c"},
		{name: "a few rows that lie apart", content: beside("v", func(i int) any { return float64(i/195*-400+180+i%7) / 10 }), features: "v a b c"},
		{name: "-1 below scales from 1 and from 0", content: beside("q,n,change", func(i int) any {
			return fmt.Sprint(odd(9, -1, item)(i), ",", odd(9, -1, func(i int) any { return i % 11 })(i), ",", i%3-1)
		}), features: "stop", says: []string{"--na q:n=-1;"}},
		{name: "a price list", content: beside("u,v", func(i int) any {
			return fmt.Sprint([]int{9, 19, 29, 49, 99}[i%5], ",", []int{199, 299, 399, 999}[i%4])
		}), features: "u v a b c"},
		{name: "a large country in each year", content: beside("area", func(i int) any { return []int{17, 30, 31, 45, 52, 64, 70, 88, 93, 1700}[i%10] }), features: "area a b c"},
		{name: "logarithms of zero", content: beside("v", odd(3, math.Log(1e-4), scattered)), features: "v a b c"},
		{name: "true elsewhere", content: beside("q,age", func(i int) any { return fmt.Sprint(odd(30, 77, item)(i), ",", age(i)) }), features: "stop", says: []string{"--na q=77"}},
		{name: "declared", content: beside("v", odd(40, -999, scattered)), opt: files.Options{NA: []string{"-999"}, Missing: "drop-rows"}, features: "v a b c", says: []string{"Dropped 5 rows"}},
		{name: "declared for one column", content: beside("q,age", func(i int) any { return fmt.Sprint(odd(30, 77, item)(i), ",", age(i)) }),
			opt: files.Options{NA: []string{"q*=77"}, Missing: "drop-rows"}, features: "q age a b c", says: []string{"Dropped 6 rows"}},
		{name: "declared for a misspelt column", content: beside("q", item), opt: files.Options{NA: []string{"qq=7"}}, features: "stop", says: []string{`no column is named "qq"`}},
		{name: "declared for a list of columns", content: beside("q", item), opt: files.Options{NA: []string{"q", "a=7"}}, features: "stop", says: []string{`"q" is a column`}},
		{name: "one code everywhere, and one that is true elsewhere", content: beside("q,age", func(i int) any {
			return fmt.Sprint(odd(30, 77, item)(i), ",", odd(31, 9999, age)(i))
		}), features: "stop", says: []string{"--na 9999,q=77"}},
		{name: "a top bracket after a scale", content: beside("v", odd(4, 24, func(i int) any { return 1 + i%31%8 })), features: "v a b c"},
		{name: "a few negative values among signed columns", content: generate("v,s,t", 200, func(i int) string {
			return fmt.Sprint([]int{-9, -7, -6, -3, 4 + i%40}[min(i/3, 4)], ",", i*7%41-20, ",", i*11%53-30)
		}), features: "v s t"},
		{name: "real", content: beside("v", odd(40, -999, scattered)), opt: files.Options{NA: []string{"none"}}, features: "v a b c"},
		{name: "a scale to 9", content: beside("q", func(i int) any { return 1 + i*i%11%9 }), features: "q a b c"},
		{name: "a scale about 0", content: beside("q", func(i int) any { return i*i%11%7 - 3 }), features: "q a b c"},
		{name: "two values", content: beside("q", func(i int) any { return i*i%7%2*2 - 1 }), features: "q a b c"},
		{name: "one large family", content: beside("siblings", func(i int) any { return max(i%3, i/190*3, i/195*4, i/196*5, i/197*8) }), features: "siblings a b c"},
		{name: "the limit of an integer", content: beside("q", odd(150, 32767, item)), features: "stop", says: []string{"--na 32767"}},
		{name: "a batch of two values", content: beside("v", odd(7, -47, odd(6, -46, age))), features: "v a b c"},
		{name: "a tail below 0", content: beside("v", func(i int) any { return []int{-1, -1, -1, 1, 2}[min(i, 4)] + i/5*3 }), features: "v a b c"},
		{name: "countries in unlike numbers of years", content: beside("area", func(i int) any { return []int{17, 30, 31, 45, 52, 64, 70, 88, 93, 120, 1700}[i%11] }), features: "area a b c"},
		{name: "one cold day", content: beside("v", odd(150, -22.2, age)), features: "v a b c"},
		{name: "brackets", content: beside("times", odd(14, 12, odd(13, 7, func(i int) any { return i % 4 }))), features: "times a b c"},
		{name: "a few large sellers", content: beside("ratings", odd(40, 6345, odd(51, 14270, scattered))), features: "ratings a b c"},
		{name: "an old person", content: beside("age", odd(90, 99, age)), features: "age a b c"},
		{name: "an outlier", content: beside("v", odd(150, 1e6, scattered)), features: "v a b c"},
	})
}

// Counts with long tails reach 9 and 99, and add up to each other, by chance.
func TestRandomTablesPassInSilence(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		width := 2 + random.IntN(60)
		scales := make([]float64, width)
		names := make([]string, width)
		for j := range scales {
			scales[j], names[j] = math.Exp(2*random.NormFloat64()), fmt.Sprint("v", j)
		}
		content := generate(strings.Join(names, ","), 30+random.IntN(1500), func(int) string {
			cells := make([]string, width)
			for j := range cells {
				cells[j] = fmt.Sprint(math.Round(scales[j] * random.ExpFloat64()))
			}
			return strings.Join(cells, ",")
		})
		screen(t, []screenCase{{name: fmt.Sprint("seed ", seed), content: content, features: strings.Join(names, " ")}})
	}
}

func TestMarginsAreLeftOutWhereTheyAreThePattern(t *testing.T) {
	columns := func(header string) string {
		return generate(header, 50, func(i int) string {
			cells := make([]string, 1+strings.Count(header, ","))
			for j := range cells {
				cells[j] = fmt.Sprint(scattered(i + 50*j))
			}
			return strings.Join(cells, ",")
		})
	}
	cases := []screenCase{
		{name: "chosen", content: columns("rent,rent_moe,pay"), opt: files.Options{Columns: []string{"rent_moe", "pay"}}, features: "rent_moe pay"},
	}
	for header, features := range map[string]string{
		"B01_001E,B01_001M,B01_002E,B01_002M,state": "B01_001E B01_002E", "rentE,rentM": "rentE",
		"rent,rent_moe,pay,pay_se,area": "rent pay area", "Estimate!!Rent,Margin of Error!!Rent": "Estimate!!Rent",
	} {
		cases = append(cases, screenCase{name: header, content: columns(header), features: features, says: []string{"margins of error"}})
	}
	for _, header := range []string{
		"APOE,APOM,CENPE,CENPM", "Q50E,Q50M", "wind,wind_se,wind_ne", "sales,sales_se,sales_no,cost,cost_se,cost_no", "radius_mean,radius_se",
	} {
		cases = append(cases, screenCase{name: header, content: columns(header), features: strings.ReplaceAll(header, ",", " ")})
	}
	screen(t, cases)
}

func TestOddCells(t *testing.T) {
	screen(t, []screenCase{
		{name: "marks", content: beside("u,v", odd(50, `"2,500+",**`, odd(33, ".a,(X)", func(i int) any { return fmt.Sprint(scattered(i), ",", item(i)) }))),
			features: "stop", says: []string{`--na '.a,"2,500+",(X),**'`, "--missing"}},
		{name: "declared marks", content: beside("v", odd(2, "refused", odd(3, "unknown", item))), opt: files.Options{NA: []string{"Refused", "unknown"}, Missing: "mean"}, features: "v a b c"},
		{name: "below a limit", content: beside("v", func(i int) any { return []string{"<0.5", "<0.5", "<0.2", "0.7", "0.7"}[i%5] }), features: "stop", says: []string{"--na '<0.5,<0.2'"}},
	})
	check(t, []readCase{
		{name: "flags", content: "unit,geo\t2019 \t2020 \t2021 \nPC,A\t8510 b\t1.5 p\t: c\nPC,B\t7 \t2.5 p\t4 \nPC,C\t9 e\t3.5 ep\t5 e\n", opt: files.Options{Missing: "zero"},
			want: "unit,geo{PC,A|PC,B|PC,C} 2019[8510 7 9] 2020[1.5 2.5 3.5] 2021[0 4 5]", note: "7 cells without their flags"},
		{name: "a unit is no flag", content: "a,b\n1,2 s\n3,4 s\n", want: `error: the unit "s"`},
		{name: "accounting", content: "n,a,b\nA,(1.5),\"$(1,200.50)\"\nB,2,$3\nC,(4),($5)\n", want: "n{A|B|C} a[-1.5 2 -4] b[-1200.5 3 -5]", note: "4 cells in brackets"},
		{name: "numbered columns", content: "n,a,b\n(1),(2),(3)\nA,7,1\nB,2,5\n", want: "n{A|B} a[7 2] b[1 5]"},
		{name: "marks in the first row", content: "n,a,b\nA,**,**\nB,7,1\nC,2,5\n", want: "n{B|C} a[7 2] b[1 5]", note: "Skipped 1 row with no data: line 2"},
		{name: "Fortran", content: "a b\n4.1D+00 1\n2.5d-01 7\n", want: "a[4.1 0.25] b[1 7]"},
		{name: "R's escapes", content: "\"s\"\t\"a\"\n\"1\"\t\"5\\\" disk\"\t3\n\"2\"\t\"8\\\"\"\t4\n", want: `column1{1|2} s{5" disk|8"} a[3 4]`},
		{name: "R's escapes between blanks", content: "\"s\" \"a\"\n\"1\" \"a \\\"b\\\" c\" 3\n\"2\" \"5\\\" d\" 4\n", want: `column1{1|2} s{a "b" c|5" d} a[3 4]`},
		{name: "a backslash is no escape", content: "s,a\n\"C:\\\",3\n\"x\\\"\"y\",4\n", want: `s{C:\|x\"y} a[3 4]`},
		{name: "R's empty last cell", content: "\"a\"\t\"b\"\n\"1\"\t5\t7\n\"2\"\t6\t\n", opt: files.Options{Missing: "zero"}, want: "column1{1|2} a[5 6] b[7 0]"},
	})
}

func TestAnswersInWords(t *testing.T) {
	scale := []string{"Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"}
	survey := func(extra string) string {
		return generate("RespondentID,q1,q2,q3", 60, func(i int) string {
			return fmt.Sprintf("%d,%s,%s,%v", 7000+13*i, scale[i*3%5], scale[i%5], odd(20, extra, func(i int) any { return scale[i/2%5] })(i))
		})
	}
	levels := table.Needs{Levels: [][]string{scale}}
	letters := generate("kind;cap;stem", 40, func(i int) string {
		return fmt.Sprintf("%c;%c;%s", "ep"[i%2], "xbf"[i%3], []string{"none", "", "long", "long"}[i%4])
	})
	screen(t, []screenCase{
		{name: "a battery", content: survey("Agree"), features: "stop", says: []string{"--levels '" + strings.Join(scale, "<") + "'", "--categories q1:q3"}},
		{name: "no opinion", content: survey("Don't know"), features: "stop", says: []string{`Strongly agree' --na 'Don'\''t know' --missing mean`}},
		{name: "levels", content: survey("agree"), opt: files.Options{Needs: levels}, features: "q1 q2 q3", says: []string{"RespondentID"}},
		{name: "off the scale", content: survey("Pass"), opt: files.Options{Needs: levels}, features: "stop", says: []string{`"q3"`, "--na Pass --missing mean"}},
		{name: "no opinion on the scale", content: survey("Refused"), opt: files.Options{Needs: table.Needs{Levels: [][]string{append(scale[:5:5], "Refused")}}},
			features: "q1 q2 q3", says: []string{"--na Refused"}},
		{name: "no number at all", content: letters, features: "stop", says: []string{"--categories kind:stem"}},
		{name: "no header either", content: strings.SplitN(letters, "\n", 2)[1], features: "stop", says: []string{"--categories column1:column3"}},
		{name: "a number among the answers", features: "stop", says: []string{"--categories worry:age"}, content: generate("worry,kit,age", 60, func(i int) string {
			return fmt.Sprintf("%s,%s,%s", scale[i%5], scale[i%3], []string{"18 - 29", "", "30 - 44", "45 - 59", "60"}[i/2%5])
		})},
		{name: "a few labels", content: beside("sex,island", func(i int) any { return []string{"f,Au", "m,Au", "m,Bo"}[i%3] }), features: "a b c"},
	})
	opt := files.Options{Labels: []string{"kind"}, Needs: table.Needs{Categories: []string{"*"}}}
	read, err := files.ReadFrom(t.Context(), strings.NewReader(letters), opt)
	must(t, err)
	if got := fmt.Sprint(read.Words, read.At(0, 0), read.At(1, 0), read.At(1, 1), len(read.Labels)); got != "map[cap:[b f x] stem:[long none]] 2 0 NaN 3" {
		t.Errorf("got %s", got)
	}
	again, err := files.ReadFrom(t.Context(), strings.NewReader("stem,cap\nshort,x\nlong,x\n"), files.Options{Needs: table.Needs{Like: read}})
	must(t, err)
	if got := fmt.Sprint(again.Names, again.Words); got != "[cap stem] map[cap:[x] stem:[long short]]" {
		t.Errorf("new rows: got %s", got)
	}
}

func TestSubtotals(t *testing.T) {
	for _, shuffled := range []bool{true, false} {
		random := rand.New(rand.NewPCG(1, 2))
		var nation [3]int
		var lines []string
		line := func(level int, name string, counts [3]int) string {
			return fmt.Sprintf("%d,%s,%d,%d,%d,%.2f", level, name, counts[0], counts[1], counts[2], 10+random.Float64())
		}
		for s, size := range []int{12, 30, 1, 8, 19} {
			var state [3]int
			var counties []string
			for c := range size {
				county := [3]int{5000 + random.IntN(90000), 50 + random.IntN(900), 50 + random.IntN(900)}
				for j := range county {
					state[j] += county[j]
					nation[j] += county[j]
				}
				counties = append(counties, line(50, fmt.Sprintf("c%d_%d", s, c), county))
			}
			lines = append(append(lines, counties...), line(40, fmt.Sprint("s", s), state))
		}
		if shuffled {
			random.Shuffle(len(lines), func(a, b int) { lines[a], lines[b] = lines[b], lines[a] })
		}
		content := "SUMLEV,name,people,births,deaths,rate\n" + line(10, "all", nation) + "\n" + strings.Join(lines, "\n")
		screen(t, []screenCase{{name: fmt.Sprint("shuffled: ", shuffled), content: content, features: "people births deaths rate", says: []string{"--where 'SUMLEV!=10|40'"}}})
	}
}

func TestLostRowsAreReported(t *testing.T) {
	content := generate("key,land,a,b", 60, func(i int) string {
		if i/20 == 1 || i == 3 {
			return fmt.Sprintf("0%d%03d,L%[1]d,,%[3]v", i/20+1, i, item(i))
		}
		return fmt.Sprintf("0%d%03d,L%[1]d,%[3]v,%[4]v", i/20+1, i, scattered(i), item(i))
	}) + "04001,L4,,\n04002,L4,1500,2\n"
	read, err := files.ReadFrom(t.Context(), strings.NewReader(content), files.Options{Missing: "drop-rows"})
	must(t, err)
	if warnings := read.Notices.Texts(notice.Warning); len(warnings) != 1 || !strings.Contains(warnings[0], `all 20 whose "land" is one of "L2". 21 of them lack "a"`) {
		t.Errorf("the warnings are %q", warnings)
	}
	if n := read.Notices.Find(table.DroppedRows); !strings.Contains(n.Text, "04001") {
		t.Errorf("the row without data is not among %q", read.Notices)
	}
}

func TestARepeatedKeyIsNoLostGroup(t *testing.T) {
	content := generate("id,a,b", 3000, func(i int) string {
		if i < 900 {
			return fmt.Sprintf("%d,,%v", i/3, item(i))
		}
		return fmt.Sprintf("%d,%v,%v", i/3, scattered(i), item(i))
	})
	read, err := files.ReadFrom(t.Context(), strings.NewReader(content), files.Options{Missing: "drop-rows"})
	must(t, err)
	if text := read.Notices.Find(table.DroppedRows).Text; strings.Contains(text, `"id"`) {
		t.Errorf("the warning is %q", text)
	}
}

func TestCompleteSubgroupIsSuggested(t *testing.T) {
	content := beside("who,v", odd(3, "everyone,7.5", func(i int) any { return fmt.Sprint([]string{"f", "m"}[i%3], ",") }))
	screen(t, []screenCase{{name: "one of three", content: content, features: "stop", says: []string{"--where 'who=everyone', whose rows are all complete"}}})
}

func TestForeignFormatsAreNamed(t *testing.T) {
	var cases []readCase
	for name, start := range map[string]string{
		"Stata": "<stata_dta><header><release>118", "SPSS": "$FL2@(#) IBM SPSS", "HDF5": "\x89HDF\r\n\x1a\n", "Feather": "ARROW1\x00\x00\xff\xff",
		"OpenDocument": "PK\x03\x04" + strings.Repeat("\x00", 26) + "mimetypeapplication/vnd.oasis.opendocument.spreadsheet",
		"an R file":    "RDX3\nX\n", "JSON": `[{"a": 1, "b": 2}]`, "web page": "\n<!DOCTYPE html>\n",
	} {
		cases = append(cases, readCase{name: name, content: start, want: "error: " + name})
	}
	check(t, append(cases, readCase{name: "old Stata", content: "\x72\x02\x01\x00\x03\x00", want: "error: read_stata"}))
}
