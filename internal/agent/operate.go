package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/setup/update"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// operatorTools has none for a heartbeat, in which no user can have asked for a change.
func (s *Session) operatorTools() []tool.Tool {
	if s.apart.beat {
		return nil
	}
	return []tool.Tool{tool.Gateway(s.Config.Host(), operator{s})}
}

// An operator works the gateway tool in one turn.
type operator struct {
	*Session
}

func (o operator) Approve(ctx context.Context, changes []string) error {
	return o.approve(ctx, "`chela config set`", approval.Request{
		Question: "Change chela's config?", Script: o.Mask(strings.Join(changes, "\n")),
		Reason: "it may loosen a guard, run a program or redirect a key",
	})
}

// approveCode keeps a restart or an update from running what a model wrote.
// path is chela's binary or its checkout, as what says, or "".
func (o operator) approveCode(ctx context.Context, command, what, path string) error {
	holdsIt := func(workspace string) bool {
		relative, err := filepath.Rel(fileaccess.RealPath(workspace), fileaccess.RealPath(path))
		return err == nil && filepath.IsLocal(relative)
	}
	if path == "" || !slices.ContainsFunc(append(o.Config.Workspaces(), o.Agent.Workspace), holdsIt) {
		return nil
	}
	return o.approve(ctx, command, approval.Request{
		Question: "Run chela from here?", Script: fileaccess.RealPath(path),
		Reason: "chela's " + what + " is in a workspace, where an assistant can change it",
	})
}

// approve returns nil if an owner agrees. command is how they can do it themselves.
func (o operator) approve(ctx context.Context, command string, request approval.Request) error {
	advice := "Nothing was changed; the user can do it with " + command + "."
	if o.Asker == nil {
		return policy.Refusal("this needs the owner's approval, as " + request.Reason + ", and there is nobody to ask. " + advice)
	}
	asking, cancel := context.WithTimeout(ctx, approval.Timeout)
	defer cancel()
	switch answer, err := o.Asker(asking, request); {
	case err != nil || asking.Err() != nil: // an answer that comes late does not count
		return policy.Refusal("the owner did not approve this in time. " + advice)
	case answer != approval.AllowOnce && answer != approval.AllowAlways:
		return policy.Refusal("the owner refused this. Do not try it another way; ask what they would like instead.")
	}
	return o.Store.Commit(ctx, o.Conversation, o.auditEvent("gateway", request.Script, store.Approved, string(approval.ByOnce)+": "+request.Reason))
}

func (o operator) Update(ctx context.Context) (string, error) {
	cfg, err := config.Load(o.Config.Host()) // this turn may have changed it
	if err != nil {
		return "", err
	}
	binary := update.Running(o.Self, o.Version)
	if err := o.approveCode(ctx, "`chela update`", "binary", binary.Path); err != nil {
		return "", err
	}
	if err := o.approveCode(ctx, "`chela update`", "source", binary.BuildsFrom(cfg)); err != nil {
		return "", err
	}
	result, err := binary.Update(ctx, cfg, func(string) {})
	if err != nil {
		return "", err
	}
	return result.Activate(ctx, cfg, o.asker())
}

func (o operator) Restart(ctx context.Context) (string, error) {
	commands := struct {
		Restart bool `key:"restart"`
	}{Restart: true}
	if err := o.Config.Section("commands", &commands); err != nil || !commands.Restart {
		return "", errors.Join(err, policy.Refusal("restart is refused (commands.restart is not true)"))
	}
	if err := o.approveCode(ctx, "`chela gateway restart`", "binary", o.Self); err != nil {
		return "", err
	}
	text, err := update.Ask(ctx, o.Config, update.Result{}, o.asker())
	if errors.Is(err, update.ErrNoGateway) {
		return "", fmt.Errorf("%w, and a change to the config needs no restart without one", err)
	}
	return text, err
}

func (o operator) asker() *update.Conversation {
	c := &update.Conversation{Key: o.Conversation.Key, SessionID: o.Conversation.SessionID}
	if o.Origin != nil {
		c.Chat = &o.Origin.Chat
	}
	return c
}

// Report adds a message of the runtime's to the conversation, as the assistant's, without a turn.
func (s *Session) Report(ctx context.Context, text string) error {
	if len(s.Conversation.Window.Entries) == 0 { // providers want the user to speak first
		return nil
	}
	s.Conversation.Window.Append(llm.Message{Role: llm.Assistant, Text: text}, s.now())
	return s.Save(ctx)
}
