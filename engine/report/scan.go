package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/scan"
)

// scanPage is what the template of a scan's page reads.
type scanPage struct {
	Title, Command    string
	Result            *scan.Result
	Summary           engine.Summary // of the recommended map
	Facts             []string
	Local             bool // whether the recommended ε is local
	Nearest, Steepest guess
	Sums, Slope       chart
	Chosen            smallMap
	Baseline          smallMap // the PCA
	Series            []series
}

// A series is maps that differ in one respect.
type series struct {
	Title string
	Maps  []smallMap
}

// A smallMap is one outcome with its picture.
type smallMap struct {
	Name string
	scan.Outcome
	Changes []string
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
	page := scanPage{
		Title: cmp.Or(opt.Title, "Diffusion maps"), Command: opt.Command, Result: r, Summary: r.Summary.For(opt.caller()),
		Facts: []string{counted(r.Rows, "row"), counted(r.Summary.Columns, "variable"), counted(len(r.Settings), "setting")},
		Local: r.Summary.Epsilon == engine.LocalBandwidth,
	}

	steepest := r.KernelSums.Steepest().Epsilon
	page.Nearest = guess{"nearest", r.NearestEpsilon, r.Breaks(r.NearestEpsilon)}
	page.Steepest = guess{"steepest", steepest, r.Breaks(steepest)}
	guesses := []guess{page.Nearest, page.Steepest}
	page.Sums = kernelChart(r, guesses, "log₁₀ Σ exp(−d²/ε)", func(s engine.KernelSum) float64 { return math.Log10(s.Sum) })
	page.Slope = kernelChart(r, guesses, "dimension", func(s engine.KernelSum) float64 { return 2 * s.Slope })

	d := newDrawer(r.Settings[chosen].Sample)
	if r.PCA != nil {
		page.Baseline = smallMap{Name: "PCA", Dots: d.dots(view.Plane(r.PCA)), Size: d.size}
	}
	page.Chosen = d.smallMap(r.Settings[chosen].Name(), r.Settings[chosen].Outcome)
	page.Series = append(d.seriesOfSettings(r), d.seriesOfOmissions(r.Without, page.Chosen.Name))
	if err := ctx.Err(); err != nil {
		return err
	}
	return render(w, "scan.html", page, nil)
}

// seriesOfSettings returns the maps without a global ε, and then for each N those with one.
func (d drawer) seriesOfSettings(r *scan.Result) []series {
	all := []series{{Title: "Changing N"}}
	for i, setting := range r.Settings {
		small := d.smallMap(setting.Name(), setting.Outcome)
		small.Chosen = i == r.Recommendation.Setting
		small.addChange("to next ε", setting.NextEpsilon)
		small.addChange("to next N", setting.NextNeighbors)
		at := 0
		if setting.Epsilon > 0 {
			title := fmt.Sprintf("Changing ε, at N = %d", setting.Neighbors)
			if title != all[len(all)-1].Title {
				all = append(all, series{Title: title})
			}
			at = len(all) - 1
		}
		all[at].Maps = append(all[at].Maps, small)
	}
	return all
}

func (d drawer) seriesOfOmissions(omissions []scan.Omission, setting string) series {
	without := series{Title: "Leaving out one variable, at " + setting}
	for _, omission := range omissions {
		small := d.smallMap("without "+omission.Column, omission.Outcome)
		if omission.Sample != nil {
			small.addChange("without it", &omission.Change)
		}
		without.Maps = append(without.Maps, small)
	}
	return without
}

// A guess is a classical rule of thumb for ε, which the maps may refute.
type guess struct {
	Name    string
	Epsilon float64
	Broken  bool // whether the map breaks up at this ε or a larger one
}

func (s *smallMap) addChange(what string, change *float64) {
	if change != nil {
		s.Changes = append(s.Changes, fmt.Sprintf("%.1f%% change %s", 100**change, what))
	}
}

const (
	shadeCount              = 24       // look like a smooth ramp, and make few paths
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

func (d drawer) smallMap(name string, outcome scan.Outcome) smallMap {
	small := smallMap{Name: name, Outcome: outcome, Size: d.size}
	if outcome.Sample != nil {
		small.Dots = d.dots(view.Turned(outcome.Sample, d.guide))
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
