package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.mau.fi/whatsmeow"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/timespan"
)

const (
	// handoverTime is how long WhatsApp gets to close the connection on which the link was made, as it does to finish it.
	handoverTime = 15 * time.Second
	// firstSyncTime is how long a new device stays connected for the keys and names that the phone sends it.
	firstSyncTime = 10 * time.Second

	whereToLink = "On the phone, open WhatsApp, then Settings (or the ⋮ menu), Linked devices, Link a device"
)

// SignIn links the bridge to a phone, unless it is linked.
func (a *account) SignIn(ctx context.Context, user bridge.Dialogue) (bridge.Account, error) {
	linked, err := a.Check(ctx)
	if kindOf(err) != bridge.SignedOut {
		return linked, err
	}
	l := linking{conn: a.conn, user: user}
	if err := l.ask(ctx); err != nil {
		return bridge.Account{}, err
	}
	if err := l.pair(ctx); err != nil {
		return bridge.Account{}, err
	}
	if err := user.Show(ctx, bridge.Notice{Text: "The phone has agreed. Keep WhatsApp open there for a few more seconds."}); err != nil {
		return bridge.Account{}, err
	}
	s, err := a.conn.session(ctx)
	if err != nil {
		return bridge.Account{}, err
	}
	timespan.Wait(ctx, firstSyncTime)
	s.hangUp()
	return a.Check(ctx)
}

// A linking is one attempt to become a phone's linked device.
type linking struct {
	conn *connection
	user bridge.Dialogue
	// phone is the number to link by a code that is typed, or "" for a QR code.
	phone     string
	codeShown bool
}

// ask puts its questions before there is a connection, since WhatsApp allows under three minutes on that.
func (l *linking) ask(ctx context.Context) error {
	dedicated, err := l.askIfDedicated(ctx)
	if err != nil {
		return err
	}
	if err := l.conn.store.saveLink(ctx, linkState{Dedicated: dedicated}); err != nil {
		return err
	}
	question := "Press Enter to scan a QR code. If this screen is on that phone, type its number instead, such as +15555550123"
	for {
		answer, err := l.user.Ask(ctx, bridge.Question{Text: question})
		if err != nil {
			return err
		}
		l.phone = strings.TrimSpace(answer)
		if l.phone == "" || isInternational(l.phone) {
			return nil
		}
		question = "Type the number with + and its country code, or press Enter to scan a QR code"
	}
}

// askIfDedicated takes only a clear yes, since a wrong one has the owner's contacts answered with pairing codes.
func (l *linking) askIfDedicated(ctx context.Context) (bool, error) {
	if isOn(l.conn.settings.SelfChatMode) {
		return false, nil
	}
	answer, err := l.user.Ask(ctx, bridge.Question{Text: "Is this a spare number, which only the assistant will use? (yes/No)"})
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", err
}

func isInternational(number string) bool {
	digits := 0
	for _, r := range number {
		if r >= '0' && r <= '9' {
			digits++
		}
	}
	return strings.HasPrefix(number, "+") && !strings.HasPrefix(number, "+0") && digits >= 7 && digits <= 15
}

// pair returns once the phone has agreed, and the library has stored the keys.
func (l *linking) pair(ctx context.Context) error {
	s := l.conn.newSession(l.conn.store.devices.NewDevice(), identity{})
	steps, err := s.client.GetQRChannel(s.ctx)
	if err != nil {
		s.end(err)
		return err
	}
	go s.run()
	defer s.hangUp()
	for {
		step, err := nextStep(ctx, s, steps)
		if err != nil {
			return err
		}
		if step.Event == whatsmeow.QRChannelSuccess.Event {
			timespan.Wait(s.ctx, handoverTime)
			return nil
		}
		if err := l.show(ctx, s, step); err != nil {
			return err
		}
	}
}

// nextStep prefers a step to the end of the session, since a link's success and that end come together.
func nextStep(ctx context.Context, s *session, steps <-chan whatsmeow.QRChannelItem) (whatsmeow.QRChannelItem, error) {
	const grace = time.Second
	select {
	case step := <-steps:
		return step, nil
	case <-ctx.Done():
		return whatsmeow.QRChannelItem{}, ctx.Err()
	case <-s.ctx.Done():
	}
	select {
	case step, open := <-steps:
		if open {
			return step, nil
		}
	case <-time.After(grace):
	}
	return whatsmeow.QRChannelItem{}, context.Cause(s.ctx)
}

// show deals with any step but success.
func (l *linking) show(ctx context.Context, s *session, step whatsmeow.QRChannelItem) error {
	switch step.Event {
	case whatsmeow.QRChannelEventCode:
		if l.phone == "" {
			return l.user.Show(ctx, bridge.Notice{Text: whereToLink + ", and scan this code.", QR: step.Code})
		}
		return l.showCode(ctx, s)
	case whatsmeow.QRChannelTimeout.Event:
		return &bridge.Error{Kind: bridge.SignedOut, Message: "no phone was linked in time"}
	case whatsmeow.QRChannelClientOutdated.Event:
		return permanent(outdated)
	case whatsmeow.QRChannelScannedWithoutMultidevice.Event:
		return l.user.Show(ctx, bridge.Notice{Text: "That phone's WhatsApp is too old to link a device. Update it, and try again."})
	case whatsmeow.QRChannelEventPasskeyRequest, whatsmeow.QRChannelEventPasskeyResponse:
		return permanent("WhatsApp asks for this account's passkey to link a device, which %s cannot give", program)
	case whatsmeow.QRChannelEventError:
		return fmt.Errorf("the link failed: %w", step.Error)
	}
	if cause := context.Cause(s.ctx); cause != nil {
		return cause
	}
	return fmt.Errorf("WhatsApp broke off the link (%s)", step.Event)
}

// showCode asks for one code, which lasts as long as all the QR codes together.
func (l *linking) showCode(ctx context.Context, s *session) error {
	if l.codeShown {
		return nil
	}
	l.codeShown = true
	code, err := s.client.PairPhone(ctx, l.phone, true, whatsmeow.PairClientChrome, "Chrome (Linux)") // WhatsApp takes only a browser's name.
	if err != nil {
		return fmt.Errorf("WhatsApp gave no code for %s: %w", l.phone, err)
	}
	return l.user.Show(ctx, bridge.Notice{Text: whereToLink + ", Link with phone number instead, and type " + code + " within two minutes."})
}
