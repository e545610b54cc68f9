//go:build unix

package approval_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

const theirFile, ownFile = ".openclaw/" + approval.FileName, ".chela/" + approval.FileName

func TestFiles(t *testing.T) {
	var out strings.Builder
	h := newHost(t)
	for _, c := range []struct{ exec, theirs, own string }{
		{"", "", ""},
		{"", `{"version": 1, "socket": {"token": "x"}, "defaults": {}, "agents": {}}`, ""},
		{"", `{"defaults": {"security": "full", "askFallback": "allowlist"}}`, ""},
		{"mode: 'full'", `{"defaults": {"security": "Deny", "ask": "always"}}`, ""},
		{"security: 'allowlist'", `{"defaults": {"security": "full", "askFallback": "full"}}`, `{"defaults": {"askFallback": "deny"}}`},
		{"", `{"defaults": {"security": "deny"}, "agents": {"*": {"security": "allowlist", "ask": "off"}, "Main": {"security": "full"}}}`, ""},
		{"", `{"agents": {"default": {"ask": "always"}, "other": {"security": "deny"}}}`, ""},
		{"security: 'full'", "{\n\"defaults\": {},\n}", ""},
		{"", "", `{"agents": {"main": {"allowlist": "/bin/ls"}}}`},
		{"", `{"agents": {"main": {"allowlist": [5]}}}`, ""},
		{"", `{"agents": {"main": {"security": "none"}}}`, ""},
		{"", `{"version": 2}`, ""},
		{"", `[]`, ""},
		{"", "{\"agents\": {\"caf\xe9\": {}}}", ""},
	} {
		h.write(theirFile, c.theirs)
		h.write(ownFile, c.own)
		fmt.Fprintf(&out, "config {%s}, OpenClaw's %q, chela's %q\n", c.exec, c.theirs, c.own)
		if r, err := h.load(c.exec); err != nil {
			fmt.Fprintf(&out, "\t%v\n", err)
		} else {
			fmt.Fprintf(&out, "\t%v %v %v\n", r.Security, r.Ask, r.AskFallback)
		}
	}
	golden.Check(t, "files.txt", h.short(out.String()))
}

func TestFileSavedOnWindows(t *testing.T) {
	h := newHost(t)
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, encode := range []func(string) (string, error){unicode.UTF8BOM.NewEncoder().String, utf16.NewEncoder().String} {
		saved, err := encode(strings.ReplaceAll(usualFile, "\n", "\r\n"))
		equal(t, err, nil)
		h.write(theirFile, saved)
		equal(t, h.rules("").Judge(h.command("ok")).Action, approval.Run)
	}
}

func TestRemember(t *testing.T) {
	h := newHost(t)
	h.write(ownFile, `{"version": 1, "note": "a<b", "agents": {"other": {"x": 12345678901234567890}, "main": {"allowlist": [{"pattern": "/x", "id": "1"}]}}}`)
	r := h.rules("")
	v := r.Judge(h.command("bad | python3.12 ~/skills/run.py today"))
	equal(t, r.Remember(v), nil)
	equal(t, r.Remember(v), nil)
	golden.Check(t, "remembered.json", h.short(h.read(ownFile)))
	equal(t, h.read(theirFile), usualFile)
	info, err := os.Stat(h.path(ownFile))
	equal(t, err, nil)
	equal(t, info.Mode(), 0o600)
	for _, r := range []*approval.Rules{r, h.rules("")} {
		for text, want := range map[string]approval.Action{
			"bad other arguments": approval.Run, "python3.12 ~/skills/run.py 'today'": approval.Run,
			"python3.12 ~/skills/run.py": approval.Ask, "python3.12 -c 1": approval.Ask,
		} {
			equal(t, r.Judge(h.command(text)).Action, want)
		}
	}

	// The remembered line no longer counts once its script leads into the workspace.
	equal(t, os.Remove(h.path("skills/run.py")), nil)
	equal(t, os.Symlink(h.path("work/run.py"), h.path("skills/run.py")), nil)
	equal(t, r.Judge(h.command("python3.12 ~/skills/run.py today")).Action, approval.Ask)
}

func TestRememberFromManyAtOnce(t *testing.T) {
	h := newHost(t)
	var names []string
	var rules []*approval.Rules
	for i := range 8 {
		names, rules = append(names, fmt.Sprint("tool", i)), append(rules, h.rules(""))
		h.write("bin/"+names[i], marker)
	}
	var group sync.WaitGroup
	for i, name := range names {
		r := rules[i/2]
		group.Go(func() { equal(t, r.Remember(r.Judge(h.command(name))), nil) })
	}
	group.Wait()
	equal(t, h.rules("").Judge(h.command(strings.Join(names, "; "))).Action, approval.Run)
}
