package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
)

// pairingCommands are `chela pairing`.
type pairingCommands struct{ *invocation }

func (a pairingCommands) command() *cobra.Command {
	return group("pairing", "Let people talk to the assistant", a.listCommand(), a.approveCommand())
}

func (a pairingCommands) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [CHANNEL]",
		Short: "List the requests that wait for approval",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.action(func(_ context.Context, rt *agent.Runtime, args []string) error {
			if err := checkChannel(rt, args); err != nil {
				return err
			}
			requests, err := route.Pending(rt.Config, strings.ToLower(strings.Join(args, "")), rt.Now())
			if err != nil {
				return err
			}
			return a.result(struct {
				Requests []route.Request `json:"requests"`
			}{requests}, requestsText(requests))
		}),
	}
}

func (a pairingCommands) approveCommand() *cobra.Command {
	var owner bool
	cmd := &cobra.Command{
		Use:   "approve CHANNEL CODE",
		Short: "Let in the sender who was given a code",
		Args:  cobra.ExactArgs(2),
		RunE: a.action(func(_ context.Context, rt *agent.Runtime, args []string) error {
			if err := checkChannel(rt, args); err != nil {
				return err
			}
			paired, err := route.Approve(rt.Config, strings.ToLower(args[0]), args[1], owner, rt.Now())
			if err != nil {
				return err
			}
			role := "as a guest: no memory, commands or file changes. If that is you, run this again with --owner."
			if paired.Owner {
				role = "as an owner."
			}
			return a.result(paired, fmt.Sprintf("Paired with %s on %s, %s\n", paired.ID, paired.Channel, role))
		}),
	}
	cmd.Flags().BoolVar(&owner, "owner", false, "make the sender an owner, who can read your notes and run commands")
	return cmd
}

// checkChannel checks that the first argument, if there is one, names a chat service. The config may add some.
func checkChannel(rt *agent.Runtime, args []string) error {
	services := channel.ServicesOf(rt.Config)
	if len(args) > 0 && !services.Has(strings.ToLower(args[0])) {
		return fmt.Errorf("there is no channel %.40q; expected one of %s", args[0], strings.Join(services.Names(), ", "))
	}
	return nil
}

// requestsText quotes the names, which strangers chose.
func requestsText(requests []route.Request) string {
	if len(requests) == 0 {
		return "No request is waiting.\n"
	}
	var text strings.Builder
	for _, r := range requests {
		fmt.Fprintf(&text, "%-8s  %s  id %s, name %.60q, username %.60q, to account %s\n",
			r.Channel, r.Code, r.ID, r.Name, r.Username, r.Account)
	}
	return text.String()
}
