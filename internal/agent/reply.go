package agent

import (
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A Reply is the outcome of a turn, as far as it got.
type Reply struct {
	Outputs []Output
	Model   llm.Model
	Usage   llm.Usage
	Calls   []store.Call // to the model, those of sub-agents included
	// Renewals kept the cache warm in the pause before the turn. They are no part of Usage or Calls.
	Renewals []store.Call `json:",omitempty"`
	// Quiet says that the last message had NO_REPLY or HEARTBEAT_OK at an edge.
	Quiet bool
	// Stop is why the last message ended, if the turn did not fail.
	Stop llm.Stop
	// Refusal is the reason that the provider gave for [llm.Refused], if any.
	Refusal string `json:",omitempty"`
	// Empty says that the turn ended with nothing for its reader, and that the model did not mean to be silent.
	Empty bool
	// Damage says what the turn lacked of its conversation, as that could not be read, or is "".
	Damage string `json:"-"`
	// Tools records the turn's own tool calls.
	Tools []store.AuditEvent `json:"-"`
	// Outside is the mark for the reply of a run that no person began, if it had read outsiders' text.
	Outside *window.Outside `json:"-"`
	// Notices are stored for the owner, and may be shown with the reply instead.
	Notices []store.Notice `json:"-"`
	// FileFaults has, for each injected file, why the model did not get all of it, or "".
	FileFaults map[string]string `json:"-"`
}

// An Output is one of the model's messages, as its reader is to get it.
type Output struct {
	Text    string
	ReplyTo string // the id of a message in the chat, or "current"
	Files   []tool.Attachment
	Paths   []string // of the Files, on the host
}

// Text joins the outputs.
func (r Reply) Text() string {
	var texts []string
	for _, output := range r.Outputs {
		if output.Text != "" {
			texts = append(texts, output.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// DescribeRefusal tells the owner of a turn that ended in [llm.Refused].
func (r Reply) DescribeRefusal() string {
	reason := ""
	if r.Refusal != "" {
		reason = fmt.Sprintf(" (%.300q)", r.Refusal)
	}
	return "the model's provider refused to answer" + reason + "; that turn will not be sent again, so the conversation can go on"
}

// LastOutput returns the message with which a turn ended, without what the model said while it worked.
func (s *Session) LastOutput(r Reply) Output {
	entries := s.Conversation.Window.Entries
	if len(r.Outputs) == 0 || len(entries) == 0 {
		return Output{}
	}
	last := entries[len(entries)-1]
	parsed := reply.Parse(last.Text)
	if last.Role != llm.Assistant || parsed.Text == "" && len(parsed.Media) == 0 {
		return Output{}
	}
	return r.Outputs[len(r.Outputs)-1]
}
