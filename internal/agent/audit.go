package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/mcp"
	"github.com/chela-agent/chela/llm"
)

// auditChars bounds an event's texts; the transcript has a call whole.
const auditChars = 2000

// callTool runs a call. It returns the answer, with secrets masked, and the record of it.
func (t *turn) callTool(ctx context.Context, box *tool.Box, call llm.ToolCall, room int) (llm.Message, store.AuditEvent) {
	call = tool.Unwrap(call)
	event := t.auditEvent(call.Name, call.Arguments, store.Done, "")
	result, err := box.Call(t.files.share(ctx), call, room)
	if t.files.journal.TakeDropped() > 0 {
		t.warn(t.FileHistory().reportDropped(ctx)...)
		result.Text += "\n[" + CopiesDropped + "]"
	}
	answer := llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: t.Mask(result.Text), Images: result.Images}
	if result.Pending {
		event.Outcome = store.Pending
	}
	if result.Fault != "" {
		event.Outcome, event.Detail = store.Failed, result.Fault
	}
	if err == nil {
		if result.Warning != "" {
			t.warn(result.Warning)
		}
		return answer, event
	}
	answer.Text, answer.Images, answer.Failed = t.Mask("Error: "+err.Error()), nil, true
	event.Outcome, event.Detail = store.Failed, t.forAudit(err.Error())
	if _, refused := errors.AsType[policy.Refusal](err); refused {
		event.Outcome = store.Refused
	}
	if broken, ok := errors.AsType[*mcp.Error](err); ok { // only the owner can mend it
		t.warn(t.Mask(broken.Error()))
	}
	return answer, event
}

// recordApproval stores why a command may run, before it does.
func (t *turn) recordApproval(ctx context.Context, outcome approval.Outcome) error {
	if outcome.Warning != nil {
		t.warn(outcome.Warning.Error())
	}
	return t.Store.Commit(ctx, t.Conversation, t.auditEvent("exec", outcome.Script, store.Approved, string(outcome.By)+": "+outcome.Reason))
}

func (s *Session) auditEvent(tool, input string, outcome store.Outcome, detail string) store.AuditEvent {
	return store.AuditEvent{
		At: s.Now(), Key: s.Conversation.Key, Sender: s.Audience.Sender,
		Tool: s.forAudit(tool), Input: s.forAudit(input), Outcome: outcome, Detail: s.forAudit(detail),
	}
}

func (s *Session) forAudit(text string) string { return fmt.Sprintf("%.*s", auditChars, s.Mask(text)) }
