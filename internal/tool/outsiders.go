package tool

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// Outsiders returns the guard that a tool must put its lasting acts to.
func (r *Run) Outsiders(tool string) outsider.Guard { return r.Env.Outsiders(tool) }

// Transcript returns the conversation as the guard on outsiders' text reads it.
func (r *Run) Transcript() outsider.Transcript { return r.TranscriptOf(&r.Conversation.Window) }

// TranscriptOf is [Run.Transcript] for a preview's copy of the window.
func (r *Run) TranscriptOf(w *window.Window) outsider.Transcript {
	t := outsider.Transcript{Entries: w.Entries, Tidied: w.State.Tidied}
	t.Load = func(ctx context.Context, seq int64) (window.Entry, error) {
		return r.Store.Archive().Entry(ctx, r.Conversation.ID(), seq)
	}
	if r.Policy.Shared {
		t.IsOwner = func(id string) bool { return r.Config.People.IsOwner(r.Policy.Key.Channel, id) }
	}
	return t
}

// HandOver returns the mark for a text that the model passes to another run, or nil if it has read no outsiders' text.
func (r *Run) HandOver(ctx context.Context, text string) *window.Outside {
	return r.Outsiders("").HandOver(ctx, text)
}

// MarkAnswer is [Run.HandOver] for the answer with which a turn has ended.
func (r *Run) MarkAnswer(ctx context.Context, answer string) *window.Outside {
	r.Env.Exposure.Observe(r.Transcript())
	return r.HandOver(ctx, answer)
}

// NoteResult keeps the mark of a call's result for [State.Annotate].
func (r *Run) NoteResult(call llm.ToolCall, result Result, err error) {
	source := result.Outside
	if err == nil {
		source = cmp.Or(source, outsider.Guess(call, result.Text))
	}
	if source == "" && (err == nil || call.Name != "read") && r.Env.ReadsDocument(call) { // A command that fails has output too.
		source = outsider.Document
	}
	r.State.mark = nil
	if source != "" {
		r.State.mark = &window.Outside{Source: r.Mask(source), Given: result.Given}
		r.Env.Exposure.Arrive(r.State.mark.Source)
	}
}

// Annotate adds to the entry of the latest call's result what that showed the model: the text of files, and of outsiders.
func (s *State) Annotate(e *window.Entry) {
	e.Metadata = seen.Encode(s.Seen.Take())
	e.MarkOutside(s.mark)
}

// Relay returns the result that passes on another run's answer, which has a mark if that run had read outsiders' text.
func Relay(answer string, mark *window.Outside) Result {
	if mark == nil {
		return Result{Text: answer}
	}
	return Result{Text: answer, Outside: mark.Source, Given: mark.Given}
}

// ConfirmSharing asks, if need be, before a private run writes to a session that others can read.
func (r *Run) ConfirmSharing(ctx context.Context, key, text string) error {
	act := outsider.Act{What: "write to the shared session " + key, Detail: text, Instead: "You can put the text in your reply."}
	return r.Outsiders("sessions_send").ConfirmChat(ctx, act, key)
}

// MergeMarks returns one mark for a text that joins two, either of which may be unmarked.
func MergeMarks(a, b *window.Outside) *window.Outside { return outsider.Merge(a, b) }

// Tell has the owner shown a line. It is stored, so that it waits for their next contact if the turn's reply does not carry it.
// It may be called from any goroutine.
func (r *Run) Tell(ctx context.Context, line string) {
	notice := r.newNotice(line)
	if err := r.Store.Apply(context.WithoutCancel(ctx), store.Notify(notice, store.Unseen)); err != nil {
		r.Env.Warn(notice.Text)
	}
	r.State.mu.Lock()
	defer r.State.mu.Unlock()
	r.State.notices = append(r.State.notices, notice)
}

func (r *Run) newNotice(line string) store.Notice {
	return store.Notice{ID: rand.Text(), At: r.Now(), Text: r.Mask(line), Key: r.Conversation.Key}
}

// Notices returns what [Run.Tell] has stored in this turn.
func (s *State) Notices() []store.Notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.notices
}

// JobTexts returns a function that gives each scheduled job as it is stored, for the files that it names.
func JobTexts(s *store.Store) func(context.Context) []string {
	return func(ctx context.Context) (texts []string) {
		rows, _ := s.Jobs().All(ctx) // If the database fails, so does the turn at its next step.
		for _, row := range rows {
			texts = append(texts, string(row.Body))
		}
		return texts
	}
}
