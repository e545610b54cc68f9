package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/config"
)

// The services.
const (
	telegram = "telegram"
	discord  = "discord"
	slack    = "slack"
)

// Services are the chat services that chela is on.
var Services = []string{telegram, discord, slack}

// The values of dmPolicy and groupPolicy.
const (
	pairing   = "pairing"
	allowlist = "allowlist"
	open      = "open"
	disabled  = "disabled"
)

const defaultHistoryLimit = 50

// A router holds one config's settings, read once for all messages.
type router struct {
	cfg *config.Config
	err error // in the settings that every account needs

	bindings     []binding
	dmScope      string
	commandsFrom map[string][]config.Text // by service, or "*"

	accounts sync.Map // *account, by service and id
	agents   sync.Map // *agent, by the id as written
}

// latest is enough of a cache, since a gateway has one config but for the moment of a reload.
var latest atomic.Pointer[router]

func routerOf(cfg *config.Config) *router {
	if r := latest.Load(); r != nil && r.cfg == cfg {
		return r
	}
	var session struct {
		DMScope string `key:"dmScope" oneof:"main per-peer per-channel-peer per-account-channel-peer"`
	}
	var commands struct {
		AllowFrom map[string][]config.Text `key:"allowFrom,scalar"`
	}
	r := &router{cfg: cfg}
	r.err = cmp.Or(cfg.Section("bindings", &r.bindings), cfg.Section("session", &session), cfg.Section("commands", &commands))
	r.dmScope, r.commandsFrom = session.DMScope, commands.AllowFrom
	latest.Store(r)
	return r
}

// once returns what build made of a key the first time.
func once[T any](cache *sync.Map, key string, build func() T) T {
	value, found := cache.Load(key)
	if !found {
		value, _ = cache.LoadOrStore(key, build())
	}
	return value.(T)
}

// An account is one bot's settings, over those of its channel.
type account struct {
	settings
	path    string // where to change them
	problem error
}

// settings are the keys of a channel, or of one of its accounts.
type settings struct {
	DMPolicy       string            `key:"dmPolicy" oneof:"pairing allowlist open disabled"`
	AllowFrom      []config.Text     `key:"allowFrom,scalar"`
	OlderDMPolicy  string            `key:"dm.policy" oneof:"pairing allowlist open disabled"`
	OlderAllowFrom []config.Text     `key:"dm.allowFrom,scalar"`
	DMEnabled      *bool             `key:"dm.enabled"`
	GroupDMs       *bool             `key:"dm.groupEnabled"`
	GroupDMIDs     []string          `key:"dm.groupChannels,scalar"`
	GroupPolicy    string            `key:"groupPolicy" oneof:"allowlist open disabled"`
	GroupAllowFrom []config.Text     `key:"groupAllowFrom,scalar"`
	RequireMention *bool             `key:"requireMention"`
	Groups         rooms             `key:"groups"`   // Telegram
	Guilds         rooms             `key:"guilds"`   // Discord
	Channels       rooms             `key:"channels"` // Slack
	HistoryLimit   *int              `key:"historyLimit,zero"`
	ReplyToMode    string            `key:"replyToMode"`
	ReplyToModes   map[string]string `key:"replyToModeByChatType"`

	// Limits that chela cannot keep.
	ContextVisibility string              `key:"contextVisibility"`
	Direct            map[string]struct{} `key:"direct"`
	Actions           map[string]bool     `key:"actions"`
}

func (r *router) account(service, id string) *account {
	return once(&r.accounts, service+" "+id, func() *account {
		a := &account{path: "channels." + service}
		if !slices.Contains(Services, service) {
			a.problem = fmt.Errorf("chela has no channel %q; expected telegram, discord or slack", service)
			return a
		}
		err := a.read(r.cfg, id)
		a.problem = cmp.Or(r.err, err, a.unsupported(r.cfg))
		return a
	})
}

func (a *account) read(cfg *config.Config, id string) error {
	var shared, own settings
	defaults := struct {
		GroupPolicy       string `key:"groupPolicy" oneof:"allowlist open disabled"`
		ContextVisibility string `key:"contextVisibility"`
		HistoryLimit      int    `key:"historyLimit,zero"`
	}{HistoryLimit: defaultHistoryLimit}
	accounts, err := config.Entries[settings](cfg, a.path+".accounts")
	err = cmp.Or(err, cfg.Section("messages.groupChat", &defaults), cfg.Section("channels.defaults", &defaults), cfg.Section(a.path, &shared))
	if i := slices.IndexFunc(accounts, func(e config.Entry[settings]) bool { return strings.EqualFold(e.Name, id) }); i >= 0 {
		own, err = accounts[i].Value, cmp.Or(err, accounts[i].Err)
		a.path += ".accounts." + accounts[i].Name
	}
	a.settings = own.over(shared.over(settings{
		DMPolicy: pairing, GroupPolicy: cmp.Or(defaults.GroupPolicy, allowlist),
		ContextVisibility: defaults.ContextVisibility, HistoryLimit: &defaults.HistoryLimit,
	}))
	if err == nil && strings.Contains(a.DMPolicy+a.GroupPolicy, "${") {
		return fmt.Errorf("dmPolicy or groupPolicy in %s has a variable that is not set", a.path)
	}
	return err
}

// over fills what s leaves unset. A list or a table replaces the general one whole.
func (s settings) over(general settings) settings {
	s.DMPolicy = cmp.Or(s.DMPolicy, s.OlderDMPolicy, general.DMPolicy)
	s.AllowFrom = listOr(s.AllowFrom, s.OlderAllowFrom)
	if len(general.AllowFrom) > 0 && !hasWildcard(general.AllowFrom) && hasWildcard(s.AllowFrom) { // an account cannot open a closed channel
		s.AllowFrom = filledOr(slices.DeleteFunc(s.AllowFrom, isWildcard), general.AllowFrom)
	}
	s.AllowFrom = listOr(s.AllowFrom, general.AllowFrom)
	s.DMEnabled = cmp.Or(s.DMEnabled, general.DMEnabled)
	s.GroupDMs = cmp.Or(s.GroupDMs, general.GroupDMs)
	s.GroupDMIDs = listOr(s.GroupDMIDs, general.GroupDMIDs)
	s.GroupPolicy = cmp.Or(s.GroupPolicy, general.GroupPolicy)
	s.GroupAllowFrom = listOr(s.GroupAllowFrom, general.GroupAllowFrom)
	s.RequireMention = cmp.Or(s.RequireMention, general.RequireMention)
	s.Groups, s.Guilds, s.Channels = tableOr(s.Groups, general.Groups), tableOr(s.Guilds, general.Guilds), tableOr(s.Channels, general.Channels)
	s.HistoryLimit = cmp.Or(s.HistoryLimit, general.HistoryLimit)
	s.ReplyToMode, s.ReplyToModes = cmp.Or(s.ReplyToMode, general.ReplyToMode), tableOr(s.ReplyToModes, general.ReplyToModes)
	s.ContextVisibility = cmp.Or(s.ContextVisibility, general.ContextVisibility)
	s.Direct, s.Actions = tableOr(s.Direct, general.Direct), tableOr(s.Actions, general.Actions)
	return s
}

// listOr returns list if the config has it, even empty.
func listOr[T any](list, fallback []T) []T {
	if list != nil {
		return list
	}
	return fallback
}

func filledOr[T any](list, fallback []T) []T {
	if len(list) > 0 {
		return list
	}
	return fallback
}

func tableOr[M ~map[string]V, V any](table, fallback M) M {
	if table != nil {
		return table
	}
	return fallback
}
