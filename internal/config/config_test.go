package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

func livedIn(t testing.TB) string {
	data, err := os.ReadFile("testdata/lived-in.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// describe prints all that the lived-in config resolves to.
func describe(h home) string {
	c := h.load()
	var out strings.Builder
	for _, id := range []string{"", "work-bot"} {
		a := h.agent(id)
		// The parts hold pointers, and have tests of their own.
		fields := regexp.MustCompile(` bySender:.* Warnings:`).ReplaceAllString(fmt.Sprintf("%+v", a), " Warnings:")
		fmt.Fprintf(&out, "agent %q: %s\n", id, strings.ReplaceAll(fields, " Tools:", "\n  Tools:"))
		params, _ := json.Marshal(c.Models.Params(a, a.Model))
		fmt.Fprintf(&out, "  all skills: %t, params: %s\n", a.Skills == nil, params)
	}
	lab, notes := c.Models.Providers["lab"], c.Skills.Entries["notes"]
	general := struct {
		StateDir, Path, Home               string
		Providers                          map[string]config.Provider
		Skills                             config.Skills
		Tools, SubagentTools, SandboxTools config.ToolPolicy
	}{c.StateDir, c.Path, c.Home, c.Models.Providers, c.Skills, c.Tools, c.SubagentTools, c.SandboxTools}
	for _, value := range []any{general, c.Models.Aliases(), c.People.AllOwners(), c.Secrets.Paths()} {
		data, _ := json.Marshal(value)
		fmt.Fprintf(&out, "%s\n", strings.ReplaceAll(string(data), `\\`, `\`))
	}
	for _, text := range []config.Text{lab.BaseURL, lab.APIKey, lab.Headers["X-Team"], notes.APIKey, notes.Env["PORT"]} {
		fmt.Fprintln(&out, h.show(text))
	}
	return h.short(out.String())
}

func TestLivedInConfig(t *testing.T) {
	golden.Check(t, "lived-in.txt", describe(newHome(t, livedIn(t))))
}

func TestFilesSavedOnWindows(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, encode := range []func(string) (string, error){unicode.UTF8BOM.NewEncoder().String, utf16.NewEncoder().String} {
		h := newHome(t, livedIn(t))
		want := describe(h)
		for _, file := range txtar.Parse([]byte(livedIn(t))).Files {
			saved, err := encode(strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			h.write(file.Name, saved)
		}
		equal(t, describe(h), want)
	}
}

func TestDefaults(t *testing.T) {
	for _, text := range []string{"", "\n", "// nothing yet", "{agents: null}", "{agents: {list: []}}"} {
		h := newHome(t, text, "TZ=Asia/Tokyo")
		a := h.agent("")
		a.Workspace, a.AgentDir = h.short(a.Workspace), h.short(a.AgentDir)
		equal(t, a.Zone.String(), "Asia/Tokyo")
		equal(t, a, config.Agent{
			ID: "main", Workspace: "~/.chela/workspace", AgentDir: "~/.chela/agents/main/agent",
			BootstrapMaxChars: 20000, BootstrapTotalMaxChars: 150000,
			Zone: a.Zone, ZoneName: "Asia/Tokyo", TimeFormat: "auto",
			Model: config.ModelRef{Provider: "anthropic", ID: "claude-opus-4-6"}, Timeout: 10 * time.Minute,
			MaxSteps: 50, LoopDetection: true,
			Compaction: config.Compaction{ReserveTokens: 20000, Fold: true, MemoryFlush: true},
			Exec: config.Exec{
				Host: config.Setting[string]{Value: "auto"}, Timeout: 30 * time.Minute, Background: 10 * time.Second,
				BackgroundTimeout: 24 * time.Hour, NotifyOnExit: true,
				SafeBins: config.Setting[[]string]{Value: strings.Fields("cut head tail tr uniq wc")},
			},
			Sandbox: config.Sandbox{Mode: config.Setting[string]{Value: "off"}}, WorkspaceOnly: config.Setting[bool]{Value: true},
			Heartbeat: config.Part[config.Heartbeat]{Value: config.Heartbeat{
				Every: 30 * time.Minute, Hours: a.Heartbeat.Value.Hours, Target: "last",
				Prompt: "Do the tasks in HEARTBEAT.md that are due now. Invent none.",
			}},
			Subagents: config.Part[config.Subagents]{Value: config.Subagents{MaxDepth: 1, MaxChildren: 5, MaxConcurrent: 8}},
			Memory:    config.Memory{Switch: config.Part[config.Switch]{Value: config.Switch{Enabled: true}}},
		})
	}
}

func TestLoadWritesNothing(t *testing.T) {
	h := newHome(t, "")
	h.agent("")
	if entries, err := os.ReadDir(h.Home); err != nil || len(entries) > 0 {
		t.Errorf("the home folder holds %v (%v)", entries, err)
	}
}

func TestWhereConfigIsFound(t *testing.T) {
	for _, c := range []struct{ files, env, profile, want string }{
		{"", "", "", "~/.chela  ~/.chela ~/.chela/workspace"},
		{".openclaw/logs/x", "", "", "~/.chela  ~/.chela ~/.chela/workspace"},
		{".openclaw/workspace/x", "", "", "~/.chela  ~/.openclaw ~/.openclaw/workspace"},
		{".openclaw/openclaw.json", "", "default", "~/.chela ~/.openclaw/openclaw.json ~/.openclaw ~/.openclaw/workspace"},
		{".openclaw/openclaw.json .chela/chela.json", "", "", "~/.chela ~/.chela/chela.json ~/.chela ~/.chela/workspace"},
		{".moltbot/clawdbot.json", "", "", "~/.chela ~/.moltbot/clawdbot.json ~/.moltbot ~/.moltbot/workspace"},
		{"repo/s/chela.json", "CHELA_STATE_DIR=s", "", "~/repo/s ~/repo/s/chela.json ~/repo/s ~/repo/s/workspace"},
		{"h/.openclaw/openclaw.json", "OPENCLAW_HOME=~/h", "", "~/.chela ~/h/.openclaw/openclaw.json ~/h/.openclaw ~/h/.openclaw/workspace"},
		{"s/openclaw.json .openclaw/openclaw.json", "CLAWDBOT_STATE_DIR=~/s", "", "~/.chela ~/s/openclaw.json ~/s ~/s/workspace"},
		{"s/openclaw.json .openclaw/workspace/x", "OPENCLAW_STATE_DIR=~/s", "", "~/.chela ~/s/openclaw.json ~/s ~/.openclaw/workspace"},
		{"c.json", "OPENCLAW_CONFIG_PATH=~/c.json OPENCLAW_WORKSPACE_DIR=~/w", "", "~/.chela ~/c.json ~/.openclaw ~/w"},
		{".openclaw-p/openclaw.json .chela/chela.json", "", "p", "~/.chela-p ~/.openclaw-p/openclaw.json ~/.openclaw-p ~/.openclaw-p/workspace"},
		{".openclaw/openclaw.json .openclaw/workspace/x", "", "p", "~/.chela-p  ~/.chela-p ~/.chela-p/workspace"},
		{".openclaw/openclaw.json .openclaw/workspace-p/x", "OPENCLAW_PROFILE=p", "", "~/.chela-p ~/.openclaw/openclaw.json ~/.openclaw ~/.openclaw/workspace-p"},
	} {
		h := newHome(t, "", strings.Fields(c.env)...)
		h.Profile = c.profile
		for file := range strings.FieldsSeq(c.files) {
			h.write(file, "{}")
		}
		found := h.load()
		equal(t, h.short(strings.Join([]string{found.StateDir, found.Path, found.Home, h.agent("").Workspace}, " ")), c.want)
	}
}

func TestUnusableHost(t *testing.T) {
	h := newHome(t, "")
	for want, host := range map[string]config.Host{
		"the home folder is unknown; set HOME or CHELA_STATE_DIR":   {},
		`the profile "../x" may hold only letters, digits, - and _`: {Home: h.Home, Profile: "../x"},
		"~/gone.json: file does not exist":                          {Home: h.Home, Environ: []string{"OPENCLAW_CONFIG_PATH=~/gone.json"}},
	} {
		_, err := config.Load(host)
		equal(t, h.short(fmt.Sprint(err)), want)
	}
}

var faulty = []string{
	"{\n  a: 1\n  b: 2\n}",
	"[]",
	"{agents: {defaults: 'x'}}",
	"{agents: {defaults: {\n  bootstrapMaxChars: 0}}}",
	"{agents: {defaults: {bootstrapTotalMaxChars: -5}}}",
	"{agents: {defaults: {timeoutSeconds: 1.5}}}",
	"{agents: {defaults: {contextTokens: '8,000'}}}",
	"{agents: {defaults: {contextTokens: NaN}}}",
	"{agents: {defaults: {compaction: {reserveTokensFloor: -1}}}}",
	"{agents: {defaults: {skipBootstrap: 'yes'}}}",
	"{agents: {defaults: {thinkingDefault: 'hard'}}}",
	"{agents: {defaults: {sandbox: {mode: '${UNSET}'}}}}",
	"{agents: {defaults: {sandbox: true}}}",
	"{agents: {defaults: {workspace: 5}}}",
	"{agents: {defaults: {workspace: '${UNSET}/w'}}}",
	`{agents: {defaults: {workspace: 'C:\Users\me'}}}`,
	"{agents: {defaults: {model: ['a/b']}}}",
	"{agents: {defaults: {model: {fallbacks: ['a/']}}}}",
	"{agents: {defaults: {models: {'/x': {}}}}}",
	"{agents: {defaults: {models: {'a/b': {params: {temperature: -1}}}}}}",
	"{agents: {defaults: {systemAgent: {agentId: 'c'}}, entries: {a: {}, b: {}}}}",
	"{agents: {list: [{id: 'a'},\n  {name: 'b'}]}}",
	"{agents: {list: [{id: 'a', skills: 'one'}]}}",
	"{models: {providers: {p: {apiKey: {id: 'X'}}}}}",
	"{tools: {deny: 'exec'}}",
	"{channels: {telegram: {groups: {'*': {tools: {deny: [1]}}}}}}",
	"{tools: {deny: ['read', '${UNSET}']}}",
	"{tools: {byProvider: {lab: {profile: '${UNSET}'}}}}",
	"{agents: {list: [{id: 'a', tools: {sandbox: {tools: {allow: ['${UNSET}']}}}}]}}",
	"{tools: {exec: {security: 'strict'}}}",
	"{tools: {exec: {mode: '${UNSET}'}}}",
	"{tools: {elevated: {allowFrom: ['1']}}}",
	"{tools: {fs: {workspaceOnly: 'no'}}}",
	"{agents: {defaults: {sandbox: {mode: 'all', docker: {network: '${UNSET}'}}}}}",
	"{env: {vars: {A: []}}}",
	"{env: {A: '${B}'}, agents: {defaults: {model: '${A}'}}}",
	"{agents: {$include: 'a.json'}}\n-- .chela/a.json --\n{\n  defaults: {timeFormat: 13}}",
	"{$include: 'a.json'}\n-- .chela/a.json --\n{a: “b”}",
	"{$include: 'a.json'}\n-- .chela/a.json --\n{$include: 'chela.json'}",
	"{$include: 'a.json', b: 1}\n-- .chela/a.json --\n[]",
	"{$include: [1]}",
	"{$include: 'gone.json'}",
	"{$include: '../a.json'}\n-- a.json --\n{}",
	"{$include: 'link/a.json'}\n-- out/a.json --\n{}\n-- .chela/link -> out --",
	"-- .chela/chela.json/x --",
	"-- .chela/chela.json -> gone --",
}

func TestErrorsNameFileLineAndKey(t *testing.T) {
	var out strings.Builder
	for _, archive := range faulty {
		h := newHome(t, archive)
		c, err := config.Load(h.Host)
		if err == nil {
			_, err = c.Agents.Get("")
		}
		fmt.Fprintf(&out, "%s\n=> %s\n\n", archive, h.short(fmt.Sprint(err)))
	}
	golden.Check(t, "errors.txt", out.String())
}

func TestIncludesMerge(t *testing.T) {
	h := newHome(t, `{$include: ["parts/a.json", "empty.json", "b.json"], tools: {deny: ["own"], profile: "full"}}
-- .chela/parts/a.json --
{tools: {deny: {$include: "list.json"}, profile: "minimal", allow: "replaced"}}
-- .chela/parts/list.json --
["a"]
-- .chela/empty.json --
-- .chela/b.json --
{tools: {deny: ["b"], allow: ["read"]}}`)
	equal(t, h.load().Tools, config.ToolPolicy{Key: "tools", Profile: "full", Allow: []string{"read"}, Deny: []string{"a", "b", "own"}})
}

func TestIncludesAreBounded(t *testing.T) {
	for _, c := range []struct {
		depth, fanOut, padding int
		want                   string
	}{
		{10, 1, 0, "<nil>"},
		{11, 1, 0, "nested more than 10 deep"},
		{10, 10, 0, "more than 1000 includes in all"},
		{2, 2, 1 << 20, "over 4 MiB in all"},
	} {
		h := newHome(t, "")
		name := "chela.json"
		for level := range c.depth {
			next := fmt.Sprint(level, ".json")
			h.write(".chela/"+name, "{$include: ["+strings.Repeat("'"+next+"',", c.fanOut)+"]}")
			name = next
		}
		h.write(".chela/"+name, "{}"+strings.Repeat(" ", c.padding))
		if _, err := config.Load(h.Host); !strings.HasSuffix(fmt.Sprint(err), c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestChoosingAnAgent(t *testing.T) {
	for text, want := range map[string]string{
		"{agents: {list: [{id: 'z'}, {id: 'a'}]}}":                                                  "z",
		"{agents: {entries: {z: {}, a: {}}}}":                                                       "z",
		"{agents: {entries: {z: {}, a: {default: true}}}}":                                          "a",
		"{agents: {defaults: {systemAgent: {agentId: 'A'}}, entries: {z: {default: true}, a: {}}}}": "a",
		"{agents: {list: [{id: '../../Up'}]}}":                                                      "up",
	} {
		h := newHome(t, text)
		equal(t, h.agent("").ID, want)
		equal(t, h.short(h.agent(want).Workspace), "~/.chela/workspace")
	}
	_, err := newHome(t, livedIn(t)).load().Agents.Get("nobody")
	equal(t, fmt.Sprint(err), `there is no agent "nobody"; expected one of work-bot, main, idle`)
}

func TestHostZone(t *testing.T) {
	for tz, want := range map[string]string{":Asia/Tokyo": "Asia/Tokyo", "/usr/share/zoneinfo/Europe/Oslo": "Europe/Oslo", "XYZ-3": ""} {
		a := newHome(t, "", "TZ="+tz).agent("")
		equal(t, a.ZoneName, want)
		equal(t, a.Zone == time.Local, want == "")
	}
	h := newHome(t, "-- localtime -> zoneinfo/America/Lima --")
	h.Environ = []string{"TZ=" + h.prepare("localtime")}
	equal(t, h.agent("").ZoneName, "America/Lima")
}

func TestFaultsThatOnlyWarn(t *testing.T) {
	h := newHome(t, "{agents: {defaults: {userTimezone: 'Mars/Base'},\nlist: [{id: 'a'}, {id: 'A', name: 'caf\xe9'}]}}\n"+
		"-- .chela/.env --\nA=1\nsk-secret\nB=2", "TZ=UTC")
	a := h.agent("")
	equal(t, a.ZoneName, "UTC")
	equal(t, h.load().Env.Get("B"), "2")
	golden.Check(t, "warnings.txt", h.short(strings.Join(a.Warnings, "\n")+"\n"))
}

func TestResolveModel(t *testing.T) {
	c := newHome(t, livedIn(t)).load()
	for name, want := range map[string]string{
		"LAB":                 "lab/qwen3:8b true",
		"plain":               "lab/plain false",
		"claude-haiku-4-5":    "anthropic/claude-haiku-4-5 false",
		"sonnet-4.5":          "anthropic/claude-sonnet-4-5 true",
		"OpenRouter/Meta/Big": "openrouter/Meta/Big false",
		"openrouter/auto":     "openrouter/openrouter/auto false",
	} {
		ref, err := c.Models.Resolve(name)
		equal(t, err, nil)
		equal(t, fmt.Sprint(ref, c.Models.IsAllowed(ref)), want)
	}
	equal(t, newHome(t, "").load().Models.IsAllowed(config.ModelRef{Provider: "a", ID: "b"}), true)
}

func TestTruthy(t *testing.T) {
	c := newHome(t, "{on: {a: true, b: 2, c: '${SET}', d: {}}, off: {a: false, b: 0, c: '${UNSET}', d: ' ', e: null}}", "SET=x").load()
	for key := range strings.FieldsSeq("on.a on.b on.c on.d off.a off.b off.c off.d off.e off.a.deeper missing") {
		if c.Source.Truthy(key) != strings.HasPrefix(key, "on.") {
			t.Errorf("Truthy(%q) is %t", key, c.Source.Truthy(key))
		}
	}
}

// FuzzLoad checks that any config either works or fails naming a file.
func FuzzLoad(f *testing.F) {
	f.Add(string(txtar.Parse([]byte(livedIn(f))).Files[0].Data))
	for _, archive := range faulty {
		f.Add(string(txtar.Parse([]byte(archive)).Comment))
	}
	h := newHome(f, "")
	path := h.prepare(".chela/chela.json")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := config.Load(h.Host)
		if err == nil {
			_, _, _ = c.People.AllOwners(), c.Secrets.Paths(), c.Groups.Tools("telegram", "1")
			_, _, _ = c.Secrets.Values(), c.Env.ForChild(), c.Groups.SenderTools(config.Agent{}, "slack", "c1", "u1")
			_, err = c.Agents.Get("")
		}
		if err != nil && !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	homes := map[string]home{"usual": newHome(b, livedIn(b))}
	for _, count := range []int{100, 1000} {
		var entries strings.Builder
		for i := range count {
			fmt.Fprintf(&entries, "s%d: {enabled: true, apiKey: '${KEY}', env: {A: 'b'}},\n", i)
		}
		homes[fmt.Sprint(count, "-skills")] = newHome(b, "{skills: {entries: {"+entries.String()+"}}}")
	}
	for name, h := range homes {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				h.load()
			}
		})
	}
}
