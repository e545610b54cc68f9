package config_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/edit"
	"github.com/chela-agent/chela/internal/config/tree"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

type settings = map[string]any

func (h home) set(values settings) *config.Config {
	h.Helper()
	if err := h.trySet(values); err != nil {
		h.Fatal(err)
	}
	return h.load()
}

// trySet gives dotted keys the values in one edit. A nil value unsets its key.
func (h home) trySet(values settings) error {
	_, err := edit.Change(h.Context(), h.Host, func(doc *json5.Value) error {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			path, pathErr := tree.ParsePath(key)
			text, encodeErr := json.Marshal(values[key])
			value, err := json5.Parse(string(text))
			if err = cmp.Or(pathErr, encodeErr, err); err == nil {
				err = path.Set(doc, value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

func (h home) read(name string) string {
	h.Helper()
	data, err := os.ReadFile(filepath.Join(h.Home, name))
	if err != nil {
		h.Fatal(err)
	}
	return string(data)
}

// dump prints the files under a folder, but for locks and the record of owners.
func (h home) dump(dir string) string {
	var out strings.Builder
	err := fs.WalkDir(os.DirFS(h.Home), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(name, "/locks/") && !strings.Contains(name, "/pairing/owners.") {
			fmt.Fprintf(&out, "-- %s --\n%s", name, h.read(name))
		}
		return err
	})
	if err != nil {
		h.Fatal(err)
	}
	return out.String()
}

const withIncludes = `{
  // Shared with the laptop.
  $include: ["./base.json5", "parts/tools.json5"],
  agents: { defaults: { workspace: "desk" } }, // relative
  plugins: { mine: "${UNSET}" },
}
-- DIR/base.json5 --
{
  agents: { defaults: { timeFormat: "12" /* for now */ } },
  tools: { deny: ["exec"] },
  gateway: { $include: "~/DIR/parts/gateway.json5" },
}
-- DIR/parts/tools.json5 --
{
  tools: {
    deny: [
      "write", // for now
      "edit", // for good
    ],
  },
}
-- DIR/parts/gateway.json5 --
{ "auth": { "token": "${TOKEN}" } }
-- DIR/.env --
TOKEN=from-the-env-file
`

var acrossIncludes = settings{
	"agents.defaults.timeFormat": "24",
	"tools.deny":                 []string{"exec", "edit", "process"},
	"gateway.port":               1234,
}

func TestAValueChangesInTheFileThatHoldsIt(t *testing.T) {
	h := newHome(t, strings.ReplaceAll(withIncludes, "DIR", ".chela"))
	h.set(acrossIncludes)
	golden.Check(t, "edit-includes.txt", h.dump(".chela"))
}

func TestTheFirstChangeCopiesOpenClawsConfig(t *testing.T) {
	h := newHome(t, "-- .openclaw/openclaw.json --\n"+strings.ReplaceAll(withIncludes, "DIR", ".openclaw"))
	theirs, before := h.dump(".openclaw"), h.agent("")
	c := h.set(acrossIncludes)
	golden.Check(t, "edit-adopted.txt", h.dump(".chela"))
	equal(t, h.dump(".openclaw"), theirs)
	equal(t, h.agent("").Workspace, before.Workspace)
	equal(t, h.agent("").AgentDir, before.AgentDir)
	equal(t, c.Env.Get("TOKEN"), "from-the-env-file")
	if paths := h.short(strings.Join(c.Secrets.Paths(), " ")); !strings.Contains(paths, "~/.openclaw/parts/gateway.json5") {
		t.Errorf("the originals are no longer secret: %s", paths)
	}
	equal(t, h.short(h.set(settings{"agents": nil}).Home), "~/.openclaw")
	equal(t, h.short(h.agent("").Workspace), "~/.openclaw/workspace")
}

func TestTheFirstChangeCopiesAFileThatIsIncludedTwice(t *testing.T) {
	h := newHome(t, "-- .openclaw/openclaw.json --\n{ a: { $include: 'x.json5' }, b: { $include: 'x.json5' } }\n-- .openclaw/x.json5 --\n{ k: 1 }\n")
	h.set(settings{"c": 2})
	equal(t, h.open().Value().Inline(), "{ a: { k: 1 }, b: { k: 1 }, c: 2 }")
}

func TestAnEditKeepsTheModeAndHidesTheBackup(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	h := newHome(t, "{ a: 1 }")
	path := filepath.Join(h.Home, ".chela", "chela.json")
	equal(t, os.Chmod(path, 0o664), nil)
	h.set(settings{"a": 2})
	for name, want := range map[string]fs.FileMode{path: 0o664, path + ".bak": 0o600} {
		if info, err := os.Stat(name); err != nil || info.Mode() != want {
			t.Errorf("%s: got %v, %v; want %v", name, info, err, want)
		}
	}
}

func TestARefusalDoesNotQuoteAVariable(t *testing.T) {
	h := newHome(t, "{}", "LIVE=hide")
	for key, text := range map[string]string{"userTimezone": "${LIVE}", "model": "${LIVE}/", "repoRoot": "${LIVE}\tx", "systemAgent.agentId": "${LIVE}"} {
		err := h.trySet(settings{"agents.defaults." + key: text})
		equal(t, fmt.Sprint(err), "agents.defaults."+key+": with its variables filled in, this is not a value that the key takes")
	}
}

func TestTheFirstChangeKeepsAnOpenClawWorkspace(t *testing.T) {
	h := newHome(t, "-- .openclaw/workspace/SOUL.md --\n")
	h.set(settings{"agents.defaults.timeFormat": 24})
	equal(t, h.short(h.agent("").Workspace), "~/.openclaw/workspace")
}

func TestEditsKeepTheEncoding(t *testing.T) {
	const before, after = "// é\r\n{\r\n  a: 1,\r\n}\r\n", "// é\r\n{\r\n  a: 1,\r\n  b: 2,\r\n}\r\n"
	for _, encode := range []func(string) string{
		func(text string) string { return "\uFEFF" + text },
		func(text string) string { return strings.ReplaceAll(text, "é", "\xe9") },
		func(text string) string { return strings.ReplaceAll(text, "\n", "") },
		func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
	} {
		h := newHome(t, "")
		h.write(".chela/chela.json", encode(before))
		h.set(settings{"b": 2})
		equal(t, h.read(".chela/chela.json"), encode(after))
	}
}

func TestAFaultyEditWritesNothing(t *testing.T) {
	h := newHome(t, "{ a: { $include: 'x.json5' }, b: { $include: 'x.json5' }, n: 1, list: [1] }\n-- .chela/x.json5 --\n{ k: 1 }\n")
	before := h.dump(".chela")
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"agents.defaults.bootstrapMaxChars", -5, "agents.defaults.bootstrapMaxChars: expected a whole number above 0, found -5"},
		{"agents.defaults.userTimezone", "Mars", "expected an IANA zone"},
		{"agents.defaults.systemAgent.agentId", "nobody", `there is no agent "nobody"`},
		{"gateway.port", "high", "gateway.port: expected a whole number"},
		{"channels.telegram.dmPolicy", "all", "expected one of pairing, allowlist, open, disabled"},
		{"mcp.servers.x.args", "-v", "expected a list"},
		{"agents.defaults.timeformat", "24", "did you mean agents.defaults.timeFormat?"},
		{"a.k", 2, "would also change b.k"},
		{"c.$include", "x.json5", "by hand"},
		{"n", settings{"$include": "x.json5"}, "by hand"},
		{"n", "[secret masked]", "keeps a hidden value only where it was"},
		{"$origin.home", "/", "by hand"},
		{"n.x", 1, "n is no object"},
		{"list[2]", 1, "expected an index from 0 to 1"},
		{"a..b", 1, "is no key"},
	} {
		if err := h.trySet(settings{c.key: c.value}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.key, err, c.want)
		}
	}
	equal(t, h.dump(".chela"), before)
}

func TestAConfigThatDoesNotLoadCanBeMended(t *testing.T) {
	h := newHome(t, "{ agents: { defaults: { bootstrapMaxChars: 'many' } } }")
	h.set(settings{"agents.defaults.bootstrapMaxChars": 5})
	equal(t, h.agent("").BootstrapMaxChars, 5)
}

func TestARevisionOfAnOlderConfigIsRefused(t *testing.T) {
	h := newHome(t, "{ a: 1 }")
	d, err := edit.Open(h.Host)
	if err != nil {
		t.Fatal(err)
	}
	r, err := d.Revise(&json5.Value{Kind: json5.Object})
	if err != nil {
		t.Fatal(err)
	}
	h.write(".chela/chela.json", "{ a: 1 } // meanwhile")
	equal(t, errors.Is(r.Save(t.Context()), edit.ErrStale), true)
	equal(t, h.read(".chela/chela.json"), "{ a: 1 } // meanwhile")
}

func TestEditsAtOnceAllLand(t *testing.T) {
	h := newHome(t, "-- dotfiles/chela.json --\n{}\n-- .chela/chela.json -> dotfiles/chela.json --\n")
	var edits sync.WaitGroup
	for i := range 8 {
		edits.Go(func() {
			if err := h.trySet(settings{fmt.Sprint("key", i): i}); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	equal(t, strings.Count(h.read("dotfiles/chela.json"), "key"), 8)
	equal(t, strings.Count(h.read(".chela/chela.json.bak"), "key"), 7)
	equal(t, strings.Count(h.read(".chela/chela.json.bak.4"), "key"), 3)
}
