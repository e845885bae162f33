package table_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/knn/points"
)

func districts() *table.Table {
	return &table.Table{
		Matrix: mat.NewDense(4, 2, []float64{-2, 10, -1.5, 20, -1.2, 30, 5, 60}),
		Names:  []string{"dc1", "size"},
		Labels: []table.Label{
			{Name: "code", Text: []string{"01001", "02", "11", "2"}},
			{Name: "name", Text: []string{"Aby", "Bree", "a=b", "Grand Total"}},
			table.NumericLabel("year", []float64{1989, 1990, math.NaN(), 2001}),
		},
	}
}

func TestWhereOrdersAnswersAndDates(t *testing.T) {
	survey := districts()
	survey.Levels = [][]string{{"no", "yes"}, {"never", "Disagree", "neutral", "Agree"}}
	survey.Labels = append(survey.Labels,
		table.Label{Name: "q", Text: []string{"agree", "don't know", "Disagree", "Neutral"}},
		table.Label{Name: "day", Text: []string{"31/12/2023", "02/01/2024 10:30", "NA", "01/02/2024"}},
		table.Label{Name: "us", Text: []string{"12/31/2023", "01/02/2024", "", "02/01/2024"}},
		table.Label{Name: "zoned", Text: []string{"2024-01-01T23:30:00-05:00", "2024-01-02T00:30:00+09:00", "", ""}},
		table.Label{Name: "count", Text: []string{"3", "7", "never", "12"}},
	)
	for condition, want := range map[string][]int{
		"q>=Agree": {0}, "q<agree": {2, 3}, "q>2": {0, 3}, "disagree<q<=4": {0, 3}, "q!=agree": {1, 2, 3}, "count<5": {0}, "name<C": {0, 1},
		"day<01/02/2024": {0, 1}, "day>=2024-01-02": {1, 3}, "us<02/01/2024": {0, 1}, "us>2024-01": {1, 3}, "zoned<2024-01-02": {0},
	} {
		if got, err := survey.Where(condition); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", condition, got, err, want)
		}
	}
}

func TestOnScale(t *testing.T) {
	scales := [][]string{{"no", "yes"}, {"low", "middle", "high"}}
	for cells, want := range map[string]string{"High,low,,other,low": "[3 1 NaN NaN 1]", "low,low": "[]", "low,high,red,green": "[]"} {
		if got := fmt.Sprint(table.Label{Text: strings.Split(cells, ",")}.OnScale(scales)); got != want {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

func TestWhere(t *testing.T) {
	for condition, want := range map[string][]int{
		"year>=1990": {1, 3}, "year < 1990": {0}, "year!=1990": {0, 2, 3}, "year=": {2}, "YEAR==1990.0": {1}, "year=19*": {0, 1},
		"code=?????": {0}, "code=02": {1}, "code=2": {1, 3}, "code=?????|02|11": {0, 1, 2}, "code!=02|11": {0, 3}, "code>5": {0, 2},
		"name!=*total*": {0, 1, 2}, "name=a=b": {2}, `name="bree"`: {1}, "name<C": {0, 1}, "name>3": nil,
		"-1.7<dc1<-1.2": {1}, "-1.2>=dc1>-2": {1, 2},
	} {
		if got, err := districts().Where(condition); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", condition, got, err, want)
		}
	}
	for _, condition := range []string{"", "year", "=3", "year>", "1<year>2", "year=>3", "year<>3", "1<year<2<3", "date=1"} {
		if got, err := districts().Where(condition); err == nil {
			t.Errorf("%q gave %v", condition, got)
		}
	}
}

func TestColumnsAndRowNames(t *testing.T) {
	d := districts()
	if size, err := d.Column("SIZE"); err != nil || !slices.Equal(size, []float64{10, 20, 30, 60}) {
		t.Errorf("size is %v, %v", size, err)
	}
	if year, err := d.Column("year"); err != nil || year[1] != 1990 {
		t.Errorf("year is %v, %v", year, err)
	}
	d.Header = []string{"code", "name", "size", "year", "dc1"}
	if name, err := d.Name("3"); err != nil || name != "size" {
		t.Errorf("the third column is %q, %v", name, err)
	}
	if _, err := d.Column("name"); err == nil || !strings.Contains(err.Error(), `such as "Aby"`) {
		t.Errorf("a column of text gives %v", err)
	}
	bare := table.Table{Matrix: d.Matrix, Places: []int{0, 4, 5, 6}}
	d.Labels = slices.Insert(d.Labels, 0, table.Label{Name: "unit", Text: slices.Repeat([]string{"kg"}, 4)})
	if d.RowName(1) != "02 Bree" || bare.RowName(1) != "row 5" {
		t.Errorf("the row is %q and %q", d.RowName(1), bare.RowName(1))
	}
}

func TestRowNamesEndOnceRowsDiffer(t *testing.T) {
	for want, columns := range map[string][]string{
		"a1":             {"a1 a2 a3 a4", "north north south south"},
		"north a1 Aby":   {"north north south south", "a1 a2 a3 a4", "yes no no no", "Aby Bree Cory Dale"},
		"row 1 (e x)":    {"e e p p", "x x x y"},
		"row 1":          {strings.Repeat("f m ", 30), strings.Repeat("yes yes no no ", 15)},
		"e x Ann":        {"e e p p", "x x x y", "f f g g", "Ann Bo Cy Di"},
		"01 Ohio Lake":   {"01 01 02 02", "01 01 03 03", "05 05 04 04", "Ohio Ohio Utah Utah", "Lake Wood Lake Wood"},
		"TCD Chad 1970":  {"TCD TCD MLI MLI PER PER", "Chad Chad Mali Mali Peru Peru", "franc franc franc franc sol sol", "1970 1971 1970 1971 1970 1971"},
		"Chad TCD early": {"Chad Chad Peru Peru", "TCD TCD PER PER", "early late early late", "w x y z"},
	} {
		var d table.Table
		for _, column := range columns {
			d.Labels = append(d.Labels, table.Label{Text: strings.Fields(column)})
		}
		if got := d.RowName(0); got != want {
			t.Errorf("the row is %q, not %q", got, want)
		}
	}
}

func TestWithoutKeepsTheType(t *testing.T) {
	bytes, _ := points.New(2, 3, []uint8{1, 2, 3, 4, 5, 6})
	less, err := (&table.Table{Matrix: bytes}).Without("2")
	if err != nil {
		t.Fatal(err)
	}
	if data := less.Matrix.(*points.Points).Raw().Data; !slices.Equal(data.([]uint8), []uint8{1, 3, 4, 6}) {
		t.Errorf("got %v", data)
	}
	if _, err := districts().Without("*"); err == nil {
		t.Error("a table was left without features")
	}
}

func FuzzPatterns(f *testing.F) {
	for _, seed := range []string{"-1<dc1<=2", "name!=*a?|b", "1-", "dc1:size"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = districts().Where(text)
		if columns, err := lookup.Match(districts().Names, []string{text}); err == nil && (len(columns) == 0 || slices.Max(columns) > 1) {
			t.Errorf("%q matched %v", text, columns)
		}
	})
}

func ExampleTable_Where() {
	t := table.Table{
		Matrix: mat.NewDense(3, 1, []float64{12, 30, 42}),
		Names:  []string{"schools"},
		Labels: []table.Label{{Name: "town", Text: []string{"Aby", "Bree", "Total"}}},
	}
	rows, _ := t.Where("town!=total", "20<schools<50")
	fmt.Println(t.RowName(rows[0]), len(rows))
	// Output: Bree 1
}
