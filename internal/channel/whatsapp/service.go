// Package whatsapp describes WhatsApp, to which the program in bridges/whatsapp connects.
package whatsapp

import (
	"cmp"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/bridge"
	"github.com/chela-agent/chela/internal/config"
)

const name = "whatsapp"

// Service describes WhatsApp.
func Service() channel.Service {
	return bridge.Service(bridge.Definition{
		Program:  "chela-whatsapp",
		Install:  "CGO_ENABLED=0 go -C bridges/whatsapp build -o ~/go/bin/chela-whatsapp",
		Settings: readSettings,
		Service: channel.Service{
			Name:        name,
			Keys:        keys{},
			TargetForms: `a phone number such as "+15555550123", or a group such as "120363424282127706@g.us"`,
			ParseTarget: parseTarget,
			IsOwnID:     isID,
			NormalizeID: normalizeID,
			Relink:      "a link that OpenClaw made cannot be used; remove that one on the phone, or both will answer",
			Traits:      channel.Traits{SharesDefaultAccount: true},
			Setup: channel.Setup{
				Title:   "WhatsApp",
				Summary: "link a phone, as for WhatsApp Web",
				Warning: "WhatsApp does not allow unofficial clients, and may ban the number for good, so a spare number is safer than your own. " +
					"This bridge has never been run against the real service.",
				Steps:   []string{"Have the phone at hand. If OpenClaw is among its linked devices, remove it, or both will answer."},
				Contact: "On WhatsApp, write to {name}. If that is your own number, its chat is called \"Message yourself\".",
			},
		},
	})
}

// keys are those of channels.whatsapp that other services lack.
type keys struct {
	SelfChatMode     *bool   `key:"selfChatMode"`
	SendReadReceipts *bool   `key:"sendReadReceipts"`
	ResponsePrefix   *string `key:"responsePrefix"`
	ReactionLevel    string  `key:"reactionLevel" oneof:"off ack minimal extensive"`
}

// settings are what the bridge gets.
type settings struct {
	SelfChatMode     *bool   `json:"selfChatMode,omitempty"`
	SendReadReceipts *bool   `json:"sendReadReceipts,omitempty"`
	ResponsePrefix   *string `json:"responsePrefix,omitempty"`
	NoReactions      bool    `json:"noReactions,omitempty"`
}

func readSettings(s channel.Settings) (any, error) {
	k, err := readKeys(s)
	if prefix := k.ResponsePrefix; prefix != nil && (*prefix == "auto" || strings.Contains(*prefix, "{")) {
		k.ResponsePrefix = nil // These are OpenClaw's templates, for which the usual prefix stands in.
	}
	return settings{k.SelfChatMode, k.SendReadReceipts, k.ResponsePrefix, k.ReactionLevel == "off" || k.ReactionLevel == "ack"}, err
}

// readKeys lays an account's keys over the default account's, and those over the channel's. selfChatMode says whose number it is,
// so it is not taken from the default account.
func readKeys(s channel.Settings) (k keys, err error) {
	top := s.Config().Channel(config.ChannelSpec{Name: name, Keys: keys{}})
	accounts, err := top.Accounts()
	if err != nil {
		return k, err
	}
	layers := []config.Channel{top}
	for _, id := range []string{channel.DefaultAccount, s.ID} {
		for _, account := range accounts {
			if account.Account == id {
				layers = append(layers, account)
			}
		}
	}
	for _, layer := range layers {
		var own keys
		if err := layer.Decode(&own); err != nil {
			return k, err
		}
		if layer.Account == channel.DefaultAccount && s.ID != channel.DefaultAccount {
			own.SelfChatMode = nil
		}
		k = keys{
			cmp.Or(own.SelfChatMode, k.SelfChatMode), cmp.Or(own.SendReadReceipts, k.SendReadReceipts),
			cmp.Or(own.ResponsePrefix, k.ResponsePrefix), cmp.Or(own.ReactionLevel, k.ReactionLevel),
		}
	}
	return k, nil
}
