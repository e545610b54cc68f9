package fakebridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/timespan"
)

// Main is the bridge's main function.
func Main() {
	input := new(stallingInput)
	open := func(ctx context.Context, hello bridge.Hello) (bridge.Bridge, bridge.Info, error) {
		return open(ctx, hello, input)
	}
	if err := bridge.Serve(context.Background(), input, os.Stdout, open); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Open opens the bridge in this process, where it cannot be given a fault that would end that.
func Open(ctx context.Context, hello bridge.Hello) (bridge.Bridge, bridge.Info, error) {
	return open(ctx, hello, new(stallingInput))
}

type stallingInput struct{ stalled atomic.Bool }

func (in *stallingInput) Read(p []byte) (int, error) {
	n, err := os.Stdin.Read(p)
	if in.stalled.Load() {
		hang()
	}
	return n, err
}

func hang() { <-time.After(time.Hour) }

type account struct {
	Settings
	state string
	input *stallingInput
}

// An editor is an account that can edit.
type editor struct{ account }

func open(_ context.Context, hello bridge.Hello, input *stallingInput) (bridge.Bridge, bridge.Info, error) {
	a := account{state: hello.StateDir, input: input}
	if err := json.Unmarshal(hello.Settings, &a.Settings); err != nil || a.Folder == "" {
		return nil, bridge.Info{}, &bridge.Error{Kind: bridge.Permanent, Message: "the settings need a folder"}
	}
	err := a.Folder.record(Event{Kind: "start", Text: strings.Join(os.Environ(), "\n")})
	if a.Folder.strikes(Mute) {
		hang()
	}
	info := bridge.Info{Name: "fakebridge", MaxText: a.MaxText, EditInterval: 0.01, Pairing: !a.NoPairing}
	if a.Edits {
		return editor{a}, info, err
	}
	return a, info, err
}

func (a account) Close() error {
	if a.Folder.strikes(Linger) {
		hang()
	}
	return a.Folder.record(Event{Kind: "close"})
}

func (a account) session() string { return filepath.Join(a.state, "session") }

func (a account) Check(context.Context) (bridge.Account, error) {
	if _, err := os.Stat(a.session()); err != nil && a.Code != "" {
		return bridge.Account{}, &bridge.Error{Kind: bridge.SignedOut, Message: "the account is not linked"}
	}
	return bridge.Account{ID: Self, Name: "Bot", Personal: a.Personal}, nil
}

func (a account) SignIn(ctx context.Context, user bridge.Dialogue) (bridge.Account, error) {
	if err := user.Show(ctx, bridge.Notice{Text: "Scan\x1b this.", QR: "link-me"}); err != nil {
		return bridge.Account{}, err
	}
	code, err := user.Ask(ctx, bridge.Question{Text: "Code", Secret: true})
	if err != nil {
		return bridge.Account{}, err
	}
	if code != a.Code {
		return bridge.Account{}, &bridge.Error{Kind: bridge.Permanent, Message: "that is not the code"}
	}
	if err := os.WriteFile(a.session(), nil, 0o600); err != nil {
		return bridge.Account{}, err
	}
	return a.Check(ctx)
}

func (a account) Listen(ctx context.Context, inbox bridge.Inbox) error {
	self, err := a.Check(ctx)
	if err != nil {
		return err
	}
	inbox.Connected(self)
	for timespan.Wait(ctx, 5*time.Millisecond) {
		if err := a.misbehave(ctx, inbox); err != nil {
			return err
		}
		if waiting := a.Folder.Waiting(); len(waiting) > 0 {
			if err := a.deliver(ctx, inbox, waiting[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a account) misbehave(ctx context.Context, inbox bridge.Inbox) error {
	switch s := a.Folder; {
	case s.strikes(Crash):
		fmt.Fprintln(os.Stderr, "fatal: \x1b[31mthe token", a.Token, "broke")
		os.Exit(3)
	case s.strikes(Garbage):
		fmt.Println("Connected!")
	case s.strikes(LongLine):
		fmt.Print(strings.Repeat("x", 2*bridge.MaxLine))
	case s.strikes(Chatter):
		fmt.Fprint(os.Stderr, strings.Repeat("blah\n", 1<<20))
	case s.strikes(Offline):
		inbox.Disconnected(errors.New("the network is down"))
	case s.strikes(Hang):
		a.input.stalled.Store(true)
	case s.strikes(Ban):
		return &bridge.Error{Kind: bridge.Permanent, Message: "the account is banned"}
	case s.strikes(SignOut):
		os.Remove(a.session())
		_, err := a.Check(ctx)
		return err
	}
	return nil
}

// deliver passes on a waiting message. It takes the text "invite" for an invitation, and records whether it may accept that.
func (a account) deliver(ctx context.Context, inbox bridge.Inbox, path string) error {
	data, err := os.ReadFile(path)
	var m bridge.Message
	if err != nil || json.Unmarshal(data, &m) != nil {
		return fmt.Errorf("%s cannot be read", path)
	}
	if m.Text == "invite" {
		admission, err := inbox.Admits(ctx, m.Chat, m.Sender)
		if err != nil {
			return err
		}
		event := Event{Kind: bridge.MethodAdmits, Chat: m.Chat, Text: fmt.Sprintf("%+v", admission)}
		return errors.Join(a.Folder.record(event), os.Remove(path))
	}
	err = inbox.Deliver(ctx, m)
	if failure, ok := errors.AsType[*bridge.Error](err); err != nil && (!ok || failure.Kind != bridge.Permanent) {
		return nil // It is still waiting.
	}
	if a.Folder.strikes(DieOnAck) {
		os.Exit(3)
	}
	return os.Remove(path)
}

func (a account) Send(ctx context.Context, out bridge.Outgoing) (bridge.Sent, error) {
	if _, err := a.Check(ctx); err != nil {
		return bridge.Sent{}, err
	}
	switch {
	case a.Folder.strikes(Throttle):
		return bridge.Sent{}, &bridge.Error{Kind: bridge.Transient, Message: "slow down", RetryAfter: 7 * time.Second}
	case a.Folder.strikes(Reject), len(out.Key) != 32, a.MaxText > 0 && len(out.Text) > a.MaxText:
		return bridge.Sent{}, &bridge.Error{Kind: bridge.Permanent, Message: "the service refuses that message"}
	}
	event := Event{Kind: bridge.MethodSend, Chat: out.Chat, ID: "$" + out.Key, Text: out.Text}
	if out.File != nil {
		content, err := os.ReadFile(out.File.Path)
		if err != nil {
			return bridge.Sent{}, err
		}
		event.Text, event.File = fmt.Sprintf("%s %s %s", out.File.Name, out.File.MediaType, content), content
	}
	sent, err := a.Folder.Events(bridge.MethodSend)
	if err == nil && !slices.ContainsFunc(sent, func(e Event) bool { return e.ID == event.ID }) {
		err = a.Folder.record(event)
	}
	if a.Folder.strikes(DieOnSend) {
		os.Exit(3)
	}
	return bridge.Sent{ID: event.ID}, err
}

func (a account) Fetch(ctx context.Context, ref string, w io.Writer) error {
	if a.Folder.strikes(StallFetch) {
		<-ctx.Done()
		return ctx.Err()
	}
	content, err := os.ReadFile(a.Folder.path("files", ref))
	if err != nil {
		return &bridge.Error{Kind: bridge.Permanent, Message: "the file is gone"}
	}
	_, err = w.Write(content)
	return err
}

func (a account) Typing(_ context.Context, chat bridge.Chat) error {
	return a.Folder.record(Event{Kind: bridge.MethodTyping, Chat: chat})
}

func (a account) React(_ context.Context, r bridge.Reaction) error {
	return a.Folder.record(Event{Kind: bridge.MethodReact, Chat: r.Chat, ID: r.ID, Text: r.Emoji})
}

func (e editor) Edit(_ context.Context, edit bridge.Edit) error {
	return e.Folder.record(Event{Kind: bridge.MethodEdit, Chat: edit.Chat, ID: edit.ID, Text: edit.Text})
}

func (e editor) Delete(_ context.Context, m bridge.MessageRef) error {
	return e.Folder.record(Event{Kind: bridge.MethodDelete, Chat: m.Chat, ID: m.ID})
}
