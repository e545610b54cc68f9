package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/channel/markup"
)

// The bounds on the bytes in one message. The largest fits in a line even if JSON must escape each byte.
const minTextBytes, defaultTextBytes, maxTextBytes = 64, 4000, 64 << 10

var errStalled = errors.New("its download stalled")

// An account is a [channel.Channel] that a bridge serves.
type account struct {
	*supervisor
	chunkLimit int // textChunkLimit, or zero
}

func maxText(info protocol.Info) int {
	return min(max(cmp.Or(info.MaxText, defaultTextBytes), minTextBytes), maxTextBytes)
}

// Split leaves room in each piece for a preview's cursor, if the bridge shows previews.
func (a *account) Split(markdown string) []string {
	welcome := a.welcome()
	limit := maxText(welcome.Info)
	if showsPreviews(welcome) {
		limit -= len(adapter.Cursor)
	}
	return markup.Split(markdown, func(piece string) bool {
		return len(piece) <= limit && (a.chunkLimit <= 0 || len([]rune(piece)) <= a.chunkLimit)
	})
}

// request calls f with the bridge, wherever that runs. It starts one if need be. A failure to start is no fault of the
// request's, and so is never final.
func (a *account) request(ctx context.Context, f func(endpoint) error) error {
	if e := a.elsewhere(); e != nil {
		return a.classify(f(e))
	}
	started := false
	err := a.use(ctx, func(c *child) error {
		started = true
		return f(c)
	})
	if err != nil && !started {
		failure := *adapter.Failure(err)
		failure.Permanent = failure.Unauthorized
		return &failure
	}
	return err
}

func (a *account) Send(ctx context.Context, out channel.Outbound) error {
	message := protocol.Outgoing{Key: wireKey(out.Key), Chat: wireChat(out.Chat), Text: out.Text, ReplyTo: out.ReplyTo, Silent: out.Silent}
	return a.request(ctx, func(c endpoint) error {
		if len(out.Text) > maxText(c.welcome().Info) { // It was split before the bridge had said its limit.
			return &channel.Error{Message: "the message is too long for the bridge, and must be split again", RetryAfter: time.Second}
		}
		if out.File != nil {
			staged, err := stage(ctx, a.dir.outgoing(), out.File)
			if err != nil {
				return err
			}
			defer staged.remove()
			message.File = &staged.File
		}
		return c.call(ctx, protocol.MethodSend, message, nil)
	})
}

// wireKey returns a [channel.Outbound.Key] in the protocol's form. A message without one gets a new one.
func wireKey(key string) string {
	sum := sha256.Sum256([]byte(cmp.Or(key, rand.Text())))
	return hex.EncodeToString(sum[:16])
}

func wireChat(chat channel.Chat) protocol.Chat {
	kind := protocol.Group
	if chat.Kind == channel.Direct {
		kind = protocol.Direct
	}
	return protocol.Chat{Kind: kind, ID: chat.ID, Thread: chat.Thread}
}

// Typing starts no process, since it is called too often for one that keeps failing.
func (a *account) Typing(ctx context.Context, chat channel.Chat) error {
	c := a.running()
	if c == nil || !has(c, protocol.MethodTyping) {
		return nil
	}
	return a.classify(c.call(ctx, protocol.MethodTyping, protocol.Typing{Chat: wireChat(chat)}, nil))
}

func (a *account) React(ctx context.Context, chat channel.Chat, messageID, emoji string) error {
	return a.request(ctx, func(c endpoint) error {
		if !has(c, protocol.MethodReact) {
			return a.lacks("react to messages")
		}
		reaction := protocol.Reaction{MessageRef: protocol.MessageRef{Chat: wireChat(chat), ID: messageID}, Emoji: emoji}
		return c.call(ctx, protocol.MethodReact, reaction, nil)
	})
}

func (a *account) lacks(ability string) error {
	return adapter.Permanent(fmt.Sprintf("the bridge for %s cannot %s", a.hello.Channel, ability))
}

// Fetch gives up on a transfer that stalls, since its chat waits meanwhile. The first chunk may take as long as the whole
// file, which a bridge may have to download and check first.
func (a *account) Fetch(ctx context.Context, attachment channel.Attachment, w io.Writer) error {
	return a.request(ctx, func(c endpoint) error {
		if !has(c, protocol.MethodFetch) {
			return a.lacks("fetch files")
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		stall := time.AfterFunc(timing.chunk+slowestTransfer(attachment.Size), func() { cancel(errStalled) })
		defer stall.Stop()
		return c.fetch(ctx, attachment.Ref, watchedWriter{w, func() { stall.Reset(timing.chunk) }})
	})
}

// A watchedWriter calls progress after each write.
type watchedWriter struct {
	io.Writer
	progress func()
}

func (w watchedWriter) Write(data []byte) (int, error) {
	defer w.progress()
	return w.Writer.Write(data)
}
