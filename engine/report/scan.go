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
	Options
	*scan.Result
	Facts       []string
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
// map for each setting. Of opt it takes Title and Command.
func WriteScan(ctx context.Context, w io.Writer, r *scan.Result, opt Options) error {
	chosen := r.Recommendation.Setting
	if chosen < 0 || chosen >= len(r.Settings) || r.Settings[chosen].Sample == nil {
		return errors.New("the scan has no maps to show: pass what scan.Scan returned")
	}
	opt.Title = cmp.Or(opt.Title, "Diffusion maps")
	page := scanPage{Options: opt, Result: r, Facts: []string{counted(r.Rows, "row"), counted(r.Summary.Columns, "variable"), counted(len(r.Settings), "setting")}}
	page.Sums = kernelChart(r, "log₁₀ Σ exp(−d²/ε)", func(s engine.KernelSum) float64 { return math.Log10(s.Sum) })
	page.Slope = kernelChart(r, "dimension", func(s engine.KernelSum) float64 { return 2 * s.Slope })

	shades := shadesOf(mat.Col(nil, 0, r.Settings[chosen].Sample))
	page.Baseline = newSmallMap("PCA", scan.Outcome{Sample: r.PCA}, shades)
	page.Series = []series{{Title: "Changing N"}}
	for i, setting := range r.Settings {
		small := newSmallMap(setting.Name(), setting.Outcome, shades)
		small.addChange("to next ε", setting.NextEpsilon)
		small.addChange("to next N", setting.NextNeighbors)
		if small.Chosen = i == chosen; small.Chosen {
			page.Chosen = small
		}
		if setting.Epsilon == 0 {
			page.Series[0].Maps = append(page.Series[0].Maps, small)
			continue
		}
		if title := fmt.Sprintf("Changing ε, at N = %d", setting.Neighbors); title != page.Series[len(page.Series)-1].Title {
			page.Series = append(page.Series, series{Title: title})
		}
		last := &page.Series[len(page.Series)-1]
		last.Maps = append(last.Maps, small)
	}
	without := series{Title: "Leaving out one variable, at " + page.Chosen.Name}
	for _, omission := range r.Without {
		small := newSmallMap("without "+omission.Column, omission.Outcome, shades)
		if omission.Sample != nil {
			small.addChange("without it", &omission.Change)
		}
		without.Maps = append(without.Maps, small)
	}
	page.Series = append(page.Series, without)
	if err := ctx.Err(); err != nil {
		return err
	}
	return render(w, "scan.html", page)
}

func (s *smallMap) addChange(what string, change *float64) {
	if change != nil {
		s.Changes = append(s.Changes, fmt.Sprintf("%.1f%% change %s", 100**change, what))
	}
}

const shadeCount = 24

// shadesOf gives each row a shade by its rank, so that a row has one colour in all maps.
func shadesOf(values []float64) []int {
	sorted, shades := slices.Sorted(slices.Values(values)), make([]int, len(values))
	for i, value := range values {
		rank, _ := slices.BinarySearch(sorted, value)
		shades[i] = rank * shadeCount / len(values)
	}
	return shades
}

// newSmallMap draws the first two columns of an outcome's sample, in a box of 400 by 300.
func newSmallMap(name string, outcome scan.Outcome, shades []int) smallMap {
	small := smallMap{Name: name, Outcome: outcome, Size: min(12, 4.5+300/float64(len(shades)))}
	if outcome.Sample == nil {
		return small
	}
	across, up := mat.Col(nil, 0, outcome.Sample), make([]float64, len(shades))
	if _, columns := outcome.Sample.Dims(); columns > 1 {
		mat.Col(up, 1, outcome.Sample)
	}
	x, _ := scale(across, 0, 400)
	y, _ := scale(up, 300, 0)
	paths := make([][]byte, shadeCount)
	for i, shade := range shades {
		paths[shade] = fmt.Appendf(paths[shade], "M%.0f %.0fh0", x(across[i]), y(up[i]))
	}
	for _, shade := range vec.Sample(shadeCount, shadeCount) {
		small.Dots = append(small.Dots, dots{view.Ramp(float64(shade) / (shadeCount - 1)), string(paths[shade])})
	}
	return small
}
