package gateway_test

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestTheLastGoodConfigStays(t *testing.T) {
	for problem, spoil := range map[string]func(path string) error{
		"is gone":      os.Remove,
		"is blank":     func(path string) error { return os.WriteFile(path, []byte("\n"), 0o600) },
		"chela.json:1": func(path string) error { return os.WriteFile(path, []byte("{a:"), 0o600) },
	} {
		t.Run(problem, func(t *testing.T) {
			t.Parallel()
			h := newHousehold(t, "")
			h.must(spoil(h.path("chela.json")))
			h.gets(1, problem)
			h.send(1, 1, "Hi.")
			q := h.asked("Hi.")
			if q.say("NO_REPLY"); !strings.Contains(q.System, "model=test/main") {
				t.Errorf("the turn ran with:\n%s", q.System)
			}
			h.configure("")
			h.gets(1, "The config is in use again.")
		})
	}
}

func TestNothingIsAnsweredWithoutTheWorkspace(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Bins out."}}`)
	h.must(os.Rename(h.path("workspace"), h.path("moved")))
	h.gets(1, "The workspace is gone")
	h.send(1, 1, "Hi.")
	h.gets(1, "The workspace is gone")
	h.pass(time.Hour)
	h.gets(1, "own text:\n\nBins out.")
	h.stop()
	h.start()
	h.must(os.Rename(h.path("moved"), h.path("workspace"))) // which would fail if a starter were there
	h.gets(1, "is back")
	h.exchange()
}

func TestNothingIsConfirmedWithoutTheDatabase(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	if h.database.URL != "" {
		t.Skip("only SQLite has a file to remove")
	}
	h.exchange()
	h.settle()
	h.must(os.Rename(h.path("chela.db"), h.path("moved.db")))
	in := h.message(1, 1, "Hi.")
	if h.chat.receive(t.Context(), in) == nil {
		t.Fatal("the message was confirmed")
	}
	h.gets(1, "the database was removed")
	if h.gateway.Problem() == "" {
		t.Error("the gateway has no problem to show")
	}
	h.must(os.Rename(h.path("moved.db"), h.path("chela.db")))
	h.gets(1, "The database works again.")
	h.must(h.chat.receive(t.Context(), in))
	if q := h.asked("Hi."); !strings.Contains(q.history(), "Pong.") {
		t.Errorf("the conversation has:\n%s", q.history())
	}
}

func TestOwnerHearsOfAnAccountThatIsOff(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.stop()
	h.broken = true
	h.start()
	h.gets(1, `The discord account "default" is off: the token is refused.`)
	h.exchange()
}
