package policy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestMCP(t *testing.T) {
	const group, sandboxed = "telegram:group:5", `agents: {defaults: {sandbox: {mode: "all"}}}, `
	for _, c := range []struct {
		settings, key   string
		server, get, rm bool // Sessions__*, Sessions__get and Sessions__rm
	}{
		{``, "main", true, true, true},
		{`tools: {deny: ["sessions__*"]}`, "main", false, false, false},
		{`tools: {deny: ["*__RM"]}`, "main", true, true, false},
		{`tools: {deny: ["bundle-mcp"]}`, "main", false, false, false},
		{`tools: {deny: ["group:sessions"]}`, "main", true, true, true},
		{`tools: {allow: ["sessions__get"]}`, "main", true, true, false},
		{`tools: {allow: ["sessions__get"], deny: ["*get"]}`, "main", false, false, false},
		{`tools: {allow: ["read", "other__*", "group:openclaw"]}`, "main", false, false, false},
		{`tools: {profile: "coding"}`, "main", true, true, true},
		{`tools: {profile: "minimal"}`, "main", false, false, false},
		{`tools: {profile: "minimal", alsoAllow: ["group:plugins"]}`, "main", true, true, true},
		{sandboxed, "main", false, false, false},
		{sandboxed + `tools: {sandbox: {tools: {alsoAllow: ["sessions__g*"]}}}`, "main", true, true, false},
		{`tools: {allow: ["sessions__*"]}`, group, false, false, false},
		{`mcp: {allowShared: ["*", "bundle-mcp", "*__*", "s*__get"]}`, group, false, false, false},
		{`mcp: {allowShared: "sessions__*"}`, group, false, false, false},
		{`mcp: {allowShared: ["sessions__get"]}`, group, true, true, false},
		{`mcp: {allowShared: ["sessions__*"]}, channels: {telegram: {groups: {"5": {tools: {deny: ["*rm"]}}}}}`, group, true, true, false},
	} {
		cfg := load(t, "{"+c.settings+"}")
		p := newPolicy(t, cfg, c.key, "", nil)
		for tool, want := range map[string]bool{"Sessions__*": c.server, "Sessions__get": c.get, "Sessions__rm": c.rm} {
			if got := p.Permits(tool); got.Allowed != want {
				t.Errorf("%s in %s: %s: %+v", c.settings, c.key, tool, got)
			}
			if newPolicy(t, cfg, group, "2", nil).Permits(tool).Allowed {
				t.Errorf("%s: a guest may use %s", c.settings, tool)
			}
		}
	}
}

func TestAServerIsOfferedExactlyIfSomeToolCouldBe(t *testing.T) {
	names := []string{"s__"} // all of up to five letters, where x stands for any other
	for i := 0; len(names[i]) < len("s__")+5; i++ {
		names = append(names, names[i]+"a", names[i]+"b", names[i]+"x")
	}
	list := rapid.SliceOfN(rapid.SampledFrom([]string{"*", "s__*", "t__*", "s__a", "s__ab", "s__a*", "s__b*", "*a", "*b", "s*a*b", "read"}), 0, 2)
	property.Check(t, func(r *rapid.T) {
		layer := func() []byte {
			text, _ := json.Marshal(map[string][]string{"allow": list.Draw(r, "allow"), "deny": list.Draw(r, "deny")})
			return text
		}
		p := newPolicy(t, load(t, fmt.Sprintf(`{tools: %s, agents: {list: [{id: "main", tools: %s}]}}`, layer(), layer())), "main", "", nil)
		some := slices.ContainsFunc(names, func(name string) bool { return p.Offers(name).Allowed })
		if got := p.Offers("s__*"); got.Allowed != some {
			r.Fatalf("%+v, though some tool is offered: %v", got, some)
		}
	})
}
