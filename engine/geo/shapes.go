package geo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
)

// Shapes are the features of a GeoJSON file.
type Shapes struct {
	features   []feature
	properties []string // the names of all, sorted
	crs        string   // the coordinate reference system, if the file names one
}

type feature struct {
	outline    outline
	properties map[string]string
}

// ReadShapes reads a GeoJSON file that holds a FeatureCollection.
func ReadShapes(path string) (*Shapes, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	shapes, err := ParseShapes(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return shapes, nil
}

// ParseShapes is [ReadShapes] for the text of such a file. A feature's id counts as a property, and
// features without a geometry are left out.
func ParseShapes(text []byte) (*Shapes, error) {
	var collection struct {
		Features []encodedFeature
		CRS      struct{ Properties struct{ Name string } }
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	decoder.UseNumber() // A key may have more digits than float64.
	if err := decoder.Decode(&collection); err != nil {
		return nil, notice.Refusef(BadShapes, "this is no FeatureCollection in GeoJSON (%w); QGIS and ogr2ogr convert other formats", err)
	}
	shapes := &Shapes{crs: collection.CRS.Properties.Name}
	for i, source := range collection.Features {
		f := feature{properties: source.keys()}
		if err := f.outline.addGeometry(source.Geometry); err != nil {
			return nil, notice.Refusef(BadShapes, "feature %d: %w", i+1, err)
		}
		if f.outline.rings == nil && f.outline.points == nil {
			continue
		}
		shapes.properties = slices.AppendSeq(shapes.properties, maps.Keys(f.properties))
		shapes.features = append(shapes.features, f)
	}
	if shapes.features == nil {
		return nil, notice.Refusef(BadShapes, "this is no FeatureCollection in GeoJSON, or none of its features has a geometry")
	}
	shapes.properties = vec.SortedSet(shapes.properties)
	return shapes, nil
}

// An encodedFeature is a feature as the file has it (RFC 7946).
type encodedFeature struct {
	ID         any
	Properties map[string]any
	Geometry   geometry
}

type geometry struct {
	Type        string
	Coordinates json.RawMessage
	Geometries  []geometry
}

// A position is east and north. Decoding leaves out a height, which only some positions may have.
type position [2]float64

// keys returns the properties that could be a key, which are texts and numbers, as text.
func (f encodedFeature) keys() map[string]string {
	all := map[string]any{"id": f.ID}
	maps.Copy(all, f.Properties)
	properties := map[string]string{}
	for name, value := range all {
		switch value := value.(type) {
		case string:
			properties[name] = strings.TrimSpace(value)
		case json.Number:
			properties[name] = value.String()
			if float, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
				properties[name] = number.Format(float)
			}
		}
	}
	return properties
}

// addGeometry adds polygons as rings, and all else as points.
func (o *outline) addGeometry(g geometry) error {
	for _, part := range g.Geometries {
		if err := o.addGeometry(part); err != nil {
			return err
		}
	}
	// Each type is decoded as a MultiPolygon, inside the brackets by which it is less deeply nested.
	brackets, known := map[string]int{"MultiPolygon": 0, "Polygon": 1, "MultiLineString": 1, "LineString": 2, "MultiPoint": 2, "Point": 3}[g.Type]
	if g.Coordinates == nil || string(g.Coordinates) == "null" || string(g.Coordinates) == "[]" {
		return nil
	}
	if !known {
		return fmt.Errorf("%.40q is no type of geometry", g.Type)
	}
	var polygons [][][]position
	if err := json.Unmarshal([]byte(strings.Repeat("[", brackets)+string(g.Coordinates)+strings.Repeat("]", brackets)), &polygons); err != nil {
		return err
	}
	for _, polygon := range polygons {
		for k, positions := range polygon {
			line := vec.Map(positions, func(at position) Point { return Point{at[0], at[1]} })
			if strings.HasSuffix(g.Type, "Polygon") {
				o.addRing(line, k > 0)
			} else {
				o.points = append(o.points, line...)
			}
		}
	}
	return nil
}

// addRing adds a ring, turned the right way. Files follow either convention, or none.
func (o *outline) addRing(ring []Point, isHole bool) {
	if len(ring) == 0 {
		return
	}
	area, _ := centroid(ring)
	if area == 0 { // simplifying a file can flatten its smallest shapes
		o.points = append(o.points, ring...)
		return
	}
	if clockwise := area < 0; clockwise != isHole {
		slices.Reverse(ring)
	}
	o.rings = append(o.rings, ring)
}
