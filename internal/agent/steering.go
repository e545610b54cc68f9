package agent

import (
	"cmp"
	"context"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

// Steering gives a turn the messages that its owner sends while it runs. It must give none that would change the turn's audience or rights.
type Steering interface {
	// Next returns what waits to be seen at the next step. That goes on waiting, for a turn of its own, unless it is taken.
	Next(ctx context.Context) (steer Steer, found bool, err error)
}

// A Steer is a message for a turn under way.
type Steer struct {
	Message Message
	// Handle, if set, is committed with the message's entry, so that a crash neither loses nor repeats the message.
	Handle store.Change
	// Taken, if set, is called after that commit.
	Taken func()
}

const (
	steerNotice = "The user sent this while you were at work. Take it into account, and go on with whatever it does not change."
	// skippedForSteer is why a call is not run. The message may well be meant to prevent it.
	skippedForSteer = "the user has written meanwhile; make the call again if it is still right"
)

// A steerer looks for messages between a turn's calls, and adds them to the transcript before its next step.
type steerer struct {
	source  Steering // is nil if the turn takes none
	planner *planner
	events  *emitter
	pending *Steer
}

// waiting reports whether a message is to be added before the next step.
func (s *steerer) waiting(ctx context.Context) bool {
	if s.pending != nil || s.source == nil {
		return s.pending != nil
	}
	steer, found, err := s.source.Next(ctx)
	if found && err == nil {
		steer.Message, err = steer.Message.withImages(s.planner.session.Runtime.Store)
	}
	if found && err == nil {
		err = s.planner.plan.draft.Check(steer.Message.forModel())
	}
	switch {
	case err != nil && ctx.Err() == nil:
		s.events.warn("new messages wait for the next turn: " + err.Error())
		s.source = nil
	case err == nil && found:
		s.pending = &steer
	}
	return s.pending != nil
}

// take stores the message that waits, if any. It only appends, so the cached prefix and the model's thinking stay valid.
func (s *steerer) take(ctx context.Context) (taken bool, err error) {
	if !s.waiting(ctx) {
		return false, nil
	}
	steer, session := *s.pending, s.planner.session
	m, t := steer.Message, transcriptOf(session)
	s.pending = nil
	s.events.warn(s.planner.plan.sources.Received(ctx, session.reader(), m.Text)...)
	written := cmp.Or(m.Written, t.now()).In(session.Agent.Zone)
	entry := t.window().Append(m.forModel(), t.now())
	entry.Notice, entry.Stamp = steerNotice, window.Stamp(written, m.sender(session.Audience.Sender))
	entry.Steers = true
	entry.MarkOutside(m.Outside)
	var records []store.Record
	if steer.Handle != nil {
		records = append(records, steer.Handle)
	}
	if err := t.commit(ctx, records...); err != nil {
		return false, err
	}
	if steer.Taken != nil {
		steer.Taken()
	}
	return true, nil
}
