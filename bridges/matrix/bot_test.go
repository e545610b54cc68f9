package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

// A bot is the bridge in this process, with a test in chela's place. That admits Ann in direct chats, and offers others pairing.
type bot struct {
	*account
	t        *testing.T
	id       id.UserID
	settings settings
	dir      string

	messages  chan bridge.Message
	connected chan bridge.Account
	ended     chan error
	stop      func()
}

// bot returns one that has a password, and does not listen yet.
func (h *homeserver) bot(t *testing.T) *bot {
	t.Helper()
	user := h.register(t, "Claw")
	b := &bot{t: t, id: user, dir: t.TempDir(), settings: settings{Homeserver: h.url, UserID: user.String(), Password: password}}
	b.stop = func() {}
	t.Cleanup(func() { b.stop() })
	return b
}

// start opens the bridge anew, on the same state.
func (b *bot) start() *bot {
	b.t.Helper()
	b.stop()
	encoded, err := json.Marshal(b.settings)
	must(b.t, err)
	opened, _, err := open(b.t.Context(), bridge.Hello{Settings: encoded, StateDir: b.dir})
	must(b.t, err)
	a := opened.(*account)
	b.account, b.stop = a, sync.OnceFunc(func() { a.Close() })
	return b
}

// listen starts the bridge anew, and returns once it is connected.
func (b *bot) listen() *bot {
	b.t.Helper()
	b.start()
	b.messages, b.connected, b.ended = make(chan bridge.Message, 500), make(chan bridge.Account, 100), make(chan error, 1)
	ctx, cancel := context.WithCancel(context.Background())
	var listening sync.WaitGroup
	listening.Go(func() { b.ended <- b.Listen(ctx, b) })
	closeAccount := b.stop
	b.stop = func() {
		cancel()
		listening.Wait()
		closeAccount()
	}
	receive(b, b.connected)
	return b
}

func receive[T any](b *bot, from chan T) (value T) {
	b.t.Helper()
	select {
	case value = <-from:
	case err := <-b.ended:
		b.t.Fatalf("listening ended: %v", err)
	case <-time.After(waitLimit):
		b.t.Fatalf("no %T came", value)
	}
	return value
}

// next returns the next message, which must have a text.
func (b *bot) next(text string) bridge.Message {
	b.t.Helper()
	m := receive(b, b.messages)
	if m.Text != text {
		b.t.Fatalf("got %+v, want the text %q", m, text)
	}
	return m
}

// after returns the message that has a text, and skips those that a restart may repeat.
func (b *bot) after(text string, repeats ...string) bridge.Message {
	b.t.Helper()
	for {
		m := receive(b, b.messages)
		if m.Text == text {
			return m
		} else if !slices.Contains(repeats, m.Text) {
			b.t.Fatalf("got %+v, want the text %q", m, text)
		}
	}
}

func (b *bot) send(out bridge.Outgoing) string {
	b.t.Helper()
	out.Key = rand.Text()
	sent, err := b.Send(b.t.Context(), out)
	must(b.t, err)
	return sent.ID
}

func (b *bot) device() id.DeviceID {
	b.t.Helper()
	_, err := b.Check(b.t.Context())
	must(b.t, err)
	c, err := b.connect(b.t.Context(), nil)
	must(b.t, err)
	return c.client.DeviceID
}

func (b *bot) Deliver(_ context.Context, m bridge.Message) error {
	b.messages <- m
	return nil
}

func (*bot) Admits(_ context.Context, chat bridge.Chat, sender bridge.Person) (bridge.Admission, error) {
	isAnn, direct := strings.HasPrefix(sender.ID, "@ann"), chat.Kind == bridge.Direct
	return bridge.Admission{Admitted: direct && isAnn, Pairing: direct && !isAnn}, nil
}

func (b *bot) Connected(a bridge.Account) { b.connected <- a }

func (b *bot) Disconnected(cause error) { b.t.Log("disconnected:", cause) }

// chat returns a listening bot, and Ann in an encrypted direct room with it.
func chat(t *testing.T) (*bot, *person, id.RoomID) {
	t.Helper()
	h := synapse(t)
	b, ann := h.bot(t).listen(), h.person(t, "Ann")
	room := ann.room(b.id)
	ann.awaitJoin(room, b.id)
	return b, ann, room
}

func direct[ID ~string](to ID) bridge.Chat { return bridge.Chat{Kind: bridge.Direct, ID: string(to)} }

func wantFailure(t *testing.T, err error, kind bridge.ErrorKind, text string) {
	t.Helper()
	failure, ok := errors.AsType[*bridge.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, text) {
		t.Fatalf("got %#v, want a %s failure with %q", err, kind, text)
	}
}
