package agent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/guard/policy"
)

// An Address says where a message belongs, and who sent it. The zero value is
// the local user, in the default agent's main conversation.
type Address struct {
	Agent     string `json:"agent,omitempty"`
	Key       string `json:"key,omitempty"`
	SessionID string `json:"sessionId,omitempty"`
	Sender    string `json:"sender,omitempty"`  // an id on the channel
	Channel   string `json:"channel,omitempty"` // needed only if the key, like the main one, names none
}

// Peek opens a conversation for reading. It takes no lock and creates nothing.
func (rt *Runtime) Peek(ctx context.Context, addr Address) (*Session, error) {
	s, err := rt.newSession(ctx, addr)
	if err != nil {
		return nil, err
	}
	return s, s.load(ctx, addr.SessionID)
}

// With calls use with a conversation, once no other turn in any process holds its lock. It waits for that no longer than
// timeout, unless that is zero.
func (rt *Runtime) With(ctx context.Context, addr Address, timeout time.Duration, use func(*Session) error) error {
	s, err := rt.newSession(ctx, addr)
	if err != nil {
		return err
	}
	wait, stop := context.WithTimeout(ctx, cmp.Or(timeout, math.MaxInt64))
	defer stop()
	unlock, err := rt.Store.Locks().Lock(wait, s.Audience.Key.String())
	if err != nil && ctx.Err() == nil && wait.Err() != nil {
		return Busy(timeout)
	}
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.load(ctx, addr.SessionID); err != nil {
		return err
	}
	return use(s)
}

// Busy returns the error of a message that timed out waiting for its conversation.
func Busy(waited time.Duration) error {
	return fmt.Errorf("another turn still had this conversation after %v, so the message was not sent", waited)
}

func (rt *Runtime) newSession(ctx context.Context, addr Address) (*Session, error) {
	key, err := rt.Key(ctx, addr)
	if err != nil {
		return nil, err
	}
	agent, err := rt.Config.Agents.Get(key.Agent)
	if err != nil {
		return nil, err
	}
	key.Channel = cmp.Or(key.Channel, addr.Channel)
	return &Session{Runtime: rt, Agent: agent, Audience: policy.NewAudience(rt.Config, key, addr.Sender)}, nil
}

// Key finds the conversation's key. A session id alone means the local user's
// conversation with that id or, failing that, whichever has it.
func (rt *Runtime) Key(ctx context.Context, addr Address) (policy.Key, error) {
	agent, err := rt.Config.Agents.Get(addr.Agent)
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
	known, err := rt.Store.Sessions().Keys(ctx, addr.SessionID)
	if err != nil || slices.Contains(known, local.String()) {
		return local, err
	}
	for _, text := range known {
		key, err := policy.ParseKey(text, agent.ID)
		if err == nil && (addr.Agent == "" || key.Agent == agent.ID) {
			return key, nil
		}
	}
	return local, nil
}
