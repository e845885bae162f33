package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/internal/words"
)

//go:embed page
var assets embed.FS

// scripts become one module, in this order, and so share their top-level names.
var scripts = []string{
	"text.js", "data.js", "theme.js", "color.js", "framing.js", "raster.js", "pens.js", // columns and drawing
	"search.js", "choice.js", "address.js", "differences.js", "selection.js", // the selection
	"legend.js", "milestones.js", "trajectories.js", "scatter.js", "ground.js", "gestures.js", "table.js", "menus.js", "download.js", "main.js",
}

// render fills a template. Its policy lets the page run its own script and style, and load nothing.
func render(w io.Writer, name string, page any, funcs template.FuncMap) error {
	style := join("style.css")
	script := join(scripts...)
	t, err := template.New(name).Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string {
			return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", digest(style), digest(script))
		},
		"number":     view.Number,
		"counted":    counted,
		"eigenvalue": eigenvalue,
		"round":      func(value float64) int { return int(math.Round(value)) },
		"percent":    words.RoughPercent,
		"signed":     signed,
		"traits":     traitBars,
	}).Funcs(funcs).ParseFS(assets, "page/parts.html", "page/"+name)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}

// join returns the text of some of the page's files.
func join(names ...string) (text string) {
	for _, name := range names {
		content, _ := assets.ReadFile("page/" + name) // they are compiled in
		text += "\n" + string(content)
	}
	return strings.ReplaceAll(text, "\r", "") // a browser drops these before it takes the digest
}

// digest names a script or style in a content security policy.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// counted writes a count such as "12,296 rows".
func counted(n int, noun string) string {
	text := strconv.Itoa(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text + strings.TrimLeft(words.Count(n, noun), "0123456789")
}

// eigenvalue writes λ with enough digits to show two of 1 − λ.
func eigenvalue(value float64) string {
	return view.Number(value, int(min(15, max(4, 2-math.Log10(math.Abs(1-value))))))
}

// signed writes a correlation or a difference.
func signed(value float64) string {
	return strings.NewReplacer("-0.00", "0.00", "+0.00", "0.00", "-", "−").Replace(fmt.Sprintf("%+.2f", value))
}
