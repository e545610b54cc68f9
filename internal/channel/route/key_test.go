package route_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/testutil/property"
)

// The same ids are on every service that takes them, and names are chosen to collide with them and with a key's own words.
var (
	services = []string{"telegram", "discord", "slack"}
	ids      = []string{"1", "2", "U3", "main"}
	names    = []string{"1", "2", "u3", "default", "ann", "group", "direct", "thread", "a:group:b", "1:thread:7"}
)

func drawPeople(t *rapid.T, label string) []string {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom(services).Draw(t, "service") + ":" + rapid.SampledFrom(ids).Draw(t, "id")
	}), 1, 4).Draw(t, label)
}

func drawConfig(t *rapid.T, home string) (cfg *config.Config, owners []string) {
	owners = drawPeople(t, "owners")
	links := map[string][]string{}
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 0, 3).Draw(t, "names") {
		links[name] = drawPeople(t, "linked")
	}
	ownersText, _ := json.Marshal(owners)
	linksText, _ := json.Marshal(links)
	scope := rapid.SampledFrom([]string{"main", "per-peer", "per-channel-peer", "per-account-channel-peer"}).Draw(t, "scope")
	return load(t, home, fmt.Sprintf(`{commands: {ownerAllowFrom: %s}, session: {dmScope: %q, identityLinks: %s}, channels: {telegram: %[4]s, discord: %[4]s, slack: %[4]s}}`,
		ownersText, scope, linksText, `{dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open", dm: {groupEnabled: true}}`)), owners
}

func drawMessage(t *rapid.T) channel.Inbound {
	return channel.Inbound{Addressed: true, Sender: channel.Person{ID: rapid.SampledFrom(ids).Draw(t, "sender")}, Chat: channel.Chat{
		Service: rapid.SampledFrom(services).Draw(t, "service"),
		Account: rapid.SampledFrom(names).Draw(t, "account"),
		Kind:    rapid.SampledFrom([]channel.Kind{channel.Direct, channel.Direct, channel.Group, channel.Room, "other"}).Draw(t, "kind"),
		ID:      rapid.SampledFrom(ids).Draw(t, "chat"),
		Thread:  rapid.SampledFrom([]string{"", "", "7"}).Draw(t, "thread"),
	}}
}

func TestOnlyAnOwnersDirectChatIsPrivateAndNoGuestSharesOne(t *testing.T) {
	newHome := t.TempDir
	property.Check(t, func(t *rapid.T) {
		cfg, owners := drawConfig(t, newHome())
		readers := map[string]string{}
		for range 60 {
			in := drawMessage(t)
			d := decideOn(cfg, in)
			reader := in.Chat.Service + ":" + in.Sender.ID
			private := checkAudience(t, cfg, in, d, slices.Contains(owners, reader))
			if private {
				reader = "owners"
			} else if in.Chat.Kind != channel.Direct {
				reader = in.Chat.Service + " room " + in.Chat.ID
			}
			if readers[d.Key] = cmp.Or(readers[d.Key], reader); readers[d.Key] != reader {
				t.Fatalf("%s and %s share %s", readers[d.Key], reader, d.Key)
			}
		}
	})
}

// checkAudience requires that policy reads from a decision's key who is listening.
func checkAudience(t *rapid.T, cfg *config.Config, in channel.Inbound, d route.Decision, owner bool) (private bool) {
	key, err := policy.ParseKey(d.Key, "")
	if err != nil || key.String() != d.Key {
		t.Fatalf("%s: %v", describe(d), err)
	}
	key.Channel = cmp.Or(key.Channel, in.Chat.Service)
	private = owner && in.Chat.Kind == channel.Direct
	if a := policy.NewAudience(cfg, key, in.Sender.ID); a.Owner != owner || a.Shared == private {
		t.Fatalf("%s: owner %v, shared %v", d.Key, a.Owner, a.Shared)
	}
	if policy.NewAudience(cfg, key, "").Shared == private {
		t.Fatalf("%s has another audience for the local user", d.Key)
	}
	return private
}
