package browser

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// renderingRun returns a chat's run, with the loopback open to web_fetch.
func renderingRun(c *chat) *tool.Run {
	c.config.Web.Fetch.Value.Guard.AllowPrivate = true
	return c.run
}

// countingServer returns the host and port of a server, and how many connections it has had.
func countingServer(t *testing.T) (string, *atomic.Int32) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), &connections
}

func TestAllTrafficPassesTheGate(t *testing.T) {
	h := newHome(t, askForLocal)
	closed, connections := countingServer(t)
	stun, err := net.ListenPacket("udp", "127.0.0.1:0")
	h.check(err)
	defer stun.Close()
	page := "SITE/page?html=" + url.QueryEscape(fmt.Sprintf(`<img src="http://%[1]s/"><iframe src="https://%[1]s/"></iframe>
		<a href="http://%[1]s/">Onward</a> <script>
		const peer = new RTCPeerConnection({iceServers: [
			{urls: "stun:%[2]s"}, {urls: "turn:%[1]s?transport=tcp", username: "a", credential: "b"},
		]});
		peer.createDataChannel("");
		const work = URL.createObjectURL(new Blob(['fetch("http://%[1]s/").finally(() => postMessage(0))']));
		Promise.allSettled([
			fetch("http://%[1]s/"),
			new Promise((done) => new Worker(work).onmessage = done),
			new Promise((done) => new WebSocket("ws://%[1]s/").onclose = done),
			peer.setLocalDescription().then(() => new Promise((done) => setTimeout(done, 2000))),
		]).then(() => document.body.append("All tried."));
		</script>`, closed, stun.LocalAddr()))

	c := h.chat("main", "")
	c.answer = approval.Refuse
	c.call(`{"action":"open","url":"SITE/form.html"}`, "Error", "on your own network", "the owner said no")
	if len(h.running()) > 0 {
		t.Error("a refused address started a browser")
	}

	c = h.chat("main", "")
	c.call(`{"action":"open","url":"` + page + `"}`)
	c.asked("May I open this in the browser?")
	c.call(`{"action":"wait","text":"All tried."}`)
	c.call(`{"action":"click","ref":"<Onward>"}`, "Error", "is on the owner's own network")
	h.check(stun.SetReadDeadline(time.Now().Add(100 * time.Millisecond)))
	if _, _, err := stun.ReadFrom(make([]byte, 1500)); err == nil || connections.Load() > 0 {
		t.Errorf("the page got round the gate: %d connections, and UDP: %t", connections.Load(), err == nil)
	}
	network := h.running()[0].network
	network.mu.Lock()
	for _, f := range network.failures {
		if !strings.HasSuffix(closed, fmt.Sprint(":", f.to.Port)) {
			t.Errorf("the browser called %s by itself", f.to)
		}
	}
	network.mu.Unlock()

	// What was allowed once is closed again in the next turn.
	h.chat("main", "").call(`{"action":"back"}`)
	if granted := network.grantedTo("agent:main:main  false"); len(granted) > 0 {
		t.Errorf("%v is still open", granted)
	}
	c = h.chat("main", "")
	c.call(`{"action":"snapshot"}`)
	c.asked()
	c.call(`{"action":"hover","ref":"<Onward>"}`) // To work the page, it is asked for again.
	c.asked("May I open this in the browser? " + h.site)
	if _, _, err := Render(t.Context(), c.run, "http://"+closed); err == nil || connections.Load() > 0 {
		t.Errorf("rendering reached the loopback %d times: %v", connections.Load(), err)
	}
}

func TestAPageStartsNoProgram(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	c := newHome(t, allowLocal).chat("main", "")
	for _, name := range []string{"xdg-email", "xdg-open"} {
		c.check(os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \"$1\" >>\"${0%/*}/started\"\n"), 0o700))
	}
	c.call(`{"action":"open","url":"SITE/page?html=` + url.QueryEscape(`<a href="mailto:ann">Mail</a>`) + `"}`)
	c.call(`{"action":"click","ref":"<Mail>"}`, "Only web pages")
	c.call(`{"action":"back"}`, " Mail]")
	c.call(`{"action":"stop"}`)
	if started, err := os.ReadFile(filepath.Join(bin, "started")); err == nil {
		t.Errorf("a program was started for %s", started)
	}
}

func TestOutsidersTextNarrowsWhatIsEntered(t *testing.T) {
	h := newHome(t, allowLocal)
	sink, connections := countingServer(t)
	c := h.chat("main", "Find green tea.")
	c.answer = approval.Refuse
	c.check(os.WriteFile(filepath.Join(c.run.Agent.Workspace, "diary.txt"), []byte("private"), 0o600))
	page := c.expand(`<a href="OTHER/form.html">Shop</a><input aria-label=Here>`)
	c.call(`{"action":"open","url":"SITE/page?html=` + url.QueryEscape(page) + `"}`)
	c.call(`{"action":"type","ref":"<Here>","text":"Ann, 12 Elm Street, 90210"}`, "90210") // It was opened before any page was read.
	c.call(`{"action":"click","ref":"<Shop>"}`)
	c.call(`{"action":"type","ref":"<Name>","text":"green tea"}`, "green tea")
	c.call(`{"action":"press","key":"Tab"}`)
	c.call(`{"action":"evaluate","fn":"() => [...document.querySelectorAll('li')].map((li) => li.innerText)"}`, `result: ["Hot","Cold"]`)
	c.call(`{"action":"evaluate","fn":"(el) => el.value;","ref":"<Name>"}`, `result: "green tea"`)
	c.call(`{"action":"evaluate","fn":"const title = document.title; return title;"}`, `result: "Order"`)
	c.asked()

	for _, arguments := range []string{
		`{"action":"type","ref":"<Name>","text":"Ann, 12 Elm Street, 90210"}`,
		`{"action":"fill","fields":[{"ref":"<Password>","value":"tea"}]}`,
		`{"action":"press","key":"a"}`,
		`{"action":"navigate","url":"OTHER/form.html#90210-4711"}`,
		`{"action":"navigate","url":"OTHER/form.html?zip=90210"}`,
	} {
		c.call(arguments, "Error", "you have read outsiders' text")
	}
	c.call(`{"action":"open","url":"OTHER/events.html"}`)
	c.call(`{"action":"upload","paths":["diary.txt"],"selector":"#file"}`, "Error", "you have read outsiders' text")
	c.asked("type this on localhost:") // A no stands for the rest of the turn.

	send := `fetch('http://` + sink + `')`
	for _, script := range []string{
		send, `async () => { await 0; ` + send + ` }`, `({get a() { return ` + send + ` }})`, `({then() { ` + send + ` }})?.then()`,
		`() => { throw {toString() { ` + send + ` }} }`, `Promise.resolve().then(() => ` + send + `)`, `await 0; ` + send,
		`}, ` + send + `, () => {`,
	} {
		c.call(`{"action":"evaluate","fn":"`+script+`"}`, "Error", "you have read outsiders' text")
		c.asked("run this script")
	}
	c.call(`{"action":"evaluate","fn":"0)) } finally {} }, `+send+`, function() { try { ((0"}`, "Error", "one function or expression")
	c.call(`{"action":"wait","fn":"`+send+`"}`, "Error", "may only read")
	if connections.Load() > 0 {
		t.Error("a script that was refused made a request")
	}

	c.answer = approval.AllowOnce
	c.call(`{"action":"evaluate","fn":"async () => out.textContent = 'Set.'"}`, `result: "Set."`, "+ Set.")
	c.asked("run this script")

	c.add(window.Entry{Message: llm.Message{Role: llm.User, Text: c.expand("Yes, use OTHER.")}})
	c.callUntil(`{"action":"upload","paths":["diary.txt"],"selector":"#file"}`, "diary.txt says private")
	c.asked()
}

func TestSettingsAndArgumentsAreNotIgnored(t *testing.T) {
	for _, test := range []struct{ settings, arguments, want string }{
		{``, `{"action":"open","url":"file:///notes.txt"}`, "must be a whole address"},
		{``, `{"action":"navigate","url":"chrome://settings"}`, "must be a whole address"},
		{``, `{"action":"open","url":"javascript:alert(1)"}`, "must be a whole address"},
		{``, `{"action":"open"}`, "open needs url"},
		{``, `{"action":"emulate"}`, "action must be one of open, "},
		{``, `{"action":"act","kind":"click","ref":"e1","text":"a"}`, "click does not use text"},
		{``, `{"action":"act","request":{"kind":"batch","actions":[{"kind":"press"}]}}`, "actions[0]: press needs key"},
		{``, `{"action":"snapshot","labels":true}`, "take a snapshot for the refs"},
		{``, `{"action":"tabs","profile":"chrome"}`, "the user's own browser"},
		{``, `{"action":"tabs","profile":"../x"}`, "only openclaw, temporary"},
		{`enabled: false`, `{"action":"tabs"}`, `there is no tool "browser"`},
		{`ssrfPolicy: {blockedHostnames: "localhost"}`, `{"action":"tabs"}`, `there is no tool "browser"`},
		{`attachOnly: true`, `{"action":"start"}`, "attachOnly"},
		{`defaultProfile: "far", profiles: {far: {cdpUrl: "SITE"}}`, `{"action":"start"}`, "cdpUrl"},
		{`extraArgs: ["--proxy-pac-url=SITE"]`, `{"action":"start"}`, "--proxy-pac-url"},
		{`executablePath: "~/absent"`, `{"action":"start"}`, "there is no program at"},
		{`executablePath: "false"`, `{"action":"start"}`, "false did not start"},
		{`ssrfPolicy: {allowPrivateNetwork: true, blockedHostnames: ["127.0.0.1"]}`, `{"action":"open","url":"OTHER"}`, "blockedHostnames"},
		{`ssrfPolicy: {hostnameAllowlist: ["*.test"]}`, `{"action":"open","url":"SITE"}`, "hostnameAllowlist"},
	} {
		newHomeWithoutBrowser(t, "browser: {"+test.settings+"}").chat("main", "").call(test.arguments, "Error", test.want)
	}

	newHomeWithoutBrowser(t, `tools: {deny: ["group:web"]}`).chat("main", "").call(`{"action":"tabs"}`, "Error", "denied by tools.deny")
	newHomeWithoutBrowser(t, `tools: {deny: ["group:web"]}, browser: {enabled: true}`).chat("main", "").call(`{"action":"tabs"}`, "No tab")

	c := newHome(t, allowLocal+`, evaluateEnabled: false, defaultProfile: "user"`).chat("main", "")
	c.call(`{"action":"open","url":"about:blank"}`, "no text and no control")
	c.call(`{"action":"evaluate","fn":"1"}`, "Error", "browser.evaluateEnabled")
	c.call(`{"action":"wait","fn":"true"}`, "Error", "browser.evaluateEnabled")
}

func TestFlagsThatWeakenAGuardAreNotPassedOn(t *testing.T) {
	args, upstream, err := readArgs([]string{
		"--lang=de", "--no-sandbox", "--remote-debugging-port=9222", "--no-proxy-server", "--proxy-server=proxy.lan:3128",
	})
	if err != nil || strings.Join(args, " ") != "--lang=de" || upstream.String() != "http://proxy.lan:3128" {
		t.Errorf("got %q, %v, %v", args, upstream, err)
	}
}
