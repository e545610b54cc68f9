package shim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

const (
	// resultTokens is ample, as a result goes to a program. The exec tool cuts what the model is shown of it.
	resultTokens = 1 << 18
	auditChars   = 2000
)

// A toolCaller calls a run's tools for one command line.
type toolCaller struct {
	run *tool.Run
	// outside says that a result held outsiders' text.
	outside bool
}

// call runs a tool, and records that in the audit log.
func (c *toolCaller) call(ctx context.Context, name string, arguments any) (tool.Result, error) {
	input, err := json.Marshal(arguments)
	if err != nil {
		return tool.Result{}, err
	}
	var result tool.Result
	err = c.check(name)
	if err == nil {
		result, err = c.run.Tools.Call(ctx, llm.ToolCall{Name: name, Arguments: string(input)}, resultTokens)
	}
	if result.Outside != "" {
		c.outside = true
		c.run.Env.Exposure.Arrive(c.run.Mask(result.Outside))
	}
	if result.Warning != "" && err == nil {
		c.run.Env.Warn(result.Warning)
	}
	c.audit(ctx, name, string(input), result, err)
	return result, err
}

// check says why the run may not use a tool, in words that need no knowledge of tools' names.
func (c *toolCaller) check(name string) error {
	if decision := c.run.Policy.Permits(name); !decision.Allowed {
		return policy.Refusal(fmt.Sprintf("that takes the %s tool, which is refused to this run (%s)", name, decision.Reason))
	}
	switch {
	case c.run.Tools.Has(name):
		return nil
	case name == "message":
		return errors.New("no gateway is running on a chat service, so nothing was sent; the user can start one with `chela gateway`")
	case name == "cron" && c.run.Isolated:
		return policy.Refusal("a heartbeat or an isolated job cannot see or schedule jobs")
	case name == "cron":
		return policy.Refusal("jobs are switched off (cron.enabled)")
	}
	return policy.Refusal("that takes the " + name + " tool, which this run does not have")
}

func (c *toolCaller) audit(ctx context.Context, name, input string, result tool.Result, err error) {
	run := c.run
	event := store.AuditEvent{
		At: run.Now(), Key: run.Conversation.Key, Sender: run.Policy.Sender, Tool: name,
		Input: fmt.Sprintf("%.*s", auditChars, run.Mask(input)), Outcome: store.Done, Detail: "by openclaw in a command",
	}
	if result.Pending {
		event.Outcome = store.Pending
	}
	if err != nil {
		event.Outcome = store.Failed
		event.Detail += fmt.Sprintf(": %.*s", auditChars, run.Mask(err.Error()))
	}
	if _, refused := errors.AsType[policy.Refusal](err); refused {
		event.Outcome = store.Refused
	}
	if err := run.Store.Apply(context.WithoutCancel(ctx), store.AddAuditEvent(run.Conversation.SessionID, event)); err != nil {
		run.Env.Warn("a command's use of the " + name + " tool is missing from the audit log: " + err.Error())
	}
}
