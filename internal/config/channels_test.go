package config_test

import (
	"strings"
	"testing"
)

func TestOwners(t *testing.T) {
	const paired = "\n-- .chela/credentials/telegram-allowFrom.json --\n"
	for _, c := range []struct{ archive, telegram, all string }{
		{"", "", ""},
		{"{commands: {ownerAllowFrom: ['Telegram:1', 'discord:user:2', 12345678901234567890, '*', '@a:b.org']}}",
			"1 12345678901234567890 @a:b.org", "12345678901234567890 @a:b.org discord:2 telegram:1"},
		{"{commands: {ownerAllowFrom: ['discord:2']}, channels: {telegram: {allowFrom: [1]}}}", "", "discord:2"},
		{"{commands: {ownerAllowFrom: ['${UNSET}']}, channels: {telegram: {allowFrom: [1]}}}", "", ""},
		{"{channels: {telegram: {allowFrom: [1, 1.0, 'tg:1', '*']}, slack: {dm: {allowFrom: ['U1']}}}}", "1", "slack:U1 telegram:1"},
		{"{channels: {telegram: {allowFrom: ['*']}}}", "", ""},
		{"{channels: {telegram: {allowFrom: [1, '${UNSET}']}}}", "", ""},
		{"{channels: {telegram: {allowFrom: [1, 2]}}}" + paired + "{allowFrom: ['3']}", "", ""},
		{"{channels: {telegram: {allowFrom: [1]}}}" + paired + "{allowFrom: ['3']}", "1", "telegram:1"},
		{paired + "{version: 1, allowFrom: ['3']}", "3", "telegram:3"},
		{paired + "{allowFrom: ['3', '4']}", "", ""},
		{paired + "{allowFrom: ['3'", "", ""},
	} {
		loaded := newHome(t, c.archive).load()
		equal(t, strings.Join(loaded.People.Owners("telegram"), " "), c.telegram)
		equal(t, strings.Join(loaded.People.AllOwners(), " "), c.all)
	}
}

func TestGroups(t *testing.T) {
	c := newHome(t, `{channels: {
  telegram: {
    groups: {"*": {tools: {}, systemPrompt: "any"}, "-1": {tools: {}}, "-2": {systemPrompt: "two"}},
    accounts: {work: {groups: {"-2": {tools: {}}}}},
  },
  slack: {channels: {C1: {tools: {}, systemPrompt: "slack"}}},
  discord: {guilds: {
    "10": {tools: {}, channels: {"11": {tools: {}}, "12": {systemPrompt: "twelve"}}},
    "20": {channels: {"*": {tools: {}, systemPrompt: "for guild 20 only"}}},
  }},
}}`).load()
	for _, want := range []struct{ channel, id, keys, prompt string }{
		{"telegram", "-1", "groups.-1.tools", "any"},
		{"telegram", "-2", "groups.*.tools accounts.work.groups.-2.tools", "two"},
		{"slack", "c1", "channels.C1.tools", "slack"},
		{"slack", "c2", "", ""},
		{"discord", "11", "guilds.10.channels.11.tools", ""},
		{"discord", "12", "guilds.10.tools", "twelve"},
		{"discord", "99", "guilds.10.tools guilds.20.channels.*.tools", ""},
		{"signal", "1", "", ""},
	} {
		equal(t, keys(c.Groups.Tools(want.channel, want.id), "channels."+want.channel+"."), want.keys)
		equal(t, c.Groups.Prompt(want.channel, want.id), want.prompt)
	}
}
