package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// replacingPrefix starts a stateless app's changed instructions, since the app no longer sends the ones that the model still sees.
const replacingPrefix = "These replace the earlier instructions.\n\n"

// A transcript adds to a conversation, and stores it.
type transcript struct {
	store        *store.Store
	conversation *store.Conversation
	now          func() time.Time // in the user's zone
}

func transcriptOf(s *Session) transcript { return transcript{s.Runtime.Store, s.Conversation, s.now} }

func (t transcript) window() *window.Window { return &t.conversation.Window }

func (t transcript) commit(ctx context.Context, records ...store.Record) error {
	return t.store.Commit(ctx, t.conversation, records...)
}

// takeTicket ties a message from the inbox, unless the ticket is zero, to the latest entry.
func (t transcript) takeTicket(ticket int64) {
	if ticket != 0 {
		t.conversation.Settings.Ticket = store.Ticket{ID: ticket, Seq: t.window().State.Last}
	}
}

// mark marks the latest entry as outsiders' text, unless the mark is nil.
func (t transcript) mark(outside *window.Outside) {
	entries := t.window().Entries
	entries[len(entries)-1].MarkOutside(outside)
}

// catchUp adds what must come before the next message. Instructions go into the transcript, and only when
// they change, so that the system prompt and its cache are untouched.
func (t transcript) catchUp(next Message) {
	w, history := t.window(), next.History
	if !next.Stateless {
		history = withoutRepeats(history, w.Entries)
	}
	if untold := &t.conversation.Settings.Untold; *untold != "" {
		t.appendTagged(FailureTag, strings.TrimSpace(*untold))
		*untold = ""
	}
	text, earlier := next.Instructions, t.instructions()
	if text != "" && text != earlier {
		if next.Stateless && earlier != "" {
			text = replacingPrefix + text
		}
		t.appendTagged(instructionsTag, text)
	}
	for _, m := range history {
		if m.Role != llm.User && len(w.Entries) == 0 { // providers want the user to speak first
			w.Append(llm.Message{Role: llm.User, Text: "[the conversation begins]"}, t.now())
		}
		w.Append(m.forModel(), t.now())
	}
	if next.ReplyFormat != "" {
		t.appendTagged(formatTag, next.ReplyFormat)
	}
}

// withoutRepeats drops the start of history where it repeats the user's latest messages in the
// window. An app sends a message again if it saw no answer to it, as after a turn that failed.
func withoutRepeats(history []Earlier, entries []window.Entry) []Earlier {
	if len(history) == 0 {
		return nil
	}
	known := slices.DeleteFunc(slices.Clone(entries), func(e window.Entry) bool { return e.Role != llm.User || e.Tag != "" })
	for n := len(history); n > 0 && len(known) > 0; n-- {
		overlap := min(n, len(known)) // the window may have lost the first ones to a summary
		if slices.EqualFunc(history[n-overlap:n], known[len(known)-overlap:], isRepeat) {
			return history[n:]
		}
	}
	return history
}

func isRepeat(m Earlier, e window.Entry) bool {
	sameImage := func(a, b llm.Image) bool { return slices.Equal(a.Data, b.Data) }
	return (e.Text == m.Text || e.Text == m.forModel().Text) && slices.EqualFunc(m.Images, e.Images, sameImage)
}

// appendTagged adds a message in the user's role that no user wrote.
func (t transcript) appendTagged(tag, text string) {
	entry := t.window().Append(llm.Message{Role: llm.User, Text: text}, t.now())
	entry.Tag = tag
}

// endsWithheld reports whether the provider has turned down the latest entry.
func (t transcript) endsWithheld() bool {
	w := t.window()
	return len(w.Entries) > 0 && w.Head.Withholds(w.Entries[len(w.Entries)-1])
}

// instructions returns the latest instructions from an app that the model still sees.
func (t transcript) instructions() string {
	for _, e := range slices.Backward(t.window().Entries) {
		if e.Tag == instructionsTag {
			return strings.TrimPrefix(e.Text, replacingPrefix)
		}
	}
	return strings.TrimPrefix(t.window().Head.Summary.Instructions, replacingPrefix)
}
