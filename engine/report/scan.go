package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/scan"
)

// scanPage is what the template of a scan's page reads.
type scanPage struct {
	Options
	Result      *scan.Result
	Summary     engine.Summary // of the recommended map
	Sums, Slope chart
	Chosen      smallMap
	Baseline    smallMap // the PCA
	Series      []series
}

// A series is maps that differ in one respect.
type series struct {
	Title string
	Maps  []smallMap
}

// A smallMap is one outcome with its picture.
type smallMap struct {
	Name string
	scan.Setting
	Without *float64 // the change from leaving out a variable
	Chosen  bool
	Dots    []dots
	Size    float64 // of a dot
}

// dots are all points of one colour, as the outline of an SVG path.
type dots struct {
	Color view.Color
	Path  string
}

// WriteScan writes the page of a scan: the recommendation, the curve of kernel sums, and a small
// map for each setting. Of opt it takes Title, Command and Caller.
func WriteScan(ctx context.Context, w io.Writer, r *scan.Result, opt Options) error {
	chosen := r.Recommendation.Setting
	if chosen < 0 || chosen >= len(r.Settings) || r.Settings[chosen].Sample == nil {
		return errors.New("the scan has no maps to show: pass what scan.Scan returned")
	}
	opt.Title = cmp.Or(opt.Title, "Diffusion maps")
	d := newDrawer(r.Settings[chosen].Sample)
	page := scanPage{
		Options: opt, Result: r, Summary: r.Summary.For(cmp.Or(opt.Caller, notice.Go)), Series: []series{{Title: "Changing N"}},
		Sums:   kernelChart(r, "log₁₀ Σ exp(−d²/ε)", func(s engine.KernelSum) float64 { return math.Log10(s.Sum) }),
		Slope:  kernelChart(r, "dimension", func(s engine.KernelSum) float64 { return 2 * s.Slope }),
		Chosen: d.smallMap(r.Settings[chosen].Name(), r.Settings[chosen]),
	}
	if r.PCA != nil {
		page.Baseline = smallMap{Name: "PCA", Dots: d.dots(view.Plane(r.PCA)), Size: d.size}
	}
	for i, setting := range r.Settings {
		small, title := d.smallMap(setting.Name(), setting), page.Series[0].Title
		small.Chosen = i == chosen
		if setting.Epsilon > 0 {
			title = fmt.Sprintf("Changing ε, at N = %d", setting.Neighbors)
		}
		page.add(title, small)
	}
	for _, omission := range r.Without {
		small := d.smallMap("without "+omission.Column, scan.Setting{Outcome: omission.Outcome})
		small.Without = &omission.Change
		page.add("Leaving out one variable, at "+page.Chosen.Name, small)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return render(w, "scan.html", page, template.FuncMap{"change": func(share float64) string { return fmt.Sprintf("%.1f%% change", 100*share) }})
}

// add puts a map into the series of a title, which it starts if need be.
func (p *scanPage) add(title string, small smallMap) {
	at := slices.IndexFunc(p.Series, func(s series) bool { return s.Title == title })
	if at < 0 {
		at, p.Series = len(p.Series), append(p.Series, series{Title: title})
	}
	p.Series[at].Maps = append(p.Series[at].Maps, small)
}

const (
	shadeCount              = 24       // So many colours look like a smooth ramp, and make few paths.
	smallWidth, smallHeight = 400, 300 // as in the template
	// A dot is this wide among very many, and grows by dotGrowth over their number, up to largestDot.
	smallestDot, dotGrowth, largestDot = 4.5, 300, 12
)

// A drawer draws the small maps to match the recommended one.
type drawer struct {
	guide  *mat.Dense // the recommended map
	shades []int      // for each row, by the rank of its dc1 there
	size   float64    // of a dot
}

func newDrawer(guide *mat.Dense) drawer {
	dc1 := mat.Col(nil, 0, guide)
	d := drawer{guide: guide, size: min(largestDot, smallestDot+dotGrowth/float64(len(dc1)))}
	sorted := slices.Sorted(slices.Values(dc1))
	for _, value := range dc1 {
		rank, _ := slices.BinarySearch(sorted, value)
		d.shades = append(d.shades, rank*shadeCount/len(dc1))
	}
	return d
}

func (d drawer) smallMap(name string, setting scan.Setting) smallMap {
	small := smallMap{Name: name, Setting: setting, Size: d.size}
	if setting.Sample != nil {
		small.Dots = d.dots(view.Turned(setting.Sample, d.guide))
	}
	return small
}

func (d drawer) dots(plane *mat.Dense) (all []dots) {
	x, _ := scale(mat.Col(nil, 0, plane), 0, smallWidth)
	y, _ := scale(mat.Col(nil, 1, plane), smallHeight, 0)
	paths := make([][]byte, shadeCount)
	for i, shade := range d.shades {
		paths[shade] = fmt.Appendf(paths[shade], "M%.0f %.0fh0", x(plane.At(i, 0)), y(plane.At(i, 1)))
	}
	for _, shade := range vec.Sample(shadeCount, shadeCount) { // In a random order, neither end covers the other.
		all = append(all, dots{view.Ramp(float64(shade) / (shadeCount - 1)), string(paths[shade])})
	}
	return all
}
