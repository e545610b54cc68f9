package config_test

import (
	"fmt"
	"testing"

	"github.com/chela-agent/chela/internal/config"
)

func TestLimitWithoutEffectIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"{tools: {deny: ['exec']},\ntools: {profile: 'full'}}":                        "chela.json:2: tools: the key is on line 1 too",
		"{tools: {deny: ['exec']},\ntools: null}":                                     "chela.json:2: tools: the key is on line 1 too",
		"{tools: {deny: ['exec']},\ntools: {},\ntools: {}}":                           "chela.json:3: tools: the key is on line 1 too",
		"{agents: {list: [{id: 'a', tools: {deny: ['a'], deny: []}}]}}":               "agents.list[0].tools.deny: the key is on line 1 too",
		"{tools: {$include: 't.json'}}\n-- .chela/t.json --\n{deny: ['a'], deny: []}": "t.json:1: tools.deny: the key is on line 1 too",
		"{tools: {byProvider: {OpenAI: {deny: ['exec']}, openai: {}}}}":               "OpenAI on line 1 is the same key",
		"{tools: {deny: ['write, exec']}}":                                            `tools.deny[0]: "write, exec" is read as one name, so it matches nothing; write "write", "exec"`,
		"{tools: {deny: ['read', '[write exec]']}}":                                   `write "write", "exec"`,
		"{tools: {deny: ['exec,']}}":                                                  `write "exec"`,
		"{channels: {telegram: {groups: {'*': {tools: {deny: ['a|b']}}}}}}":           `write "a", "b"`,
		"{tools: {dney: ['exec']}}":                                                   "did you mean tools.deny?",
		"{Tools: {deny: ['exec']}}":                                                   "did you mean tools?",
		"{deny: ['exec']}":                                                            "did you mean tools.deny?",
		"{'tools.deny': ['exec']}":                                                    "did you mean tools: { deny: … }?",
		"{tools: {workspaceOnly: true}}":                                              "did you mean tools.fs.workspaceOnly?",
		"{agents: {defaults: {tools: {deny: ['exec']}}}}":                             "did you mean tools?",
		"{agents: {defaults: {sandbox: {enabled: true}}}}":                            "did you mean agents.defaults.sandbox.mode?",
		"{agents: {defaults: {sandbox: {mdoe: 'all'}}}}":                              "did you mean agents.defaults.sandbox.mode?",
		"{channels: {telegram: {dm_policy: 'disabled'}}}":                             "did you mean channels.telegram.dmPolicy?",
	} {
		_, err := config.Load(newHome(t, text).Host)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestWhatLosesNoLimitLoads(t *testing.T) {
	for _, text := range []string{
		"{tools: {deny: ['exec']}, tools: {deny: ['exec']}}",
		"{sandbox: {mode: 'off'}, agents: {defaults: {tools: {profile: 'full', exec: {security: 'full'}}}}, tools: {dney: []}}",
		"{meta: {a: 1}, meta: {a: 2}}",
		"{tools: {deny: [' exec ']}}",
		"{plugins: {allow: ['a, b'], deny: ['c']}, gateway: {tools: {deny: ['x']}}, channels: {signal: {dmPolicy: 'open', tools: {}}}}",
		"{agents: {defaults: {sandbox: {mode: 'all', enabled: true, prune: {}, browser: {}}}}}",
	} {
		newHome(t, text).load()
	}
}

func TestJoinedSendersAreAWrongValue(t *testing.T) {
	faults := newHome(t, "{channels: {telegram: {allowFrom: ['Ada Lovelace', '111, 222']}}}").load().Faults()
	contains(t, fmt.Sprint(faults), `allowFrom[1]: "111, 222" is read as one name`)
}

func TestNumbersAndBooleansInQuotes(t *testing.T) {
	h := newHome(t, `{agents: {defaults: {contextTokens: " 8000 ", timeoutSeconds: "${LIMIT}", skipBootstrap: "true",
		sandbox: {mode: "all", docker: {cpus: "1.5", pidsLimit: "0"}}}}, gateway: {port: "18790"}}`, "LIMIT=60")
	a := h.agent("")
	equal(t, fmt.Sprint(a.ContextTokens, a.Timeout, a.SkipBootstrap, a.Sandbox.Docker.CPUs), "8000 1m0s true 1.5")
	equal(t, a.Sandbox.Backend.Value, "docker") // which alone can keep that limit
	equal(t, a.Sandbox.Unsupported, nil)
	equal(t, h.load().Faults(), nil)
}

func TestALimitInOtherWordsGetsAHint(t *testing.T) {
	h := newHome(t, `{tools: {denied: ["exec"], deny_list: ["web_fetch"], exec: {enabled: false}}}`)
	var hints []string
	for _, key := range h.load().Unsupported() {
		hints = append(hints, key.Hint)
	}
	equal(t, hints, []string{"tools.deny", "tools.deny", "tools.exec.security"})
}

func TestOpenClawsOwnKeysGetNoHint(t *testing.T) {
	h := newHome(t, `{
		gateway: {mode: "local", nodes: {}, tts: {}}, hooks: {enabled: true, path: "/h", token: "t"}, model: "a/b",
		agents: {defaults: {heartbeat: {mode: "x"}, thinking: "low"}, list: [{id: "a", models: {}}]},
		tools: {exec: {node: "full"}, profiles: {}, web: {enabled: true}}, channels: {telegram: {dms: {}}}, session: {mode: "daily"},
	}`)
	for _, key := range h.load().Unsupported() {
		equal(t, key.Key+" "+key.Hint, key.Key+" ")
	}
}

func TestMissingFeatures(t *testing.T) {
	h := newHome(t, `{
		channels: {imessage: {dmPolicy: "pairing"}, signal: {enabled: false}, telegram: {enabled: true}, defaults: {}},
		messages: {tts: {auto: "always"}}, talk: {}, hooks: {enabled: true, presets: ["gmail"]}, browser: {enabled: false},
		gateway: {tailscale: {mode: "off"}}, memory: {backend: "builtin"},
		plugins: {entries: {imessage: {enabled: true}, telegram: {enabled: true}, "voice-call": {enabled: true}, old: {enabled: false}}},
	}`)
	equal(t, fmt.Sprint(h.load().MissingFeatures()),
		"[{chat service [channels.imessage]} {voice [messages.tts]} {webhook presets [hooks.presets]} {plug-ins [plugins.entries.voice-call]}]")
}
