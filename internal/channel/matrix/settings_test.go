package matrix

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
)

// settingsOf returns, by account, the JSON that its bridge gets or the reason why it stays off.
func settingsOf(t *testing.T, section string, environ ...string) map[string]string {
	t.Helper()
	all, service := map[string]string{}, Service()
	service.Open = func(s channel.Settings) (channel.Channel, error) {
		settings, err := readSettings(s)
		encoded, _ := json.Marshal(settings)
		all[s.ID] = string(encoded)
		return nil, err
	}
	for _, account := range channeltest.Accounts(t, service, "{channels: {matrix: "+section+"}}", environ...) {
		if account.Err != nil {
			all[account.ID] = account.Err.Error()
		}
	}
	return all
}

func TestANamedAccountInheritsAllButSecrets(t *testing.T) {
	got := settingsOf(t, `{
		homeserver: "https://e.org/", accessToken: " top\n", encryption: true, dm: {threadReplies: "off"},
		groups: {"*": {}, "!a": {}, "#b:e.org": {account: "ops-prod"}},
		accounts: {"ops-prod": {autoJoin: "always"}},
	}`, "MATRIX_PASSWORD=default", "MATRIX_OPS_X2D_PROD_USER_ID=@ops:e.org", "MATRIX_OPS_X2D_PROD_PASSWORD=öps")
	for account, want := range map[string]string{
		"default": `{"homeserver":"https://e.org","accessToken":"top","password":"default","encryption":true,` +
			`"dmThreadReplies":"off","groups":["!a"]}`,
		"ops-prod": `{"homeserver":"https://e.org","userId":"@ops:e.org","password":"öps","encryption":true,"autoJoin":"always",` +
			`"dmThreadReplies":"off","groups":["!a","#b:e.org"]}`,
	} {
		if got[account] != want {
			t.Errorf("%s:\n got %s\nwant %s", account, got[account], want)
		}
	}
}

func TestSettingsAreChecked(t *testing.T) {
	const server = `homeserver: "https://e.org", `
	for section, want := range map[string]string{
		`accessToken: "a"`:                     "channels.matrix.homeserver: want an address",
		`homeserver: "e.org"`:                  "channels.matrix.homeserver: want an address",
		`homeserver: "http://e.org"`:           "want https",
		`homeserver: "http://synapse:8008"`:    `{"homeserver"`,
		`homeserver: "http://192.168.1.2"`:     `{"homeserver"`,
		server + `password: "a"`:               "channels.matrix.userId: a password needs",
		server + `password: "${UNSET}"`:        "UNSET",
		server + `accessToken: "a b"`:          "copy it again",
		server + `proxy: "nowhere"`:            "channels.matrix.proxy: want",
		server + `autoJoinAllowlist: ["Team"]`: `not "Team"`,
		server + `autoJoin: "sometimes"`:       "autoJoin",

		`homeserver: "http://e.org", network: {dangerouslyAllowPrivateNetwork: true}`: `{"homeserver"`,
	} {
		got := settingsOf(t, "{"+section+"}")["default"]
		if !strings.Contains(got, want) || strings.HasPrefix(got, "{") != (want[0] == '{') {
			t.Errorf("%s gave %s, want %s", section, got, want)
		}
	}
}
