package runner

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/attach"
	"github.com/chela-agent/chela/internal/gateway/destination"
)

// overheardFileAge is how old an overheard message can be for its files to be fetched. A question about an older one quotes it.
const overheardFileAge = 10 * time.Minute

var (
	errNotAsked   = errors.New("it was not sent to you; a reply to its message would bring it")
	errChannelOff = errors.New("its channel is off")
)

// compose returns what the model is to be sent for a batch of chat messages, with their attachments fetched from a channel.
// An attachment that cannot be had leaves a note. It fails only if ctx ends.
func (b batch) compose(ctx context.Context, s *agent.Session, from channel.Channel) (agent.Message, error) {
	mark := b.outside(s.Runtime.Config) // It vouches for what an owner typed, and so comes before files add to that.
	intake := attach.New(s)
	b.messages = slices.Clone(b.messages)
	for i, m := range b.messages {
		in := *m.Inbound
		for _, a := range in.Attachments {
			text, err := b.take(ctx, intake, from, m, b.sourceOf(s, m, a))
			if err != nil {
				text = attach.Missing(a, err)
			}
			in.Text = strings.TrimLeft(in.Text+"\n"+text, "\n")
		}
		b.messages[i].Inbound = &in
	}
	out := b.forModel(s.Agent.Zone)
	out.Outside = mark
	intake.AddTo(&out)
	return out, ctx.Err()
}

func (b batch) sourceOf(s *agent.Session, m Message, a channel.Attachment) attach.Source {
	in := m.Inbound
	return attach.Source{
		Attachment: a, Limit: m.MaxFileBytes, Guest: !destination.IsOwner(s.Runtime.Config, m.Address),
		PassedOn:   in.Forwarded || a.Quoted && !in.OwnQuote,
		Background: m.Overheard && in.Sender.ID != b.last.Inbound.Sender.ID,
	}
}

func (b batch) take(ctx context.Context, intake *attach.Intake, from channel.Channel, m Message, src attach.Source) (string, error) {
	switch {
	case m.Overheard && b.last.written().Sub(m.written()) > overheardFileAge:
		return "", errNotAsked
	case from == nil:
		return "", errChannelOff
	}
	src.Fetch = func(ctx context.Context, w io.Writer) error { return from.Fetch(ctx, src.Attachment, w) }
	return intake.Take(ctx, src)
}
