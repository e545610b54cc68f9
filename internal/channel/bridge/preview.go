package bridge

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
	id, err := a.postPreview(ctx, c, protocol.Outgoing{Key: wireKey(""), Chat: wireChat(p.Chat), Text: text, ReplyTo: p.ReplyTo})
	return id, a.classify(err)
}

// A postedPreview is the latest preview of a chat. It is stored before it is sent, so that it can be removed
// even if the bridge or chela dies before its id is known. Its JSON form is stored.
type postedPreview struct {
	Message protocol.Outgoing `json:"message"`
	ID      string            `json:"id,omitempty"`
}

func (f folder) postedPreview(chat protocol.Chat) string {
	return filepath.Join(string(f), "previews", wireKey(chat.ID+" "+chat.Thread))
}

func (a *account) postPreview(ctx context.Context, c endpoint, out protocol.Outgoing) (id string, err error) {
	path := a.dir.postedPreview(out.Chat)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := writeJSON(path, postedPreview{Message: out}); err != nil {
		return "", err
	}
	var sent protocol.Sent
	if err := c.call(ctx, protocol.MethodSend, out, &sent); err != nil {
		return "", err
	}
	if sent.ID == "" {
		return "", a.lacks("say which message it has sent")
	}
	return sent.ID, writeJSON(path, postedPreview{out, sent.ID})
}

// forgetPreview deletes the record of a preview that has an id, so that what it becomes is never removed as a lost one.
func (a *account) forgetPreview(p channel.Preview) error {
	path := a.dir.postedPreview(wireChat(p.Chat))
	var posted postedPreview
	err := readJSON(path, &posted)
	if errors.Is(err, fs.ErrNotExist) || err == nil && posted.ID != p.ID {
		return nil
	}
	return os.Remove(path)
}

func (a *account) FinishPreview(ctx context.Context, p channel.Preview, markdown string) error {
	return a.request(ctx, func(c endpoint) error {
		if err := a.forgetPreview(p); err != nil {
			return err
		}
		return edit(ctx, c, p, markdown)
	})
}

func edit(ctx context.Context, c endpoint, p channel.Preview, text string) error {
	message := protocol.MessageRef{Chat: wireChat(p.Chat), ID: p.ID}
	return c.call(ctx, protocol.MethodEdit, protocol.Edit{MessageRef: message, Text: text}, nil)
}

// RemovePreview learns the id of a preview whose sending was never answered by sending it again, under the same key.
func (a *account) RemovePreview(ctx context.Context, p channel.Preview) error {
	chat := wireChat(p.Chat)
	posted := postedPreview{ID: p.ID}
	if p.ID == "" && readJSON(a.dir.postedPreview(chat), &posted) != nil {
		return nil // It was never sent.
	}
	return a.request(ctx, func(c endpoint) (err error) {
		p.ID = posted.ID
		if p.ID == "" {
			p.ID, err = a.postPreview(ctx, c, posted.Message)
		}
		if err != nil {
			return err
		}
		if err := c.call(ctx, protocol.MethodDelete, protocol.MessageRef{Chat: chat, ID: p.ID}, nil); err != nil {
			return err
		}
		return a.forgetPreview(p)
	})
}
