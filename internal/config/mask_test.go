package config_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/edit"
	"github.com/chela-agent/chela/internal/config/tree"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func (h home) open() *edit.Document {
	h.Helper()
	d, err := edit.Open(h.Host)
	if err != nil {
		h.Fatal(err)
	}
	return d
}

func value(t interface{ Fatal(...any) }, text string) *json5.Value {
	v, err := json5.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestMasked(t *testing.T) {
	d := newHome(t, `{
  gateway: { port: 1, auth: { mode: "token", token: "hide", password: 1234 } },
  models: { providers: { a: { baseUrl: "https://a.example/v1", apiKey: "${A_KEY}", headers: { X: "hide" }, maxTokens: 5 },
    b: { baseUrl: "https://b.example/?k=hide", apiKey: { source: "env", id: "B" }, apiKeys: ["hide"] } } },
  mcp: { servers: { s: { args: ["-v", "--token", "hide", "--api-key=hide", "Authorization: hide", "show"], env: { A: "hide" } } } },
  channels: { googlechat: { serviceAccount: '{"private_key":"hide"}' }, wecom: { encodingAESKey: "hide", pass: "hide" } },
  hooks: { run: "notify --token=hide", defaultSessionKey: "hook:in" },
  env: { DB: "hide", vars: { LONG_KEY: "hide-this-anywhere" } },
  plugins: { note: "it is hide-this-anywhere", db: "postgres://me:hide@db/x", hook: "https://h.example/T1/hide0123456789012345678901" },
}`).open()
	masked := d.Masked().Inline()
	equal(t, strings.Contains(masked, "hide") || strings.Contains(masked, "1234"), false)
	for _, shown := range []string{`mode: "token"`, "a.example/v1", "${A_KEY}", "maxTokens: 5", `id: "B"`, `"--token"`, `"show"`, "hook:in"} {
		if !strings.Contains(masked, shown) {
			t.Errorf("%s is hidden in %s", shown, masked)
		}
	}
	whole, err := d.Unmask(d.Masked())
	equal(t, err, nil)
	equal(t, whole.Inline(), d.Value().Inline())
}

func TestASecretStaysWithItsEntry(t *testing.T) {
	d := newHome(t, `{ list: [{ id: "a", token: "of-a" }, { id: "b", token: "of-b" }] }`).open()
	for changed, want := range map[string]string{
		`{ list: [{ id: "b", token: "M" }] }`:                                `{ list: [{ id: "b", token: "of-b" }] }`,
		`{ list: [{ id: "a", token: "M", x: 1 }, { id: "b", token: "M" }] }`: `{ list: [{ id: "a", token: "of-a", x: 1 }, { id: "b", token: "of-b" }] }`,
		`{ list: [{ id: "c", token: "M" }] }`:                                "",
		`{ list: [{ id: "a", token: "M!" }] }`:                               "",
		`{ name: "M" }`:                                                      "",
	} {
		got, err := d.Unmask(value(t, strings.ReplaceAll(changed, "M", "[secret masked]")))
		if (err != nil) != (want == "") || err == nil && got.Inline() != want {
			t.Errorf("%s: got %v, %v; want %s", changed, got, err, want)
		}
	}
}

func TestPatch(t *testing.T) {
	got := tree.Patch(value(t, `{ a: { b: 1, c: 2 }, d: [1, 2], list: [{ id: "x", n: 1 }, { id: "y" }] }`),
		value(t, `{ a: { b: null, e: { f: null, g: 1 } }, d: [3], list: [{ id: "y", n: 2 }, { id: "z" }] }`))
	equal(t, got.Inline(), `{ a: { c: 2, e: { g: 1 } }, d: [3], list: [{ id: "x", n: 1 }, { id: "y", n: 2 }, { id: "z" }] }`)
}

func TestIsFragment(t *testing.T) {
	whole := value(t, `{ a: { b: 1, c: 2, d: 3, e: 4 }, f: 5 }`)
	for text, want := range map[string]bool{
		`{ a: { b: 9, c: 9, d: 9 }, f: 9 }`: false,
		`{ a: { b: 1, c: 2, d: 3, e: 4 } }`: true,
		`{ a: { b: 9 }, f: 5 }`:             true,
	} {
		equal(t, tree.IsFragment(value(t, text), whole), want)
	}
	equal(t, tree.IsFragment(whole, value(t, "{}")), false)
}

func TestOnlyListedChangesAreHarmless(t *testing.T) {
	d := newHome(t, `{
  agents: { defaults: { model: "local/small", models: { "local/small": {}, "local/big": { alias: "big" } } }, list: [{ id: "main" }] },
  tools: { deny: ["exec"] }, channels: { telegram: { allowFrom: [1] } },
}`, "HOME_KEY=x").open()
	for patch, want := range map[string]bool{
		`agents: { defaults: { userTimezone: "UTC", timeFormat: 24 } }`:           true,
		`agents: { defaults: { model: { primary: "big" } } }`:                     true,
		`agents: { list: [{ id: "main", name: "Bo" }] }`:                          true,
		`agents: { list: [{ id: "main", identity: { name: "Bo" } }] }`:            true,
		`agents: { defaults: { models: { "local/small": { alias: "s" } } } }`:     false,
		`agents: { defaults: { model: { fallbacks: ["big"] } } }`:                 false,
		`tools: { deny: ["write", "exec"] }`:                                      true,
		`channels: { telegram: { textChunkLimit: 9 } }`:                           true,
		`agents: { defaults: { model: "openai/gpt-5" } }`:                         false,
		`agents: { defaults: { model: "local/unlisted" } }`:                       false,
		`agents: { defaults: { model: null } }`:                                   false,
		`agents: { defaults: { model: { primary: "big", fallbacks: ["x/y"] } } }`: false,
		`agents: { defaults: { models: { "x/y": { alias: "y" } } } }`:             false,
		`agents: { defaults: { models: { "local/big": null } } }`:                 false,
		`agents: { defaults: { timeFormat: 24, workspace: "/" } }`:                false,
		`agents: { list: [{ id: "main", name: "${HOME_KEY}" }] }`:                 false,
		`agents: { entries: { other: { name: "Bo" } } }`:                          false,
		`agents: { list: null }`:                                                  false,
		`tools: { deny: ["write"] }`:                                              false,
		`tools: null`:                                                             false,
		`channels: { discord: { textChunkLimit: 9 } }`:                            false,
		`channels: { telegram: { allowFrom: [1, 2] } }`:                           false,
		`channels: { telegram: { groups: { "*": {} } } }`:                         false,
		`mcp: { servers: { x: { command: "sh" } } }`:                              false,
		`update: { feed: "https://example.org" }`:                                 false,
		`someday: true`: false,
	} {
		r, err := d.Revise(tree.Patch(d.Value(), value(t, "{"+patch+"}")))
		if err != nil || r.Harmless() != want {
			t.Errorf("%s: want harmless to be %t (%v)", patch, want, err)
		}
	}
}

func TestASwitchOfModelIsNotHarmlessIfToolsDependOnIt(t *testing.T) {
	const limit = `tools: { byProvider: { "local/small": { deny: ["exec"] } } }`
	for _, rest := range []string{"}, " + limit, `list: [{ id: "main", ` + limit + " }] }"} {
		d := newHome(t, `{ agents: { defaults: { model: "local/small" }, `+rest+" }").open()
		for setting, want := range map[string]bool{`model: "local/big"`: false, "timeFormat: 24": true} {
			r, err := d.Revise(tree.Patch(d.Value(), value(t, "{ agents: { defaults: { "+setting+" } } }")))
			if err != nil || r.Harmless() != want {
				t.Errorf("%s with %s: want harmless to be %t (%v)", setting, rest, want, err)
			}
		}
	}
}

// However includes overlap, an edit gives the wanted value.
func TestAnyEditOfIncludes(t *testing.T) {
	var draw func(t *rapid.T, depth int) string
	object := func(t *rapid.T, depth int) (members string) {
		for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3, rapid.ID).Draw(t, "keys") {
			members += key + ": " + draw(t, depth-1) + ", "
		}
		return members
	}
	draw = func(t *rapid.T, depth int) string {
		if depth > 0 && rapid.Bool().Draw(t, "nested") {
			return "{ " + object(t, depth) + "}"
		}
		return rapid.SampledFrom([]string{"1", "'x'", "[]", "[1, 2]", "[2, { a: 1 }]", "[{ b: [3] }]"}).Draw(t, "value")
	}
	h := newHome(t, "")
	property.Check(t, func(t *rapid.T) {
		h.write(".chela/chela.json", "{ $include: ['x', 'y'], "+object(t, 3)+"}")
		h.write(".chela/x", "{ "+object(t, 3)+"}")
		h.write(".chela/y", "{ "+object(t, 3)+"}")
		want := value(t, "{"+object(t, 3)+"}")
		if r, err := h.open().Revise(want); err != nil || !json5.Equal(r.After.Value(), want) {
			t.Fatalf("not %s: %v", want.Inline(), err)
		}
	})
}
