package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// withAgent is a config with global tools, agents.defaults and one agent's entry.
func withAgent(tools, defaults, entry string) string {
	return fmt.Sprintf("{tools: {%s}, agents: {defaults: {%s}, entries: {a: {%s}}}}", tools, defaults, entry)
}

func TestExec(t *testing.T) {
	var out strings.Builder
	for _, c := range [][2]string{
		{"mode: 'deny'", ""},
		{"mode: 'allowlist'", ""},
		{"mode: 'auto'", ""},
		{"mode: 'full', security: 'allowlist', ask: 'always'", ""},
		{"mode: 'ask', security: 'full', ask: 'off'", ""},
		{"security: 'deny', ask: 'always'", "mode: 'full'"},
		{"mode: 'full'", "ask: 'always'"},
		{"host: 'node'", ""},
		{"host: 'node', safeBins: ['jq'], pathPrepend: ['/x'], timeoutSec: 5, backgroundMs: 20, applyPatch: {enabled: true}",
			"host: 'gateway', safeBins: [], pathPrepend: ['~/bin'], timeoutSeconds: 9, applyPatch: {enabled: false}"},
	} {
		h := newHome(t, withAgent("exec: {"+c[0]+"}", "", "tools: {exec: {"+c[1]+"}}"))
		fmt.Fprintf(&out, "{%s} under {%s}\n\t%s\n", c[0], c[1], h.short(fmt.Sprint(h.agent("").Exec)))
	}
	golden.Check(t, "exec.txt", out.String())
}

func TestSandbox(t *testing.T) {
	var out strings.Builder
	for _, c := range [][2]string{
		{"docker: {image: '${UNSET}'}", ""},
		{"mode: 'all'", ""},
		{"mode: 'all', backend: 'SSH', perSession: true, workspaceRoot: '~/boxes'", "workspaceAccess: 'ro'"},
		{"mode: 'all', docker: {image: 'i', env: {A: 1}, binds: ['/a:/a'], memory: 512, cpus: 0.5, pidsLimit: 9, user: 1000}",
			"scope: 'shared', docker: {env: {B: '${UNSET}'}, binds: ['/b:/b:ro'], readOnlyRoot: false, workdir: '/w'}"},
		{"mode: 'all', docker: {setupCommand: ['a', 'b'], seccompProfile: 's.json', apparmorProfile: 'unconfined', ulimits: {nproc: 1}, dns: ['x']}", ""},
		{"mode: 'all', backend: 'bubblewrap', docker: {network: 'fenced', dns: ['x'], memory: '1g', cpus: 1, pidsLimit: 0, capDrop: ['ALL']}", ""},
	} {
		h := newHome(t, withAgent("", "sandbox: {"+c[0]+"}", "sandbox: {"+c[1]+"}"))
		fmt.Fprintf(&out, "{%s} under {%s}\n\t%s\n", c[0], c[1], h.short(fmt.Sprintf("%+v", h.agent("").Sandbox)))
	}
	golden.Check(t, "sandbox.txt", out.String())
}

func TestElevated(t *testing.T) {
	const listed = "allowFrom: {Slack: ['user:U1', 'discord:U2']}"
	for _, c := range []struct{ global, own, id, want string }{
		{"", "", "u1", "{false tools.elevated.allowFrom.slack}"},
		{listed, "", "u1", "{true tools.elevated.allowFrom.slack}"},
		{listed, "", "u2", "{false tools.elevated.allowFrom.slack}"},
		{listed, "", "", "{false tools.elevated.allowFrom.slack}"},
		{"allowFrom: {slack: ['*']}", listed, "u1", "{true agents.entries.a.tools.elevated.allowFrom.slack}"},
		{"", listed, "u1", "{false tools.elevated.allowFrom.slack}"},
		{listed, "allowFrom: {discord: ['*']}", "u1", "{false agents.entries.a.tools.elevated.allowFrom.slack}"},
		{listed + ", enabled: false", "enabled: true", "u1", "{false tools.elevated.enabled}"},
		{listed, "enabled: false", "u1", "{false agents.entries.a.tools.elevated.enabled}"},
	} {
		a := newHome(t, withAgent("elevated: {"+c.global+"}", "", "tools: {elevated: {"+c.own+"}}")).agent("")
		equal(t, fmt.Sprint(a.Elevated.Allows(nil, "slack", c.id)), c.want)
	}
}

func TestWorkspaceOnly(t *testing.T) {
	const off = "fs: {workspaceOnly: false}"
	equal(t, newHome(t, withAgent(off, "", "")).agent("").WorkspaceOnly, config.Setting[bool]{Key: "tools.fs.workspaceOnly"})
	equal(t, newHome(t, withAgent(off, "", "tools: {fs: {workspaceOnly: true}}")).agent("").WorkspaceOnly.Value, true)
}

func keys(policies []config.ToolPolicy, prefix string) string {
	var keys []string
	for _, policy := range policies {
		keys = append(keys, strings.TrimPrefix(policy.Key, prefix))
	}
	return strings.Join(keys, " ")
}

func TestRoomsKeyedByName(t *testing.T) {
	c := newHome(t, `{channels: {
  slack: {channels: {C1: {}, C2: {tools: {}}, "#general": {tools: {}, systemPrompt: "general"}, dev2: {tools: {}}}},
  discord: {guilds: {friends: {tools: {}, channels: {help: {tools: {}}, "11": {}}}}},
}}`).load()
	equal(t, keys(c.Groups.Tools("slack", "c9"), "channels.slack.channels."), "#general.tools dev2.tools")
	equal(t, keys(c.Groups.Tools("slack", "c1"), ""), "")
	equal(t, c.Groups.Prompt("slack", "c9"), "")
	equal(t, keys(c.Groups.Tools("discord", "99"), "channels.discord.guilds."), "friends.channels.help.tools friends.tools")
	equal(t, keys(c.Groups.Tools("discord", "11"), "channels.discord.guilds."), "friends.tools")
}

func TestSenderTools(t *testing.T) {
	h := newHome(t, `{
tools: {toolsBySender: {"channel:telegram:7": {}, "channel:slack:1": {}}},
agents: {entries: {a: {tools: {toolsBySender: {"id:7": {}}}}}},
channels: {telegram: {groups: {
  "*": {toolsBySender: {"*": {}}},
  "-1": {toolsBySender: {"1": {}, "id:2": {}, "@bob": {}}},
  "-2": {tools: {}, toolsBySender: {"e164:+491": {}}},
}}}}`)
	for _, c := range []struct{ group, id, want string }{
		{"-1", "1", "-1.toolsBySender.1"},
		{"-1", "2", "-1.toolsBySender.id:2"},
		{"-1", "3", "-1.toolsBySender.@bob *.toolsBySender.*"},
		{"-1", "", "*.toolsBySender.*"},
		{"-2", "+491", "-2.toolsBySender.e164:+491"},
		{"-2", "+492", ""},
		{"-3", "1", "*.toolsBySender.*"},
		{"", "7", "tools.toolsBySender.channel:telegram:7 agents.entries.a.tools.toolsBySender.id:7"},
	} {
		equal(t, keys(h.load().Groups.SenderTools(h.agent(""), "telegram", c.group, c.id), "channels.telegram.groups."), c.want)
	}
}

func TestUnsetVariableInAToolListStopsOnlyItsOwner(t *testing.T) {
	h := newHome(t, `{agents: {entries: {a: {}, b: {tools: {deny: ["${UNSET}"]}}}},
channels: {telegram: {groups: {"-1": {tools: {deny: ["${UNSET}"]}}}}}}`)
	_, err := h.load().Agents.Get("b")
	equal(t, err != nil, true)
	equal(t, len(h.agent("a").Warnings), 2)
	equal(t, h.load().Groups.Tools("telegram", "-1")[0].Deny, []string{"*"})
}
