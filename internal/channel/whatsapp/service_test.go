package whatsapp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
)

const ann, bob, family = "+15555550123", "+447700900123", "120363424282127706@g.us"

func load(t *testing.T, service channel.Service, text string) *config.Config {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "chela.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(config.Host{Home: home, Environ: []string{"CHELA_STATE_DIR=" + home}, Channels: channel.Services{service}})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestTargets(t *testing.T) {
	for target, want := range map[string]string{
		"+1 (555) 555-0123":             "direct " + ann,
		"whatsapp:15555550123":          "direct " + ann,
		"user:15555550123:7@c.us":       "direct " + ann,
		"15555550123@s.whatsapp.net":    "direct " + ann,
		"\u202a+1 555‑555‑0123\u202c":   "direct " + ann,
		"0044 7700 900123":              "direct " + bob,
		"+44 (0)7700 900123":            "direct " + bob,
		"77@lid":                        "direct 77@lid",
		"group:" + family:               "group " + family,
		"15555550123-1600000000@G.US":   "group 15555550123-1600000000@g.us",
		"07700 900123":                  "",
		"Ann":                           "",
		"user:" + family:                "",
		"group:" + ann:                  "",
		ann + ":thread:" + bob:          "",
		"status@broadcast":              "",
		"120363424282127706@newsletter": "",
	} {
		chat, err := channel.Services{Service()}.Target(name, channel.DefaultAccount, target)
		if got := strings.TrimSpace(fmt.Sprint(chat.Kind, " ", chat.ID)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", target, got, err, want)
		}
	}
}

func FuzzNormalizeID(f *testing.F) {
	for _, seed := range []string{"+44 (0)7700 900123", "1555:7@c.us", family, "+", "*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id := normalizeID(text); id != text && !isID(id) || normalizeID(id) != id {
			t.Errorf("%q became %q, and that %q", text, id, normalizeID(id))
		}
	})
}

func TestWhoIsAnswered(t *testing.T) {
	const patterns = `messages: {groupChat: {mentionPatterns: ["claw"]}}`
	const anyGroup = `allowFrom: ["` + ann + `"], groups: {"*": {}}`
	for _, c := range []struct {
		name, keys, account, chat, sender string
		want                              route.Action
	}{
		{name: "a number as people write it", keys: `allowFrom: ["+1 (555) 555-0123"]`, sender: ann, want: route.Answer},
		{name: "a number without quotes", keys: `allowFrom: [15555550123]`, sender: ann, want: route.Answer},
		{name: "a hidden id with a number's digits", keys: `allowFrom: [15555550123]`, sender: "15555550123@lid", want: route.Drop},
		{name: "a stranger", keys: `dmPolicy: "pairing"`, sender: bob, want: route.Drop},
		{name: "a group that nothing allows", keys: `allowFrom: ["` + ann + `"]`, chat: family, sender: ann, want: route.Drop},
		{name: "a listed group", keys: `groups: {"` + family + `": {}}`, chat: family, sender: bob, want: route.Answer},
		{name: "a pattern", keys: anyGroup, chat: family, sender: ann, want: route.Answer},
		{name: "a sender who is not listed", keys: anyGroup, chat: family, sender: bob, want: route.Drop},
		{
			name: "a pattern that is denied there", keys: anyGroup + `, mentionPatterns: {denyIn: ["` + family + `"]}`,
			chat: family, sender: ann, want: route.Overhear,
		},
		{
			name: "a pattern that is allowed elsewhere", keys: anyGroup + `, mentionPatterns: {mode: "deny", allowIn: ["1@g.us"]}`,
			chat: family, sender: ann, want: route.Overhear,
		},
		{
			name: "a limit of the default account", keys: `allowFrom: ["*"], accounts: {default: {dmPolicy: "disabled"}, work: {}}`,
			account: "work", sender: ann, want: route.Drop,
		},
		{
			name: "an account's own rule", keys: `allowFrom: ["*"], accounts: {default: {dmPolicy: "disabled"}, work: {dmPolicy: "open"}}`,
			account: "work", sender: ann, want: route.Answer,
		},
	} {
		cfg := load(t, Service(), `{`+patterns+`, channels: {whatsapp: {`+c.keys+`}}}`)
		chat := channel.Chat{Service: name, Account: cmp.Or(c.account, channel.DefaultAccount), Kind: channel.Direct, ID: c.sender}
		if c.chat != "" {
			chat.Kind, chat.ID = channel.Group, c.chat
		}
		in := channel.Inbound{Chat: chat, Sender: channel.Person{ID: c.sender}, Text: "Hello, claw.", NoPairing: true}
		if got := route.New(cfg).Decide(in, false); got.Action != c.want {
			t.Errorf("%s: got action %d (%s), want %d", c.name, got.Action, got.Reason, c.want)
		}
	}
}

func TestOwnersBindingsAndLimitsTakeNumbersAsWritten(t *testing.T) {
	cfg := load(t, Service(), `{
		commands: {ownerAllowFrom: ["whatsapp:1 555 555 0123"]},
		agents: {list: [{id: "main", default: true}, {id: "work"}]},
		bindings: [{agentId: "work", match: {channel: "whatsapp", peer: {kind: "direct", id: "+44 7700 900123"}}}],
		channels: {whatsapp: {configWrites: false, groups: {"`+family+`": {
			tools: {deny: ["exec"]}, toolsBySender: {"e164:44 7700 900123": {deny: ["read"]}},
		}}}},
	}`)
	if !cfg.People.IsOwner(name, ann) {
		t.Errorf("the owners are %q", cfg.People.Owners(name))
	}
	chat := channel.Chat{Service: name, Account: channel.DefaultAccount, Kind: channel.Direct, ID: bob}
	if key := route.New(cfg).Conversation(chat, ""); key != "agent:work:whatsapp:direct:"+bob {
		t.Errorf("the bound chat is %s", key)
	}
	if len(cfg.Groups.Tools(name, family)) != 1 || len(cfg.Groups.SenderTools(config.Agent{}, name, family, bob)) != 1 {
		t.Error("a limit on the group's tools is ignored")
	}
	if cfg.Groups.AllowsConfigWrites(name) || !cfg.Groups.AllowsConfigWrites("") {
		t.Error("configWrites does not hold for its channel alone")
	}
}

func TestWhatTheBridgeIsTold(t *testing.T) {
	got := map[string]string{}
	service := Service()
	service.Open = func(s channel.Settings) (channel.Channel, error) {
		settings, err := readSettings(s)
		data, _ := json.Marshal(settings)
		got[s.ID] = string(data)
		return nil, err
	}
	channel.Accounts(load(t, service, `{channels: {whatsapp: {sendReadReceipts: false, responsePrefix: "auto", accounts: {
		default: {selfChatMode: true, reactionLevel: "ack"}, work: {sendReadReceipts: true, responsePrefix: ""},
	}}}}`), slog.New(slog.DiscardHandler))
	for id, want := range map[string]string{
		"default": `{"selfChatMode":true,"sendReadReceipts":false,"noReactions":true}`,
		"work":    `{"sendReadReceipts":true,"responsePrefix":"","noReactions":true}`,
	} {
		if got[id] != want {
			t.Errorf("%s is told %s, want %s", id, got[id], want)
		}
	}
}
