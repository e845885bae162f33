package report

// This file has what a user does on a page. page_test.go and study_test.go try it in each browser.

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The keys that have no character, as WebDriver writes them.
const enterKey, escapeKey, leftKey, downKey = "\uE007", "\uE00C", "\uE012", "\uE015"

// A tab shows one page. Its test fails on any console message, and any request but for the page.
type tab struct {
	*testing.T
	browser   *browser
	context   string // the tab's name in the protocol
	downloads string // a folder
}

// A point is a place in the window, or a share across and up the map.
type point = [2]float64

func open(b *browser, t *testing.T, html string) tab {
	path := filepath.Join(t.TempDir(), "page.html")
	check(t, os.WriteFile(path, []byte(html), 0o600))
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
	var created struct{ Context string }
	b.call(t, "browsingContext.create", object{"type": "tab"}, &created)
	page := tab{t, b, created.Context, t.TempDir()}
	page.resize(1300, 900)
	b.events = nil
	t.Cleanup(func() {
		page.call("browsingContext.close", object{})
		for _, event := range b.events {
			var about struct {
				Context string
				Source  struct{ Context string }
				Request struct{ URL string }
			}
			check(t, json.Unmarshal(event.Params, &about))
			isLocal := func(start string) bool { return strings.HasPrefix(about.Request.URL, start) }
			if about.Source.Context == page.context || about.Context == page.context && !isLocal(address) && !isLocal("blob:") && !isLocal("data:") {
				t.Errorf("%s: %.400s", event.Method, event.Params)
			}
		}
	})
	page.call("browsingContext.navigate", object{"url": address, "wait": "complete"})
	page.await(`!document.getElementById("loading")`)
	return page
}

// call sends a command about this tab.
func (p tab) call(method string, params object) {
	p.Helper()
	params["context"] = p.context
	p.browser.call(p.T, method, params, nil)
}

func (p tab) resize(width, height int) {
	p.call("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
}

// usePhone makes the window narrow, with a touch screen.
func (p tab) usePhone() {
	p.resize(390, 800)
	if p.browser.name == "chromium" { // Firefox has its touch screen from the start.
		p.browser.call(p.T, "emulation.setTouchOverride", object{"maxTouchPoints": 2, "contexts": []string{p.context}}, nil)
	}
}

// stroke has a pointer of a kind, "mouse" or "touch", go down on the first of each list of places in
// the window, through the others, and up. Several fingers move at once.
func (p tab) stroke(kind string, strokes ...[]point) {
	p.Helper()
	var sources []object
	for i, places := range strokes {
		actions := []object{moveTo(places[0]), {"type": "pointerDown", "button": 0}}
		for _, place := range places[1:] {
			actions = append(actions, moveTo(place))
		}
		sources = append(sources, pointer(kind, i, append(actions, object{"type": "pointerUp", "button": 0})...))
	}
	p.perform(sources...)
}

func moveTo(place point) object {
	return object{"type": "pointerMove", "x": math.Round(place[0]), "y": math.Round(place[1])}
}

func pointer(kind string, number int, actions ...object) object {
	return object{"type": "pointer", "id": fmt.Sprint(kind, number), "parameters": object{"pointerType": kind}, "actions": actions}
}

// perform ends with a release, so that the next click does not count as a double one.
func (p tab) perform(sources ...object) {
	p.Helper()
	p.call("input.performActions", object{"actions": sources})
	p.call("input.releaseActions", object{})
}

// box returns where an element lies in the window: its left, top, width and so on.
func (p tab) box(selector string) (box map[string]float64) {
	p.Helper()
	check(p.T, json.Unmarshal([]byte(p.eval(`JSON.stringify(document.querySelector(%q).getBoundingClientRect())`, selector)), &box))
	return box
}

// reach scrolls an element into view, and returns its middle.
func (p tab) reach(selector string) point {
	p.Helper()
	p.eval(`document.querySelector(%q).scrollIntoView({block: "nearest"})`, selector)
	box := p.box(selector)
	return point{box["left"] + box["width"]/2, box["top"] + box["height"]/2}
}

func (p tab) click(selector string) {
	p.Helper()
	p.stroke("mouse", []point{p.reach(selector)})
}

func (p tab) await(condition string) {
	p.Helper()
	for start := time.Now(); p.eval("Boolean(%s)", condition) != "true"; {
		if time.Since(start) > patience/4 {
			p.Fatalf("%s did not come true", condition)
		}
	}
}

// eval returns an expression as text, once the page has been painted.
func (p tab) eval(format string, args ...any) string {
	p.Helper()
	script := "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => String(" + fmt.Sprintf(format, args...) + "))"
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	p.browser.call(p.T, "script.evaluate", object{"expression": script, "target": object{"context": p.context}, "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		p.Fatalf("%s: %s", script, answer.ExceptionDetails.Text)
	}
	return answer.Result.Value
}

func (p tab) number(expression string) float64 {
	p.Helper()
	return parse(p.T, p.eval("%s", expression))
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
	p.eval(`(m => { m.value = [...m.options].find(o => o.value === %q).value; m.dispatchEvent(new Event("change")) })(document.getElementById(%q))`, text, menu)
}

func (p tab) picture() string { return p.eval(`document.querySelector("#map canvas").toDataURL()`) }

// at returns the place on the screen that lies a share across and up the data of the unzoomed map.
func (p tab) at(across, up float64) point {
	box := p.box("#map")
	const left, right, top, bottom, margin = 62, 12, 8, 42, 0.04 // as in the script
	return point{
		box["left"] + left + (box["width"]-left-right)*(margin+across)/(1+2*margin),
		box["bottom"] - bottom - (box["height"]-top-bottom)*(margin+up)/(1+2*margin),
	}
}

// drag moves the mouse through places of the map, with its button down.
func (p tab) drag(shares ...point) {
	p.Helper()
	var places []point
	for _, share := range shares {
		places = append(places, p.at(share[0], share[1]))
	}
	p.stroke("mouse", places)
}

// changes fails unless an action changes the picture of the map.
func (p tab) changes(what string, action func()) {
	p.Helper()
	before := p.picture()
	action()
	if p.picture() == before {
		p.Errorf("%s left the map as it was", what)
	}
}

// is fails unless an expression has the wanted text.
func (p tab) is(expression, want string) {
	p.Helper()
	if got := p.eval("%s", expression); got != want {
		p.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// enter replaces the text of a field.
func (p tab) enter(id, text string) {
	p.Helper()
	p.eval(`Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event("input"))`, id, text)
}

// search enters a query, and presses Enter.
func (p tab) search(query string) {
	p.Helper()
	p.eval(`Object.assign(document.getElementById("search"), {value: %q}).dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}))`, query)
}

// press types keys with the focus on an element.
func (p tab) press(selector, keys string) {
	p.Helper()
	p.eval(`document.querySelector(%q).focus()`, selector)
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	p.perform(object{"type": "key", "id": "keyboard", "actions": actions})
}

// clickAt clicks at a place of the map, so many times in a row.
func (p tab) clickAt(across, up float64, times int) {
	actions := []object{moveTo(p.at(across, up))}
	for range times {
		actions = append(actions, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	p.perform(pointer("mouse", 0, actions...))
}

// preferScheme sets the colour scheme, "light" or "dark".
func (p tab) preferScheme(scheme string) {
	p.browser.call(p.T, "emulation.setMediaFeaturesOverride", object{"features": object{"prefers-color-scheme": scheme}, "contexts": []string{p.context}}, nil)
}

// limits waits until the address holds the map's limits, and returns left, right, bottom and top.
func (p tab) limits() (limits []float64) {
	p.Helper()
	const field = `new URLSearchParams(location.hash.slice(1)).get("map")`
	p.await(field + ` !== null`)
	for text := range strings.SplitSeq(p.eval(field), "_") {
		limits = append(limits, parse(p.T, text))
	}
	return limits
}

// download presses a button, and returns the file that the browser saves under a name.
func (p tab) download(button, name string) []byte {
	p.Helper()
	p.browser.call(p.T, "browser.setDownloadBehavior", object{"downloadBehavior": object{"type": "allowed", "destinationFolder": p.downloads}}, nil)
	p.click(button)
	path := filepath.Join(p.downloads, name)
	for start := time.Now(); time.Since(start) < patience/4; {
		if content, _ := os.ReadFile(path); len(content) > 0 { // It gets its name once it is whole.
			check(p.T, os.Remove(path))
			return content
		}
		time.Sleep(10 * time.Millisecond)
	}
	p.Fatalf("%s was not saved", name)
	return nil
}

// downloadRows returns the columns of the table's CSV by name.
func (p tab) downloadRows(name string) map[string][]string {
	p.Helper()
	records, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(p.download("#csv", name), []byte("\uFEFF")))).ReadAll()
	check(p.T, err)
	columns := map[string][]string{}
	for _, record := range records[1:] {
		for j, cell := range record {
			columns[records[0][j]] = append(columns[records[0][j]], cell)
		}
	}
	return columns
}

// listed returns the variables that the selection's list shows, with their differences.
func (p tab) listed() map[string]float64 {
	p.Helper()
	differences := map[string]float64{}
	lines := p.eval(`[...document.querySelectorAll("#selection tr:has(button)")].map(line => line.querySelector("button").value + "\t" + line.cells[2].innerText).join("\n")`)
	for line := range strings.SplitSeq(lines, "\n") {
		name, value, _ := strings.Cut(line, "\t")
		differences[name] = parse(p.T, value)
	}
	return differences
}

func parse(t *testing.T, text string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, "−", "-"), 64)
	check(t, err)
	return value
}
