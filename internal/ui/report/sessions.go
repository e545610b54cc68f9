package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

const minuteLayout = "2006-01-02 15:04"

// Sessions lists sessions.
type Sessions struct {
	Sessions []store.Session `json:"sessions"`
}

// Text gives each session a line.
func (s Sessions) Text() string {
	if len(s.Sessions) == 0 {
		return "There is no conversation yet.\n"
	}
	t := newTable("<<<><", "Key", "Session id", "Audience", "Messages", "Updated")
	for _, session := range s.Sessions {
		updated := ""
		if !session.Updated.IsZero() {
			updated = session.Updated.Format(minuteLayout)
		}
		t.row(escaped(session.Key), escaped(session.SessionID), audienceOf(session), number(int(session.Messages)), updated)
	}
	return t.String()
}

func audienceOf(s store.Session) string {
	if s.Shared {
		return "shared"
	}
	return "private"
}

// TranscriptTitle heads a session's messages.
func TranscriptTitle(s store.Session) string {
	return fmt.Sprintf("# %s\n\nSession %s, %s, %s messages.\n", escaped(s.Key), escaped(s.SessionID), audienceOf(s), number(int(s.Messages)))
}

// A Message is an entry of a transcript, without the model's thinking.
type Message struct {
	// Seq starts again at 1 after each /new.
	Seq    int64          `json:"seq"`
	At     time.Time      `json:"at"`
	Role   llm.Role       `json:"role"`
	Sender string         `json:"sender,omitempty"`
	Tag    string         `json:"tag,omitempty"` // of a message in the user's role that no user wrote
	Text   string         `json:"text"`
	Images []llm.Image    `json:"images,omitempty"`
	Calls  []llm.ToolCall `json:"calls,omitempty"`
	CallID string         `json:"callId,omitempty"`
	Failed bool           `json:"failed,omitempty"`
}

// NewMessage gives an entry's time in a zone.
func NewMessage(e window.Entry, zone *time.Location) Message {
	return Message{e.Seq, e.At.In(zone), e.Role, e.Sender(), e.Tag, e.Text, e.Images, e.Calls, e.CallID, e.Failed}
}

// Markdown quotes the text, so that it cannot pose as another message. If brief is set,
// tool calls and results are cut to a line.
func (m Message) Markdown(brief bool) string {
	var out strings.Builder
	quote := func(text string, long bool) {
		line := fmt.Sprintf("%.100s", whitespace.Collapse(text))
		if brief && long && line != strings.TrimSpace(text) {
			text = line + " […]"
		}
		out.WriteString("\n")
		for line := range strings.Lines(strings.TrimSpace(text)) {
			out.WriteString(strings.TrimRight("> "+line, " \r\n") + "\n")
		}
	}
	fmt.Fprintf(&out, "\n## %s, %s\n", m.author(), m.At.Format(minuteLayout))
	if m.Text != "" {
		quote(m.Text, m.Role == llm.ToolResult)
	}
	for _, image := range m.Images {
		fmt.Fprintf(&out, "\nAn image: %s, %s bytes.\n", escaped(image.MediaType), number(len(image.Data)))
	}
	for _, call := range m.Calls {
		fmt.Fprintf(&out, "\nCalls %s:\n", escaped(call.Name))
		quote(call.Arguments, true)
	}
	return out.String()
}

func (m Message) author() string {
	switch {
	case m.Tag != "":
		return "Runtime (" + m.Tag + ")"
	case m.Sender != "":
		return "User " + escaped(m.Sender)
	case m.Role == llm.User:
		return "User"
	case m.Role == llm.Assistant:
		return "Assistant"
	case m.Failed:
		return "Tool error"
	}
	return "Tool result"
}
