package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const (
	// keyTimeLimit is how long a key may lag before chela is told, and keyLifetime how long its message is kept after that.
	keyTimeLimit, keyLifetime = 15 * time.Second, 24 * time.Hour
	maxLocked                 = 500
	// noteSuffix makes the id of a note from that of its event, so that the event is no duplicate if it can be read later.
	noteSuffix = "~locked"

	lockedNote = "[This message could not be decrypted, because the sender's app has not shared its key. Tell them so. " +
		"If sending it again does not help, they can send /discardsession in Element, or let their app write to unverified devices.]"
	lateNote = "[This is an earlier message that could not be decrypted at first. It may have been sent again since.]"
)

// eventOf returns the event that a message's id stands for.
func eventOf(messageID string) id.EventID {
	return id.EventID(strings.TrimSuffix(messageID, noteSuffix))
}

// A lockedEvent is an encrypted event whose key has not come.
type lockedEvent struct {
	Event    *event.Event `json:"event"`
	Since    time.Time    `json:"since"`
	Reported bool         `json:"reported"`
}

// lockedEvents decrypts events. It stores those that lack their key, so that they hold up nothing and outlast the process.
type lockedEvents struct {
	*listener
	// due is when the next event is to be reported or forgotten. Its zero value has those of an earlier process looked at.
	due time.Time
	// announced has the sessions for which a group has been told. The rest of their messages do not ask for an answer.
	announced map[id.SessionID]bool
}

// nextReport returns how long retry need not be called, unless keys come.
func (l *lockedEvents) nextReport() time.Duration {
	if l.e2ee == nil {
		return keyLifetime
	}
	return max(0, time.Until(l.due))
}

func (l *lockedEvents) dueBy(at time.Time) {
	if at.Before(l.due) {
		l.due = at
	}
}

// take passes an encrypted event on, or stores it.
func (l *lockedEvents) take(ctx context.Context, evt *event.Event) error {
	if l.e2ee == nil {
		return l.refuse(ctx, evt)
	}
	plain, err := l.e2ee.decrypt(ctx, evt)
	switch {
	case err == nil:
		return l.pass(ctx, plain, "")
	case errors.Is(err, crypto.ErrDuplicateMessageIndex):
		l.log.Warn("a replay of an earlier message was skipped", "room", evt.RoomID, "event", evt.ID)
		return nil
	}
	l.log.Warn("a message cannot be decrypted yet", "room", evt.RoomID, "event", evt.ID, "error", err)
	known, err := load[*lockedEvent](ctx, l.store, undecrypted, evt.ID)
	if err != nil || known != nil {
		return err
	}
	if err := l.e2ee.requestKey(ctx, evt); err != nil {
		l.log.Warn("a key could not be asked for", "event", evt.ID, "error", err)
	}
	l.dueBy(time.Now().Add(keyTimeLimit))
	return save(ctx, l.store, undecrypted, evt.ID, lockedEvent{Event: evt, Since: time.Now()})
}

// retry passes on the stored events that can now be read, and reports those that have waited long enough.
func (l *lockedEvents) retry(ctx context.Context, keysCame bool) error {
	if !keysCame && time.Now().Before(l.due) {
		return nil
	}
	waiting, err := loadAll[lockedEvent](ctx, l.store, undecrypted)
	if err != nil {
		return err
	}
	l.due = time.Now().Add(keyLifetime)
	for i, locked := range waiting {
		done, err := l.retryOne(ctx, locked, len(waiting)-i > maxLocked)
		if err == nil && done {
			err = remove(ctx, l.store, undecrypted, locked.Event.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// retryOne reports whether the event need not be kept. One that is surplus is reported at once, and not kept.
func (l *lockedEvents) retryOne(ctx context.Context, locked lockedEvent, surplus bool) (done bool, err error) {
	evt := locked.Event
	parse(evt, evt.RoomID)
	plain, err := l.e2ee.decrypt(ctx, evt)
	waited := time.Since(locked.Since)
	switch {
	case err == nil && locked.Reported:
		return true, l.pass(ctx, plain, lateNote)
	case err == nil:
		return true, l.pass(ctx, plain, "")
	case locked.Reported:
		return surplus || waited > keyLifetime, nil
	case waited < keyTimeLimit && !surplus:
		l.dueBy(locked.Since.Add(keyTimeLimit))
		return false, nil
	}
	if err := l.report(ctx, evt); err != nil {
		return false, err
	}
	locked.Reported = true
	return surplus, save(ctx, l.store, undecrypted, evt.ID, locked)
}

// report gives chela a note in place of an event. Whether that was for the assistant cannot be known, so it is taken to be.
func (l *lockedEvents) report(ctx context.Context, evt *event.Event) error {
	if l.announced == nil || len(l.announced) > maxLocked {
		l.announced = map[id.SessionID]bool{}
	}
	session := evt.Content.AsEncrypted().SessionID
	return l.inRoom(ctx, evt, func(r *room) error {
		m := l.envelope(r, evt)
		m.ID, m.Text, m.Addressed = m.ID+noteSuffix, lockedNote, !l.announced[session]
		l.announced[session] = true
		return l.deliver(ctx, r, evt, m)
	})
}

// refuse says in the room itself that the device cannot use it, since no answer of chela's could be sent there.
func (l *lockedEvents) refuse(ctx context.Context, evt *event.Event) error {
	l.log.Warn("an encrypted message cannot be read", "room", evt.RoomID, "event", evt.ID, "cause", l.e2eeErr)
	return l.inRoom(ctx, evt, func(r *room) error {
		m := l.envelope(r, evt)
		admission, err := l.inbox.Admits(ctx, m.Chat, m.Sender)
		if err != nil || !admission.Admitted && !admission.Pairing {
			return err
		}
		return sender{l.connection}.warn(ctx, r, fmt.Sprintf("I cannot read this encrypted room, because %v.", l.e2eeErr))
	})
}
