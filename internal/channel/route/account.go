package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// The values of dmPolicy and groupPolicy.
const (
	pairing   = "pairing"
	allowlist = "allowlist"
	open      = "open"
	disabled  = "disabled"
)

const defaultMediaMaxMB = 100

// An account is one bot's rules of access, laid over those of its channel.
type account struct {
	channel.Access
	service channel.Service
	path    string // the dotted key under which to change the rules
	problem error  // why the account must stay off
}

func (a *account) dmsDisabled() bool { return a.DMEnabled != nil && !*a.DMEnabled }

// account returns the rules of an account, which it reads on first use.
func (r *Router) account(serviceName, id string) *account {
	return loadOrBuild(&r.accounts, serviceName+" "+id, func() *account {
		services := channel.ServicesOf(r.cfg)
		service, found := services.Find(serviceName)
		if !found {
			return &account{problem: fmt.Errorf("chela has no channel %q; expected %s", serviceName, services)}
		}
		a, readErr := readAccount(r.cfg, service, id)
		routing := r.cfg.Routing
		a.problem = cmp.Or(routing.Bindings.Err, routing.Direct.Err, routing.Commands.Err, routing.Debounce.Err, readErr)
		if a.problem == nil {
			a.problem = a.checkLimits(routing.SendPolicy)
		}
		return a
	})
}

// readAccount returns an account's rules as far as they can be read, and the first fault in them.
func readAccount(cfg *config.Config, service channel.Service, id string) (*account, error) {
	top := cfg.Channel(service.Spec())
	a := &account{service: service, path: top.Key}
	named, listErr := top.Accounts()
	defaults, defaultsErr := cfg.Routing.ChannelDefaults.Get()
	mediaMaxMB, mediaErr := cfg.Routing.MediaMaxMB.Get()

	var shared, sibling, own channel.Access
	var siblingErr, ownErr error
	sharedErr := top.Decode(&shared)
	i := slices.IndexFunc(named, func(section config.Channel) bool { return strings.EqualFold(section.Account, id) })
	if i >= 0 {
		a.path, ownErr = named[i].Key, named[i].Decode(&own)
	}
	j := slices.IndexFunc(named, func(section config.Channel) bool { return section.Account == channel.DefaultAccount })
	if service.SharesDefaultAccount && j >= 0 && j != i {
		siblingErr = named[j].Decode(&sibling)
	}
	a.Access = inherit(own, inherit(sibling, inherit(shared, channel.Access{
		DMPolicy: pairing, GroupPolicy: cmp.Or(defaults.GroupPolicy, allowlist),
		ContextVisibility: defaults.ContextVisibility, HistoryLimit: &defaults.HistoryLimit,
		MediaMaxMB: cmp.Or(mediaMaxMB, defaultMediaMaxMB),
	})))
	if err := cmp.Or(listErr, defaultsErr, mediaErr, sharedErr, siblingErr, ownErr); err != nil {
		return a, err
	}
	if strings.Contains(a.DMPolicy+a.GroupPolicy, "${") {
		return a, fmt.Errorf("dmPolicy or groupPolicy in %s has a variable that is not set", a.path)
	}
	if a.AllowlistOnly != nil && *a.AllowlistOnly {
		a.keepToAllowlists()
	}
	return a, nil
}

// keepToAllowlists lets in only those whom the config names: nobody by pairing, by an open policy or by "*".
func (a *account) keepToAllowlists() {
	if a.DMPolicy != disabled {
		a.DMPolicy = allowlist
	}
	if a.GroupPolicy != disabled {
		a.GroupPolicy = allowlist
	}
	a.AllowFrom = slices.DeleteFunc(a.AllowFrom, isWildcard)
}

// inherit returns a with what it leaves unset taken from general. A list or a table replaces the general one whole.
func inherit(a, general channel.Access) channel.Access {
	a.DMPolicy = cmp.Or(a.DMPolicy, a.OlderDMPolicy, general.DMPolicy)
	a.AllowFrom = inheritSenders(listOr(a.AllowFrom, a.OlderAllowFrom), general.AllowFrom)
	a.DMEnabled = cmp.Or(a.DMEnabled, general.DMEnabled)
	a.GroupDMs = cmp.Or(a.GroupDMs, general.GroupDMs)
	a.GroupDMIDs = listOr(a.GroupDMIDs, general.GroupDMIDs)
	a.GroupPolicy = cmp.Or(a.GroupPolicy, general.GroupPolicy)
	a.GroupAllowFrom = listOr(a.GroupAllowFrom, general.GroupAllowFrom)
	a.AllowlistOnly = cmp.Or(a.AllowlistOnly, general.AllowlistOnly)
	a.RequireMention = cmp.Or(a.RequireMention, general.RequireMention)
	a.PatternScope = cmp.Or(a.PatternScope, general.PatternScope)
	a.Groups = tableOr(tableOr(a.Groups, a.OlderGroups), general.Groups)
	a.Guilds = tableOr(a.Guilds, general.Guilds)
	a.Channels = tableOr(a.Channels, general.Channels)
	a.HistoryLimit = cmp.Or(a.HistoryLimit, general.HistoryLimit)
	a.ReplyToMode = cmp.Or(a.ReplyToMode, general.ReplyToMode)
	a.ReplyToModes = tableOr(a.ReplyToModes, general.ReplyToModes)
	a.MediaMaxMB = cmp.Or(a.MediaMaxMB, general.MediaMaxMB)
	a.Reactions = cmp.Or(a.Reactions, general.Reactions)
	a.ReactionSenders = listOr(a.ReactionSenders, general.ReactionSenders)
	a.ContextVisibility = cmp.Or(a.ContextVisibility, general.ContextVisibility)
	a.Direct = tableOr(a.Direct, general.Direct)
	a.Actions = tableOr(a.Actions, general.Actions)
	return a
}

// inheritSenders is [listOr] for allowFrom, where an account's "*" cannot open a channel that lists its senders.
func inheritSenders(own, general []config.Text) []config.Text {
	if len(general) == 0 || hasWildcard(general) || !hasWildcard(own) {
		return listOr(own, general)
	}
	if named := slices.DeleteFunc(own, isWildcard); len(named) > 0 {
		return named
	}
	return general
}

// listOr returns list if the config has it, even empty.
func listOr[T any](list, fallback []T) []T {
	if list != nil {
		return list
	}
	return fallback
}

// tableOr returns table if the config has it, even empty.
func tableOr[M ~map[string]V, V any](table, fallback M) M {
	if table != nil {
		return table
	}
	return fallback
}
