package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/window"
)

// answerTag encloses the owner's answer to the question for which a turn paused.
const answerTag = "answer"

// A PausedHeartbeat is the error of a heartbeat that waits for an answer. It has the window, whose transcript is stored nowhere else.
type PausedHeartbeat struct{ Window window.Window }

func (*PausedHeartbeat) Error() string { return approval.ErrWaiting.Error() }

func (*PausedHeartbeat) Unwrap() error { return approval.ErrWaiting }

// mustPause reports whether a session's turn is to stop until the owner has answered a question.
func mustPause(ctx context.Context, s *Session) bool {
	return s.Pausing.MustPause != nil && s.Pausing.MustPause(ctx)
}

// pause ends a turn that is to go on after the owner's answer. It first lets the child runs end, so that their work is not lost.
func pause(ctx context.Context, t *turn) error {
	var err error
	if t.children.pending() {
		err = t.reportChildren(ctx)
	} else {
		err = t.transcript.commit(ctx)
	}
	return cmp.Or(err, approval.ErrWaiting)
}

// pausableChild returns the asker of a child run, and what has that run stop once a question of its own is left waiting.
// Its siblings go on, and the parent pauses when they have ended.
func pausableChild(ask approval.Asker, parent approval.Pausing) (approval.Asker, approval.Pausing) {
	pausing := approval.Pausing{Unattended: parent.Unattended}
	if ask == nil {
		return nil, pausing
	}
	var waits atomic.Bool
	pausing.MustPause = func(context.Context) bool { return waits.Load() }
	return func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		answer, err := ask(ctx, request)
		if errors.Is(err, approval.ErrWaiting) {
			waits.Store(true)
		}
		return answer, err
	}, pausing
}

// afterAnswer returns the message with which a paused turn goes on. It keeps the options of the one that began that turn.
func (m Message) afterAnswer(answered approval.Answered) Message {
	text := answered.String()
	if m.Tag == CronTag { // Its first line names the job, as other turns may have come between.
		job, _, _ := strings.Cut(m.Text, "\n")
		text = job + "\n" + text
	}
	return Message{
		Text: text, Tag: cmp.Or(m.Tag, answerTag), Ticket: m.Ticket,
		Model: m.Model, Thinking: m.Thinking, Timeout: m.Timeout, Skill: m.Skill, Outside: m.Outside, resumes: true,
		Steering: m.Steering,
	}
}

// markOf returns the mark for the message that is about to begin a turn. One that goes on after an answer quotes what the
// model asked for, and the pause may have made stubs of what led it to ask. So it is as exposed as the paused turn was.
func markOf(ctx context.Context, p *plan, m Message) *window.Outside {
	if !m.resumes {
		return m.Outside
	}
	return cmp.Or(p.run.MarkAnswer(ctx, ""), m.Outside)
}

// pausedChild tells a parent of a child run that has paused.
const pausedChild = " has stopped part-way, to wait for the owner's answer. Once you have that, " +
	"tell it with sessions_send and it will go on. Do not start its task anew."
