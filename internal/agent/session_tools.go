package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/window"
)

// sessionTools is the [tool.Sessions] of one turn.
type sessionTools struct {
	session  *Session
	planner  *planner
	children *children
	spawned  int
}

func (s *sessionTools) config() *config.Config { return s.session.Runtime.Config }

// policy returns the rules of the turn that calls the tools, under the model that it now uses.
func (s *sessionTools) policy() *policy.Policy { return &s.planner.plan.run.Policy }

// visible returns the conversations that the run may see. Whatever the config
// says, a shared or sandboxed run, or a sub-agent, sees only its own and its sub-agents'.
func (s *sessionTools) visible(ctx context.Context) ([]store.Listing, error) {
	v, err := s.config().SessionAccess.Get()
	if err != nil {
		return nil, err
	}
	rules, agentID := s.policy(), s.session.Agent.ID
	others := v.Covers(agentID, agentID) && !rules.Shared && !rules.Sandboxed && rules.Key.Kind != policy.Subagent
	all, err := s.session.Runtime.Store.Sessions().List(ctx, s.session.Conversation, others)
	return slices.DeleteFunc(all, func(l store.Listing) bool {
		return l.Depth > 0 && v.Scope == "self" || l.Depth < 0 && !v.Covers(agentID, keyOf(l).Agent)
	}), err
}

func keyOf(l store.Listing) policy.Key {
	key, _ := policy.ParseKey(l.Key, "") // it was parsed before it was stored
	return key
}

func (s *sessionTools) find(ctx context.Context, name string) (store.Listing, error) {
	all, err := s.visible(ctx)
	if err != nil {
		return store.Listing{}, err
	}
	key, _ := policy.ParseKey(name, s.session.Agent.ID) // a label need not be one
	for _, l := range all {
		if name != "" && (l.Key == key.String() || l.SessionID == name || strings.EqualFold(l.Settings.Label, name)) {
			return l, nil
		}
	}
	return store.Listing{}, policy.Refusal(fmt.Sprintf("no session %.80q is within this run's reach; "+
		"sessions_list shows those that are", name))
}

func (s *sessionTools) List(ctx context.Context) (list []tool.Session, err error) {
	background, err := s.subagentsInBackground(ctx)
	if err != nil {
		return nil, err
	}
	all, err := s.visible(ctx)
	kinds := map[policy.Kind]string{policy.Main: "main", policy.Group: "group", policy.Subagent: "subagent"}
	for _, l := range all {
		kind, named := kinds[keyOf(l).Kind]
		if !named {
			kind = "other"
		}
		running := l.Depth == 0 || s.children.running(l.Key) > 0 || slices.Contains(background, l.Key)
		list = append(list, tool.Session{
			Key: l.Key, ID: l.SessionID, Label: l.Settings.Label, Kind: kind, Shared: l.Shared,
			Idle: max(0, s.session.now().Sub(l.Updated)), Running: running,
		})
	}
	return list, err
}

func (s *sessionTools) History(ctx context.Context, name string, limit int, results bool) ([]window.Entry, error) {
	l, err := s.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.session.Runtime.Store.Sessions().History(ctx, l, limit, results)
}

func (s *sessionTools) Send(ctx context.Context, name, text string, wait time.Duration) (tool.Result, error) {
	l, err := s.find(ctx, name)
	switch {
	case err != nil:
		return tool.Result{}, err
	case strings.TrimSpace(text) == "":
		return tool.Result{}, errors.New("message is empty")
	case l.Key == s.session.Conversation.Key:
		return tool.Result{}, errors.New("that is this chat; just reply")
	case s.session.depth > 0: // two sessions could otherwise write to each other for ever
		return tool.Result{}, policy.Refusal("this turn answers another session, and cannot write to one; just reply")
	}
	run := s.planner.plan.run
	if l.Shared && !run.Policy.Shared {
		if err := run.ConfirmSharing(ctx, l.Key, text); err != nil {
			return tool.Result{}, err
		}
	}
	agent, err := s.config().Agents.Get(keyOf(l).Agent)
	if err != nil {
		return tool.Result{}, err
	}
	other := s.open(agent, keyOf(l), &store.Conversation{Key: l.Key, SessionID: l.SessionID, Shared: l.Shared, Settings: l.Settings})
	other.depth = max(l.Depth, 1)
	m := Message{Text: "From " + s.session.Conversation.Key + ":\n" + text, Tag: relayTag, Outside: run.HandOver(ctx, text)}
	if settings, err := s.session.Agent.Subagents.Get(); err == nil && keyOf(l).Kind == policy.Subagent {
		m.Timeout = settings.Timeout
	}
	_, atWork, err := run.Store.Background().Find(ctx, l.Key)
	switch {
	case err != nil:
		return tool.Result{}, err
	case atWork:
		return tool.Result{}, errors.New("that sub-agent is still at work; wait for its result, or end it with process kill")
	case tool.ByCommand(ctx):
		return s.children.answer(s.children.start(ctx, other, m, func() {}))
	case l.Depth > 0 && s.session.Background.Delegate != nil:
		return tool.Result{Text: "Sent. " + inBackground}, s.followUp(ctx, other, m)
	}
	return s.sendInTurn(ctx, other, m, wait)
}

// sendInTurn has another conversation answer a message, and waits for that for a while.
func (s *sessionTools) sendInTurn(ctx context.Context, other *Session, m Message, wait time.Duration) (tool.Result, error) {
	child := s.children.start(ctx, other, m, func() {})
	select {
	case <-child.done:
		return tool.Relay(s.children.collect(child), child.reply.Outside), nil
	case <-time.After(wait):
		return tool.Result{Text: "Sent. The answer will come as a message after your reply."}, nil
	}
}
