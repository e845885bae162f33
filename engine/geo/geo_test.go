package geo

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// squares returns a row of clockwise squares in metres, 100 wide, with the given properties.
func squares(t *testing.T, properties ...string) *Shapes {
	var features []string
	for i, p := range properties {
		features = append(features, fmt.Sprintf(`{"type":"Feature","properties":{%s},"geometry":{"type":"Polygon",
			"coordinates":[[[%d,500],[%[2]d,600],[%d,600],[%[3]d,500],[%[2]d,500]]]}}`, p, 100*i, 100*i+100))
	}
	shapes, err := ParseShapes([]byte("\ufeff" + `{"type":"FeatureCollection","features":[` + strings.Join(features, ",") + "]}"))
	if err != nil {
		t.Fatal(err)
	}
	return shapes
}

func labelled(labels ...table.Label) *table.Table {
	return &table.Table{Matrix: mat.NewDense(len(labels[0].Text), 1, nil), Names: []string{"x"}, Labels: labels}
}

func text(name string, cells ...string) table.Label { return table.Label{Name: name, Text: cells} }

func locate(t *testing.T, rows *table.Table, opt Options) *Places {
	t.Helper()
	places, err := Locate(rows, opt)
	if err != nil {
		t.Fatal(err)
	}
	return places
}

func TestKeySurvivesASpreadsheet(t *testing.T) {
	shapes := squares(t, `"code":"01","kind":1`, `"code":"02","kind":1`, `"code":"03","kind":1`, `"code":"02","kind":0`, `"code":"Ü","kind":0`)
	rows := labelled(text("urban", "0", "1", "1", "0", "1"), text("key", "2", " 1.0", "9", "u\u0308", "02"))
	p := locate(t, rows, Options{Shapes: shapes})
	if !slices.Equal(p.AreaOf, []int{1, 0, -1, 3, 1}) || len(p.Areas[1].Rings) != 2 {
		t.Errorf("got areas %v, the second with %d parts", p.AreaOf, len(p.Areas[1].Rings))
	}
	if p.X[1] != 50 || p.Y[1] != 550 || !math.IsNaN(p.X[2]) || p.Bounds != (Bounds{Point{0, 500}, Point{500, 600}}) {
		t.Errorf("got centres %v, %v within %v", p.X, p.Y, p.Bounds)
	}
	var codes []notice.Code
	for _, n := range p.Notices {
		codes = append(codes, n.Code)
	}
	if !slices.Equal(codes, []notice.Code{KeyChosen, ShapesUnmatched, ShapesShared, RowsUnplaced}) || !slices.Equal(p.Notices[3].Rows, []int{2}) {
		t.Errorf("got notices %v", p.Notices)
	}
}

func TestRunningNumbersDoNotPassForTheKey(t *testing.T) {
	shapes := squares(t, `"fid":1,"code":"a","name":"Ash"`, `"fid":2,"code":"b","name":"Birch"`, `"fid":3,"code":"c","name":"Cedar"`)
	code, name, id := text("code", "c", "a", "b"), text("name", "Cedar", "Ash", "Birch"), text("id", "1", "2", "3")
	if p := locate(t, labelled(code, name), Options{Shapes: shapes}); !slices.Equal(p.AreaOf, []int{2, 0, 1}) {
		t.Errorf("two keys that agree: got %v", p.AreaOf)
	}
	if _, err := Locate(labelled(id, code), Options{Shapes: shapes}); err == nil || !strings.Contains(err.Error(), "id=fid") {
		t.Errorf("two keys that differ: got %v", err)
	}
	if p := locate(t, labelled(id, code), Options{Shapes: shapes, ShapesKey: "code"}); !slices.Equal(p.AreaOf, []int{2, 0, 1}) {
		t.Errorf("a given key: got %v", p.AreaOf)
	}
}

func TestHolesTurnAgainstTheirOutline(t *testing.T) {
	shapes, err := ParseShapes([]byte(`{"type":"FeatureCollection","features":[null,{"type":"Feature","id":"b","geometry":null},
		{"type":"Feature","id":"a","geometry":{"type":"MultiPolygon","coordinates":[
		[[[0,0,7],[0,4,7],[4,4,7],[4,0,7],[0,0,7]],[[1,1,7],[2,1,7],[2,2,7],[1,2,7],[1,1,7]]],[[[8,0,7],[9,0,7],[9,2,7],[8,0,7]]]]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	area := locate(t, labelled(text("name", "a")), Options{Shapes: shapes}).Areas[0]
	var sizes []float64
	for _, ring := range area.Rings {
		size, _ := centroid(ring)
		sizes = append(sizes, size)
	}
	if !slices.Equal(sizes, []float64{16, -1, 1}) || area.Center != (Point{2, 2}) {
		t.Errorf("got rings of sizes %v around %v", sizes, area.Center)
	}
}

func TestProjection(t *testing.T) {
	for name, c := range map[string]struct {
		east, north []float64
		width       float64
	}{
		"degrees at 60° north": {[]float64{10.5, 12.5, math.NaN()}, []float64{59, 61, 0}, 1},
		"across the date line": {[]float64{179.5, -178.5}, []float64{-61, -59}, 1},
		"the world":            {[]float64{-170.5, -60, 0, 100, 170.5}, []float64{-50, 0, 0, 0, 50}, 341},
		"metres":               {[]float64{400000.5, 400100.5}, []float64{60, 70}, 100},
		"pixels":               {[]float64{0, 85}, []float64{0, 82}, 85},
	} {
		rows := labelled(table.NumericLabel("e", c.east), table.NumericLabel("n", c.north))
		b := locate(t, rows, Options{Location: []string{"e", "n"}}).Bounds
		if width := b.Max.X - b.Min.X; !(math.Abs(width-c.width) < 1e-9) {
			t.Errorf("%s: the map is %v wide, want %v", name, width, c.width)
		}
	}
}

func TestLongKeysAndMixedHeights(t *testing.T) {
	shapes, err := ParseShapes([]byte(`{"features":[
		{"properties":{"cell":600000000000000001},"geometry":{"type":"Polygon","coordinates":[[[0,0],[2,0,7],[2,2],[0,2,7],[0,0]]]}},
		{"properties":{"cell":600000000000000002},"geometry":{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[5,6,7]}]}},
		{"properties":{"cell":3.0e1},"geometry":{"type":"LineString","coordinates":[[8,0],[10,4,1]]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	p := locate(t, labelled(text("cell", "600000000000000002", "30", "600000000000000001")), Options{Shapes: shapes})
	if !slices.Equal(p.X, []float64{5, 9, 1}) || !slices.Equal(p.Y, []float64{6, 2, 1}) {
		t.Errorf("got centres %v, %v", p.X, p.Y)
	}
}

func TestShapesBehindPoints(t *testing.T) {
	behind := func(crs string, west, east float64) *Places {
		shapes, err := ParseShapes(fmt.Appendf(nil, `{"crs":{"properties":{"name":%q}},"features":[{"geometry":{"type":"Polygon",
			"coordinates":[[[%v,-5],[%v,-5],[%[3]v,5],[%[2]v,5],[%[2]v,-5]]]}}]}`, crs, west, east))
		if err != nil {
			t.Fatal(err)
		}
		rows := labelled(table.NumericLabel("e", []float64{178.5, -178.5}), table.NumericLabel("n", []float64{-1, 1}))
		return locate(t, rows, Options{Location: []string{"e", "n"}, Shapes: shapes})
	}
	for _, sides := range [][2]float64{{-10, 10}, {170, -170}, {-179, -159}} {
		if area, _ := centroid(behind("", sides[0], sides[1]).Areas[0].Rings[0]); math.Abs(area) != 200 {
			t.Errorf("from %v to %v: the area is %v", sides[0], sides[1], area)
		}
	}
	if notices := behind("EPSG:4326", 170, -170).Notices; notices != nil {
		t.Errorf("shapes in degrees: got %v", notices)
	}
	if notices := behind("EPSG:3857", -2e7, 2e7).Notices; !strings.Contains(fmt.Sprint(notices), "EPSG:3857") {
		t.Errorf("shapes in metres: got %v", notices)
	}
}

func TestRefusals(t *testing.T) {
	rows, shapes := labelled(text("name", "a", "b")), squares(t, `"code":"x"`, `"code":"y"`)
	for want, opt := range map[string]Options{
		"no label of the table": {Shapes: shapes},
		`no property "kode"`:    {Shapes: shapes, ShapesKey: "name=kode"},
		`such as "x"`:           {Shapes: shapes, ShapesKey: "name=code"},
		"longitude first":       {Location: []string{"Latitude", "Longitude"}},
		"holds text":            {Location: []string{"x", "name"}},
	} {
		if _, err := Locate(rows, opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, file := range []string{"", "null", `{"type":"Topology"}`, `{"type":"FeatureCollection","features":[]}`} {
		if _, err := ParseShapes([]byte(file)); err == nil {
			t.Errorf("%q passed for shapes", file)
		}
	}
}
