package config_test

import (
	"strings"
	"testing"
	"time"
)

func TestAKeyComesBeforeAPlansToken(t *testing.T) {
	const store = "\n-- .chela/agents/main/agent/auth-profiles.json --\n"
	const token = `t: {type: "token", provider: "anthropic", token: "sk-ant-oat01-profile"}`
	for _, c := range []struct{ archive, env, want string }{
		{"{}", "ANTHROPIC_OAUTH_TOKEN=token ANTHROPIC_API_KEY=key", "key"},
		{"{}" + store + "{profiles: {" + token + "}}", "ANTHROPIC_API_KEY=key", "key"},
		{"{}" + store + "{profiles: {" + token + `, k: {type: "api_key", provider: "anthropic", key: "key"}}}`, "", "key"},
		{"{models: {providers: {anthropic: {apiKey: 'key'}}}}", "ANTHROPIC_API_KEY=sk-ant-oat01-misplaced", "key"},
		{"{}" + store + "{profiles: {" + token + "}}", "ANTHROPIC_OAUTH_TOKEN=token", "sk-ant-oat01-profile"},
		{"{models: {providers: {anthropic: {apiKey: '${UNSET_KEY}'}}}}", "ANTHROPIC_OAUTH_TOKEN=token", "token"},
	} {
		h := newHome(t, c.archive, strings.Fields(c.env)...)
		got, err := h.load().Credentials.Find(h.agent(""), "anthropic", time.Time{}, "ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_API_KEY")
		if err != nil || got.Secret != c.want || got.OfPlan != (c.want != "key") {
			t.Errorf("%s with %s gives %q, of a plan: %t, %v", c.archive, c.env, got.Secret, got.OfPlan, err)
		}
	}
}
