package gateway

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/window"
)

const (
	maxMerged = 20 // messages in one turn
	maxImages = 8
	// maxQuote, in characters, holds a whole message of Telegram's or Discord's: a forward is no more than its quote.
	maxQuote = 4096
	// sameMoment is how much older than the last of its turn a message can be, and still need no time of its own.
	sameMoment = 5 * time.Minute
)

// A batch is the messages of one turn: those to answer, and what was overheard before them.
type batch struct {
	queued   // the one whose sender the turn acts for
	messages []queued
	last     queued
}

// alone reports whether a message gets a turn to itself: a command, or one that no chat sent.
func (q queued) alone() bool {
	if q.Inbound == nil {
		return true
	}
	_, isCommand := command.Parse(q.Inbound.Text)
	return isCommand
}

// nextBatch collects the oldest waiting message with those that can share its
// turn, up to the id through. The turn acts for the least trusted of their senders.
func nextBatch(gen *generation, all []queued, through int64) (b batch, found bool) {
	var overheard []queued
	for _, q := range all {
		switch {
		case q.ID > through:
			return b, found
		case q.Overheard:
			overheard = append(overheard, q)
			continue
		case !found && q.alone():
			return batch{q, []queued{q}, q}, true
		case !found:
			b.queued, found = q, true
		case gen.OneByOne || len(b.messages) >= maxMerged || !b.admit(gen.Config, q):
			return b, true
		}
		b.messages, b.last, overheard = append(append(b.messages, overheard...), q), q, nil
	}
	return b, found
}

// admit reports whether q can join the turn, which may then act for q's sender.
func (b *batch) admit(cfg *config.Config, q queued) bool {
	if q.alone() || q.Deliver.Address() != b.Deliver.Address() || q.Deliver.Thread != b.Deliver.Thread {
		return false
	}
	if q.Address == b.Address {
		return true
	}
	// Two owners, or two others, may each lack a tool that the other has; but a turn for someone else has next to none.
	if !isOwner(cfg, q.Address) && isOwner(cfg, b.Address) {
		b.queued = q
	}
	return !isOwner(cfg, b.Address)
}

func isOwner(cfg *config.Config, addr agent.Address) bool {
	return policy.NewAudience(cfg, policy.Key{Channel: addr.Channel}, addr.Sender).Owner
}

// done marks the batch as handled. What was overheard stays for the next turn if this one did not get it.
func (b batch) done() store.Change {
	if b.alone() {
		return store.HandleOne(b.ID)
	}
	return store.Handle(b.Address.Key, b.last.ID)
}

// message returns what the model is to be sent. Times are shown in zone.
func (b batch) message(zone *time.Location) agent.Message {
	m := b.Message
	m.Ticket, m.Written = b.last.ID, b.last.written()
	switch {
	case b.Inbound == nil:
		return m
	case len(b.messages) == 1:
		m.Text, m.From = withQuote(*b.Inbound), label(*b.Inbound)
		if b.alone() {
			m.Text = b.Inbound.Text
		}
		return m
	}
	var text strings.Builder
	for _, q := range b.messages {
		if q.Omitted > 0 {
			fmt.Fprintf(&text, "\n[%d earlier messages in this chat are not shown]", q.Omitted)
		}
		who := label(*q.Inbound)
		if m.Written.Sub(q.written()) > sameMoment {
			who = window.Stamp(q.written().In(zone), "") + " " + who
		}
		if q.Overheard {
			who += ", not to you"
		}
		// Indented, no line of a message can pass for the start of another's.
		fmt.Fprintf(&text, "\n[%s] %s", who, strings.ReplaceAll(withQuote(*q.Inbound), "\n", "\n  "))
	}
	m.Text = text.String()
	return m
}

// written is when a message was written, which is no later than when it came.
func (q queued) written() time.Time {
	if q.Inbound != nil && !q.Inbound.At.IsZero() && q.Inbound.At.Before(q.At) {
		return q.Inbound.At
	}
	return q.At
}

// label gives a message's id and, where several people write, its sender's id and chosen name.
func label(in channel.Inbound) string {
	if in.Chat.Kind == channel.Direct {
		return "#" + in.ID
	}
	return fmt.Sprintf("#%s from %s %.40q", in.ID, in.Sender.ID, in.Sender.Name)
}

func withQuote(in channel.Inbound) string {
	if in.Quote == "" {
		return in.Text
	}
	return fmt.Sprintf("(replying to %.*q)\n%s", maxQuote, in.Quote, in.Text)
}

// addImages downloads the pictures of the messages to answer. One that cannot be had leaves a note.
func (b batch) addImages(ctx context.Context, from channel.Channel, m *agent.Message) {
	for _, q := range b.messages {
		if q.Overheard || q.Inbound == nil {
			continue
		}
		for _, attachment := range q.Inbound.Images {
			if err := addImage(ctx, from, attachment, m); err != nil {
				m.Text += "\n[an image could not be read: " + err.Error() + "]"
			}
		}
	}
}

func addImage(ctx context.Context, from channel.Channel, attachment channel.Attachment, m *agent.Message) error {
	if from == nil || len(m.Images) == maxImages {
		return fmt.Errorf("a turn takes at most %d, from a channel that is on", maxImages)
	}
	data, err := from.Fetch(ctx, attachment, tool.MaxImageBytes)
	if err != nil {
		return err
	}
	image, err := tool.NewImage(data)
	if err == nil {
		m.Images = append(m.Images, image)
	}
	return err
}
