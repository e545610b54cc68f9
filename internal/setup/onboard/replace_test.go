package onboard_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/setup/onboard"
)

func TestAReplacementKeepsOtherModelsAndSendsNoKeyElsewhere(t *testing.T) {
	configOf := func(model, server string) string {
		return `{agents: {defaults: {model: ` + model + `}}, models: {providers: {local: {` + server + `}}}}`
	}
	before := configOf(`"local/a"`, `baseUrl: "http://old", apiKey: "k", models: [{id: "a", maxTokens: 9}]`)
	for _, c := range []struct{ id, address, server string }{
		{"a", "http://old", `baseUrl: "http://old", apiKey: "k", models: [{id: "a", maxTokens: 9, contextWindow: 5000}]`},
		{"b", "http://new", `baseUrl: "http://new", models: [{id: "a", maxTokens: 9}, {id: "b", contextWindow: 5000}]`},
	} {
		home := t.TempDir()
		file := filepath.Join(home, "chela.json")
		if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		choice := onboard.Choice{
			Model: config.ModelRef{Provider: "local", ID: c.id}, IsNewModel: true, BaseURL: c.address, ContextWindow: 5000, Replaces: true,
		}
		if _, err := choice.Save(t.Context(), config.Host{Home: home, Environ: []string{"CHELA_STATE_DIR=" + home}}); err != nil {
			t.Fatal(err)
		}
		after, _ := os.ReadFile(file)
		got, err := json5.Parse(string(after))
		want, _ := json5.Parse(configOf(`{primary: "local/`+c.id+`"}`, c.server))
		if err != nil || !json5.Equal(got, want) {
			t.Errorf("%s at %s gives %s (%v)", c.id, c.address, after, err)
		}
	}
}
