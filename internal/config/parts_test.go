package config_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/config"
)

// failedParts names each part at or below v that has an error, by its path of fields.
func failedParts(v reflect.Value, path string) (names []string) {
	if v.Kind() != reflect.Struct {
		return nil
	}
	if err := v.FieldByName("Err"); err.IsValid() {
		if err.IsNil() {
			return nil
		}
		return []string{path}
	}
	for field, value := range v.Fields() {
		if field.IsExported() {
			names = append(names, failedParts(value, strings.TrimPrefix(path+"."+field.Name, "."))...)
		}
	}
	return names
}

func TestAWrongValueFailsOnlyItsOwnPart(t *testing.T) {
	for _, c := range []struct{ key, value, parts string }{
		{"gateway.port", `"high"`, "Gateway.Network"},
		{"gateway.auth.token", "[]", "Gateway.Auth"},
		{"gateway.controlUi.allowedOrigins", "5", "Gateway.ControlUI"},
		{"gateway.http.endpoints.chatCompletions.enabled", "5", "Gateway.ChatCompletions"},
		{"agents.defaults.maxConcurrent", "0", "Gateway.Concurrency"},
		{"messages.queue.mode", "5", "Gateway.Queue"},
		{"bindings", "{}", "Routing.Bindings"},
		{"session.dmScope", `"some"`, "Routing.Direct"},
		{"commands.allowFrom", "5", "Routing.Commands"},
		{"session.sendPolicy.rules", "5", "Routing.SendPolicy"},
		{"channels.defaults.groupPolicy", `"ajar"`, "Routing.ChannelDefaults"},
		{"tools.web.fetch.maxChars", "-1", "Web.Fetch"},
		{"plugins.entries.brave.config.webSearch.baseUrl", "[]", "Web.Engines.Brave"},
		{"mcp.servers", "[]", "MCP.Servers"},
		{"mcp.allowShared", "true", "MCP.Sharing"},
		{"hooks.internal.enabled", "5", "Hooks.Internal"},
		{"hooks.internal.entries.bootstrap-extra-files.paths", "5", "Hooks.ExtraFiles"},
		{"hooks.internal.entries.session-memory.messages", "0", "Hooks.SessionMemory"},
		{"cron.enabled", "5", "Cron"},
		{"cron.webhookSsrfPolicy", "5", "CronWebhooks"},
		{"hooks.allowedAgentIds", "5", "Webhooks"},
		{"plugins.slots.memory", "5", "MemoryPlugin"},
		{"commands.restart", "5", "Restart"},
		{"session.reset.mode", `"weekly"`, "SessionReset"},
		{"tools.sessions.visibility", `"some"`, "SessionAccess"},
		{"update.feed", "5", "Update"},
		{"session", "5", "Routing.Direct SessionReset"},
		{"agents.defaults.heartbeat.ackMaxChars", "-1", "Agent.Heartbeat"},
		{"agents.defaults.heartbeat.every", `"soon"`, "Agent.Heartbeat"},
		{"agents.defaults.heartbeat.activeHours.timezone", `"Mars"`, "Agent.Heartbeat"},
		{"agents.defaults.subagents.model", "5", "Agent.Subagents"},
		{"agents.defaults.subagents.model", `"lab/"`, "Agent.Subagents"},
		{"memory.search.enabled", "5", "Agent.Memory.Switch"},
		{"agents.defaults.memorySearch.query.minScore", "-1", "Agent.Memory.Search"},
		{"messages.groupChat.mentionPatterns", "5", "Agent.GroupChat"},
		{"agents.defaults.bootstrapFiles", "5", "Agent.BootstrapFiles"},
		{"tools.web", "false", ""},
	} {
		t.Run(c.key, func(t *testing.T) {
			text := "{" + strings.ReplaceAll(`"`+c.key, ".", `": {"`) + `": ` + c.value + strings.Repeat("}", 1+strings.Count(c.key, "."))
			h := newHome(t, text)
			cfg := h.load()
			failed := append(failedParts(reflect.ValueOf(cfg.Sections), ""), failedParts(reflect.ValueOf(h.agent("")), "Agent")...)
			equal(t, strings.Join(failed, " "), c.parts)
			if faults := cfg.Faults(); len(faults) != 1 || !strings.Contains(faults[0].Error(), "chela.json:1: "+c.key+": ") {
				t.Errorf("the faults are %v; want one that names %s", faults, c.key)
			}
		})
	}
}

func TestAnUnsetVariableInAPartIsNoFault(t *testing.T) {
	h := newHome(t, `{agents: {defaults: {heartbeat: {to: "${CHAT}"}}}, hooks: {internal: {load: {extraDirs: ["${DIR}"]}}}}`)
	cfg := h.load()
	equal(t, failedParts(reflect.ValueOf(cfg.Sections), ""), []string{"Hooks.Internal"})
	equal(t, failedParts(reflect.ValueOf(h.agent("")), ""), []string{"Heartbeat"})
	equal(t, len(cfg.Faults()), 0)
}

func TestAnAgentsPartsAreItsOwn(t *testing.T) {
	h := newHome(t, `{
  memory: {search: {model: "top", provider: "ollama"}},
  agents: {
    defaults: {memory: {search: {model: "defaults", query: {maxResults: 3}}}, bootstrapFiles: ["A.md"]},
    list: [{id: "own", memorySearch: {model: "own"}, bootstrapFiles: []}, {id: "broken", memorySearch: {model: 5}}, {id: "plain"}],
  },
}`)
	search := func(model string) config.Part[config.MemorySearch] {
		return config.Part[config.MemorySearch]{Value: config.MemorySearch{Provider: "ollama", Model: model, MaxResults: 3}}
	}
	equal(t, h.agent("own").Memory.Search, search("own"))
	equal(t, h.agent("own").BootstrapFiles.Value, []string{})
	equal(t, failedParts(reflect.ValueOf(h.agent("broken")), ""), []string{"Memory.Search"})
	equal(t, h.agent("plain").Memory.Search, search("defaults"))
	equal(t, h.agent("plain").BootstrapFiles.Value, []string{"A.md"})
}

func TestOneBrokenServerLeavesTheOthers(t *testing.T) {
	servers, err := newHome(t, `{mcp: {servers: {b: {args: 5}, a: {command: "x"}}}}`).load().MCP.Servers.Get()
	if err != nil || len(servers) != 2 || servers[0].Err == nil || servers[1].Err != nil || servers[1].Name != "a" {
		t.Errorf("got %+v, %v; want b with a fault, and then a without", servers, err)
	}
}

func BenchmarkLoadAgents(b *testing.B) {
	for _, agents := range []int{1, 1000, 10_000} {
		b.Run(strconv.Itoa(agents), func(b *testing.B) {
			var list strings.Builder
			for i := range agents {
				fmt.Fprintf(&list, `{id: "a%d", name: "A", heartbeat: {every: "1h"}, tools: {deny: ["exec"]}},`, i)
			}
			h := newHome(b, `{agents: {defaults: {userTimezone: "UTC"}, list: [`+list.String()+`]}}`)
			b.ReportAllocs()
			for b.Loop() {
				h.load()
			}
		})
	}
}
