package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/report"
)

// guardCommands are `chela policy` and `chela audit`.
type guardCommands struct{ *invocation }

func (a guardCommands) policyCommand() *cobra.Command {
	var command string
	explain := &cobra.Command{
		Use:   "explain",
		Short: "Say what a sender in a chat may do, and which setting decided",
		Example: `  chela policy explain --session-key agent:main:telegram:group:123 --sender 456
  chela policy explain --command "git status | head"`,
		Args: cobra.NoArgs,
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			explained, err := report.Explain(ctx, s, command)
			if err != nil {
				return err
			}
			return a.result(explained, explained.Text())
		}),
	}
	explain.Flags().StringVar(&command, "command", "", "also say what would become of this shell command, without running it")
	return group("policy", "Look into who may do what", a.senderFlag(a.sessionFlags(explain)))
}

func (a guardCommands) auditCommand() *cobra.Command {
	var filter store.AuditFilter
	var refused bool
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show the latest tool calls, approvals and refusals",
		Args:  cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if filter.Limit < 1 {
				return errors.New("--limit is at least 1")
			}
			return nil
		},
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			if a.address.Key != "" || a.address.SessionID != "" {
				filter.Key = s.Conversation.Key
			} else if a.address.Agent != "" {
				filter.KeyPrefix = policy.KeyPrefix(s.Agent.ID)
			}
			if refused {
				filter.Outcome = store.Refused
			}
			events, err := s.Runtime.Store.Audit().Events(ctx, filter)
			if err != nil {
				return err
			}
			audit := report.NewAudit(events, s.Agent.Zone)
			return a.result(audit, audit.Text())
		}),
	}
	cmd.Flags().IntVar(&filter.Limit, "limit", 50, "the most events to show")
	cmd.Flags().BoolVar(&refused, "refused", false, "show only refusals")
	return a.sessionFlags(cmd)
}
