// Package route decides what becomes of a message from a chat service: whether
// its sender may talk to the assistant there, and in which conversation.
package route

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// An Action is what to do with a message.
type Action int

// The actions.
const (
	Drop     Action = iota
	Pair            // tell the sender how to ask for access; the message goes no further
	Overhear        // keep it as context for the group's next turn
	Answer
)

// A Decision says what to do with a message, and why.
type Decision struct {
	Action Action
	Reason string // for the log: the setting that decided, and how to change it
	Key    string // the conversation, for Overhear and Answer
	// OwnerIgnored says that an owner addressed the assistant in a group, which is dropped for not being listed.
	OwnerIgnored bool

	HistoryLimit int            // how many overheard messages to keep
	ReplyToMode  string         // "off", "first" or "all"; "" follows the model's tags
	MaxFileBytes int64          // the largest attachment to take
	Debounce     *time.Duration // how long to wait for the sender's next message; nil if the config does not say
}

// A Router decides on messages by one config, whose rules it reads once for all of them. It is safe for concurrent use.
type Router struct {
	cfg      *config.Config
	accounts sync.Map // *account, by service and id
	agents   sync.Map // *agent, by the id as written
}

// New returns the router for a config.
func New(cfg *config.Config) *Router { return &Router{cfg: cfg} }

// loadOrBuild returns the cache's value for a key, which it builds on first use.
func loadOrBuild[T any](cache *sync.Map, key string, build func() T) T {
	value, found := cache.Load(key)
	if !found {
		value, _ = cache.LoadOrStore(key, build())
	}
	return value.(T)
}

// A message is one that is being decided, with the rules of its account.
type message struct {
	channel.Inbound
	cfg       *config.Config
	router    *Router
	account   *account
	owner     bool // whether an owner sent it
	isCommand bool
}

func (r *Router) message(in channel.Inbound) message {
	return message{
		Inbound: in, cfg: r.cfg, router: r,
		account: r.account(in.Chat.Service, in.Chat.Account), owner: r.cfg.People.IsOwner(in.Chat.Service, in.Sender.ID),
	}
}

// Decide routes a message. isCommand says whether its text starts with a chat command, on which the config has rules of its own.
func (r *Router) Decide(in channel.Inbound, isCommand bool) Decision {
	m := r.message(in)
	m.isCommand = isCommand
	isID := m.account.service.IsID
	switch {
	case m.account.problem != nil:
		return drop("%v", m.account.problem)
	case !isID(in.Sender.ID) || !isID(in.Chat.ID) || in.Chat.Thread != "" && !isID(in.Chat.Thread):
		return drop("the service gave no usable id for the sender or the chat, so no setting can allow it")
	case in.Chat.Kind == channel.Direct:
		return m.direct()
	}
	return m.group()
}

func drop(format string, args ...any) Decision { return Decision{Reason: fmt.Sprintf(format, args...)} }

func (m message) direct() Decision {
	a := m.account
	switch {
	case a.dmsDisabled():
		return drop("direct messages are off; remove dm.enabled from %s", a.path)
	case a.DMPolicy == disabled:
		return drop(`direct messages are off; set %s.dmPolicy to "pairing"`, a.path)
	case !m.passesReaction(channel.RoomEntry{}):
		return m.dropReaction()
	case m.SelfChat || m.mayWriteDirectly():
		return m.answer(m.boundAgent())
	case a.DMPolicy == pairing && (m.NoPairing || m.cfg.People.IsOwner(m.Chat.Service, m.Recipient)):
		return drop("this account sends strangers no pairing code; to let the sender in, add %q to %s.allowFrom", m.Sender.ID, a.path)
	case a.DMPolicy == pairing:
		const format = "the sender is not paired; see `chela pairing list %s`, or add %q to %s.allowFrom"
		return Decision{Action: Pair, Reason: fmt.Sprintf(format, m.Chat.Service, m.Sender.ID, a.path)}
	case a.DMPolicy == open:
		return drop(`dmPolicy "open" needs "*" in %s.allowFrom, and in the channel's own if it has one`, a.path)
	}
	return drop("the sender is not allowed; add %q to %s.allowFrom", m.Sender.ID, a.path)
}

func (m message) mayWriteDirectly() bool {
	return m.listedIn(m.account.AllowFrom) ||
		m.account.DMPolicy == pairing && (m.owner || m.cfg.People.Pairings.Has(m.Chat.Service, m.Chat.Account, m.Sender.ID))
}

func (m message) group() Decision {
	room, err := m.admit()
	if err != nil {
		return Decision{Reason: err.Error(), OwnerIgnored: m.owner && m.Addressed && errors.Is(err, channel.ErrUnlisted)}
	}
	if !m.passesReaction(room) {
		return m.dropReaction()
	}
	agent := m.boundAgent()
	if room.AgentID != "" {
		agent = m.router.agent(room.AgentID)
	}
	d := m.answer(agent)
	needsMention := *cmp.Or(room.RequireMention, m.account.RequireMention, new(true))
	if d.Action != Answer || !needsMention || m.mentions(agent) {
		return d
	}
	if d.HistoryLimit == 0 {
		return drop("the bot was not mentioned; set requireMention to false for this chat in %s", m.account.path)
	}
	d.Action = Overhear
	return d
}

func (m message) mentions(a *agent) bool {
	return m.Addressed || m.owner && m.isCommand || m.account.PatternScope.Covers(m.Chat) &&
		slices.ContainsFunc(a.mentions, func(pattern *regexp.Regexp) bool { return pattern.MatchString(m.Text) })
}

func (m message) answer(a *agent) Decision {
	if a.err != nil {
		return drop("the chat is routed to an agent that cannot run; check its agentId: %v", a.err)
	}
	lists, key := m.cfg.Routing.Commands.Value.AllowFrom, m.Chat.Service
	if _, found := lists[key]; !found {
		key = "*"
	}
	if allowed, found := lists[key]; found && m.isCommand && !m.listedIn(allowed) {
		return drop("the sender may not give commands; add %q to commands.allowFrom.%s", m.Sender.ID, key)
	}
	const mostMB = 1 << 30 // More would overflow, and is no limit anyway.
	return Decision{
		Action: Answer, Key: m.key(a.id), HistoryLimit: *m.account.HistoryLimit, ReplyToMode: m.replyToMode(),
		MaxFileBytes: int64(min(m.account.MediaMaxMB, mostMB) * (1 << 20)), Debounce: m.cfg.Routing.Debounce.Value.For(m.Chat.Service),
	}
}

func (m message) replyToMode() string {
	switch mode := cmp.Or(m.account.ReplyToModes[string(m.Chat.Kind)], m.account.ReplyToMode); mode {
	case "off", "first", "all":
		return mode
	}
	return ""
}

// listedIn reports whether a list has the sender, by id or by @username. A display name never counts.
func (m message) listedIn(entries []config.Text) bool {
	// A username that has only digits could pose as an id.
	hasUsername := m.account.service.UniqueUsernames && strings.TrimFunc(m.Sender.Username, unicode.IsDigit) != ""
	return hasWildcard(entries) || slices.ContainsFunc(m.cfg.People.SenderIDs(entries, m.Chat.Service), func(entry string) bool {
		if name, found := strings.CutPrefix(entry, "@"); found && !m.account.service.IsID(entry) {
			return hasUsername && strings.EqualFold(name, m.Sender.Username)
		}
		return strings.EqualFold(entry, m.Sender.ID)
	})
}

func hasWildcard(entries []config.Text) bool { return slices.ContainsFunc(entries, isWildcard) }

func isWildcard(entry config.Text) bool {
	text, _ := entry.Value()
	return text == "*"
}
