package command

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// maxDirectives is how many may stand before a message; there are five kinds.
const maxDirectives = 8

// Respond answers a message from any surface: itself if it is a command, or else by a turn.
func Respond(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error) {
	return respond(ctx, s, m, emit, s.Turn)
}

// Resume is [agent.Session.Resume] for a turn that [Respond] began, under the same directives.
func Resume(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error) {
	return respond(ctx, s, m, emit, s.Resume)
}

type turnFunc func(context.Context, agent.Message, func(agent.Event)) (agent.Reply, error)

func respond(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event), turn turnFunc) (agent.Reply, error) {
	if m.Tag != "" {
		return turn(ctx, m, emit)
	}
	commands, text := split(m.Text)
	if leaveNoTurn(commands, text) {
		return answer(ctx, s, commands, m.Ticket, emit)
	}
	m.Text = text
	for _, c := range commands {
		if err := c.permit(s); err != nil {
			return agent.Reply{}, err
		}
		if err := c.modify(c.newCall(ctx, s, emit), &m); err != nil {
			return agent.Reply{}, err
		}
	}
	err := resolve(ctx, s, &m)
	if errors.Is(err, errNotForUs) {
		return agent.Reply{}, nil
	}
	if err != nil {
		return agent.Reply{}, err
	}
	additions := additions{session: s, inChat: channel.Origin(ctx) != nil, emit: emit}
	reply, err := turn(ctx, m, additions.listen)
	if refusal, ok := errors.AsType[workspaces.SkillError](err); ok {
		err = misuse(refusal)
	}
	if err == nil && !m.Stateless && m.ReplyFormat == "" {
		reply = withNotices(ctx, s, reply, emit)
	}
	return additions.addTo(reply), err
}

// NeedsTurn reports whether [Respond] would pass a message on to the model, and not answer it itself.
func NeedsTurn(message string) bool { return !leaveNoTurn(split(message)) }

func leaveNoTurn(commands []Command, text string) bool {
	return len(commands) > 0 && text == "" && commands[len(commands)-1].run != nil
}

// split returns the commands that a message starts with, and the text left for
// the model. A directive takes one word, and any other command all the rest.
func split(message string) (commands []Command, text string) {
	text = message
	for len(commands) < maxDirectives {
		c, isCommand := Parse(text)
		if !isCommand {
			break
		}
		text = ""
		if c.run != nil && c.modify != nil {
			c.argument, text = cutWord(c.argument)
		}
		commands = append(commands, c)
	}
	return commands, text
}

// answer runs commands that leave no text for the model. The directives among them change settings for good.
func answer(ctx context.Context, s *agent.Session, commands []Command, ticket int64, emit func(agent.Event)) (agent.Reply, error) {
	var reply agent.Reply
	for _, c := range commands {
		text, err := c.runQueued(ctx, s, ticket, emit)
		if err != nil {
			return reply, err
		}
		emit(agent.TextDelta{Text: text})
		emit(agent.MessageEnd{})
		reply.Outputs = append(reply.Outputs, agent.Output{Text: text})
	}
	return reply, nil
}

// runQueued is [Command.Run] for a message from the inbox, which comes again if the gateway stops before it has stored the answer.
func (c Command) runQueued(ctx context.Context, s *agent.Session, ticket int64, emit func(agent.Event)) (string, error) {
	if !c.noRetry || ticket == 0 || !s.Audience.Owner {
		return c.Run(ctx, s, emit)
	}
	if s.Conversation.Settings.Ticket.ID >= ticket {
		const interrupted = "I was interrupted during this command, and have not run it again."
		if c.shownBy == "" {
			return interrupted, nil
		}
		return interrupted + " `" + c.shownBy + "` shows whether it took effect.", nil
	}
	s.Conversation.Settings.Ticket = store.Ticket{ID: ticket, Seq: s.Conversation.Window.State.Last}
	if err := s.Save(ctx); err != nil {
		return "", err
	}
	return c.Run(ctx, s, emit)
}

func (c call) skill(m *agent.Message) error {
	m.Skill, m.Text = cutWord(c.argument)
	if m.Skill == "" {
		return Misuse("use /skill NAME, and then any input")
	}
	return nil
}
