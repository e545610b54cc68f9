// Package question puts requests for approval to an owner, and takes the answers: by a button, a word in the chat,
// /approve, the page or the terminal.
//
// Each question is stored, so any process on the database can answer it. A run that does not get its answer soon pauses:
// it leaves the inbox, and holds up nothing. The answer puts it back there, in the same transaction.
package question

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

const (
	// Lifetime is how long a question can be answered. It is under a day, so that a daily job does not miss its next run.
	Lifetime = 23 * time.Hour
	// retention is how long a question is kept, and so how long a no holds for a recurring run.
	retention = 7 * 24 * time.Hour
)

// ErrNotOpen says that a question cannot be answered.
var ErrNotOpen = errors.New("no request with that id is open; it may have been answered, or have expired")

// A State says how a question stands. Its value is stored.
type State string

// The states. A question leaves the first one once.
const (
	Open      State = "open"
	Answered  State = "answered"
	Expired   State = "expired"
	Withdrawn State = "withdrawn" // Its run was stopped or failed, its job is off, or its conversation has asked another.
)

// A Kind is the kind of run that asks. Its value is stored.
type Kind string

// The kinds.
const (
	Turn         Kind = "turn" // It answers a person.
	OneTimeJob   Kind = "job"
	RecurringJob Kind = "recurring job"
	Heartbeat    Kind = "heartbeat"
)

func (k Kind) recurs() bool { return k == RecurringJob || k == Heartbeat }

// A Question is a request that has been put to an owner. Its JSON form is stored.
type Question struct {
	ID      string           `json:"id"`
	At      time.Time        `json:"at"`
	Request approval.Request `json:"request"`
	Run     Run              `json:"run"`

	State  State           `json:"state"`
	Answer approval.Answer `json:"answer,omitempty"`
	// Paused says that the run has left the inbox, and Taken that it got the answer without doing so.
	Paused bool `json:"paused,omitempty"`
	Taken  bool `json:"taken,omitempty"`
	Stop   Stop `json:"stop,omitzero"`

	// Chat is nil if only the page and the terminal show the question. Person is the owner's id there, if it is a direct chat.
	Chat   *channel.Chat `json:"chat,omitempty"`
	Person string        `json:"person,omitempty"`
	// Message is set once the chat has the question.
	Message *Message `json:"message,omitempty"`
	// Overtaken says that something else has been said in the chat since, to which a bare yes may be the reply.
	Overtaken bool `json:"-"`
	// Hinted says that the owner has been told why a bare yes did not count.
	Hinted bool `json:"hinted,omitempty"`
}

// A Run is the work that a question belongs to. Its JSON form is stored.
type Run struct {
	Kind Kind `json:"kind"`
	// Work is put in the inbox again for the run to go on.
	Work mailbox.Work `json:"work"`
	// Ticket is the id of the inbox row that was being worked. First is that of the row with which the run began, at Began.
	Ticket int64     `json:"ticket"`
	First  int64     `json:"first"`
	Began  time.Time `json:"began"`
}

// A Stop says where a paused run's transcript is. Its JSON form is stored.
type Stop struct {
	// Conversation is the id of the stored conversation, which a reset or another audience changes.
	Conversation int64 `json:"conversation,omitempty"`
	// Window takes its place for a heartbeat, which stores none.
	Window *window.Window `json:"window,omitempty"`
}

// source names what the run belongs to. A source has one open question at most.
func (r Run) source() string {
	if r.Kind == OneTimeJob || r.Kind == RecurringJob {
		return jobSource(r.Work.Scheduled.Job.ID)
	}
	return r.Work.Address.Key
}

func jobSource(id string) string { return "job " + id }

// A Message is the last piece of a question, as a chat got it. Its JSON form is stored.
type Message struct {
	// Sent has no ID if the service has no buttons.
	channel.Sent
	Text string `json:"text"`
}

// goesOn reports whether the run of a closed question has more to do. A scheduled one always has, if only to report its failure.
func (q Question) goesOn() bool { return q.State == Answered || q.State != Open && q.Run.Kind != Turn }

// placeOf names a chat, or one of its threads, for [store.QuestionRow].
func placeOf(chat channel.Chat) string { return chat.Address() + " " + chat.Thread }

func (q Question) row() (store.QuestionRow, error) {
	body, err := json.Marshal(q)
	row := store.QuestionRow{
		ID: q.ID, Source: q.Run.source(), Key: q.Run.Work.Address.Key, At: q.At.UnixMilli(),
		Open: q.State == Open, Overtaken: q.Overtaken, Body: string(body),
	}
	if q.Chat == nil {
		return row, err
	}
	chat := *q.Chat
	if q.Message != nil {
		chat = q.Message.Chat
	}
	row.Place = placeOf(chat)
	if q.Person != "" {
		chat.ID = q.Person
		row.Person = placeOf(chat)
	}
	return row, err
}

// decode skips a row that cannot be read. Its job is then released as one whose run was lost, and asks again.
func decode(rows ...store.QuestionRow) []Question {
	var questions []Question
	for _, row := range rows {
		q := Question{Overtaken: row.Overtaken}
		if json.Unmarshal([]byte(row.Body), &q) == nil && q.ID == row.ID {
			questions = append(questions, q)
		}
	}
	return questions
}

// revise changes a question as it now stands, and makes the further change that edit returns, unless that is nil.
func revise(id string, edit func(*Question) store.Change) store.Change {
	return store.ReviseQuestion(id, func(row *store.QuestionRow) store.Change {
		found := decode(*row)
		if len(found) == 0 {
			return store.All()
		}
		then := edit(&found[0])
		revised, err := found[0].row()
		if err != nil {
			return store.Fail(err)
		}
		*row = revised
		if then == nil {
			return store.All()
		}
		return then
	})
}

// Find returns the question with an id, whether it is open or not.
func Find(ctx context.Context, s *store.Store, id string) (q Question, found bool, err error) {
	rows, err := s.Questions().WithID(ctx, id)
	if all := decode(rows...); len(all) > 0 {
		return all[0], true, err
	}
	return Question{}, false, err
}

// ListOpen returns the questions that wait for an answer, oldest first.
func ListOpen(ctx context.Context, s *store.Store) ([]Question, error) {
	rows, err := s.Questions().Open(ctx)
	return decode(rows...), err
}

// ListFrom returns the questions that a conversation's turns, or a job, have asked in the last week, oldest first.
func ListFrom(ctx context.Context, s *store.Store, source string) ([]Question, error) {
	rows, err := s.Questions().From(ctx, source)
	return decode(rows...), err
}

// HoldsJob reports whether a job's run waits for an answer.
func HoldsJob(ctx context.Context, s *store.Store, jobID string) (bool, error) {
	asked, err := ListFrom(ctx, s, jobSource(jobID))
	return slices.ContainsFunc(asked, func(q Question) bool { return q.State == Open }), err
}

// Shown returns the change that records that a chat has a question.
func Shown(id string, m Message) store.Change {
	return revise(id, func(q *Question) store.Change {
		q.Message, q.Overtaken = &m, false
		return nil
	})
}

// Recalled returns the change that records that a chat was reminded of a question. A bare yes then answers that question again.
func Recalled(id string) store.Change {
	return revise(id, func(q *Question) store.Change {
		q.Overtaken = false
		return nil
	})
}

// Overtake returns the change that records that something else was said in a chat than its open questions.
func Overtake(chat channel.Chat) store.Change { return store.OvertakeQuestions(placeOf(chat)) }

// Concluded returns the change that drops what a question kept for its run to go on with.
func Concluded(id string) store.Change {
	return revise(id, func(q *Question) store.Change {
		q.Stop.Window = nil
		return nil
	})
}
