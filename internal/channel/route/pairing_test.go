package route_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
)

var noon = time.Date(2027, time.January, 11, 12, 0, 0, 0, time.UTC)

// ask returns the code that a sender is told, or "".
func ask(t *testing.T, cfg *config.Config, message string, now time.Time) string {
	t.Helper()
	reply, err := route.RequestPairing(cfg, inbound(message), now)
	if err != nil {
		t.Error(err)
	}
	return regexp.MustCompile(`\b[A-HJ-NP-Z2-9]{8}\b`).FindString(reply)
}

func TestPairingMakesAndUnmakesNoOwnerByChance(t *testing.T) {
	home := t.TempDir()
	const text = `{channels: {telegram: {allowFrom: [1]}}}`
	gateway, terminal := load(t, home, text), load(t, home, text)
	expect := func(message, want string) {
		t.Helper()
		if got := describe(decideOn(gateway, inbound(message))); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
	for _, service := range []string{"telegram", "discord"} {
		message := service + " direct 2 2"
		expect(message, "pair")
		code := ask(t, gateway, message, noon)
		for _, step := range []struct {
			owner bool
			key   string
		}{{false, service + ":direct:2"}, {true, "main"}, {false, "main"}} {
			if _, err := route.Approve(terminal, service, strings.ToLower(code), step.owner, noon); err != nil {
				t.Fatal(err)
			}
			expect(message, "answer main:"+step.key)
			expect("telegram direct 1 1", "answer main:main")
			if hint := route.OwnerHint(gateway, "discord"); (hint == "") != (service == "discord" && step.key == "main") {
				t.Errorf("%s at %s: hint %q", service, step.key, hint)
			}
		}
	}
	expect("slack direct D2 2", "pair")

	if err := os.WriteFile(gateway.People.Pairings.Path(), []byte(`[{"channel": "telegram", "id": "2", "owner": tr`), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("telegram direct 2 2", "pair")
	if _, err := route.RequestPairing(gateway, inbound("telegram direct 2 2"), noon); err == nil || !strings.Contains(err.Error(), "paired.json") {
		t.Errorf("a damaged list gave %v", err)
	}
}

func TestACodeIsGivenOnceAndLastsAnHour(t *testing.T) {
	cfg := load(t, t.TempDir(), "{}")
	code := ask(t, cfg, "telegram direct 2 2", noon)
	if again := ask(t, cfg, "telegram direct 2 2", noon.Add(59*time.Minute)); code == "" || again != "" {
		t.Errorf("codes %q and %q", code, again)
	}
	if _, err := route.Approve(cfg, "discord", code, false, noon); err == nil {
		t.Error("approved on another service")
	}
	if _, err := route.Approve(cfg, "telegram", code, false, noon.Add(time.Hour)); err == nil {
		t.Error("approved after an hour")
	}
	if next := ask(t, cfg, "telegram direct 2 2", noon.Add(time.Hour)); next == "" || next == code {
		t.Errorf("codes %q and %q", code, next)
	}
}

func TestThreeRequestsWaitOnAServiceAtMost(t *testing.T) {
	cfg := load(t, t.TempDir(), "{}")
	var told atomic.Int32
	var strangers sync.WaitGroup
	for i := range 20 {
		strangers.Go(func() {
			if ask(t, cfg, fmt.Sprint([]string{"telegram", "discord"}[i%2], " direct 1 ", i), noon) != "" {
				told.Add(1)
			}
		})
	}
	strangers.Wait()
	if pending, err := route.Pending(cfg, "", noon); len(pending) != 6 || told.Load() != 6 {
		t.Errorf("%d wait and %d were told: %v", len(pending), told.Load(), err)
	}
}
