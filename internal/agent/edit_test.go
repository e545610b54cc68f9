package agent_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
)

func (r *rig) save(name, was, text string) error {
	return r.with(r.t.Context(), func(s *agent.Session) error { return s.Workspace().Editor().Save(r.t.Context(), name, was, text) })
}

func TestSaveKeepsTheEncoding(t *testing.T) {
	for kind, c := range map[string]struct{ before, after string }{
		"plain":        {"a\nb", "a\nc"},
		"BOM and CRLF": {"\uFEFFa\r\nb", "\uFEFFa\r\nc"},
		"UTF-16":       {"\xFF\xFEa\x00\n\x00b\x00", "\xFF\xFEa\x00\n\x00c\x00"},
	} {
		r := newRig(t, t.TempDir())
		r.write("soul.md", c.before)
		r.check(r.save("SOUL.md", "a\nb", "a\nc"))
		if got := r.read("soul.md"); got != c.after {
			t.Errorf("%s: the file holds %q, want %q", kind, got, c.after)
		}
	}
}

func TestSaveLosesNothing(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("SOUL.md", "Newer.")
	if err := r.save("SOUL.md", "Older.", "Mine."); !errors.Is(err, workspaces.ErrChanged) || r.read("SOUL.md") != "Newer." {
		t.Errorf("a stale save gave %v, and left %q", err, r.read("SOUL.md"))
	}
	r.write("SOUL.md", "caf\xe9")
	if err := r.save("SOUL.md", "caf\uFFFD", "caf\uFFFD!"); err == nil || r.read("SOUL.md") != "caf\xe9" {
		t.Errorf("a save over bytes that are not UTF-8 gave %v, and left %q", err, r.read("SOUL.md"))
	}
	for _, name := range []string{"../chela.json", "hooks/a/handler.js", "notes.md"} {
		if err := r.save(name, "", "x"); err == nil {
			t.Errorf("%s was saved, though it is no bootstrap file", name)
		}
	}
}

func TestAMissKeepsItsDiff(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("SOUL.md", "Be flowery.")
	r.send("One.")
	r.write("SOUL.md", "Be blunt.")
	if request := r.send("Two."); strings.Contains(everything(request), "Be flowery.") {
		t.Error("the model still gets the retracted line")
	}
	r.send("Three.")
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		made, err := s.Runtime.Store.Calls().Latest(t.Context(), s.Conversation, 3)
		if made[0].Diff != "" || !strings.Contains(made[1].Diff, "\n-Be flowery.\n+Be blunt.\n") || made[2].Diff != "" {
			t.Errorf("the calls are %+v, want a diff with the second alone", made)
		}
		return err
	}))
}
