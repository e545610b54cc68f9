// Package agent runs a turn: policy, workspace and skills, prompt, window, then
// the model and its tools in a loop, with each step stored. It emits events and
// knows no channel.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// A Runtime is what all conversations share.
type Runtime struct {
	Config *config.Config
	Store  *store.Store

	Home     string // the user's home folder
	Self     string // the running binary
	Hostname string
	Version  string
	Now      func() time.Time
	// Connect is [provider.Open], unless a test scripts the model.
	Connect func(llm.Model, provider.Endpoint) (llm.Client, error)
	// Mask hides the config's secrets in a text.
	Mask func(string) string
	// Ask puts a command to an owner. It is nil if there is nobody to ask.
	Ask approval.Asker
	// Serving is nil unless a gateway runs, here or in another process.
	Serving *Serving
	// Tools, if set, returns those that work through the gateway's queues: message and cron.
	Tools func(*Session, *fileaccess.Rules) []tool.Tool

	subagents atomic.Int32 // at work

	mu       sync.Mutex
	services map[string]io.Closer
}

// Warm does what a process's first turn needs and no conversation affects. A
// short-lived process has another core do it while the database opens.
func Warm() {
	tool.Warm()
	bundled.Checksum()
}

// Serving is what a running gateway adds to every turn.
type Serving struct {
	Services func() []string // the chat services that it is on
}

// service returns the long-lived thing of that name, such as an index or a
// server's connection, which start makes on first use and [Runtime.Close] ends.
func service[T io.Closer](rt *Runtime, name string, start func() T) T {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.services == nil {
		rt.services = map[string]io.Closer{}
	}
	if rt.services[name] == nil {
		rt.services[name] = start()
	}
	return rt.services[name].(T)
}

// Close ends the services, and closes the store.
func (rt *Runtime) Close() error { return errors.Join(rt.CloseServices(), rt.Store.Close()) }

// CloseServices leaves the store open, for another runtime that shares it.
func (rt *Runtime) CloseServices() (err error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for _, s := range rt.services {
		err = errors.Join(err, s.Close())
	}
	clear(rt.services)
	return err
}

// An Address says where a message belongs, and who sent it. The zero value is
// the local user, in the default agent's main conversation.
type Address struct {
	Agent     string `json:"agent,omitempty"`
	Key       string `json:"key,omitempty"`
	SessionID string `json:"sessionId,omitempty"`
	Sender    string `json:"sender,omitempty"`  // an id on the channel
	Channel   string `json:"channel,omitempty"` // needed only if the key, like the main one, names none
}

// A Session is one conversation, opened for one sender.
type Session struct {
	*Runtime
	Agent        config.Agent
	Audience     policy.Audience
	Conversation *store.Conversation
	// Asker starts as the runtime's Ask.
	Asker approval.Asker
	// Origin is the chat message that is being answered, if one is.
	Origin *channel.Inbound
	// Once overrides the conversation's settings for this message.
	Once struct{ Reasoning, Elevated string }

	depth int // how many runs lie between this one and a user's message
	apart apart
}

// Peek opens a conversation to look at. It waits for nothing and creates nothing.
func (rt *Runtime) Peek(ctx context.Context, addr Address) (*Session, error) {
	s, err := rt.address(ctx, addr)
	if err != nil {
		return nil, err
	}
	return s, s.load(ctx, addr.SessionID)
}

// With runs use on a conversation once no other turn, in any process, has it. It
// waits for that no longer than patience, unless that is zero.
func (rt *Runtime) With(ctx context.Context, addr Address, patience time.Duration, use func(*Session) error) error {
	s, err := rt.address(ctx, addr)
	if err != nil {
		return err
	}
	return s.locked(ctx, patience, func() error {
		if err := s.load(ctx, addr.SessionID); err != nil {
			return err
		}
		return use(s)
	})
}

func (s *Session) locked(ctx context.Context, patience time.Duration, work func() error) error {
	wait, stop := context.WithTimeout(ctx, cmp.Or(patience, math.MaxInt64))
	defer stop()
	unlock, err := s.Store.Lock(wait, s.Audience.Key.String())
	if err != nil && ctx.Err() == nil && wait.Err() != nil {
		return Busy(patience)
	} else if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// Busy is the error of a message that waited for its conversation in vain.
func Busy(waited time.Duration) error {
	return fmt.Errorf("another turn still had this conversation after %v, so the message was not sent", waited)
}

func (rt *Runtime) address(ctx context.Context, addr Address) (*Session, error) {
	key, err := rt.Key(ctx, addr)
	if err != nil {
		return nil, err
	}
	agent, err := rt.Config.Agent(key.Agent)
	if err != nil {
		return nil, err
	}
	key.Channel = cmp.Or(key.Channel, addr.Channel)
	return &Session{Runtime: rt, Agent: agent, Asker: rt.Ask, Audience: policy.NewAudience(rt.Config, key, addr.Sender)}, nil
}

// Key finds the conversation's key. A session id alone means the local user's
// conversation with that id or, failing that, whichever has it.
func (rt *Runtime) Key(ctx context.Context, addr Address) (policy.Key, error) {
	agent, err := rt.Config.Agent(addr.Agent)
	if err != nil {
		return policy.Key{}, err
	}
	if addr.Key != "" {
		key, err := policy.ParseKey(addr.Key, agent.ID)
		if err == nil && addr.Agent != "" && key.Agent != agent.ID {
			err = fmt.Errorf("the session key belongs to agent %q, not %q", key.Agent, agent.ID)
		}
		return key, err
	}
	local, err := policy.LocalKey(agent.ID, addr.SessionID)
	if err != nil || addr.SessionID == "" {
		return local, err
	}
	known, err := rt.Store.Keys(ctx, addr.SessionID)
	if err != nil || slices.Contains(known, local.String()) {
		return local, err
	}
	for _, text := range known {
		if key, err := policy.ParseKey(text, agent.ID); err == nil && (addr.Agent == "" || key.Agent == agent.ID) {
			return key, nil
		}
	}
	return local, nil
}

func (s *Session) load(ctx context.Context, sessionID string) (err error) {
	// A local key holds its session id, in lower case like every key.
	if key := s.Audience.Key; key.Kind == policy.Local && (sessionID == "" || key.Names(sessionID)) {
		sessionID = key.Peer
	}
	s.Conversation, err = s.Store.Load(ctx, s.Audience.Key.String(), sessionID, s.Audience.Shared)
	return err
}

// Save stores the conversation, with any change to its settings.
func (s *Session) Save(ctx context.Context) error { return s.Store.Commit(ctx, s.Conversation) }

// Reset starts a new conversation at the same address, with the same settings.
// The old transcript stays in the store. Hooks hear of it as action, "new" or
// "reset", and may have messages for the user.
func (s *Session) Reset(ctx context.Context, action string, emit func(Event)) (messages []string, err error) {
	ended := s.chat()
	s.Conversation = s.Conversation.Successor()
	if err := s.Save(ctx); err != nil {
		return nil, err
	}
	return s.afterReset(ctx, action, ended, emit), nil
}

// Reasoning returns whether the model's thinking is shown: "off", "on" or "stream".
func (s *Session) Reasoning() string {
	return cmp.Or(s.Once.Reasoning, s.Conversation.Settings.Reasoning, "off")
}

// Elevated returns the level for [policy.Policy.Elevate].
func (s *Session) Elevated() string {
	return cmp.Or(s.Once.Elevated, s.Conversation.Settings.Elevated, "ask")
}

// now is the time in the user's zone.
func (s *Session) now() time.Time { return s.Now().In(s.Agent.Zone) }
