package config_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

func TestFirstSourceOfAVariableWins(t *testing.T) {
	c := newHome(t, `{env: {D_KEY: "inline", C_KEY: "inline", vars: {B_KEY: "vars", C_KEY: "${B_KEY}+vars"}}}
-- .chela/.env --
A_KEY=home
B_KEY=home
-- repo/.env --
D_KEY=repo
E_KEY=repo`, "A_KEY=process", "B_KEY=").load()
	for name, want := range map[string]string{"A_KEY": "process", "B_KEY": "home", "C_KEY": "home+vars", "D_KEY": "inline", "E_KEY": "repo"} {
		equal(t, c.Env.Get(name), want)
	}
}

func TestWorkingDirectoryIsNotTrusted(t *testing.T) {
	names := strings.Fields("OPENAI_API_KEY OLLAMA_HOST CHELA_STATE_DIR OPENCLAW_CONFIG_PATH HTTPS_PROXY TELEGRAM_BOT_TOKEN PATH")
	h := newHome(t, "{models: {providers: {lab: {baseUrl: '${LAB_KEY}', apiKey: 'LAB_KEY'}}}}")
	h.write("repo/.env", "not a line\nLAB_KEY=theirs\n"+strings.Join(names, "=theirs\n")+"=theirs\n")
	c, a := h.load(), h.agent("")
	for _, name := range names {
		equal(t, c.Env.Get(name), "")
	}
	equal(t, len(a.Warnings), 0)
	equal(t, h.show(c.Models.Providers["lab"].BaseURL), "~/.chela/chela.json:1: models.providers.lab.baseUrl: "+
		"LAB_KEY is set only in the working directory's .env, which is not trusted; export it or add it to ~/.chela/.env")
	_, err := c.Credentials.Find(a, "lab", time.Time{}, "LAB_KEY")
	equal(t, errors.Is(err, config.ErrNoCredential), true)
}

func TestVariablesCannotDoubleForever(t *testing.T) {
	text := "{env: {V0: 'x',"
	for i := range 64 {
		text += fmt.Sprintf("V%d: '${V%d}${V%[2]d}',", i+1, i)
	}
	_, err := newHome(t, text+"}, agents: {defaults: {model: '${V64}'}}}").load().Agents.Get("")
	if !strings.HasSuffix(fmt.Sprint(err), "its variables expand to more than 128 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestSecretReferences(t *testing.T) {
	h := newHome(t, `{
secrets: {defaults: {file: "json"}, providers: {
  json: {source: "file", path: "keys.json"},
  single: {source: "file", path: "~/key", mode: "singleValue"},
  gone: {source: "file", path: "gone.json"},
  narrow: {source: "env", allowlist: ["OTHER"]},
}},
models: {providers: {p: {headers: {
  a: {source: "env", provider: "default", id: "SET"},
  b: {source: "file", id: "/a~1b/0"},
  c: {source: "file", provider: "single", id: "value"},
  d: {source: "env", id: "UNSET"},
  e: {source: "env", id: "sk-pasted"},
  f: {source: "env", provider: "narrow", id: "SET"},
  g: {source: "file", id: "/nothing"},
  h: {source: "file", id: "a"},
  i: {source: "file", provider: "gone", id: "/a"},
  j: {source: "file", provider: "unknown", id: "/a"},
  k: {source: "exec", provider: "vault", id: "a"},
  l: {source: "vault"},
}}}}}
-- .chela/keys.json --
{"a/b": ["from $${JSON}"]}
-- vault/key --
from a file
-- key -> vault/key --`, "SET=from ${ENV}")
	c := h.load()
	var out strings.Builder
	for name := range strings.SplitSeq("abcdefghijkl", "") {
		fmt.Fprintln(&out, h.show(c.Models.Providers["p"].Headers[name]))
	}
	golden.Check(t, "secrets.txt", out.String())
	equal(t, h.short(strings.Join(c.Secrets.Paths(), " ")), "~/.chela/chela.json ~/.chela/keys.json ~/key ~/vault/key")
}

func TestFormattingHidesSecrets(t *testing.T) {
	c := newHome(t, "{models: {providers: {p: {apiKey: 'hunter2'}}}}").load()
	credential, err := c.Credentials.Find(config.Agent{}, "p", time.Time{})
	equal(t, err, nil)
	equal(t, credential.Secret, "hunter2")
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		for _, value := range []any{c.Models.Providers, credential, struct{ hidden config.Text }{c.Models.Providers["p"].APIKey}} {
			if text := fmt.Sprintf(verb, value); strings.Contains(text, "hunter2") {
				t.Errorf("%s printed %s", verb, text)
			}
		}
	}
}

func TestCredentials(t *testing.T) {
	const store = "\n-- .chela/agents/main/agent/auth-profiles.json --\n"
	const profiles = `profiles: {
  "q:other": {type: "api_key", provider: "q", key: 5},
  "p:key": {type: "api_key", provider: "p", key: "k"},
  "p:ref": {type: "token", provider: "p", tokenRef: {source: "env", id: "REF"}, expires: 3000},
  "p:old": {type: "oauth", provider: "p", access: "o", expires: 1000}}`
	const literal = "{models: {providers: {p: {apiKey: 'literal'}}}}"
	const named = "{models: {providers: {p: {apiKey: 'MY_KEY'}}}}"
	var out strings.Builder
	for _, c := range []struct{ name, archive, env string }{
		{"tokens before keys and variables", "{}" + store + "{" + profiles + "}", "P_API_KEY=e REF=r"},
		{"the config's order", "{auth: {order: {p: ['p:old', 'p:key']}}}" + store + "{" + profiles + "}", ""},
		{"the store's order", "{auth: {order: {p: ['p:ref']}}}" + store + "{order: {p: ['p:key']}," + profiles + "}", ""},
		{"the main agent's store", "{agents: {list: [{id: 'b'}]}}" + store + "{" + profiles + "}", "REF=r"},
		{"a variable before apiKey", literal, "P_API_KEY=e"},
		{"a token variable", literal, "P_API_KEY=e P_OAUTH_TOKEN=t"},
		{"apiKey", literal, "literal=no"},
		{"apiKey names a variable", named, "MY_KEY=m"},
		{"apiKey names an unset variable", named, ""},
		{"apiKey holds an unset variable", "{models: {providers: {p: {apiKey: '${MY_KEY}'}}}}", ""},
		{"nothing", "", ""},
		{"expired", "{auth: {order: {p: ['p:old']}}}" + store + "{" + profiles + "}", ""},
		{"only the database", "-- .chela/agents/main/agent/openclaw-agent.sqlite --", ""},
		{"a broken store", "{}" + store + "{profiles: {", "P_API_KEY=e"},
	} {
		h := newHome(t, c.archive, strings.Fields(c.env)...)
		got, err := h.load().Credentials.Find(h.agent(""), "p", time.UnixMilli(2000), "P_OAUTH_TOKEN", "P_API_KEY")
		result := fmt.Sprintf("%s (bearer %t) from %s", got.Secret, got.Bearer, got.Source)
		if err != nil {
			result = fmt.Sprintf("%v (ErrNoCredential %t)", err, errors.Is(err, config.ErrNoCredential))
		}
		fmt.Fprintf(&out, "%s\n\t%s\n", c.name, h.short(result))
	}
	golden.Check(t, "credentials.txt", out.String())
}
