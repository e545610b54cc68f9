// Package transcripts decides which past conversations a run may recall, and gives their text to memory search and to read.
package transcripts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

// A Scope is a set of one agent's conversations.
type Scope string

// The scopes, from the narrowest.
const (
	// ThisChat is those with the run's own key and audience: its own, those before /new, and imported ones.
	ThisChat Scope = "chat"
	// Private adds all that only an owner could read.
	Private Scope = "private"
	// All adds groups, other people's direct chats, and the conversations of an app's users.
	All Scope = "all"
)

// An Access is the conversations that one run may recall. It is the [memory.Transcripts] of that run.
type Access struct {
	Archive store.Archive
	Scope   Scope
	Agent   string
	Current *store.Conversation
	// InView says that the searcher has the window of Current in front of it, so that a search should not repeat that.
	InView bool
	Zone   *time.Location
	// Owners are their ids, each after its channel and a colon.
	Owners []string
}

// Of returns a run's access.
func Of(run *tool.Run) Access {
	return Access{
		Archive: run.Store.Archive(), Scope: scopeOf(run), Agent: run.Agent.ID, Current: run.Conversation,
		Zone: run.Agent.Zone, Owners: run.Config.People.AllOwners(),
	}
}

// scopeOf keeps a private run to private conversations unless the config says otherwise, since
// anyone in a group could plant text there for the owner's next search to turn up.
func scopeOf(run *tool.Run) Scope {
	access, err := run.Config.SessionAccess.Get()
	rules, memorySettings := run.Policy, run.Agent.Memory
	switch {
	case err != nil, rules.Shared, rules.Sandboxed, rules.Key.Kind == policy.Subagent:
		return ThisChat
	case !memorySettings.Switch.Value.Enabled, !memorySettings.Search.Value.Searches("sessions"):
		return ThisChat
	case !rules.Permits("memory_search").Allowed && !rules.Permits("memory_get").Allowed: // Then read is no way round.
		return ThisChat
	case access.Covers(run.Agent.ID, run.Agent.ID):
		return All
	case access.Scope != "", isAppUser(run.Conversation.Key):
		return ThisChat
	}
	return Private
}

// isAppUser reports whether a key is that of a user whom an app named. The app holds the owner's token, but its users may be anyone.
func isAppUser(key string) bool {
	parsed, _ := policy.ParseKey(key, "") // It was parsed before it was stored.
	return parsed.Kind == policy.Local && strings.HasPrefix(parsed.Peer, "openai-user:")
}

// Audience names the set of conversations. Runs that have the same one can share an index.
func (ac Access) Audience() string {
	if ac.Scope == ThisChat {
		return fmt.Sprintf("%s %t %s", ac.Scope, ac.Current.Shared, ac.Current.Key)
	}
	return fmt.Sprintf("%s %s", ac.Scope, ac.Agent)
}

// covers leaves out isolated jobs, each of whose runs starts afresh. What one sends is recorded in the chat that got it.
func (ac Access) covers(c store.Archived) bool {
	switch {
	case strings.HasPrefix(c.Key, policy.JobKey(ac.Agent, "")):
		return false
	case ac.Scope == ThisChat:
		return ac.isThisChat(c)
	case !strings.HasPrefix(c.Key, ac.keyPrefix()):
		return false
	}
	return ac.Scope == All || !c.Shared && !isAppUser(c.Key)
}

func (ac Access) isThisChat(c store.Archived) bool {
	return c.Key == ac.Current.Key && c.Shared == ac.Current.Shared
}

func (ac Access) keyPrefix() string { return policy.KeyPrefix(ac.Agent) }

// List is part of [memory.Transcripts].
func (ac Access) List(ctx context.Context) (list []memory.Conversation, err error) {
	var all []store.Archived
	if ac.Scope == ThisChat {
		all, err = ac.Archive.WithKey(ctx, ac.Current.Key)
	} else {
		all, err = ac.Archive.WithPrefix(ctx, ac.keyPrefix())
	}
	for _, c := range slices.DeleteFunc(all, func(c store.Archived) bool { return !ac.covers(c) }) {
		listed := memory.Conversation{ID: c.ID, Identity: fmt.Sprint(c.Key, " ", c.SessionID, " ", c.Shared, " ", c.Began), Last: c.Last}
		if ac.InView && c.ID == ac.Current.ID() {
			listed.InView = max(ac.Current.Window.State.Start, 1)
		}
		list = append(list, listed)
	}
	return list, err
}

// find returns a conversation if the run may recall it. One that it may not cannot be told from one that does not exist.
func (ac Access) find(ctx context.Context, id int64) (store.Archived, error) {
	if id == ac.Current.ID() {
		return store.Archived{ID: id, Key: ac.Current.Key, Shared: ac.Current.Shared, Last: ac.Current.Window.State.Last}, nil
	}
	c, found, err := ac.Archive.Find(ctx, id)
	if err == nil && (!found || !ac.covers(c)) {
		return store.Archived{}, errNoAccess
	}
	return c, err
}

const errNoAccess policy.Refusal = "no such conversation is within this run's reach; use an address that memory_search gave in this chat"
