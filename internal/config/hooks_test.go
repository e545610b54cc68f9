package config_test

import (
	"encoding/json"
	"testing"
)

func TestWithoutSecrets(t *testing.T) {
	c := newHome(t, `{
env: {A: "short"},
gateway: {port: 18789, auth: {mode: "token", token: "pin1"}},
channels: {matrix: {login: {source: "env", id: "X"}, useToken: true}},
models: {providers: {a: {apiKeys: ["k1"], headers: {X: "y"}, baseUrl: "https://me:secret-url@lab.example", models: [{id: "m", maxTokens: 10}]}}},
mine: {where: "${PLACE}", unset: "${NONE}", args: ["--key", "${LAB_API_KEY}"]},
}`, "PLACE=home", "LAB_API_KEY=secret-lab-1").load()
	const want = `{"gateway":{"port":18789,"auth":{"mode":"token"}},"channels":{"matrix":{"useToken":true}},` +
		`"models":{"providers":{"a":{"models":[{"id":"m","maxTokens":10}]}}},"mine":{"where":"home","unset":"${NONE}","args":["--key"]}}`
	if got, err := json.Marshal(c.Secrets.RedactedConfig()); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
