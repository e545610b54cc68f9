package bridge

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// maxChatBytes is the most that the ids of a chat and its thread may have together, so that they fit in a session key.
const maxChatBytes = 384

// Listen restarts the bridge with back-off. After a permanent failure it starts nothing, and waits until a missing
// program is installed or the account passes a sign-in.
func (a *account) Listen(ctx context.Context, report func(error), receive func(context.Context, channel.Inbound) error) error {
	for {
		var signedIn time.Time
		err := adapter.KeepConnected(ctx, a.log, report, func(ctx context.Context, ready func()) error {
			signedIn = a.dir.load().SignedIn
			return a.use(ctx, func(c *child) error {
				l := listener{launcher: a.launcher, pairing: c.greeting.Pairing, ready: ready, report: report, receive: receive}
				return l.run(ctx, c)
			})
		})
		if err == nil {
			return nil
		}
		isMended := func() bool { return !a.dir.load().SignedIn.Equal(signedIn) }
		if a.Precheck() != nil {
			isMended = func() bool { return a.Precheck() == nil }
		}
		report(err)
		a.log.Error("the channel is off until this is put right", "error", err)
		if !await(ctx, time.Second, isMended) {
			return nil
		}
	}
}

// await waits until a condition holds. It reports false if ctx ends first.
func await(ctx context.Context, interval time.Duration, holds func() bool) bool {
	for timespan.Wait(ctx, interval) {
		if holds() {
			return true
		}
	}
	return false
}

// A listener takes what one process of a bridge hears.
type listener struct {
	launcher
	pairing bool // as [protocol.Info.Pairing]
	ready   func()
	report  func(error)
	receive func(context.Context, channel.Inbound) error

	status protocol.Status
	self   protocol.Account // zero until the bridge has connected
}

func (l *listener) run(ctx context.Context, c *child) error {
	// A message that is being stored is stored whole even if the bridge goes, so the calls get the listener's own context.
	handle := func(_ context.Context, r linerpc.Request) (any, error) { return l.handle(ctx, r) }
	err := c.converse(ctx, topic{method: protocol.MethodListen}, nil, nil, handle)
	if ctx.Err() != nil {
		return err // The process stays for the replies that are still being sent.
	}
	c.stop()
	if err == nil {
		return errors.New("the bridge stopped listening, and gave no reason")
	}
	return err
}

func (l *listener) handle(ctx context.Context, r linerpc.Request) (result any, err error) {
	switch r.Method {
	case protocol.MethodStatus:
		err = l.takeStatus(r)
	case protocol.MethodAdmits:
		result, err = l.admits(ctx, r)
	default:
		err = l.takeMessage(ctx, r)
	}
	if err != nil && ctx.Err() == nil {
		l.log.Warn("a call of the bridge's was refused", "method", r.Method, "error", l.sanitize(err.Error()))
	}
	return result, err
}

func (l *listener) takeStatus(r linerpc.Request) error {
	status, err := decode[protocol.Status](r)
	if err != nil || status == l.status {
		return err
	}
	l.status = status
	if !status.Connected {
		status.Problem = cmp.Or(l.sanitize(status.Problem), "the bridge is not connected")
	}
	err = l.dir.update(func(r *record) { r.Status = status })
	if status.Connected {
		l.self = status.Account
		l.ready()
	} else {
		problem := errors.New(status.Problem)
		l.report(problem)
		l.log.Warn("disconnected", "cause", problem)
	}
	return err
}

func (l *listener) admits(ctx context.Context, r linerpc.Request) (protocol.Admission, error) {
	inquiry, err := decode[protocol.Inquiry](r)
	if err != nil {
		return protocol.Admission{}, err
	}
	in := l.inbound(protocol.Message{Chat: inquiry.Chat, Sender: inquiry.Sender, Addressed: true})
	in.Inquiry = new(channel.Inquiry)
	err = l.receive(ctx, in)
	return protocol.Admission(*in.Inquiry), err
}

func (l *listener) takeMessage(ctx context.Context, r linerpc.Request) error {
	m, err := decode[protocol.Message](r)
	switch {
	case err != nil:
		return err
	case m.ID == "" || len(m.ID) > maxIDBytes || strings.ContainsFunc(m.ID, unicode.IsControl):
		return refuse("a message needs an id of at most %d bytes, without control characters", maxIDBytes)
	case !IsID(m.Chat.ID) || !IsID(m.Sender.ID) || m.Chat.Thread != "" && !IsID(m.Chat.Thread):
		return refuse("the message %q has no usable id for its chat, its thread or its sender", m.ID)
	case len(m.Chat.ID)+len(m.Chat.Thread) > maxChatBytes || len(m.Sender.ID)+len(m.Chat.Thread) > maxChatBytes:
		return refuse("the ids of the message %q are too long", m.ID)
	}
	in := l.inbound(m)
	if in.IsEmpty() && in.Reaction == "" {
		return nil
	}
	return l.receive(ctx, in)
}

func (l *listener) inbound(m protocol.Message) channel.Inbound {
	in := channel.Inbound{
		Chat: channel.Chat{
			Service: l.hello.Channel, Account: l.hello.Account, Kind: channel.Group, ID: m.Chat.ID, Thread: m.Chat.Thread, Name: m.Chat.Name,
		},
		ID: m.ID, Sender: channel.Person{ID: m.Sender.ID, Name: m.Sender.Name}, At: m.At, Text: m.Text,
		Addressed: m.Addressed, Forwarded: m.Forwarded, ReplyTo: m.ReplyTo, Quote: m.Quote, OwnQuote: m.OwnQuote,
		Edited: m.Edited, Reaction: m.Reaction,
		Recipient: l.self.ID, NoPairing: !l.pairing || l.self.Personal || l.self.ID == "",
	}
	if m.Chat.Kind == protocol.Direct {
		in.Chat.Kind, in.SelfChat = channel.Direct, m.SelfChat && strings.EqualFold(m.Sender.ID, l.self.ID)
	}
	for _, a := range m.Attachments {
		in.Attachments = append(in.Attachments, channel.Attachment{
			Ref: a.Ref, ID: a.ID, Kind: attachmentKind(a.Kind), Name: a.Name, MediaType: a.MediaType,
			Size: max(a.Size, 0), Seconds: max(a.Seconds, 0), Quoted: a.Quoted,
		})
	}
	return in
}

func attachmentKind(kind protocol.AttachmentKind) channel.AttachmentKind {
	switch kind {
	case protocol.Photo:
		return channel.Photo
	case protocol.Voice:
		return channel.VoiceNote
	case protocol.Audio:
		return channel.Audio
	case protocol.Video:
		return channel.Video
	}
	return ""
}
