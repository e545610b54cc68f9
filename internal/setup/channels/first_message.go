package channels

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/firstcontact"
)

const (
	pollInterval = 100 * time.Millisecond
	// reloadWait is ample for a gateway to take up a new config, which it reads each second.
	reloadWait = 5 * time.Second
	codeLength = 8
)

var errSkipped = errors.New("the user does not want to wait")

// A firstMessage is the step that waits for the owner to write, and sees that answered. A gateway does the listening and the
// answering, so that what is tried is what will run.
type firstMessage struct {
	*accountSetup
	watch *firstcontact.Watch
	self  channel.Identity
	// code stands in for a yes where nobody can be asked: whoever sends it is the owner.
	code    string
	waiting []firstcontact.Message

	// serves says that the gateway is the step's own, whose end also ends the step.
	serves bool
	// lastInUse is when the account was last seen to be in use, or when the step began.
	lastInUse time.Time
	invited   bool
	problem   string // the latest that the user was shown
}

func (m *firstMessage) run(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer end(nil)
	if _, running := gateway.Find(m.rt); !running {
		m.serves = true
		serving.Go(func() {
			err := m.Serve(ctx)
			end(fmt.Errorf("cannot listen: %w", cmp.Or(err, ctx.Err())))
		})
	}
	if !m.Attended && m.Owner == "" && !m.self.Personal {
		m.code = rand.Text()[:codeLength]
	}
	m.lastInUse = time.Now()
	err := m.awaitAnswer(ctx)
	switch {
	case errors.Is(err, errSkipped):
		return nil
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}

func (m *firstMessage) awaitAnswer(ctx context.Context) error {
	listening := ctx
	if m.Wait > 0 {
		var cancel context.CancelFunc
		late := fmt.Errorf("the account is saved, but no owner wrote to it within %v", m.Wait)
		listening, cancel = context.WithTimeoutCause(ctx, m.Wait, late)
		defer cancel()
	}
	for !m.result.Answered {
		message, err := m.next(listening)
		if err != nil {
			return err
		}
		if err := m.consider(ctx, message); err != nil {
			return err
		}
	}
	return nil
}

// next returns the next message. At a terminal, Enter ends the wait.
func (m *firstMessage) next(ctx context.Context) (firstcontact.Message, error) {
	ctx, end := context.WithCancelCause(ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer end(nil)
	prompted := false
	for len(m.waiting) == 0 {
		if err := m.poll(ctx); err != nil {
			return firstcontact.Message{}, cmp.Or(context.Cause(ctx), err)
		}
		if len(m.waiting) > 0 {
			break
		}
		if m.Attended && m.invited && !prompted {
			prompted = true
			reading.Go(func() {
				_, err := m.User.Ask(ctx, "Waiting for your message; Enter skips this", false)
				end(cmp.Or(err, errSkipped))
			})
		}
		if !timespan.Wait(ctx, pollInterval) {
			return firstcontact.Message{}, context.Cause(ctx)
		}
	}
	message := m.waiting[0]
	m.waiting = m.waiting[1:]
	return message, nil
}

// poll checks on the account, and takes the messages that have come.
func (m *firstMessage) poll(ctx context.Context) error {
	if err := m.checkAccount(); err != nil {
		return err
	}
	more, err := m.watch.Take(ctx)
	m.waiting = append(m.waiting, more...)
	return err
}

// checkAccount invites the user to write once the account is connected. It fails if no gateway has used the account for a while.
func (m *firstMessage) checkAccount() error {
	presence, running := gateway.Find(m.rt)
	status := account.Status{State: account.Off, Problem: "it has not taken up the config"}
	if i := slices.IndexFunc(presence.Channels, m.isAccount); running && i >= 0 {
		status = presence.Channels[i]
	}
	starting := m.serves && !running
	if starting || status.State != account.Off {
		m.lastInUse = time.Now()
	}
	switch {
	case time.Since(m.lastInUse) > reloadWait && !running:
		return errors.New("the account is saved, but the gateway has stopped")
	case time.Since(m.lastInUse) > reloadWait:
		return fmt.Errorf("the account is saved, but the gateway does not use it: %s. Mend that, or try `chela gateway restart`", status.Problem)
	case status.State == account.Connecting && status.Problem != "" && status.Problem != m.problem:
		m.problem = status.Problem
		m.say("Not connected yet: %s", status.Problem)
	case !m.invited && (status.State == account.Connected || status.State == account.Standby):
		m.invited = true
		m.invite()
	}
	return nil
}

func (m *firstMessage) isAccount(s account.Status) bool {
	return s.Service == m.service.Name && s.Account == m.Account
}

func (m *firstMessage) invite() {
	contact := cmp.Or(m.service.Setup.Contact, "Now send {name} a direct message.")
	if m.self.Personal {
		contact = "Now write a message in your chat with yourself, or from another account to {name}."
	}
	m.say("%s", strings.ReplaceAll(contact, "{name}", cmp.Or(m.self.Name, "the account")))
	if m.code != "" {
		m.say("Send it this, which makes the sender an owner: Hello %s", m.code)
	}
}

// consider has a message answered if it is an owner's, or if its sender turns out to be one.
func (m *firstMessage) consider(ctx context.Context, message firstcontact.Message) error {
	sender := message.Inbound.Sender
	wasOwner := m.isOwner(sender.ID)
	if !wasOwner {
		if yes, err := m.identify(ctx, message.Inbound); err != nil || !yes {
			return err
		}
	}
	if err := m.makeOwner(ctx, sender.ID); err != nil {
		return err
	}
	if !wasOwner && !message.Held {
		m.say("That message was answered as a guest's. Write another.")
		return nil
	}
	reply, err := m.submit(ctx, message)
	if err != nil {
		return err
	}
	m.say("The assistant is answering…")
	m.result.Answered, err = reply.await(ctx, m.poll)
	if err == nil && !m.result.Answered {
		m.say("That was a command. Write a few words, to try the model too.")
	}
	return err
}

// identify reports whether a message's sender is to be an owner. What they chose themselves is shown in quotes.
func (m *firstMessage) identify(ctx context.Context, in channel.Inbound) (bool, error) {
	who := fmt.Sprintf("%.60q (id %s)", in.Sender.Name, in.Sender.ID)
	if in.Sender.Username != "" {
		who = fmt.Sprintf("%.60q (username %.60q, id %s)", in.Sender.Name, in.Sender.Username, in.Sender.ID)
	}
	if !m.service.IsID(in.Sender.ID) {
		return false, nil
	}
	m.say("%s wrote: %.200q", who, in.Text)
	if !m.Attended {
		return m.code != "" && strings.Contains(strings.ToUpper(in.Text), m.code), nil
	}
	yes, err := m.User.Confirm(ctx, "Is that you? "+ownersRights, false)
	if err != nil || yes {
		return yes, err
	}
	if err := m.watch.Ignore(ctx, in.Sender.ID); err != nil {
		return false, err
	}
	m.say("They are no owner, and are not shown again. If that was you after all, skip the wait and run this command again.")
	err = m.poll(ctx)
	m.waiting = slices.DeleteFunc(m.waiting, func(other firstcontact.Message) bool { return other.Inbound.Sender.ID == in.Sender.ID })
	return false, err
}

// submit hands an owner's message to the gateway, if it was held, together with those that they have written since.
func (m *firstMessage) submit(ctx context.Context, first firstcontact.Message) (*reply, error) {
	r, err := expectReply(ctx, m.rt, first.Inbound, m.decide(first.Inbound).Key)
	if err != nil {
		return nil, err
	}
	if err := m.poll(ctx); err != nil {
		return nil, err
	}
	messages := append([]firstcontact.Message{first}, m.waiting...)
	m.waiting = nil
	for _, message := range messages {
		if in := message.Inbound; message.Held && in.Sender.ID == first.Inbound.Sender.ID {
			if err := gateway.SubmitHeld(ctx, m.rt, in, m.decide(in)); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}
