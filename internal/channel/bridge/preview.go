package bridge

import (
	"cmp"
	"context"
	"slices"
	"time"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const defaultEditInterval = 2 * time.Second

func showsPreviews(w protocol.Welcome) bool {
	return slices.Contains(w.Capabilities, protocol.MethodEdit) && slices.Contains(w.Capabilities, protocol.MethodDelete)
}

// PreviewLimits lets four chats of an account have a preview at full pace.
func (a *account) PreviewLimits(channel.Chat) channel.PreviewLimits {
	interval := cmp.Or(seconds(a.welcome().EditInterval), defaultEditInterval)
	return channel.PreviewLimits{Chat: interval, Account: interval / 4}
}

// ShowPreview fails for good if the bridge is not running or cannot edit. The reply then appears when it is whole.
func (a *account) ShowPreview(ctx context.Context, p channel.Preview, markdown string) (string, error) {
	c := a.running()
	if c == nil || !showsPreviews(c.welcome()) {
		return "", a.lacks("show a preview now")
	}
	text := markdown + adapter.Cursor
	if p.ID != "" {
		return p.ID, a.classify(edit(ctx, c, p, text))
	}
	out := protocol.Outgoing{Key: wireKey(""), Chat: wireChat(p.Chat), Text: text, ReplyTo: p.ReplyTo}
	var sent protocol.Sent
	err := a.classify(c.call(ctx, protocol.MethodSend, out, &sent))
	if err != nil && !adapter.Failure(err).Permanent && adapter.Failure(err).RetryAfter == 0 {
		a.doubtful.Store(out.Chat, out)
	}
	if err == nil && sent.ID == "" {
		return "", a.lacks("say which message it has sent")
	}
	return sent.ID, err
}

func (a *account) FinishPreview(ctx context.Context, p channel.Preview, markdown string) error {
	return a.request(ctx, func(c endpoint) error { return edit(ctx, c, p, markdown) })
}

func edit(ctx context.Context, c endpoint, p channel.Preview, text string) error {
	message := protocol.MessageRef{Chat: wireChat(p.Chat), ID: p.ID}
	return c.call(ctx, protocol.MethodEdit, protocol.Edit{MessageRef: message, Text: text}, nil)
}

// RemovePreview learns the id of a preview whose sending was never answered by sending it again, under the same key.
func (a *account) RemovePreview(ctx context.Context, p channel.Preview) error {
	message := protocol.MessageRef{Chat: wireChat(p.Chat), ID: p.ID}
	if p.ID != "" {
		return a.request(ctx, func(c endpoint) error { return c.call(ctx, protocol.MethodDelete, message, nil) })
	}
	out, found := a.doubtful.Load(message.Chat)
	if !found {
		return nil
	}
	return a.request(ctx, func(c endpoint) error {
		var sent protocol.Sent
		if err := c.call(ctx, protocol.MethodSend, out, &sent); err != nil {
			return err
		}
		message.ID = sent.ID
		if err := c.call(ctx, protocol.MethodDelete, message, nil); err != nil {
			return err
		}
		a.doubtful.CompareAndDelete(message.Chat, out)
		return nil
	})
}
