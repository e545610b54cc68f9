package bridgetest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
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
	ann, direct, group := bridge.Person{ID: "ann"}, bridge.Chat{Kind: bridge.Direct, ID: "1"}, bridge.Chat{Kind: bridge.Group, ID: "2"}
	shown := func() ([]fakebridge.Event, error) {
		all, err := service.Shown()
		return slices.DeleteFunc(all, func(e fakebridge.Event) bool { return e.Chat.ID != direct.ID }), err
	}
	return bridgetest.Subject{
		Settings: fakebridge.Settings{Folder: service, Edits: true},
		StateDir: t.TempDir(),
		Say: func(_ context.Context, text string) error {
			return service.Say(bridge.Message{Chat: direct, Sender: ann, Text: text})
		},
		SayInGroup: func(_ context.Context, text string) error {
			return service.Say(bridge.Message{Chat: group, Sender: ann, Text: text})
		},
		Attach: func(_ context.Context, path string) error {
			content, err := os.ReadFile(path)
			m := bridge.Message{Chat: direct, Sender: ann, Attachments: []bridge.Attachment{{Ref: "file"}}}
			return errors.Join(err, service.Hold("file", content), service.Say(m))
		},
		Seen: func(context.Context) (texts []string, err error) {
			messages, err := shown()
			for _, m := range messages {
				texts = append(texts, m.Text)
			}
			return texts, err
		},
		SeenFile: func(context.Context) ([]byte, error) {
			messages, err := shown()
			if len(messages) == 0 {
				return nil, err
			}
			return messages[len(messages)-1].File, err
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
	if f.send != nil {
		out = f.send(out)
	}
	return f.Bridge.Send(ctx, out)
}

// Fetch gives another file, whichever is asked for.
func (flawed) Fetch(_ context.Context, _ string, w io.Writer) error {
	_, err := io.WriteString(w, "not found")
	return err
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
	callsAllDirect := flawed{deliver: func(ctx context.Context, inbox bridge.Inbox, m bridge.Message) error {
		m.Chat.Kind = bridge.Direct
		return inbox.Deliver(ctx, m)
	}}
	ignoresChats := flawed{send: func(out bridge.Outgoing) bridge.Outgoing {
		out.Chat.ID = "1"
		return out
	}}
	dropsFiles := flawed{send: func(out bridge.Outgoing) bridge.Outgoing {
		out.File = nil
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
		{flawed{}, "fetches an attachment in a later process"},
		{dropsFiles, "sends a file whole"},
		{callsAllDirect, "keeps a group apart from the direct chat"},
		{ignoresChats, "keeps a group apart from the direct chat"},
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
