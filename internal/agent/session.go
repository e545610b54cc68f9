package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// A Session is one conversation, opened for one sender.
type Session struct {
	Runtime      *Runtime
	Agent        config.Agent
	Audience     policy.Audience
	Conversation *store.Conversation
	// Asker puts a command to an owner. It is nil if there is nobody to ask.
	Asker approval.Asker
	// Pausing is set if the turn can pause for an answer.
	Pausing approval.Pausing
	// Once overrides the conversation's settings for this message.
	Once struct{ Reasoning, Elevated, Verbose string }
	// Interim, if set, gets the reply's outputs so far each time that the model has spoken and its calls are about to run.
	Interim func(context.Context, []Output)
	// Routine describes a run that comes on a schedule.
	Routine Routine

	// Background is set by a gateway that lets the turn's work outlive it.
	Background Background

	depth int // how many runs lie between this one and a user's message
	// files is not AllFiles in an isolated run, which has a conversation's audience but none of its history.
	files workspaces.FileSet
	// parent is the state of the turn that started this one, if a model did.
	parent *tool.State
}

// A Routine says how a run on a schedule can be made cheaper. The zero value is that of any other run.
type Routine struct {
	// Interval is the time until the next run, which will have the same head.
	Interval time.Duration
	// CanWait says that nobody expects the reply at a certain time.
	CanWait bool
}

func (s *Session) load(ctx context.Context, sessionID string) (err error) {
	// A local key holds its session id, in lower case like every key.
	if key := s.Audience.Key; key.Kind == policy.Local && (sessionID == "" || key.Names(sessionID)) {
		sessionID = key.Peer
	}
	s.Conversation, err = s.Runtime.Store.Load(ctx, s.Audience.Key.String(), sessionID, s.Audience.Shared)
	return err
}

// Save stores the conversation, with any change to its settings.
func (s *Session) Save(ctx context.Context) error { return s.Runtime.Store.Commit(ctx, s.Conversation) }

// Workspace returns the agent's workspace.
func (s *Session) Workspace() workspaces.Workspace { return s.Runtime.Workspaces.Open(s.Agent) }

// Hooks returns the agent's hooks, for the conversation as it is now.
func (s *Session) Hooks() workspaces.Hooks { return s.Workspace().Hooks(s.reader()) }

func (s *Session) reader() workspaces.Reader {
	return workspaces.Reader{Audience: s.Audience, Conversation: s.Conversation, Files: s.files}
}

// isolated reports whether the session is a heartbeat, or a job or a webhook's run with a conversation of its own.
func (s *Session) isolated() bool { return s.files != workspaces.AllFiles }

// Models returns the models to try, in order, given the one that was picked for this message or "".
func (s *Session) Models(picked string) ([]config.ModelRef, error) {
	return s.Runtime.Models.Chain(s.Agent, cmp.Or(picked, s.Conversation.Settings.Model))
}

// nextModel returns the model that the conversation's next turn would try first. picked is as for [Session.Models].
func (s *Session) nextModel(picked string) (models.Model, error) {
	refs, err := s.Models(picked)
	if err != nil {
		return models.Model{}, err
	}
	return s.Runtime.Models.Describe(s.Agent, refs[0]), nil
}

// Policy returns the config's rules for the conversation's next turn.
func (s *Session) Policy() (policy.Policy, error) {
	m, err := s.nextModel("")
	if err != nil {
		return policy.Policy{}, err
	}
	return policy.New(s.Runtime.Config, s.Agent, s.Audience, m.Name), nil
}

// Thinking returns the level that the conversation's next turn would use.
func (s *Session) Thinking() (llm.Thinking, error) {
	m, err := s.nextModel("")
	if err != nil {
		return "", err
	}
	return thinkingLevel(s, m, ""), nil
}

// thinkingLevel returns the level for a model, given the one asked for with this message.
func thinkingLevel(s *Session, m models.Model, asked llm.Thinking) llm.Thinking {
	if !m.Reasoning {
		return llm.ThinkOff
	}
	return cmp.Or(asked, s.Conversation.Settings.Thinking, llm.Thinking(s.Agent.Thinking), m.DefaultThinking(), llm.ThinkLow)
}

// Reasoning returns whether the model's thinking is shown: "off", "on" or "stream".
func (s *Session) Reasoning() string {
	return cmp.Or(s.Once.Reasoning, s.Conversation.Settings.Reasoning, "off")
}

// Verbose returns how much of its tool calls a chat is shown: "off", "on" or "full".
func (s *Session) Verbose() string {
	defaults, _ := s.Runtime.Config.Replies.Get() // The check of the config reports a wrong value.
	return cmp.Or(s.Once.Verbose, s.Conversation.Settings.Verbose, defaults.Verbose, "off")
}

// Elevated returns the level for [policy.Policy.Elevate].
func (s *Session) Elevated() string {
	return cmp.Or(s.Once.Elevated, s.Conversation.Settings.Elevated, "ask")
}

// now is the time in the user's zone.
func (s *Session) now() time.Time { return s.Runtime.Now().In(s.Agent.Zone) }
