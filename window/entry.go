package window

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// An Entry is a message in a conversation's append-only transcript. Its text is
// as its author wrote it; escaping happens on the way to the model.
//
// Up to [State.Rebuilt], Notice and Replay are never used again. Up to
// [State.Tidied], neither are Images, nor the Text of a tool result with a Stub.
//
// Its JSON form holds only what a database would not keep in columns. To save everything, marshal the [Window].
type Entry struct {
	llm.Message
	Seq    int64     `json:"-"` // from 1
	At     time.Time `json:"-"`
	Stub   string    `json:"-"`                // stands for a bulky tool result, or a user's images, once tidied
	Stamp  string    `json:"stamp,omitempty"`  // a user's message's local time, fixed once so that it never rewrites a prefix
	Notice string    `json:"notice,omitempty"` // from the runtime; goes with a user's message
	Tag    string    `json:"tag,omitempty"`    // encloses a message in the user's role that no user wrote
	// News is a notice of an event. A new head does not tell of that event, so News outlasts a rebuild.
	News string `json:"news,omitempty"`
	// Metadata is the caller's own. It is saved with the entry and never sent. chela
	// records here which files a tool showed or wrote, which explains the stored key.
	Metadata json.RawMessage `json:"files,omitempty"`
	// Skill is the path of the skill that a tool result holds.
	Skill string `json:"skill,omitempty"`
	// Steers says that a user's message was added to the turn under way, and began none. Its notice outlasts a rebuild.
	Steers bool `json:"steers,omitempty"`
	// Outside is set if others than the owner had a hand in the text. It is never sent.
	Outside *Outside `json:"outside,omitempty"`
}

// InstructionsTag is the [Entry.Tag] of what an app asks of all its turns. The latest such entry outlasts
// every fold, and a compaction unless it takes over a third of the room for messages.
const InstructionsTag = "instructions"

func (e Entry) byUser() bool { return e.Role == llm.User && e.Tag == "" }

// bulkyChars is the size above which a tool result is worth a stub.
const bulkyChars = 400

const handlePrefix = "chela:entry/"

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

// Append adds a message to the transcript. Give it the result of each of the model's
// tool calls, in the order of the calls. The entry may be changed until the next is added.
func (w *Window) Append(m llm.Message, now time.Time) *Entry {
	m.Text = strings.ToValidUTF8(strings.ReplaceAll(m.Text, "\x00", "␀"), "\uFFFD") // PostgreSQL stores neither.
	w.State.Last++
	e := Entry{Message: m, Seq: w.State.Last, At: now, Skill: transcript(w.Entries).skillRead(m)}
	handle := handlePrefix + strconv.FormatInt(e.Seq, 10)
	switch chars := utf8.RuneCountInString(m.Text); {
	case len(m.Images) > 0:
		e.Stub = fmt.Sprintf("[image set aside; read %s to see it]", handle)
	case m.Role == llm.ToolResult && chars > bulkyChars:
		e.Stub = textStub(e.Seq, m.Text)
	}
	w.Entries = append(w.Entries, e)
	return &w.Entries[len(w.Entries)-1]
}

func textStub(seq int64, text string) string {
	return fmt.Sprintf("[%d characters set aside; read %s%d for them]", utf8.RuneCountInString(text), handlePrefix, seq)
}

// parseHandle returns the entry that a stub's handle names.
func parseHandle(handle string) (seq int64, ok bool) {
	number, found := strings.CutPrefix(handle, handlePrefix)
	seq, err := strconv.ParseInt(number, 10, 64)
	return seq, found && err == nil
}
