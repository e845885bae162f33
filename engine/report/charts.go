package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/internal/view"
	"github.com/diffmap/diffmap/engine/scan"
)

// A chart is a line through points, as the template "chart" draws it. Positions are in pixels
// from the top left of the frame.
type chart struct {
	XLabel, YLabel string
	XTicks, YTicks []mark
	Points         []mark // those with a label get a dot
	Rules          []mark // upright lines
}

type mark struct {
	X, Y   float64
	Label  string
	Hollow bool
}

const chartWidth, chartHeight = 400, 190

// scale returns a function from values to pixels, for an axis that shows the given ones.
func scale(values []float64, from, to float64) (pixel func(float64) float64, ticks []view.Tick) {
	low, high := view.SpreadOf(values).Padded()
	return func(value float64) float64 { return math.Round(10*(from+(to-from)*(value-low)/(high-low))) / 10 }, view.Ticks(low, high)
}

// spectrumChart shows 1 − λ, since the eigenvalues of a large map differ only in late digits.
func spectrumChart(gaps []float64, components []explain.Component) chart {
	c := chart{XLabel: "component", YLabel: "1 − λ"}
	x, _ := scale([]float64{0.7, float64(len(gaps)) + 0.3}, 0, chartWidth)
	y, ticks := scale(append(slices.Clip(gaps), 0), chartHeight, 0)
	for _, tick := range ticks {
		c.YTicks = append(c.YTicks, mark{Y: y(tick.Value), Label: tick.Label})
	}
	for k, gap := range gaps {
		at := x(float64(k + 1))
		c.Points = append(c.Points, mark{at, y(gap), fmt.Sprintf("%s: 1 − λ = %s", components[k].Name, view.Number(gap, 4)), !components[k].New})
		if k%(1+len(gaps)/16) == 0 {
			c.XTicks = append(c.XTicks, mark{X: at, Label: strconv.Itoa(k + 1)})
		}
	}
	return c
}

// kernelChart plots a value of the curve of kernel sums against ε, on a logarithmic axis.
func kernelChart(r *scan.Result, label string, value func(engine.KernelSum) float64) chart {
	c, sums := chart{XLabel: "ε", YLabel: label}, r.KernelSums
	var logs, values []float64
	for _, sum := range sums {
		logs, values = append(logs, math.Log10(sum.Epsilon)), append(values, value(sum))
	}
	x, _ := scale(logs, 0, chartWidth)
	y, ticks := scale(values, chartHeight, 0)
	for _, tick := range ticks {
		c.YTicks = append(c.YTicks, mark{Y: y(tick.Value), Label: tick.Label})
	}
	span := view.SpreadOf(logs)
	for power := math.Ceil(span.Min); power <= span.Max; power += math.Ceil((span.Max - span.Min + 1) / 8) {
		c.XTicks = append(c.XTicks, mark{X: x(power), Label: view.Number(math.Pow(10, power), 1)})
	}
	for i := range sums {
		c.Points = append(c.Points, mark{X: x(logs[i]), Y: y(values[i])})
	}
	rule := func(name string, epsilon, y float64) {
		if at := math.Log10(epsilon); span.Min <= at && at <= span.Max {
			c.Rules = append(c.Rules, mark{X: x(at), Y: y, Label: name})
		}
	}
	rule("nearest", r.NearestEpsilon, chartHeight-8)
	rule("steepest", sums.Steepest().Epsilon, chartHeight-24)
	return c
}
