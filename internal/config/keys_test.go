package config_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/docs"
	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

func TestUnsupportedKeys(t *testing.T) {
	h := newHome(t, `{
  $schema: "x", meta: { lastTouchedAt: 1 },
  agents: {
    workspace: "w",
    defaults: { bootstrapMaxChar: 5, user_timezone: "UTC", models: { "a/b.1": { alias: "b", aliass: "c" } } },
    list: [{ id: "a", tools: { proflie: "full", byProvider: { x: { deny: [] } } } }],
  },
  channels: { imessage: { allowFrom: [1] }, telegram: { botToken: { source: "env", id: "T" }, groups: { "-1": { requireMention: true } } } },
  env: { A: "1", vars: { B: 2 } },
}`)
	var got []string
	for _, key := range h.load().Unsupported() {
		got = append(got, strings.TrimSpace(fmt.Sprintln(key.Line, key.Key, key.Hint)))
	}
	equal(t, got, []string{
		"2 meta",
		"4 agents.workspace agents.defaults.workspace",
		"5 agents.defaults.bootstrapMaxChar agents.defaults.bootstrapMaxChars",
		"5 agents.defaults.user_timezone agents.defaults.userTimezone",
		"5 agents.defaults.models.a/b.1.aliass agents.defaults.models.a/b.1.alias",
		"6 agents.list[0].tools.proflie agents.list[0].tools.profile",
		"8 channels.imessage",
	})
	equal(t, h.load().Faults(), nil)
}

func TestKeys(t *testing.T) {
	keys := config.Schema(config.Host{Channels: builtin.Services()}).Keys(tree.Path{"agents", "list", "0"}, 2)
	for _, want := range []schema.Key{
		{Path: "agents.list[0].timeFormat", Type: "auto|12|24"},
		{Path: "agents.list[0].model", Type: "text"},
		{Path: "agents.list[0].model.fallbacks[]", Type: "text"},
		{Path: "agents.list[0].tools.exec", Type: "..."},
	} {
		if !slices.Contains(keys, want) {
			t.Errorf("%v is not among %v", want, keys)
		}
	}
}

func manual(t *testing.T) map[string]string {
	names, _ := fs.Glob(docs.Pages, "*.md")
	pages := map[string]string{}
	for _, name := range names {
		page, _ := fs.ReadFile(docs.Pages, name)
		pages[name] = string(page)
	}
	if pages["config.md"] == "" {
		t.Fatal("the manual is missing")
	}
	return pages
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	for name, page := range manual(t) {
		for _, block := range regexp.MustCompile("(?s)```json5\n(.*?)```").FindAllStringSubmatch(page, -1) {
			if _, err := json5.Parse(block[1]); err != nil {
				block[1] = "{" + block[1] + "}"
			}
			h := newHome(t, block[1]+"\n-- .chela/agents.json5 --\n-- .chela/local.json5 --\n")
			c := h.load()
			for _, key := range c.Unsupported() {
				t.Errorf("%s: %s", name, key)
			}
			for _, fault := range c.Faults() {
				t.Errorf("%s: %v", name, fault)
			}
		}
	}
}

// A key is known by its first name, or by its place in the first column of a table of keys, where it may be relative.
func TestTheManualsKeysExist(t *testing.T) {
	var (
		code        = regexp.MustCompile("`([a-z][\\w.<>/*\\[\\] -]*?)(?:`|: )")
		placeholder = regexp.MustCompile(`<[^>]*>`)
		saysSo      = regexp.MustCompile(`(?i)not (supported|read)|unsupported|ignore`)
		isOther     = regexp.MustCompile(`\.(md|json5?|yaml|db|go|log|js|ts)$| |^update.run$`) // a file, a command or an action
		everyKey    = config.Schema(config.Host{Channels: builtin.Services()}).Keys(nil, 6)
	)
	exists := func(key string) bool {
		key = strings.NewReplacer("channels.<channel>", "channels.telegram", "channels.<service>", "channels.telegram", "[]", "[0]").Replace(key)
		path, err := tree.ParsePath(strings.TrimSuffix(placeholder.ReplaceAllString(key, "x"), ".*"))
		return err == nil && config.Schema(config.Host{Channels: builtin.Services()}).Supports(path)
	}
	isRelative := func(key string) bool {
		key = "." + placeholder.ReplaceAllString(key, "*") + "."
		return slices.ContainsFunc(everyKey, func(k schema.Key) bool {
			return strings.Contains(strings.ReplaceAll(k.Path, "[]", "")+".", strings.ReplaceAll(key, "[]", ""))
		})
	}
	for name, page := range manual(t) {
		inTable := false
		for line := range strings.Lines(page) {
			inTable = strings.HasPrefix(line, "| Key ") && name != "skills.md" || // which lists those of SKILL.md
				inTable && strings.HasPrefix(line, "|")
			for _, at := range code.FindAllStringSubmatchIndex(line, -1) {
				key := line[at[2]:at[3]]
				first, _, dotted := strings.Cut(key, ".")
				isKey := inTable && strings.Count(line[:at[0]], "|") == 1 || dotted && config.Schema(config.Host{Channels: builtin.Services()}).Supports(tree.Path{first}) && !saysSo.MatchString(line)
				if isKey && !isOther.MatchString(placeholder.ReplaceAllString(key, "")) && !exists(key) && !isRelative(key) {
					t.Errorf("%s: there is no key %s", name, key)
				}
			}
		}
	}
}
