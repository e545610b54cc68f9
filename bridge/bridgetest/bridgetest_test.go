package bridgetest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/bridge/bridgetest"
	"github.com/chela-agent/chela/internal/testutil/fakebridge"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "bridge") {
		fakebridge.Main()
	}
	m.Run()
}

func subject(t *testing.T) bridgetest.Subject {
	service := fakebridge.Service(t.TempDir())
	return bridgetest.Subject{
		Settings: fakebridge.Settings{Folder: service, Edits: true},
		StateDir: t.TempDir(),
		Say: func(_ context.Context, text string) error {
			return service.Say(bridge.Message{Chat: bridge.Chat{Kind: bridge.Direct, ID: "1"}, Sender: bridge.Person{ID: "ann"}, Text: text})
		},
		Seen: func(context.Context) (texts []string, err error) {
			shown, err := service.Shown()
			for _, m := range shown {
				texts = append(texts, m.Text)
			}
			return texts, err
		},
	}
}

func TestAProgramPasses(t *testing.T) {
	s := subject(t)
	s.Command = []string{os.Args[0], "bridge"}
	bridgetest.Run(t, s)
}

func TestABridgeThatHasNotSignedInPasses(t *testing.T) {
	settings := fakebridge.Settings{Folder: fakebridge.Service(t.TempDir()), Code: "1"}
	bridgetest.Run(t, bridgetest.Subject{Open: fakebridge.Open, Settings: settings})
}

// A flawed bridge changes what a sound one sends or delivers.
type flawed struct {
	bridge.Bridge
	bridge.Inbox
	send    func(bridge.Outgoing) bridge.Outgoing
	deliver func(context.Context, bridge.Inbox, bridge.Message) error
}

func (f flawed) Listen(ctx context.Context, inbox bridge.Inbox) error {
	if f.deliver == nil {
		return f.Bridge.Listen(ctx, inbox)
	}
	f.Inbox = inbox
	return f.Bridge.Listen(ctx, f)
}

func (f flawed) Deliver(ctx context.Context, m bridge.Message) error {
	return f.deliver(ctx, f.Inbox, m)
}

func (f flawed) Send(ctx context.Context, out bridge.Outgoing) (bridge.Sent, error) {
	return f.Bridge.Send(ctx, f.send(out))
}

func TestFlawsAreFound(t *testing.T) {
	forgets := flawed{deliver: func(ctx context.Context, inbox bridge.Inbox, m bridge.Message) error {
		_ = inbox.Deliver(ctx, m)
		return nil
	}}
	renames := flawed{deliver: func(ctx context.Context, inbox bridge.Inbox, m bridge.Message) error {
		m.ID = rand.Text()
		return inbox.Deliver(ctx, m)
	}}
	ignoresKeys := flawed{send: func(out bridge.Outgoing) bridge.Outgoing {
		out.Key = rand.Text() + "000000"
		return out
	}}
	for _, c := range []struct {
		flaw  flawed
		check string
	}{
		{forgets, "delivers a refused message again"},
		{forgets, "delivers an unacknowledged message after a restart"},
		{renames, "delivers an unacknowledged message after a restart"},
		{ignoresKeys, "sends once for each key without listening"},
	} {
		t.Run(c.check, func(t *testing.T) {
			t.Parallel()
			s := subject(t)
			s.Timeout = 2 * time.Second
			s.Open = func(ctx context.Context, hello bridge.Hello) (bridge.Bridge, bridge.Info, error) {
				sound, info, err := fakebridge.Open(ctx, hello)
				c.flaw.Bridge = sound
				return c.flaw, info, err
			}
			checks := bridgetest.Checks()
			check := checks[slices.IndexFunc(checks, func(check bridgetest.Check) bool { return check.Name == c.check })]
			if err := check.Run(t.Context(), s); err == nil || errors.Is(err, bridgetest.ErrSkipped) {
				t.Errorf("the outcome is %v, want a failure", err)
			}
		})
	}
}
