package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/scan"
)

// A chart is a line through points, as the template "chart" draws it. Positions are in pixels
// from the top left of the frame.
type chart struct {
	XLabel, YLabel string
	XTicks, YTicks []mark
	Line           []mark
	Dots           []mark
	Rules          []mark // upright lines
}

type mark struct {
	X, Y        float64
	Label       string
	Hollow, Bad bool
}

const (
	chartWidth, chartHeight = 400, 190 // as in the template
	mostComponentTicks      = 16       // So many ticks have room for two digits each.
	mostPowerTicks          = 8        // So many have room for numbers such as 0.0001.
)

// scale returns a function from values to pixels, for an axis that shows the given ones.
func scale(values []float64, from, to float64) (pixel func(float64) float64, ticks []view.Tick) {
	low, high := view.Padded(values)
	return func(value float64) float64 { return math.Round(10*(from+(to-from)*(value-low)/(high-low))) / 10 }, view.Ticks(low, high, view.MostSteps)
}

// scaleUp gives a chart an upright axis that shows the values, and returns its scale.
func (c *chart) scaleUp(values []float64) (pixel func(float64) float64) {
	pixel, ticks := scale(values, chartHeight, 0)
	for _, tick := range ticks {
		c.YTicks = append(c.YTicks, mark{Y: pixel(tick.Value), Label: tick.Label})
	}
	return pixel
}

// spectrumChart shows 1 − λ, since the eigenvalues of a large map differ only in late digits.
func spectrumChart(gaps []float64, components []explain.Component) chart {
	const margin = 0.3 // of a component, at each end
	c := chart{XLabel: "component", YLabel: "1 − λ"}
	x, _ := scale([]float64{1 - margin, float64(len(gaps)) + margin}, 0, chartWidth)
	y := c.scaleUp(append(slices.Clip(gaps), 0))
	for k, gap := range gaps {
		label := fmt.Sprintf("%s: 1 − λ = %s", components[k].Name, view.Number(gap, 4))
		dot := mark{X: x(float64(k + 1)), Y: y(gap), Label: label, Hollow: !components[k].New}
		c.Dots = append(c.Dots, dot)
		if k%(1+len(gaps)/mostComponentTicks) == 0 {
			c.XTicks = append(c.XTicks, mark{X: dot.X, Label: strconv.Itoa(k + 1)})
		}
	}
	c.Line = c.Dots
	return c
}

// kernelChart plots a value of the curve of kernel sums against ε, on a logarithmic axis. Each ε that
// was tried gets a dot with its verdict, and each of the two rules of thumb for ε an upright line.
func kernelChart(r *scan.Result, label string, value func(engine.KernelSum) float64) chart {
	c := chart{XLabel: "ε", YLabel: label}
	logs, values := vec.Map(r.KernelSums, func(sum engine.KernelSum) float64 { return math.Log10(sum.Epsilon) }), vec.Map(r.KernelSums, value)
	x, _ := scale(logs, 0, chartWidth)
	y := c.scaleUp(values)
	span := view.RangeOf(logs)
	for power := math.Ceil(span.Min); power <= span.Max; power += math.Ceil((span.Max - span.Min + 1) / mostPowerTicks) {
		c.XTicks = append(c.XTicks, mark{X: x(power), Label: view.Number(math.Pow(10, power), 1)})
	}
	c.Line = vec.Generate(len(logs), func(i int) mark { return mark{X: x(logs[i]), Y: y(values[i])} })

	for i, s := range r.Settings {
		// An ε that was tried with several N gets one dot, which is filled if any of its maps is sound.
		same := func(other scan.Setting) bool { return other.Epsilon == s.Epsilon }
		sound := slices.IndexFunc(r.Settings, func(other scan.Setting) bool { return same(other) && other.Verdict == scan.Sound })
		if i != max(sound, slices.IndexFunc(r.Settings, same)) {
			continue
		}
		at := math.Log10(s.Epsilon)
		next, _ := slices.BinarySearch(logs, at)
		if next == 0 || next == len(logs) {
			continue
		}
		share := (at - logs[next-1]) / (logs[next] - logs[next-1])
		value, label := values[next-1]+share*(values[next]-values[next-1]), fmt.Sprintf("ε = %g: %s", s.Epsilon, s.Verdict)
		c.Dots = append(c.Dots, mark{X: x(at), Y: y(value), Label: label, Hollow: sound < 0, Bad: sound < 0})
	}
	const lineHeight = 16
	for i, epsilon := range []float64{r.NearestEpsilon, r.KernelSums.Steepest().Epsilon} {
		if at := math.Log10(epsilon); span.Min <= at && at <= span.Max {
			c.Rules = append(c.Rules, mark{X: x(at), Y: chartHeight - lineHeight*(float64(i)+0.5), Label: []string{"nearest", "steepest"}[i], Bad: r.Breaks(epsilon)})
		}
	}
	return c
}

// traitBars lists traits from the highest to the lowest, each with the length of its bar from −1 to 1.
func traitBars(traits explain.Traits) []traitBar {
	all := slices.Concat(traits.High, traits.Low)
	slices.Reverse(all[len(traits.High):])
	full := 2.0 // A full bar is at least two deviations, so that a group that hardly differs gets short bars.
	for _, d := range all {
		full = max(full, math.Abs(d.Difference))
	}
	return vec.Map(all, func(d explain.Difference) traitBar { return traitBar{d, d.Difference / full} })
}

type traitBar struct {
	explain.Difference
	Length float64
}
