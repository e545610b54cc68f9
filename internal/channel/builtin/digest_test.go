package builtin_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/config"
)

func TestAnAccountsDigestFollowsItsConnection(t *testing.T) {
	const original = `{channels: {
		telegram: {botToken: "1:a", allowFrom: [1], proxy: "socks5://u:p@localhost:1", linkPreview: false},
		discord: {token: "b", textChunkLimit: 100},
		slack: {botToken: "xoxb-c", appToken: "xapp-d", apiRoot: "http://localhost:2"}}}`
	digests := func(text string) map[string]string {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, "chela.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(config.Host{Home: home, Environ: []string{"CHELA_STATE_DIR=" + home}, Channels: builtin.Services()})
		if err != nil {
			t.Fatal(err)
		}
		all := map[string]string{}
		for _, a := range channel.Accounts(cfg, slog.New(slog.DiscardHandler)) {
			all[a.Service] = a.Digest
		}
		return all
	}
	before := digests(original)
	for _, c := range []struct{ old, new, changed string }{
		{"[1]", "[1, 2]", ""}, {"1:a", "1:z", "telegram"}, {"u:p", "u:z", "telegram"}, {"false", "true", "telegram"},
		{`"b"`, `"z"`, "discord"}, {"100", "200", "discord"}, {"xapp-d", "xapp-z", "slack"}, {"localhost:2", "localhost:3", "slack"},
	} {
		changed := ""
		for service, digest := range digests(strings.Replace(original, c.old, c.new, 1)) {
			if digest != before[service] {
				changed += service
			}
		}
		if changed != c.changed {
			t.Errorf("from %s to %s changed %q, want %q", c.old, c.new, changed, c.changed)
		}
	}
}
