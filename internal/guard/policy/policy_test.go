package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

func load(t testing.TB, text string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "chela.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(config.Host{Home: dir, Environ: []string{"CHELA_STATE_DIR=" + dir}})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func newPolicy(t testing.TB, cfg *config.Config, key, sender string, caller *policy.Policy) policy.Policy {
	t.Helper()
	parsed, err := policy.ParseKey(key, "main")
	if err != nil {
		t.Fatal(err)
	}
	agent, err := cfg.Agents.Get(parsed.Agent)
	if err != nil {
		t.Fatal(err)
	}
	audience := policy.NewAudience(cfg, parsed, sender)
	audience.Caller = caller
	return policy.New(cfg, agent, audience, agent.Model)
}

func TestAudience(t *testing.T) {
	cfg := load(t, `{commands: {ownerAllowFrom: ["telegram:1", "slack:U1"]}}`)
	for _, c := range []struct {
		key, sender   string
		owner, shared bool
	}{
		{"main", "", true, false},
		{"AGENT:main:MAIN", "", true, false},
		{"explicit:group:1", "", true, false},
		{"main", "1", false, true}, // an id counts only on its channel
		{"telegram:direct:1", "1", true, false},
		{"telegram:bot2:dm:1:thread:9", "1", true, false},
		{"slack:direct:U1", "U1", true, false},
		{"discord:direct:1", "1", false, true},
		{"direct:1", "", true, true},
		{"telegram:direct:2", "", true, true},
		{"telegram:direct:1", "2", false, true},
		{"telegram:group:1", "1", true, true},
		{"telegram:group:direct:1", "", true, true},
		{"telegram:direct:1:group:5", "", true, true},
		{"slack:channel:c1:thread:7", "U2", false, true},
		{"main:thread:1", "", true, true},
		{"cron:nightly", "", true, true},
		{"subagent:x", "", true, true},
		{"something-new", "", true, true},
	} {
		if p := newPolicy(t, cfg, c.key, c.sender, nil); p.Owner != c.owner || p.Shared != c.shared {
			t.Errorf("%s from %q: owner %v, shared %v", c.key, c.sender, p.Owner, p.Shared)
		}
	}
}

func FuzzParseKey(f *testing.F) {
	f.Add("agent:main:telegram:group:-100:topic:3")
	f.Add("agent::")
	f.Fuzz(func(t *testing.T, text string) {
		key, err := policy.ParseKey(text, "main")
		if err != nil || len(key.String()) > 500 {
			return
		}
		if again, err := policy.ParseKey(key.String(), "other"); err != nil || again != key {
			t.Fatalf("%q reads as %+v, and that as %+v, %v", text, key, again, err)
		}
	})
}

var someTools = []string{"read", "write", "edit", "apply_patch", "exec", "process", "memory_search", "session_status", "sessions_spawn", "web_fetch"}

// withheld lists the tools that a policy refuses, by reason.
func withheld(p policy.Policy) string {
	var reasons []string
	tools := map[string][]string{}
	for _, tool := range someTools {
		if d := p.Permits(tool); !d.Allowed {
			if tools[d.Reason] == nil {
				reasons = append(reasons, d.Reason)
			}
			tools[d.Reason] = append(tools[d.Reason], tool)
		}
	}
	var out strings.Builder
	for _, reason := range reasons {
		fmt.Fprintf(&out, "\t%s: %s\n", strings.Join(tools[reason], " "), reason)
	}
	return out.String()
}

func TestLayers(t *testing.T) {
	const group = "telegram:group:5"
	var got strings.Builder
	for _, c := range [][3]string{
		{`{}`, "main"},
		{`{}`, group},
		{`{}`, group, "7"},
		{`{}`, "subagent:x"},
		{`{tools: {profile: "minimal", alsoAllow: ["READ"]}}`, "main"},
		{`{tools: {profile: "coding"}}`, "main"},
		{`{tools: {profile: "minimal"}, agents: {list: [{id: "main", tools: {profile: "coding"}}]}}`, "main"},
		{`{tools: {allow: ["group:fs", "bash"], deny: ["ed*"]}}`, "main"},
		{`{tools: {allow: ["exec"]}}`, "main"},
		{`{tools: {deny: ["exec"]}, agents: {list: [{id: "main", tools: {allow: ["exec", "read"]}}]}}`, "main"},
		{`{tools: {byProvider: {anthropic: {deny: ["group:web"]}, openai: {deny: ["read"]}}}}`, "main"},
		{`{channels: {telegram: {groups: {"5": {tools: {deny: ["group:runtime"]}}}}}}`, group},
		{`{channels: {telegram: {allowFrom: [7], groups: {"*": {toolsBySender: {"7": {deny: ["write"]}}}}}}}`, group, "7"},
		{`{agents: {defaults: {sandbox: {mode: "non-main"}}}}`, "main"},
		{`{agents: {defaults: {sandbox: {mode: "all"}}}}`, "main"},
		{`{agents: {defaults: {sandbox: {mode: "all", backend: "bubblewrap", docker: {memory: "1g"}}}}, tools: {sandbox: {tools: {allow: [], deny: ["write"]}}}}`, "main"},
		{`{tools: {exec: {security: "deny", applyPatch: {enabled: false}}}}`, "main"},
		{`{tools: {exec: {host: "sandbox"}}}`, "main"},
		{`{tools: {exec: {host: "node"}}}`, "main"},
		{`{tools: {subagents: {tools: {deny: ["web_fetch"]}}}}`, "subagent:x"},
	} {
		fmt.Fprintf(&got, "%s in %s from %q\n%s", c[0], c[1], c[2], withheld(newPolicy(t, load(t, c[0]), c[1], c[2], nil)))
	}
	golden.Check(t, "layers.txt", got.String())
}

func TestSubagentHasNoToolThatItsCallerLacks(t *testing.T) {
	cfg := load(t, `{channels: {telegram: {groups: {"5": {tools: {deny: ["exec"]}}}}}}`)
	caller := newPolicy(t, cfg, "telegram:group:5", "", nil)
	if d := newPolicy(t, cfg, "subagent:x", "", &caller).Offers("exec"); d.Allowed || !strings.Contains(d.Reason, "groups.5") {
		t.Errorf("exec: %+v", d)
	}
}

func TestElevated(t *testing.T) {
	cfg := load(t, `{agents: {defaults: {sandbox: {mode: "all"}}}, commands: {ownerAllowFrom: ["1", "2"]}, tools: {elevated: {allowFrom: {telegram: [1]}}}}`)
	for sender, want := range map[string]bool{"1": true, "2": false, "": false} {
		if p := newPolicy(t, cfg, "telegram:group:5", sender, nil); p.Elevated.Allowed != want || !p.Elevates {
			t.Errorf("sender %q: %+v, and the conversation %v", sender, p.Elevated, p.Elevates)
		}
	}
	if p := newPolicy(t, cfg, "main", "", nil); p.Elevates {
		t.Error("the prompt would offer elevated exec to the local user")
	}
}

func BenchmarkPermits(b *testing.B) {
	p := newPolicy(b, load(b, `{
		tools: {profile: "coding", allow: ["group:openclaw", "group:fs", "group:runtime"], deny: ["browser", "canvas", "node*"]},
		agents: {defaults: {sandbox: {mode: "all"}}}, channels: {telegram: {groups: {"*": {tools: {deny: ["gateway"]}}}}},
	}`), "telegram:group:5", "", nil)
	for b.Loop() {
		p.Permits("exec")
	}
}
