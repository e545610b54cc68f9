// Package people says who the assistant's owners are, and whom it has paired with. It draws on the config,
// on chela's records in the state folder and on OpenClaw's pairing files.
package people

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
)

// Settings are the lists of senders in the config, as written.
type Settings struct {
	Owners    []schema.Text            // commands.ownerAllowFrom
	AllowFrom map[string][]schema.Text // by channel, with those of its accounts
	Links     map[string][]schema.Text // session.identityLinks
}

// People knows the owners. It reads no file until it is asked, and is safe for concurrent use.
type People struct {
	// Pairings are the senders who were let in by a code.
	Pairings *Pairings
	// FirstOwners are the owners whom nobody named.
	FirstOwners *FirstOwners

	source *source.Source
	listed func() *listed
}

// listed is what the config and OpenClaw's pairing files say of senders.
type listed struct {
	owners  []sender
	allowed map[string][]sender // by channel
	links   map[string][]sender // by the name that stands in session keys
}

// New returns the people of a config.
func New(src *source.Source, settings Settings) *People {
	p := &People{Pairings: newPairings(src), source: src}
	p.listed = sync.OnceValue(func() *listed {
		channels := src.Host.ChannelSpecs()
		return &listed{
			owners:  parseSenders(channels, settings.Owners, ""),
			allowed: allowedSenders(channels, settings.AllowFrom, p.Pairings.inherited()),
			links:   parseLinks(channels, settings.Links),
		}
	})
	p.FirstOwners = &FirstOwners{dir: filepath.Join(src.StateDir, PairingDir), listed: p.listed, configIsBlank: len(src.Root.Children) == 0}
	return p
}

// allowedSenders returns, by channel, those that the config allows or, where it
// names none, those that OpenClaw paired with. Accounts count together, since
// an owner on one is an owner on all.
func allowedSenders(channels source.ChannelSpecs, allowFrom map[string][]schema.Text, inherited map[account][]sender) map[string][]sender {
	allowed := map[string][]sender{}
	for account, paired := range inherited {
		allowed[account.channel] = append(allowed[account.channel], paired...)
	}
	for channel, entries := range allowFrom {
		if senders := parseSenders(channels, entries, channel); len(senders) > 0 {
			allowed[channel] = senders
		}
	}
	return allowed
}

// Owners returns the sorted ids of the owners on a channel: whoever chela paired
// as one, and those in commands.ownerAllowFrom or, if that names nobody at all,
// the channel's [FirstOwner]. "*" is never one.
func (p *People) Owners(channel string) (ids []string) {
	for _, owner := range p.owners() {
		if owner.channel == "" || strings.EqualFold(owner.channel, channel) {
			ids = append(ids, owner.id)
		}
	}
	return sortedSet(ids)
}

// IsOwner reports whether [People.Owners] has the id, in any letter case.
func (p *People) IsOwner(channel, id string) bool { return contains(p.owners(), channel, id) }

// AllOwners returns the owners on every channel, sorted, as "channel:id" or,
// for an id that holds everywhere, bare.
func (p *People) AllOwners() (names []string) {
	for _, owner := range p.owners() {
		names = append(names, strings.TrimPrefix(owner.channel+":"+owner.id, ":"))
	}
	return sortedSet(names)
}

// owners gathers the owners of all three kinds. A file that cannot be read makes nobody an owner.
func (p *People) owners() []sender {
	owners := slices.Concat(p.listed().owners, p.FirstOwners.senders())
	paired, _ := p.Pairings.List()
	for _, pairing := range paired {
		if pairing.Owner {
			owners = append(owners, sender{channel: pairing.Channel, id: pairing.ID})
		}
	}
	return slices.DeleteFunc(owners, func(s sender) bool { return s.id == "" })
}

// OwnerSource names what makes an owner one.
func (p *People) OwnerSource(channel, id string) string {
	switch {
	case contains(p.listed().owners, channel, id):
		return "commands.ownerAllowFrom"
	case contains(p.FirstOwners.senders(), channel, id):
		return "channels." + channel + ".allowFrom or its pairing file, as the only id there when chela first saw the config"
	}
	return "chela pairing approve --owner"
}

// AllowedIDs returns the sorted ids that the config, or else OpenClaw's pairing files, let in on a channel.
func (p *People) AllowedIDs(channel string) (ids []string) {
	for _, s := range p.listed().allowed[channel] {
		if s.id != "" {
			ids = append(ids, s.id)
		}
	}
	return sortedSet(ids)
}

// SenderIDs is the function [SenderIDs] with the config's own chat services.
func (p *People) SenderIDs(entries []schema.Text, channel string) []string {
	return SenderIDs(p.source.Host.ChannelSpecs(), entries, channel)
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
