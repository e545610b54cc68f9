package window

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// An Entry is a message in a conversation's append-only transcript. Its text is
// as its author wrote it; escaping happens on the way to the model.
//
// Up to [State.Rebuilt], Notice and Replay are never used again. Up to
// [State.Tidied], neither are Images, nor the Text of a tool result with a Stub.
type Entry struct {
	llm.Message
	Seq    int64     `json:"-"` // from 1
	At     time.Time `json:"-"`
	Stub   string    `json:"-"`                // stands for a bulky tool result, or a user's images, once tidied
	Stamp  string    `json:"stamp,omitempty"`  // a user's message's local time, fixed once so that it never rewrites a prefix
	Notice string    `json:"notice,omitempty"` // from the runtime; goes with a user's message
	Tag    string    `json:"tag,omitempty"`    // encloses a message in the user's role that no user wrote
	// News is from the runtime too, but tells of an event, which no new head makes up for. So it outlasts a rebuild.
	News string `json:"news,omitempty"`
	// Files is the text of files that a tool's result shows, or that its call wrote.
	Files []seen.Span `json:"files,omitempty"`
}

// bulkyChars is the size above which a tool result is worth a stub.
const bulkyChars = 400

const handlePrefix = "chela:entry/"

// Begin starts a turn: it brings the window up to date, and adds the user's
// message with now, in now's zone, what is worth saying of its sender, and any [Entry.Tag].
func (w *Window) Begin(d Draft, m llm.Message, sender, tag string, now time.Time) {
	notice := w.Refresh(d, now)
	w.Append(m, now)
	e := &w.Entries[len(w.Entries)-1]
	e.Notice, e.Tag, e.Stamp = notice, tag, Stamp(now, sender)
}

// Backdate stamps the message that [Window.Begin] has just added with the time at which it was written, in that time's zone.
func (w *Window) Backdate(written time.Time) {
	e := &w.Entries[len(w.Entries)-1]
	e.Stamp = written.Format(stampLayout) + e.Stamp[len(stampLayout):]
}

const stampLayout = "Mon 2006-01-02 15:04"

// Stamp returns an [Entry.Stamp], in at's zone.
func Stamp(at time.Time, sender string) string {
	if sender == "" {
		return at.Format(stampLayout)
	}
	return at.Format(stampLayout) + " " + prompt.Escape(sender)
}

// Sender returns what the entry's stamp says of its sender.
func (e Entry) Sender() string { return e.Stamp[min(len(stampLayout)+1, len(e.Stamp)):] }

// Append adds the model's message, or a tool's result, to the transcript.
func (w *Window) Append(m llm.Message, now time.Time) {
	m.Text = strings.ToValidUTF8(strings.ReplaceAll(m.Text, "\x00", "␀"), "\uFFFD") // PostgreSQL stores neither
	w.State.Last++
	e := Entry{Message: m, Seq: w.State.Last, At: now}
	handle := handlePrefix + strconv.FormatInt(e.Seq, 10)
	switch chars := utf8.RuneCountInString(m.Text); {
	case len(m.Images) > 0:
		e.Stub = fmt.Sprintf("[image set aside; read %s to see it]", handle)
	case m.Role == llm.ToolResult && chars > bulkyChars:
		e.Stub = fmt.Sprintf("[%d characters set aside; read %s for them]", chars, handle)
	}
	w.Entries = append(w.Entries, e)
}

// ParseHandle returns the entry that a stub's handle names.
func ParseHandle(handle string) (seq int64, ok bool) {
	number, found := strings.CutPrefix(handle, handlePrefix)
	seq, err := strconv.ParseInt(number, 10, 64)
	return seq, found && err == nil
}
