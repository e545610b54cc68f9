package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config/drift"
	"github.com/chela-agent/chela/internal/config/edit"
	"github.com/chela-agent/chela/internal/config/tree"
)

const forkedFrom = `{
	meta: { lastTouchedAt: "Monday" },
	channels: { telegram: { botToken: "123:first-token", allowFrom: [111, 222] } },
	agents: { list: [{ id: "a", name: "A" }, { id: "b" }] },
}`

// forked returns a home whose chela.json is a copy of forkedFrom with changes of its own.
func forked(t *testing.T) home {
	h := newHome(t, "-- .openclaw/openclaw.json --\n"+forkedFrom)
	h.set(settings{"tools.deny": []string{"exec"}, "channels.telegram.allowFrom[2]": 333, "agents.list[0].timeFormat": "24"})
	return h
}

func (h home) changeOriginal(oldNew ...string) {
	h.Helper()
	path := filepath.Join(h.Home, ".openclaw", "openclaw.json")
	later := time.Now().Add(time.Hour)
	if err := os.WriteFile(path, []byte(strings.NewReplacer(oldNew...).Replace(forkedFrom)), 0o600); err != nil {
		h.Fatal(err)
	}
	if err := os.Chtimes(path, later, later); err != nil {
		h.Fatal(err)
	}
}

func (h home) sync(take drift.Selection) string {
	h.Helper()
	_, r, err := edit.Sync(h.Context(), h.Host, take)
	if err != nil {
		return err.Error()
	}
	equal(h, h.load().Drift().Notice(), "")
	return r.After.Value().Inline()
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func TestOnlyLaterChangesOfTheOriginalAreDrift(t *testing.T) {
	h := forked(t)
	equal(t, h.load().Drift().Notice(), "")
	h.changeOriginal("Monday", "Tuesday")
	equal(t, h.load().Drift().Notice(), "")

	h.changeOriginal("first-token", "other-token", ", 222", "")
	h.set(settings{"cron.enabled": false}) // a later edit of the copy hides nothing
	notice := h.load().Drift().Notice()
	contains(t, notice, "no effect: channels.telegram.allowFrom (1 removed), channels.telegram.botToken;", "`chela config sync`")
	if all := notice + h.read(".chela/origin-baseline.json"); strings.Contains(all, "-token") {
		t.Errorf("a secret shows in %s", all)
	}

	h.set(settings{"channels.telegram.allowFrom": []int{111}, "channels.telegram.botToken": "123:other-token"})
	equal(t, h.load().Drift().Notice(), "")
}

func TestSyncKeepsTheChangesOfBothSides(t *testing.T) {
	h := forked(t)
	h.changeOriginal(", 222", ", 444", `name: "A"`, `name: "Ada"`, `, { id: "b" }`, "")
	contains(t, h.sync(drift.Selection{}), `[111, 333, 444]`, `list: [{ id: "a", name: "Ada", timeFormat: "24" }]`, `deny: ["exec"]`)
}

func TestChangesThatWereDeclinedAreNotReportedAgain(t *testing.T) {
	h := forked(t)
	h.changeOriginal(", 222", "")
	contains(t, h.sync(drift.Selection{None: true}), `[111, 222, 333]`)
	h.changeOriginal("111, 222", "")
	contains(t, h.sync(drift.Selection{}), `[222, 333]`)
}

func TestCopyWithoutBaselineTakesOverOnlyNamedKeys(t *testing.T) {
	h := forked(t)
	if err := os.Remove(filepath.Join(h.Home, ".chela", "origin-baseline.json")); err != nil {
		t.Fatal(err)
	}
	equal(t, h.load().Drift().Notice(), "")
	h.changeOriginal(", 222", "")
	contains(t, h.load().Drift().Notice(), "differ in channels.telegram.allowFrom (2 only in chela.json)", "sync KEY")
	contains(t, h.sync(drift.Selection{}), "name the keys")
	contains(t, h.sync(drift.Selection{Only: []tree.Path{{"cron"}}}), "cron is not among the changes")
	contains(t, h.sync(drift.Selection{Only: []tree.Path{{"channels", "telegram", "allowFrom"}}}), `[111]`, `deny: ["exec"]`)
}

func TestOriginalThatIsBrokenOrGone(t *testing.T) {
	h := forked(t)
	h.changeOriginal("222]", "222")
	contains(t, h.load().Drift().Notice(), "cannot be compared", "openclaw.json:3")
	if err := os.RemoveAll(filepath.Join(h.Home, ".openclaw")); err != nil {
		t.Fatal(err)
	}
	equal(t, h.load().Drift().Notice(), "")
}
