package report

// This file starts Chromium and Firefox, and speaks WebDriver BiDi (https://w3c.github.io/webdriver-bidi/)
// to them. Firefox serves that protocol itself, and Chromium through chromedriver.

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type object = map[string]any

// A browser is one session, for one goroutine.
type browser struct {
	name   string
	socket *websocket.Conn
	calls  int
	events []message // that have come, and that no tab has looked at
}

// A message answers a call, or is an event.
type message struct {
	ID                     int
	Method, Error, Message string
	Result, Params         json.RawMessage
}

// patience is how long a browser may take over one step, on a busy machine too.
const patience = 2 * time.Minute

// findProgram skips the test if none of the programs is on the PATH, except in CI.
func findProgram(t *testing.T, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	reason := "there is no " + strings.Join(names, " or ") + " on PATH"
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	// Without -v, go test ./... hides all that a passing package prints, so tell the terminal.
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprintln(terminal, "skipped a browser test of the report:", reason)
		_ = terminal.Close()
	}
	t.Skip(reason)
	return ""
}

// firefoxSettings turn off what Firefox would fetch in the background, and its name service. They also
// keep the list of downloads from taking the focus, and give it a touch screen.
const firefoxSettings = `user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
user_pref("browser.download.alwaysOpenPanel", false);
user_pref("dom.w3c_touch_events.enabled", 1);
`

// startBrowser returns "chromium" or "firefox", which lasts as long as the test.
func startBrowser(t *testing.T, name string) *browser {
	profile, capabilities := t.TempDir(), object{}
	var server *exec.Cmd
	if name == "firefox" {
		check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600))
		server = exec.Command(findProgram(t, "firefox", "firefox-esr"), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	} else {
		args := []string{"--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--user-data-dir=" + profile}
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox")
		}
		capabilities["goog:chromeOptions"] = object{"binary": findProgram(t, "chromium", "chromium-browser", "google-chrome"), "args": args}
		server = exec.Command(findProgram(t, "chromedriver"), "--port=0")
	}
	address := "127.0.0.1:" + startServer(t, server)
	socket, _, err := websocket.Dial(t.Context(), "ws://"+address+"/session", nil)
	check(t, err)
	socket.SetReadLimit(-1)
	b := &browser{name: name, socket: socket}
	b.call(t, "session.new", object{"capabilities": object{"alwaysMatch": capabilities}}, nil)
	t.Cleanup(func() { // The browser must have ended before its profile is removed, and may end before it answers.
		if name == "firefox" {
			_, _ = b.exchange("browser.close", object{})
		} else if answer, err := http.Get("http://" + address + "/shutdown"); err == nil {
			_ = answer.Body.Close()
		}
		_ = socket.CloseNow()
		defer time.AfterFunc(patience, func() { _ = server.Process.Kill() }).Stop()
		_ = server.Wait()
	})
	b.call(t, "session.subscribe", object{"events": []string{"log.entryAdded", "network.beforeRequestSent"}}, nil)
	return b
}

var listening = regexp.MustCompile(`(?:successfully on port |listening on ws://127\.0\.0\.1:)(\d+)`)

// startServer runs a program until the test ends, and returns the port that it announces.
func startServer(t *testing.T, server *exec.Cmd) string {
	output, err := server.StdoutPipe()
	check(t, err)
	server.Stderr = server.Stdout
	check(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if port := listening.FindStringSubmatch(lines.Text()); port != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return port[1]
		}
	}
	t.Fatalf("%s ended without naming its port", server.Path)
	return ""
}

// call sends a command, and decodes its result unless that is nil.
func (b *browser) call(t *testing.T, method string, params object, result any) {
	t.Helper()
	answer, err := b.exchange(method, params)
	check(t, err)
	if answer.Error != "" {
		t.Fatalf("%s: %s: %s", method, answer.Error, answer.Message)
	}
	if result != nil {
		check(t, json.Unmarshal(answer.Result, result))
	}
}

func (b *browser) exchange(method string, params object) (message, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	b.calls++
	err := wsjson.Write(ctx, b.socket, object{"id": b.calls, "method": method, "params": params})
	for err == nil {
		var m message
		if err = wsjson.Read(ctx, b.socket, &m); m.ID == b.calls {
			return m, err
		}
		b.events = append(b.events, m)
	}
	return message{}, fmt.Errorf("%s: %w", method, err)
}
