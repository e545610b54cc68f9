package runner

import (
	"context"
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

// An annotator notes what a run shows that its transcript will not hold, so that the page can show the same later.
// The zero value is that of a run which has not reached its conversation.
type annotator struct {
	session *agent.Session
	// text is that of the message under way, and messages has the earlier ones. Each has the entry after which it began.
	text     strings.Builder
	messages []store.Annotation
	warnings []string
	// entries has, for each attached file, the entry with which it went.
	entries []int64
}

// listen takes the run's events, one at a time. Only those of the turn's own goroutine may look at its conversation.
func (a *annotator) listen(e agent.Event) {
	switch e := e.(type) {
	case agent.TextDelta:
		a.text.WriteString(e.Text)
	case agent.MessageRestart:
		a.text.Reset()
	case agent.MessageEnd:
		a.messages = append(a.messages, store.Annotation{Kind: store.AnnotatedAnswer, Seq: a.last(), Text: a.text.String()})
		a.text.Reset()
	case agent.Attachment:
		a.entries = append(a.entries, a.last()+1) // The entry is added after its events.
	case agent.Warning:
		a.warnings = append(a.warnings, e.Text)
	}
}

func (a *annotator) last() int64 { return a.session.Conversation.Window.State.Last }

// conclude adds the writes that store the annotations of a run that has ended.
func (a *annotator) conclude(run *Run, o Outcome, w *mailbox.Writes) {
	if a.session == nil || run.batch.Scheduled != nil {
		return
	}
	b, conversation := run.batch, a.session.Conversation.ID()
	all := a.files(o)
	if b.FromPage || b.IsReport() && b.Deliver == nil { // No chat has a copy of the files.
		for _, attached := range all {
			w.Add(store.KeepFiles(conversation, attached.Seq, attached.Files))
		}
	}
	var closing []store.Annotation
	if b.FromPage {
		closing = a.forPage(run, o)
	}
	switch fault := o.Fault(); {
	case errors.Is(fault, ErrStopped):
		closing = append(closing, store.Annotation{Kind: store.AnnotatedStop})
	case fault != nil && !o.Paused() && (o.Err != nil || !b.FromPage): // On the page, a warning has told of the other faults.
		closing = append(closing, store.Annotation{Kind: store.AnnotatedFailure, Text: fault.Error()})
	}
	for _, each := range closing {
		each.Seq, each.Text = a.last(), run.Runtime.Mask(each.Text)
		all = append(all, each)
	}
	for i := range all {
		all[i].At = w.Now
	}
	w.Add(store.Annotate(conversation, all...))
}

// files returns an annotation for each entry that had files.
func (a *annotator) files(o Outcome) (all []store.Annotation) {
	next := 0
	for _, output := range o.Outputs {
		if len(output.Files) > 0 && next < len(a.entries) {
			all = append(all, store.Annotation{Kind: store.AnnotatedFiles, Seq: min(a.entries[next], a.last()), Files: output.Files})
			next += len(output.Files)
		}
	}
	return all
}

// forPage returns what only the page's writer has seen: a message that has no entry, the runtime's own words, and warnings.
func (a *annotator) forPage(run *Run, o Outcome) (all []store.Annotation) {
	b := run.batch
	typed := b.Work.Message.Text
	hasEntry := a.session.Conversation.Settings.Ticket.ID >= b.ID
	switch {
	case b.Continues != "":
	case !run.commands.NeedsTurn(typed):
		all = append(all, store.Annotation{Kind: store.AnnotatedCommand, Text: typed})
	case !hasEntry && o.Err != nil:
		all = append(all, store.Annotation{Kind: store.AnnotatedUnsent, Text: typed})
	}
	for _, message := range a.messages {
		if message.Seq == a.last() && strings.TrimSpace(message.Text) != "" { // No entry has followed it, so the transcript lacks it.
			all = append(all, message)
		}
	}
	for _, text := range a.warnings {
		all = append(all, store.Annotation{Kind: store.AnnotatedWarning, Text: text, Early: o.Err == nil && o.Fault() != nil})
	}
	return all
}

// errNotEditable is the failure of an edit to a message that the model sees only through a summary, or that /new has left behind.
var errNotEditable = errors.New("that message has been summarised or left behind, so it can no longer be edited; send this as a new one")

// takeBack keeps from the model the message that an edit replaces, and all that has followed it.
func takeBack(ctx context.Context, s *agent.Session, edit mailbox.Edit) error {
	c := s.Conversation
	if c.ID() != edit.Conversation || !c.Window.Retract(edit.Seq) {
		return errNotEditable
	}
	mark := store.Annotation{Kind: store.AnnotatedEdit, Seq: c.Window.State.Last, At: s.Runtime.Now(), First: edit.Seq}
	return s.Runtime.Store.Commit(ctx, c, store.Annotate(c.ID(), mark))
}
