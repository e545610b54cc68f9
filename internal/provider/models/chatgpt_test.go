package models

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/chatgpt"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
)

// catalogWith returns the catalogue of a new home that has some files in its state folder.
func catalogWith(t *testing.T, files map[string]string, environ ...string) (*Catalog, config.Agent) {
	t.Helper()
	home := t.TempDir()
	for name, text := range files {
		path := filepath.Join(home, ".chela", name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	cfg, err := config.Load(config.Host{Home: home, Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	agent, err := cfg.Agents.Get("")
	if err != nil {
		t.Fatal(err)
	}
	return &Catalog{Config: cfg, Now: time.Now, Open: provider.Open}, agent
}

func TestWhatPaysForOpenAIsModels(t *testing.T) {
	const foreign = `{profiles: {a: {type: "oauth", provider: "openai", access: "eyJ"},
		b: {type: "oauth", provider: "openai-codex", access: "eyJ"}}}`
	var got strings.Builder
	homes := []string{"nothing", "sign-in", "sign-in key", "foreign", "foreign sign-in", "foreign key", "sign-in proxy", "proxy"}
	for _, has := range homes {
		files, environ := map[string]string{"chela.json": "{}"}, []string{}
		for thing := range strings.FieldsSeq(has) {
			switch thing {
			case "sign-in":
				files["sign-ins/openai.json"] = `{"tokens": {"access": "token"}}`
			case "foreign":
				files["agents/main/agent/auth-profiles.json"] = foreign
			case "key":
				environ = append(environ, "OPENAI_API_KEY=sk-key")
			case "proxy":
				files["chela.json"] = `{models: {providers: {openai: {baseUrl: "http://127.0.0.1:1"},
					"openai-codex": {baseUrl: "http://127.0.0.1:1"}}}}`
			}
		}
		c, agent := catalogWith(t, files, environ...)
		for _, name := range []string{"openai", provider.ChatGPT} {
			m := c.Describe(agent, config.ModelRef{Provider: name, ID: "gpt-6.2-sol"})
			endpoint, err := c.endpointOf(agent, m)
			_, signedIn := endpoint.Auth.(chatgpt.Account)
			outcome := fmt.Sprintf("sign-in %t, at %q, window %d, input $%v", signedIn, endpoint.BaseURL, m.ContextWindow, m.Price.Input)
			if err != nil {
				outcome = filepath.ToSlash(strings.ReplaceAll(err.Error(), c.Config.StateDir, "STATE"))
			} else if client, _ := c.Connect(agent, m); signedIn && client.(Renewer).Renews(llm.ThinkOff) {
				t.Errorf("with %s, %s renews its cache on a plan", has, name)
			}
			fmt.Fprintf(&got, "%s, %s: %s\n", has, name, outcome)
		}
	}
	golden.Check(t, "chatgpt.txt", got.String())
}
