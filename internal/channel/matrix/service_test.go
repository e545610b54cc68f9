package matrix

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
)

func load(t *testing.T, text string) *config.Config {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "chela.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(config.Host{Home: home, Environ: []string{"CHELA_STATE_DIR=" + home}, Channels: channel.Services{Service()}})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestTargets(t *testing.T) {
	for target, want := range map[string]string{
		"@ann:example.org":                 "direct @ann:example.org",
		"matrix:user:@Ann:example.org:443": "direct @Ann:example.org:443",
		"matrix:room:!aB:example.org":      "group !aB:example.org",
		"!aB-_:thread:$cD":                 "group !aB-_ $cD",
		"channel:#team:example.org":        "group #team:example.org",
		"direct:!aB":                       "direct !aB",
		"@ann":                             "",
		"#team":                            "",
		"$event":                           "",
		"!aB:thread:7":                     "",
		"@ann:group:1":                     "",
		"@\u212aim:example.org":            "",
	} {
		chat, err := channel.Services{Service()}.Target("matrix", "default", target)
		if got := strings.TrimSpace(fmt.Sprint(chat.Kind, " ", chat.ID, " ", chat.Thread)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", target, got, err, want)
		}
	}
}

func TestWhoIsAnsweredWhere(t *testing.T) {
	cfg := load(t, `{commands: {ownerAllowFrom: ["matrix:@ann:e.org"]}, channels: {matrix: {
		dm: {allowFrom: ["@bob:e.org"]}, groupAllowFrom: ["@ann:e.org", "@bob:e.org"],
		rooms: {"!a:e.org": {}, "#team:e.org": {autoReply: true, users: ["@bob:e.org"]}, "!b": {account: "work"}, Family: {}},
		accounts: {strict: {allowlistOnly: true, groupPolicy: "open", groups: {}, groupAllowFrom: []}},
	}}}`)
	for _, c := range []struct {
		account      string
		kind         channel.Kind
		room, name   string
		sender, want string
	}{
		{"default", channel.Direct, "!d", "", "@ann:e.org", "agent:main:main"},
		{"default", channel.Direct, "!d", "", "@bob:e.org", "agent:main:matrix:direct:@bob:e.org"},
		{"default", channel.Direct, "!d", "", "@ann:e.org.uk", "not paired"},
		{"default", channel.Direct, "!d", "", "@eve:thread:1", "no usable id"},
		{"default", channel.Group, "!a:e.org", "", "@ann:e.org", "not mentioned"},
		{"default", channel.Group, "!a:e.org", "", "@eve:e.org", "groupAllowFrom"},
		{"default", channel.Group, "!A:e.org", "", "@ann:e.org", "the chat is not allowed"},
		{"default", channel.Group, "!c", "#team:e.org", "@bob:e.org", "agent:main:matrix:group:!c"},
		{"default", channel.Group, "!c", "#team:e.org", "@ann:e.org", "the chat's users"},
		{"default", channel.Group, "!c", "Family", "@ann:e.org", "the chat is not allowed"},
		{"default", channel.Group, "!c", "!a:e.org", "@ann:e.org", "the chat is not allowed"},
		{"default", channel.Group, "!b", "", "@ann:e.org", "the chat is not allowed"},
		{"work", channel.Group, "!b", "", "@ann:e.org", "not mentioned"},
		{"strict", channel.Direct, "!d", "", "@eve:e.org", "the sender is not allowed"},
		{"strict", channel.Group, "!c", "", "@eve:e.org", "the chat is not allowed"},
	} {
		chat := channel.Chat{Service: "matrix", Account: c.account, Kind: c.kind, ID: c.room, Name: c.name}
		d := route.New(cfg).Decide(channel.Inbound{Chat: chat, Sender: channel.Person{ID: c.sender}, Text: "Hello."}, false)
		if d.Action == route.Overhear {
			d.Key, d.Reason = "", "not mentioned"
		}
		if d.Key != c.want && (d.Key != "" || !strings.Contains(d.Reason, c.want)) {
			t.Errorf("%+v gave %+v", c, d)
		}
	}
	if hint := route.OwnerHint(cfg, "matrix"); hint != "" {
		t.Errorf("an id without a digit is no owner: %s", hint)
	}
}

func TestAThreadOfAnOwnersDirectRoomStaysPrivate(t *testing.T) {
	cfg := load(t, `{commands: {ownerAllowFrom: ["matrix:@ann:e.org:8448"]}}`)
	chat := channel.Chat{Service: "matrix", Account: "default", Kind: channel.Direct, ID: "!d", Thread: "$Root"}
	d := route.New(cfg).Decide(channel.Inbound{Chat: chat, Sender: channel.Person{ID: "@ann:e.org:8448"}}, false)
	key, err := policy.ParseKey(d.Key, "")
	if err != nil || policy.NewAudience(cfg, key, "@ann:e.org:8448").Shared {
		t.Errorf("%+v is shared: %v", d, err)
	}
}

// A session key has only the room's id, which an alias may stand for.
func TestTheLimitsOfARoomThatIsListedByAliasHold(t *testing.T) {
	cfg := load(t, `{channels: {matrix: {rooms: {"#team:e.org": {tools: {deny: ["exec"]}}, "!a": {}}}}}`)
	if unlisted, listed := cfg.Groups.Tools("matrix", "!c"), cfg.Groups.Tools("matrix", "!a"); len(unlisted) != 1 || len(listed) != 0 {
		t.Errorf("got %v and %v", unlisted, listed)
	}
}
