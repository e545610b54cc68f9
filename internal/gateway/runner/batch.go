package runner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

const (
	// maxMerged is the most messages that share one turn, unless they are parts of one thought.
	maxMerged = 20
	// maxQuote, in characters, holds a whole message of the longest kind that chats have, since a forward is no more than its quote.
	maxQuote = 4096
	// sameMoment is how much older than the last of its turn a message can be, and still need no time of its own.
	sameMoment = 5 * time.Minute
)

// A Message is a row of the inbox.
type Message struct {
	store.Item
	mailbox.Work
	// alone says that it gets a turn to itself, because it is a command or no chat sent it.
	alone bool
	// linked says that it continues a thought that is to be answered: see [linkThoughts].
	linked bool
}

// written returns when a message was written, which is no later than when it came.
func (m Message) written() time.Time {
	if m.Inbound != nil && !m.Inbound.At.IsZero() && m.Inbound.At.Before(m.At) {
		return m.Inbound.At
	}
	return m.At
}

// sharesThread reports whether the answers to two messages go to the same chat and thread. Both must have a chat.
func (m Message) sharesThread(other Message) bool {
	return m.Deliver.Address() == other.Deliver.Address() && m.Deliver.Thread == other.Deliver.Thread
}

// A batch is the messages of one turn: those to answer, and what was overheard before them.
type batch struct {
	Message  // The turn acts for this one's sender.
	messages []Message
	last     Message
}

// batching decides which messages share a turn.
type batching struct {
	config   *config.Config
	oneByOne bool
}

// next collects the oldest waiting message with those that can share its
// turn, up to the id through. The turn acts for the least trusted of their senders.
func (rule batching) next(waiting []Message, through int64) (b batch, found bool) {
	var overheard []Message
	for _, m := range linkThoughts(waiting) {
		switch {
		case m.ID > through:
			return b, found
		case m.Overheard:
			overheard = append(overheard, m)
			continue
		case !found && m.alone:
			return batch{Message: m, messages: []Message{m}, last: m}, true
		case !found:
			b.Message, found = m, true
		case !m.linked && (rule.oneByOne || len(b.messages) >= maxMerged) || !b.admit(rule.config, m):
			return b, true
		}
		b.messages = append(append(b.messages, overheard...), m)
		b.last, overheard = m, nil
	}
	return b, found
}

// admit reports whether m can join the turn, which may then act for m's sender.
func (b *batch) admit(cfg *config.Config, m Message) bool {
	if m.alone || !m.sharesThread(b.Message) {
		return false
	}
	if m.Address == b.Address {
		return true
	}
	// Two owners may each lack a tool that the other has. A turn for anyone else has next to none, so it can be shared.
	if !destination.IsOwner(cfg, m.Address) && destination.IsOwner(cfg, b.Address) {
		b.Message = m
	}
	return !destination.IsOwner(cfg, b.Address)
}

// handled marks the batch as dealt with. What was overheard stays for the next turn if this one did not get it.
func (b batch) handled() store.Change {
	if b.alone {
		return store.HandleOne(b.ID)
	}
	return store.Handle(b.Address.Key, b.last.ID)
}

func (b batch) firstToAnswer() Message {
	return b.messages[slices.IndexFunc(b.messages, func(m Message) bool { return !m.Overheard })]
}

// forModel returns what the model is to be sent. Times are shown in zone.
func (b batch) forModel(zone *time.Location) agent.Message {
	out := b.Work.Message
	out.Ticket, out.Written = b.last.ID, b.last.written()
	if b.Inbound == nil {
		return out
	}
	messages := joinParts(b.messages)
	if len(messages) == 1 {
		in := *messages[0].Inbound
		out.Text, out.From = withQuote(in), label(in)
		if b.alone { // A skill's name must stay at the start.
			out.Text = strings.TrimSpace(in.Text + "\n" + withQuote(channel.Inbound{Quote: in.Quote}))
		}
		return out
	}
	var text strings.Builder
	for _, m := range messages {
		if m.Omitted > 0 {
			fmt.Fprintf(&text, "\n[%d earlier messages in this chat are not shown]", m.Omitted)
		}
		who := label(*m.Inbound)
		if out.Written.Sub(m.written()) > sameMoment {
			who = window.Stamp(m.written().In(zone), "") + " " + who
		}
		if m.Overheard && !m.Inbound.Addressed && m.Inbound.Chat.Kind != channel.Direct {
			who += ", not to you"
		}
		// Further lines are indented, so that none can pass for the start of another message.
		fmt.Fprintf(&text, "\n[%s] %s", who, strings.ReplaceAll(withQuote(*m.Inbound), "\n", "\n  "))
	}
	out.Text = text.String()
	return out
}

// label gives a message's id and, where several people write, its sender's id and chosen name.
func label(in channel.Inbound) string {
	if in.Chat.Kind == channel.Direct {
		return "#" + in.ID
	}
	return fmt.Sprintf("#%s from %s %.40q", in.ID, in.Sender.ID, in.Sender.Name)
}

func withQuote(in channel.Inbound) string {
	switch {
	case in.Quote == "":
		return in.Text
	case in.Reaction != "":
		return fmt.Sprintf("%s: %q", in.Text, in.Quote)
	}
	return fmt.Sprintf("(replying to %.*q)\n%s", maxQuote, in.Quote, in.Text)
}
