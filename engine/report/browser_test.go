package report

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/diffmap/diffmap/engine"
)

// findBrowser skips the test if there is no browser, except in CI.
func findBrowser(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const reason = "there is no chromium or google-chrome on PATH"
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	// Without -v, go test ./... hides all that a passing package prints, so tell the terminal.
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprintln(terminal, "skipped the report's browser test:", reason)
		_ = terminal.Close()
	}
	t.Skip(reason)
	return ""
}

// A tab shows one page. Its test fails on any console message, and any request but for the page.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(browser context.Context, t *testing.T, html string) tab {
	path := filepath.Join(t.TempDir(), "page.html")
	check(t, os.WriteFile(path, []byte(html), 0o600))
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
	ctx, closeTab := chromedp.NewContext(browser)
	check(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && sent.Request.URL != address {
			t.Errorf("the page asked for %s", sent.Request.URL)
		}
	}))
	var reading sync.WaitGroup
	messages := chromedp.Console(ctx)
	reading.Go(func() {
		for message, err := range messages {
			if err == nil {
				t.Errorf("console: %v", message)
			}
		}
	})
	t.Cleanup(func() { closeTab(); reading.Wait() })
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1300, 900), chromedp.Navigate(address))
	page.await(`!document.getElementById("loading")`)
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	check(p.T, chromedp.Do(p.ctx, steps...))
}

func (p tab) click(selector string) { p.do(chromedp.Click(chromedp.CSS(selector))) }

func (p tab) await(condition string) {
	p.Helper()
	_, err := chromedp.Run(p.ctx, chromedp.Poll[bool](condition))
	check(p.T, err)
}

// eval returns an expression as text, once the page has been painted.
func (p tab) eval(format string, args ...any) string {
	p.Helper()
	script := "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => String(" + fmt.Sprintf(format, args...) + "))"
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	check(p.T, err)
	return text
}

func (p tab) number(format string, args ...any) float64 {
	p.Helper()
	value, err := strconv.ParseFloat(strings.ReplaceAll(p.eval(format, args...), "−", "-"), 64)
	check(p.T, err)
	return value
}

func (p tab) expect(selector string, texts ...string) {
	p.Helper()
	got := p.eval(`document.querySelector(%q).innerText`, selector)
	for _, text := range texts {
		if !strings.Contains(got, text) {
			p.Errorf("%s shows %q, without %q", selector, got, text)
		}
	}
}

func (p tab) pick(menu, text string) {
	p.Helper()
	p.eval(`(m => { m.value = [...m.options].find(o => o.text === %q).value; m.dispatchEvent(new Event("change")) })(document.getElementById(%q))`, text, menu)
}

func (p tab) picture() string { return p.eval(`document.querySelector("#map canvas").toDataURL()`) }

// at returns the place on the screen that lies a share across and up the data of the unzoomed map.
func (p tab) at(across, up float64) (x, y float64) {
	box, err := chromedp.Run(p.ctx, chromedp.Evaluate[map[string]float64](`document.getElementById("map").getBoundingClientRect().toJSON()`))
	check(p.T, err)
	const left, right, top, bottom, margin = 62, 12, 8, 42, 0.04 // as in the script
	return box["left"] + left + (box["width"]-left-right)*(margin+across)/(1+2*margin),
		box["bottom"] - bottom - (box["height"]-top-bottom)*(margin+up)/(1+2*margin)
}

func (p tab) drag(points ...[2]float64) {
	for i, point := range points {
		x, y := p.at(point[0], point[1])
		p.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y, chromedp.ButtonLeft))
		if i == 0 {
			p.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft))
		} else if i == len(points)-1 {
			p.do(chromedp.MouseEvent(chromedp.MouseReleased, x, y, chromedp.ButtonLeft))
		}
	}
}

// changes fails unless an action changes the picture of the map.
func (p tab) changes(what string, action func()) {
	p.Helper()
	before := p.picture()
	if action(); p.picture() == before {
		p.Errorf("%s left the map as it was", what)
	}
}

func TestBrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findBrowser(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	defer cancel()
	browser, cancel := chromedp.NewContext(ctx)
	defer cancel()
	check(t, chromedp.Do(browser))

	t.Run("explore", func(t *testing.T) {
		m := fit(t, lattice(), engine.Options{})
		explore(open(browser, t, write(t, m, Options{Title: hostile, Command: hostile, X: "across", Y: hostile, Color: "dc2"})))
	})
	t.Run("rounded", func(t *testing.T) {
		m := fit(t, skewed(3000, 300), engine.Options{Components: 2})
		compareRounded(open(browser, t, write(t, m, Options{X: "1", Y: "2"})), m.Table())
	})
	t.Run("scan", func(t *testing.T) {
		open(browser, t, writeScan(t)).expect("body", hostile+": choosing", "without "+hostile, "Start from N =")
	})
	for name, m := range oddMaps(t) {
		t.Run(name, func(t *testing.T) {
			page := open(browser, t, write(t, m, Options{}))
			page.click("[value=box]")
			page.drag([2]float64{-0.03, -0.03}, [2]float64{1.03, 1.03})
			rows, _ := m.Dims()
			page.expect("#selection", counted(rows, "row")+" selected")
			page.do(chromedp.EmulateViewport(360, 700))
			if excess := page.number(`document.documentElement.scrollWidth - innerWidth`); excess > 0 {
				t.Errorf("the page is %g pixels wider than a narrow window", excess)
			}
		})
	}
}

// explore uses the report of the lattice, drawn on its own two columns.
func explore(page tab) {
	page.expect("h1", hostile)
	page.expect("footer", hostile)

	x, y := page.at(1, 0)
	page.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
	page.expect("#tip", hostile+"0\n", "year\n2029", "score\nmissing", "across\n29")

	page.changes("colouring by a number", func() { page.pick("color", "score") })
	page.expect("#legend", "score", "missing")
	page.changes("colouring by a category", func() { page.pick("color", "place") })
	page.expect("#legend", hostile+"9")
	page.changes("a click on the legend", func() { page.click("#legend button") })
	page.expect("#selection", "30 rows selected")

	// The first 15 of 30 values have a mean 15 below the others', and all a deviation of √(899/12).
	page.click("[value=box]")
	page.drag([2]float64{-0.02, -0.02}, [2]float64{0.5, 1.02})
	page.expect("#selection", "150 rows selected", "across", "−1.73")
	page.click("[value=lasso]")
	page.drag([2]float64{-0.02, -0.03}, [2]float64{1.02, -0.03}, [2]float64{1.02, 0.15}, [2]float64{-0.02, 0.15})
	page.expect("#selection", "60 rows selected", hostile)

	page.do(chromedp.SendKeys(chromedp.CSS("#search"), hostile+"3 | </SCRIPT> 2001"))
	page.await(`document.querySelector("#selection h3").innerText === "39 rows selected"`)
	page.changes("trajectories", func() { page.pick("group", "place") })
	page.changes("clearing", func() { page.click("#clear") })

	whole := page.picture()
	page.changes("zooming", func() { page.click("#zoom-in") })
	page.changes("panning", func() {
		page.click("[value=move]")
		page.drag([2]float64{0.5, 0.5}, [2]float64{0.7, 0.6})
	})
	if page.click("#reset"); page.picture() != whole {
		page.Error("Fit did not bring back the first view")
	}
	page.changes("a pair", func() { page.click("#pairs button") })
	if count := page.number(`document.querySelectorAll("img, script, b:not(#legend b, .warning b)").length`); count != 1 {
		page.Errorf("the page has %g elements that a label could have made, but should have its one script", count)
	}
}

// compareRounded selects the rows beyond half the range of column 1, and compares the difference
// that the page finds in rounded values with the true one.
func compareRounded(page tab, x mat.Matrix) {
	page.expect("footer", "rounded")
	page.click("[value=box]")
	page.drag([2]float64{0.5, -0.03}, [2]float64{1.03, 1.03})
	values := mat.Col(nil, 0, x)
	var sides [2][]float64
	for _, value := range values {
		side := min(1, int(2*value/mat.Max(mat.NewVecDense(len(values), values))))
		sides[side] = append(sides[side], value)
	}
	want := (stat.Mean(sides[1], nil) - stat.Mean(sides[0], nil)) / stat.PopStdDev(values, nil)
	if got := page.number(`document.querySelector("#selection tr:has([value='1']) td:last-child").innerText`); math.Abs(got-want) > 0.006 {
		page.Errorf("got a difference of %g, want %g", got, want)
	}
}
