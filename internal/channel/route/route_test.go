package route_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/ui/command"
)

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// load reads an archive whose comment is OpenClaw's config, and whose files are in its folder.
func load(t tester, home, archive string) *config.Config {
	t.Helper()
	a := txtar.Parse([]byte(archive))
	for _, f := range append(a.Files, txtar.File{Name: "openclaw.json", Data: a.Comment}) {
		path := filepath.Join(home, ".openclaw", f.Name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, f.Data, 0o600)); err != nil {
			t.Fatalf("%v", err)
		}
	}
	cfg, err := config.Load(config.Host{Home: home, Channels: builtin.Services()})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return cfg
}

// inbound reads "service kind chat sender", then any of "field=value" and "@" for a mention.
func inbound(line string) channel.Inbound {
	words := strings.Fields(line)
	in := channel.Inbound{
		Chat:   channel.Chat{Service: words[0], Account: channel.DefaultAccount, Kind: channel.Kind(words[1]), ID: words[2]},
		Sender: channel.Person{ID: words[3]}, Text: "Hello.",
	}
	fields := map[string]*string{
		"account": &in.Chat.Account, "thread": &in.Chat.Thread, "space": &in.Chat.Space, "room": &in.Chat.Name, "guild": &in.Chat.SpaceName,
		"name": &in.Sender.Name, "user": &in.Sender.Username, "text": &in.Text, "sender": &in.Sender.ID,
	}
	for _, word := range words[4:] {
		switch field, value, _ := strings.Cut(word, "="); field {
		case "@":
			in.Addressed = true
		case "role":
			in.Sender.Roles = []string{value}
		default:
			*fields[field] = value
		}
	}
	return in
}

// decideOn routes a message as the gateway does.
func decideOn(cfg *config.Config, in channel.Inbound) route.Decision {
	_, isCommand := command.Parse(in.Text)
	return route.New(cfg).Decide(in, isCommand)
}

func describe(d route.Decision) string {
	return [...]string{route.Drop: "drop", route.Pair: "pair", route.Overhear: "overhear", route.Answer: "answer"}[d.Action] + " " + d.Reason + strings.TrimPrefix(d.Key, "agent:")
}

// decide checks lines of the form "message => action [key, or part of the reason]".
func decide(t *testing.T, archive, cases string) {
	t.Helper()
	cfg := load(t, t.TempDir(), archive)
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		message, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		action, detail, _ := strings.Cut(want, " ")
		d := decideOn(cfg, inbound(message))
		got := describe(d)
		if !strings.HasPrefix(got, action+" ") || !strings.Contains(got, detail) || d.Key != "" && detail != "" && got != want {
			t.Errorf("%s\n got %s\nwant %s", message, got, want)
		}
	}
}

func TestNothingIsOpenByDefault(t *testing.T) {
	decide(t, "{}", `
		telegram direct 1 1 => pair chela pairing list telegram
		telegram direct 1 1 sender= => drop no usable id
		telegram direct 1 1:thread:2 => drop no usable id
		telegram group -5 1 @ => drop "-5", to channels.telegram.groups
		discord channel 11 1 space=10 @ => drop "10", to channels.discord.guilds
		discord group 11 1 @ => drop dm.groupEnabled
		slack channel C1 U1 @ => drop "C1", to channels.slack.channels
		signal direct 1 1 => drop no channel "signal"`)
}

func TestDirectMessages(t *testing.T) {
	decide(t, `{commands: {ownerAllowFrom: ["telegram:1"]}, channels: {
		telegram: {dmPolicy: "allowlist", allowFrom: [1, "tg:2", "@Ann", "bob", "discord:4", "${UNSET}"], accounts: {
			Work: {allowFrom: [7]}, wide: {dmPolicy: "open", allowFrom: ["*"]}, shut: {dmPolicy: "disabled"}, "a.b": {dmPolicy: "pairing"}}},
		discord: {dm: {policy: "open", allowFrom: ["<@!5>", "user:6", 123456789012345678, "@99"]}, accounts: {off: {dm: {enabled: false}}}},
		slack: {dmPolicy: "open", allowFrom: ["*"], accounts: {few: {dm: {policy: "allowlist", allowFrom: ["u2", "@ann"]}}}},
	}}`, `
		telegram direct 1 1 => answer main:main
		telegram direct 2 2 => answer main:telegram:direct:2
		telegram direct 3 3 user=ann => answer main:telegram:direct:3
		telegram direct 3 3 name=@Ann => drop add "3" to channels.telegram.allowFrom
		telegram direct 3 3 name=bob user=bob => drop
		telegram direct 4 4 => drop
		telegram direct 7 7 account=work => answer
		telegram direct 2 2 account=work => drop channels.telegram.accounts.Work.allowFrom
		telegram direct 9 9 account=wide => drop needs "*"
		telegram direct 2 2 account=wide => answer
		telegram direct 1 1 account=shut => drop dmPolicy
		telegram direct 9 9 account=a.b => pair
		discord direct 50 5 => answer main:discord:direct:5
		discord direct 50 6 => answer
		discord direct 50 123456789012345678 => answer
		discord direct 50 1 => drop needs "*"
		discord direct 50 8 user=5 => drop
		discord direct 50 8 user=99 => drop
		discord direct 50 5 account=off => drop dm.enabled
		slack direct D1 U1 => answer main:slack:direct:u1
		slack direct D1 U2 account=few => answer
		slack direct D1 U1 account=few user=ann => drop`)
}

func TestThoseWhomOpenClawPaired(t *testing.T) {
	decide(t, `{channels: {discord: {dmPolicy: "allowlist"}}}
-- credentials/telegram-allowFrom.json --
{"version": 1, "allowFrom": ["1"]}
-- credentials/slack-work-allowFrom.json --
{"allowFrom": ["U1", "U2"]}
-- credentials/discord-allowFrom.json --
{"allowFrom": ["1"]}`, `
		telegram direct 1 1 => answer main:main
		slack direct D1 U1 account=work => answer main:slack:direct:u1
		slack direct D1 U1 => pair
		discord direct 1 1 => drop`)
}

func TestAccountsCountTogetherForOwnership(t *testing.T) {
	decide(t, `{channels: {telegram: {accounts: {a: {allowFrom: [1]}}}, discord: {allowFrom: [1], accounts: {a: {allowFrom: [2]}}}}}`, `
		telegram direct 1 1 account=a => answer main:main
		discord direct 9 1 => answer main:discord:direct:1
		discord direct 9 2 account=a => answer main:discord:direct:2`)
}

func TestTelegramGroups(t *testing.T) {
	decide(t, `{agents: {list: [{id: "main"}, {id: "ops"}]}, commands: {ownerAllowFrom: [1]}, channels: {telegram: {allowFrom: [1, 2], groups: {
		"-1": {}, "-2": {requireMention: false, allowFrom: [3]}, "-3": {enabled: false, topics: {"7": {enabled: true}}}, "-4": {groupPolicy: "open"}, "-6": {allowFrom: []},
		"-5": {topics: {"1": {enabled: false}, "7": {requireMention: false, agentId: "ops"}, "8": {groupPolicy: "disabled"}}},
	}, accounts: {
		any: {allowFrom: [], groups: {"*": {}, "-1": {}}}, few: {groups: {}, groupAllowFrom: [4]},
		open: {groupPolicy: "open"}, shut: {groupPolicy: "disabled"}, deaf: {historyLimit: 0},
	}}}}`, `
		telegram group -1 2 @ => answer main:telegram:group:-1
		telegram group -1 2 => overhear main:telegram:group:-1
		telegram group -1 1 text=/status => answer
		telegram group -1 2 text=/status => overhear
		telegram group -1 3 @ => drop channels.telegram.groupAllowFrom
		telegram group -2 3 => answer
		telegram group -2 1 @ => drop the chat's allowFrom
		telegram group -3 1 thread=7 @ => drop enabled or allow
		telegram group -4 9 @ => answer
		telegram group -6 1 @ => drop
		telegram group -5 1 @ => drop
		telegram group -5 1 thread=7 => answer ops:telegram:group:-5:topic:7
		telegram group -5 1 thread=8 @ => drop "disabled"
		telegram group -5 1 thread=9 @ => answer main:telegram:group:-5:topic:9
		telegram group -9 1 @ => drop "-9"
		telegram group -9 1 @ account=any => answer
		telegram group -9 2 @ account=any => drop
		telegram group -1 9 @ account=any => answer
		telegram group -9 4 @ account=few => answer
		telegram group -9 1 @ account=few => drop
		telegram group -1 9 @ account=open => answer
		telegram group -9 9 @ account=open => drop
		telegram group -1 1 @ account=shut => drop "disabled"
		telegram group -1 1 account=deaf => drop requireMention`)
}

func TestDiscordGuilds(t *testing.T) {
	decide(t, `{channels: {discord: {allowFrom: [1], dm: {groupEnabled: true}, guilds: {
		"10": {users: [1], roles: [70], requireMention: false},
		"20": {users: [1], channels: {"21": {users: [2]}, "22": {allow: false}, "help-desk": {}, "23": {}, "29": {skills: []}}},
		"my-guild": {},
	}, accounts: {any: {dm: {groupChannels: [31]}, guilds: {"*": {channels: {general: {}}}}}}}}}`, `
		discord channel 11 1 space=10 => answer main:discord:channel:11
		discord channel 11 1 space=10 thread=12 => answer main:discord:channel:11:thread:12
		discord channel 11 2 space=10 role=70 => answer
		discord channel 11 2 space=10 role=71 => drop the chat's users
		discord channel 21 2 space=20 @ => answer
		discord channel 21 1 space=20 @ => drop
		discord channel 22 1 space=20 @ => drop
		discord channel 23 1 space=20 thread=29 @ => drop a thread's own skills
		discord channel 24 1 space=20 room=Help_Desk @ => answer
		discord channel 24 1 space=20 room=23 @ => drop guilds.20.channels
		discord channel 41 1 space=40 guild=My-Guild @ => drop "40", to channels.discord.guilds
		discord channel 41 1 space=40 guild=10 @ => drop
		discord channel 41 1 space=40 room=general account=any @ => drop
		discord group 30 1 @ => answer main:discord:group:30
		discord group 30 2 @ => drop dm.groupChannels
		discord group 31 2 account=any @ => answer
		discord group 30 1 account=any @ => drop`)
}

func TestSlackChannels(t *testing.T) {
	decide(t, `{channels: {defaults: {groupPolicy: "open"}, slack: {
		channels: {C1: {users: ["U1"]}, "#secret": {allow: false}},
		accounts: {work: {groupPolicy: "allowlist", requireMention: false, channels: {"#general": {}, c2: {requireMention: true}}},
			most: {channels: {"*": {allow: false}, C1: {enabled: true}}}},
	}}}`, `
		slack channel C1 U1 thread=17.5 @ => answer main:slack:channel:c1:thread:17.5
		slack channel C1 U2 @ => drop
		slack channel C3 U2 room=random @ => answer
		slack channel C3 U2 room=secret @ => drop
		slack channel C3 U2 @ => drop add its id
		slack channel C3 U2 account=work room=general => answer
		slack channel C2 U2 account=work => overhear
		slack channel C3 U2 account=work room=random => drop
		slack channel C1 U2 account=most @ => answer
		slack channel C2 U2 account=most @ => drop`)
}

func TestMentionPatterns(t *testing.T) {
	const text = `{
		messages: {groupChat: {mentionPatterns: ["(?<=a)b", "\\bchela\\b"]}}, channels: {telegram: {groupPolicy: "open"}},
		agents: {list: [{id: "main"}, {id: "ops", groupChat: {mentionPatterns: ["ops"]}}]},
		bindings: [{agentId: "ops", match: {channel: "telegram", peer: {kind: "group", id: -2}}}],
	}`
	decide(t, text, `
		telegram group -1 1 text=Chela! => answer
		telegram group -1 1 text=chelated => overhear
		telegram group -2 1 text=chela => overhear
		telegram group -2 1 text=ops => answer`)
	if got := route.New(load(t, t.TempDir(), text)).Warnings("telegram"); len(got) != 1 || !strings.Contains(got[0], `"(?<=a)b" is left out`) {
		t.Errorf("warnings: %q", got)
	}
}

func TestCommandsAllowFromOnlyNarrows(t *testing.T) {
	decide(t, `{commands: {allowFrom: {telegram: [2, 3], "*": ["U1"]}}, channels: {telegram: {allowFrom: [1, 2]}, slack: {allowFrom: ["U1", "U2"]}}}`, `
		telegram direct 1 1 text=/status => drop commands.allowFrom.telegram
		telegram direct 1 1 text=/etc/hosts => answer
		telegram direct 2 2 text=/status => answer
		telegram direct 3 3 text=/status => pair
		slack direct D1 U1 text=/status => answer
		slack direct D1 U2 text=/status => drop commands.allowFrom.*`)
}

func TestBindingsByRank(t *testing.T) {
	decide(t, `{channels: {discord: {groupPolicy: "open", allowFrom: [1, 2]}, slack: {groupPolicy: "open"}},
		agents: {list: [{id: "main"}, {id: "any"}, {id: "account"}, {id: "team"}, {id: "guild"}, {id: "role"}, {id: "peer"}, {id: "thread"}]},
		bindings: [
			{agentId: "any", match: {channel: "discord", accountId: "*"}},
			{agentId: "account", match: {channel: "discord"}},
			{agentId: "guild", match: {channel: "discord", guildId: 10}},
			{agentId: "role", match: {channel: "discord", guildId: 10, roles: [70]}},
			{agentId: "Peer", match: {channel: "discord", peer: {kind: "channel", id: 11}}},
			{agentId: "thread", match: {channel: "discord", peer: {kind: "channel", id: 12}}},
			{agentId: "peer", match: {channel: "discord", peer: {kind: "dm", id: 1}}},
			{agentId: "gone", match: {channel: "discord", peer: {kind: "channel", id: 19}}},
			{agentId: "team", match: {channel: "slack", teamId: "T1"}},
		]}`, `
		discord channel 11 1 space=10 @ account=work => answer any:discord:channel:11
		discord channel 21 1 space=20 @ => answer account:discord:channel:21
		discord channel 13 1 space=10 @ => answer guild:discord:channel:13
		discord channel 13 1 space=10 role=70 @ => answer role:discord:channel:13
		discord channel 11 1 space=10 role=70 thread=14 @ => answer peer:discord:channel:11:thread:14
		discord channel 11 1 space=10 thread=12 @ => answer thread:discord:channel:11:thread:12
		discord direct 11 1 => answer peer:discord:direct:1
		discord direct 11 2 => answer account:discord:direct:2
		discord channel 19 1 space=10 @ => drop there is no agent "gone"
		slack channel C1 U1 space=T1 @ => answer team:slack:channel:c1
		slack channel C1 U1 space=T2 @ => answer main:slack:channel:c1`)
}

func TestDMScope(t *testing.T) {
	for scope, keys := range map[string][3]string{
		"main":                     {"main", "slack:direct:u1:thread:1.2", "slack:direct:u2"},
		"per-peer":                 {"direct:ann", "slack:direct:u1:thread:1.2", "slack:direct:u2"},
		"per-channel-peer":         {"slack:direct:u1", "slack:direct:u1:thread:1.2", "slack:direct:u2"},
		"per-account-channel-peer": {"slack:default:direct:u1", "slack:default:direct:u1:thread:1.2", "slack:default:direct:u2"},
	} {
		decide(t, `{commands: {ownerAllowFrom: ["slack:U1"]}, channels: {slack: {allowFrom: ["*"]}},
			session: {dmScope: "`+scope+`", identityLinks: {Ann: ["slack:U1", "slack:U2"]}}}`, fmt.Sprintf(`
			slack direct D1 U1 => answer main:%s
			slack direct D1 U1 thread=1.2 => answer main:%s
			slack direct D2 U2 => answer main:%s`, keys[0], keys[1], keys[2]))
	}
}

func TestHistoryAndReplyMode(t *testing.T) {
	cfg := load(t, t.TempDir(), `{messages: {groupChat: {historyLimit: 9}}, channels: {slack: {
		groupPolicy: "open", allowFrom: ["*"], replyToMode: "all", replyToModeByChatType: {direct: "off"}, accounts: {work: {historyLimit: 3, replyToMode: "first"}}}}}`)
	for message, want := range map[string]string{"slack channel C1 U1": "9 all", "slack direct D1 U1": "9 off", "slack channel C1 U1 account=work": "3 first"} {
		if d := decideOn(cfg, inbound(message)); fmt.Sprint(d.HistoryLimit, " ", d.ReplyToMode) != want {
			t.Errorf("%s: got %+v, want %s", message, d, want)
		}
	}
}

func TestALimitThatCannotBeKeptTurnsTheAccountOff(t *testing.T) {
	for settings, want := range map[string]string{
		`contextVisibility: "allowlist"`:                "contextVisibility in channels.telegram.accounts.work",
		`direct: {"1": {enabled: false}}`:               "direct in",
		`actions: {sendMessage: false}`:                 "actions.sendMessage",
		`groups: {"-1": {topics: {"2": {skills: []}}}}`: "groups.-1.topics.2.skills",
		`groupPolicy: "alowlist"`:                       "work.groupPolicy: expected one of",
		`groupPolicy: "${UNSET}"`:                       "variable that is not set",
		`groupAllowFrom: "1"`:                           "work.groupAllowFrom: expected a list",
	} {
		cfg := load(t, t.TempDir(), `{channels: {telegram: {allowFrom: [1], accounts: {work: {`+settings+`}}}}}`)
		if err := route.New(cfg).Problem("telegram", "work"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
		if d := decideOn(cfg, inbound("telegram direct 1 1 account=work")); d.Action != route.Drop {
			t.Errorf("%s: %s", settings, describe(d))
		}
		if err := route.New(cfg).Problem("telegram", "default"); err != nil {
			t.Errorf("%s stopped another account: %v", settings, err)
		}
	}
	decide(t, `{session: {sendPolicy: {rules: [{action: "deny", match: {chatType: "group"}}]}}}`, "slack direct D1 U1 => drop session.sendPolicy")
}

func BenchmarkDecide(b *testing.B) {
	cfg := load(b, b.TempDir(), `{messages: {groupChat: {mentionPatterns: ["\\bchela\\b"]}},
		channels: {telegram: {allowFrom: [1], groupAllowFrom: [1, 2, 3, "@ann"], groups: {"-1": {}}}}}
-- ../.chela/pairing/paired.json --
[{"channel": "telegram", "account": "default", "id": "2"}]`)
	for _, message := range []string{"telegram direct 1 1", "telegram direct 2 2", "telegram group -1 3"} {
		b.Run(message, func(b *testing.B) {
			router, in := route.New(cfg), inbound(message)
			for b.Loop() {
				if router.Decide(in, false).Key == "" {
					b.Fatal("dropped")
				}
			}
		})
	}
}
