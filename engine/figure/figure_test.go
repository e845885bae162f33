package figure

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/table"
)

const hostile = `</text><b>)ü"&`

// diagonal maps rows that rise from left to right, and whose lower half is one group.
func diagonal(t *testing.T, rows int) *engine.Map {
	x, groups, scores := mat.NewDense(rows, 2, nil), make([]string, rows), make([]float64, rows)
	for i := range rows {
		x.SetRow(i, []float64{float64(i), float64(i)})
		groups[i], scores[i] = []string{hostile, "z\x00\xff\n😀語"}[2*i/rows], math.Log(float64(i-1))
	}
	m, err := engine.Fit(t.Context(), &table.Table{
		Matrix: x, Names: []string{"x", "y"},
		Labels: []table.Label{{Name: "group", Text: groups}, table.NumericLabel("score", scores)},
	}, engine.Options{Components: 1})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func render(t *testing.T, format string, m *engine.Map, opt Options) []byte {
	t.Helper()
	f, err := New(t.Context(), m, opt)
	if err != nil {
		t.Fatal(err)
	}
	return written(t, f, format)
}

func TestPointsLieWhereTheyShould(t *testing.T) {
	picture, err := png.Decode(bytes.NewReader(render(t, "png", diagonal(t, 400), Options{X: "x", Y: "y", Color: "group"})))
	if err != nil {
		t.Fatal(err)
	}
	var blue, orange image.Rectangle
	for y := range 1260 {
		for x := range 1300 { // left of the legend
			pixel := image.Rect(x, y, x+1, y+1)
			switch r, _, b, _ := picture.At(x, y).RGBA(); {
			case b > r+0x8000:
				blue = blue.Union(pixel)
			case r > b+0x8000:
				orange = orange.Union(pixel)
			}
		}
	}
	if gap := blue.Max.X - orange.Min.X; blue.Dx() < 400 || orange.Dy() < 400 || gap < 0 || gap > 25 || orange.Max.Y > blue.Min.Y+25 {
		t.Errorf("the first group covers %v and the second %v, but they should meet corner to corner", blue, orange)
	}
}

// elements returns the names of an SVG's elements, and its text.
func elements(t *testing.T, svg []byte) (names []string, text string) {
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return names, text
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			names = append(names, token.Name.Local)
		case xml.CharData:
			text += string(token)
		}
	}
}

func TestSVG(t *testing.T) {
	names, text := elements(t, render(t, "svg", diagonal(t, 100), Options{Color: "group"}))
	if slices.Contains(names, "b") || slices.Contains(names, "image") || !strings.Contains(text, hostile) || !strings.Contains(text, "row") {
		t.Errorf("got elements %v and text %q", slices.Compact(names), text)
	}
	large := render(t, "svg", diagonal(t, maxVectorPoints+1), Options{Color: "score"})
	if _, text = elements(t, large); len(large) > 200_000 || !bytes.Contains(large, []byte("data:image/png")) || !strings.Contains(text, "missing") {
		t.Errorf("got %d bytes with text %q, want a small file with a picture and a key to missing scores", len(large), text)
	}
}

func TestSameBytes(t *testing.T) {
	for _, rows := range []int{3, maxVectorPoints + 1} {
		m := diagonal(t, rows)
		for format, start := range map[string]string{"png": "\x89PNG", "svg": "<?xml", "pdf": "%PDF"} {
			first, second := render(t, format, m, Options{Color: "group"}), render(t, format, m, Options{Color: "GROUP"})
			if !bytes.Equal(first, second) || !bytes.HasPrefix(first, []byte(start)) {
				t.Errorf("%d rows as %s: the files differ, or start wrongly", rows, format)
			}
		}
	}
}

func TestFailureLeavesNoFile(t *testing.T) {
	m, folder := diagonal(t, 20), t.TempDir()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, err := range map[string]error{
		`not "jpg"`:        Save(t.Context(), filepath.Join(folder, "a.jpg"), m, Options{}),
		`Colors: no`:       Save(t.Context(), filepath.Join(folder, "a.png"), m, Options{Color: "grup"}),
		`Axes: no`:         Save(t.Context(), filepath.Join(folder, "a.png"), m, Options{Y: "dc2"}),
		`context canceled`: Save(cancelled, filepath.Join(folder, "a.pdf"), m, Options{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if left, err := os.ReadDir(folder); len(left) > 0 || err != nil {
		t.Errorf("left %v behind (%v)", left, err)
	}
}
