package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// keys are those of channels.matrix that other services lack.
type keys struct {
	Homeserver        config.Text `key:"homeserver"`
	UserID            config.Text `key:"userId"`
	AccessToken       config.Text `key:"accessToken,secret"`
	Password          config.Text `key:"password,secret"`
	RecoveryKey       config.Text `key:"recoveryKey,secret"`
	DeviceName        config.Text `key:"deviceName"`
	Proxy             config.Text `key:"proxy"`
	PrivateNetwork    bool        `key:"network.dangerouslyAllowPrivateNetwork"`
	Encryption        *bool       `key:"encryption"`
	AutoJoin          string      `key:"autoJoin" oneof:"always allowlist off"`
	AutoJoinAllowlist []string    `key:"autoJoinAllowlist"`
	ThreadReplies     string      `key:"threadReplies" oneof:"off inbound always"`
	DMThreadReplies   string      `key:"dm.threadReplies" oneof:"off inbound always"`
}

// settings are what the bridge gets.
type settings struct {
	Homeserver        string   `json:"homeserver"`
	UserID            string   `json:"userId,omitempty"`
	AccessToken       string   `json:"accessToken,omitempty"`
	Password          string   `json:"password,omitempty"`
	RecoveryKey       string   `json:"recoveryKey,omitempty"`
	DeviceName        string   `json:"deviceName,omitempty"`
	Proxy             string   `json:"proxy,omitempty"`
	Encryption        *bool    `json:"encryption,omitempty"`
	AutoJoin          string   `json:"autoJoin,omitempty"`
	AutoJoinAllowlist []string `json:"autoJoinAllowlist,omitempty"`
	ThreadReplies     string   `json:"threadReplies,omitempty"`
	DMThreadReplies   string   `json:"dmThreadReplies,omitempty"`
	Groups            []string `json:"groups,omitempty"` // the ids and aliases of the rooms that are listed
}

func readSettings(s channel.Settings) (any, error) {
	var k keys
	var access channel.Access
	if err := errors.Join(s.Read(&k), s.Read(&access)); err != nil {
		return nil, err
	}
	out := settings{
		Encryption: k.Encryption, AutoJoin: k.AutoJoin, AutoJoinAllowlist: k.AutoJoinAllowlist,
		ThreadReplies: k.ThreadReplies, DMThreadReplies: k.DMThreadReplies, Groups: listedRooms(access, s.ID),
	}
	for _, field := range []struct {
		to       *string
		from     config.Text
		variable string
	}{
		{&out.Homeserver, k.Homeserver, "HOMESERVER"}, {&out.UserID, k.UserID, "USER_ID"}, {&out.DeviceName, k.DeviceName, "DEVICE_NAME"},
		{&out.AccessToken, k.AccessToken, "ACCESS_TOKEN"}, {&out.Password, k.Password, "PASSWORD"},
		{&out.RecoveryKey, k.RecoveryKey, ""}, {&out.Proxy, k.Proxy, ""},
	} {
		value, err := field.from.Value()
		if err != nil {
			return nil, err
		}
		if !field.from.IsSet() && field.variable != "" {
			value = s.Config().Env.Get(variablePrefix(s.ID) + field.variable)
		}
		*field.to = value
	}
	out.Homeserver, out.AccessToken = strings.TrimRight(strings.TrimSpace(out.Homeserver), "/"), strings.TrimSpace(out.AccessToken)
	return out, out.check(s, k.PrivateNetwork)
}

// listedRooms returns the sorted keys of the account's table of rooms.
func listedRooms(access channel.Access, account string) []string {
	table := access.Groups
	if table == nil {
		table = access.OlderGroups
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(table)), func(key string) bool {
		return key == "*" || !strings.EqualFold(cmp.Or(table[key].Account, account), account)
	})
}

// variablePrefix spells an account's id as OpenClaw does, in which "ops-prod" is MATRIX_OPS_X2D_PROD_.
func variablePrefix(account string) string {
	if account == channel.DefaultAccount {
		return "MATRIX_"
	}
	var name strings.Builder
	for _, r := range strings.ToUpper(account) {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			name.WriteRune(r)
		} else {
			fmt.Fprintf(&name, "_X%X_", r)
		}
	}
	return "MATRIX_" + name.String() + "_"
}

func (out settings) check(s channel.Settings, privateNetwork bool) error {
	if err := checkHomeserver(out.Homeserver, privateNetwork); err != nil {
		return fmt.Errorf("%s: %w", s.Key("homeserver"), err)
	}
	if strings.ContainsFunc(out.AccessToken, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("%s: the token has a space or a character that no token has; copy it again", s.Key("accessToken"))
	}
	if out.AccessToken == "" && out.Password != "" && out.UserID == "" {
		return fmt.Errorf("%s: a password needs the bot's user id, such as @bot:example.org", s.Key("userId"))
	}
	proxy, err := url.Parse(out.Proxy)
	if out.Proxy != "" && (err != nil || proxy.Host == "") {
		return fmt.Errorf("%s: want an address such as http://127.0.0.1:7890", s.Key("proxy"))
	}
	for _, room := range out.AutoJoinAllowlist {
		if room != "*" && !hasSigil(room, '!') && !isAlias(room) {
			return fmt.Errorf(`%s: want "!room:server", "#alias:server" or "*", not %.80q`, s.Key("autoJoinAllowlist"), room)
		}
	}
	return nil
}

// checkHomeserver refuses an address to which a password would cross the internet in the clear.
func checkHomeserver(text string, privateNetwork bool) error {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return errors.New("want an address such as https://matrix.org")
	case address.Scheme == "http" && !privateNetwork && !isPrivate(address.Hostname()):
		return errors.New("want https, or else set network.dangerouslyAllowPrivateNetwork if the host is on your own network")
	}
	return nil
}

// isPrivate reports whether a host's address or name is of a kind that the internet does not have.
func isPrivate(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
	}
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(strings.ToLower(host), suffix) }
	private := []string{".localhost", ".local", ".lan", ".internal", ".home.arpa"}
	return !strings.Contains(host, ".") || slices.ContainsFunc(private, hasSuffix)
}
