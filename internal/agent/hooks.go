package agent

import (
	"context"

	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/hooks"
)

// Hooks lists the agent's hooks, those that do not run too.
func (s *Session) Hooks() (*hooks.Set, error) { return hooks.List(s.hookHost()) }

func (s *Session) hookHost() hooks.Host {
	files := execenv.HostReach(s.Config, s.Agent, s.Home)
	files.Lock = sweeper(s).LockForWrite
	children := service(s.Runtime, "hooks", func() *hooks.Children { return new(hooks.Children) })
	return hooks.Host{Config: s.Config, Files: files, Children: children, Now: s.now, Mask: s.Mask}
}

func (s *Session) chat() hooks.Chat {
	return hooks.Chat{Audience: s.Audience, SessionID: s.Conversation.SessionID, Entries: s.Conversation.Window.Entries}
}

// afterReset tells the hooks that a conversation has ended, and returns their messages.
func (s *Session) afterReset(ctx context.Context, action string, ended hooks.Chat, emit func(Event)) []string {
	set, err := hooks.Load(s.hookHost())
	if err != nil {
		emit(Event{Warning, "no hook ran: " + err.Error()})
		return nil
	}
	outcome := set.Reset(ctx, action, ended, s.Conversation.SessionID)
	for _, warning := range outcome.Warnings {
		emit(Event{Warning, warning})
	}
	return outcome.Messages
}

// observed is converse between the message events, which are for what people send and get.
func (t *turn) observed(ctx context.Context) error {
	if t.depth > 0 || t.message.Tag == HeartbeatTag || t.message.Tag == CronTag {
		return t.converse(ctx)
	}
	t.warn(t.hooks.Received(ctx, t.chat(), t.message.Text)...)
	err := t.converse(ctx)
	if len(t.reply.Said) > 0 && ctx.Err() == nil {
		t.warn(t.hooks.Sent(ctx, t.chat(), t.reply.Text())...)
	}
	return err
}

// AfterStop tells the hooks of a /stop, and returns warnings.
func (s *Session) AfterStop(ctx context.Context) []string { return s.tell(ctx, (*hooks.Set).Stopped) }

// AfterStartup tells the hooks that a gateway has started, and returns warnings.
func (s *Session) AfterStartup(ctx context.Context) []string {
	return s.tell(ctx, (*hooks.Set).Started)
}

func (s *Session) tell(ctx context.Context, fire func(*hooks.Set, context.Context, hooks.Chat) []string) []string {
	set, err := hooks.Load(s.hookHost())
	if err != nil {
		return []string{"no hook ran: " + err.Error()}
	}
	return fire(set, ctx, s.chat())
}
