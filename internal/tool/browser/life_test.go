package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestLoginsLastAndStayPrivate(t *testing.T) {
	h := newHome(t, allowLocal)
	owner := h.chat("main", "SITE/whoami")
	owner.call(`{"action":"status"}`, "ready")
	if len(h.running()) > 0 {
		t.Fatal("status started a browser")
	}
	owner.call(`{"action":"open","url":"SITE/login"}`)
	owner.call(`{"action":"stop"}`, "The browser has stopped.")
	owner.call(`{"action":"open","url":"SITE/whoami"}`, "(user=ann)")

	other := h.chat("local:work", "SITE/whoami")
	other.run.Policy.Shared = false
	other.call(`{"action":"snapshot","targetId":"t1"}`, "Error: no tab is open")
	other.call(`{"action":"open","url":"SITE/whoami"}`, "(user=ann)")
	other.call(`{"action":"stop"}`, "Another conversation")
	owner.call(`{"action":"snapshot"}`, "(user=ann)")

	group := h.chat("telegram:group:1", "SITE/whoami")
	group.call(`{"action":"open","url":"SITE/whoami","profile":"openclaw"}`, "Cookies: ()", "none of the owner's logins")
	group.call(`{"action":"stop"}`)
	html, _, err := Render(t.Context(), renderingRun(owner), h.site+"/app.html")
	h.check(err)
	if !strings.Contains(html, "<h1>It has arrived.</h1><p>Cookies: ()") || strings.Contains(html, "Not displayed") {
		t.Errorf("the page was rendered as %s", html)
	}

	h.source.Close()
	if left, _ := os.ReadDir(filepath.Join(h.config.StateDir, "browser", "scratch")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAnotherProcessGetsTheProfileOnceItIsUnused(t *testing.T) {
	gateway := newHome(t, allowLocal)
	gateway.source.pool.handOverTime = time.Millisecond
	first := gateway.chat("main", "")
	first.call(`{"action":"open","url":"SITE/login"}`)

	terminal := *gateway
	terminal.source = &Source{}
	defer terminal.source.Close()
	terminal.chat("main", "").call(`{"action":"open","url":"SITE/whoami"}`, "(user=ann)")
	first.call(`{"action":"snapshot"}`, "Error: no tab is open")
}

func TestAnIdleBrowserEnds(t *testing.T) {
	h := newHome(t, allowLocal)
	h.source.pool.idleTime = time.Millisecond
	h.chat("main", "").call(`{"action":"open","url":"SITE/second.html"}`, "The second page.")
	h.eventually("the browser ended", func() bool { return len(h.running()) == 0 })
}

func TestHangsAndCrashesAreSurvived(t *testing.T) {
	h := newHome(t, allowLocal)
	c := h.chat("main", "SITE/held SITE/second.html SITE/login SITE/whoami")
	c.call(`{"action":"open","url":"SITE/events.html"}`)
	c.call(`{"action":"press","key":"Escape","ref":"<Hang>"}`) // With the focus there, the next call hangs at its first message.
	c.call(`{"action":"press","key":"Enter","timeoutMs":2000}`, "Error", "script were stopped")
	c.call(`{"action":"click","ref":"<Alert>"}`, "After the alert.")
	c.call(`{"action":"open","url":"SITE/held","timeoutMs":1000}`, "Error", "did not answer within 1s")
	c.call(`{"action":"tabs"}`, "t1 ", "!t2 ")

	crashed := h.running()[0]
	tab := crashed.sessions["agent:main:main  false"].current()
	_, _ = tab.Loader.Navigate(t.Context(), "chrome://crash") // It ends the page's process, and so fails.
	h.eventually("the crash was noticed", func() bool { return tab.Err() != nil })
	c.call(`{"action":"snapshot"}`, "Error: no tab is open")
	c.call(`{"action":"open","url":"SITE/second.html"}`, "The second page.")

	c.call(`{"action":"navigate","url":"SITE/login"}`)
	h.eventually("the login was saved", func() bool {
		h.source.pool.mu.Lock()
		defer h.source.pool.mu.Unlock()
		return crashed.savedUse.Equal(crashed.lastUsed)
	})
	h.kill()
	h.eventually("the browser crashed", crashed.hasCrashed)
	c.call(`{"action":"snapshot"}`, "Error: no tab is open")
	c.call(`{"action":"open","url":"SITE/whoami"}`, "(user=ann)")
}
