package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/internal/tool/mcp"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

func mcpCommand(a *invocation) *cobra.Command {
	return group("mcp", "Sign in to an MCP server, or out of it", mcpLoginCommand(a), mcpLogoutCommand(a))
}

func mcpLoginCommand(a *invocation) *cobra.Command {
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "login SERVER",
		Short: `Sign in to a server that has auth: "oauth"`,
		Args:  cobra.ExactArgs(1),
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, args []string) error {
			servers := mcp.Load(rt.Config, rt.Version)
			defer servers.Close()
			server, err := servers.Find(args[0])
			if err != nil {
				return err
			}
			signIn, err := server.BeginSignIn(ctx)
			if err != nil {
				return err
			}
			defer signIn.Close()
			prompt := signInPrompt{a.console, noBrowser || !terminal.Is(os.Stdin)} // A command that a turn runs opens none.
			if err := prompt.await(ctx, rt.Config, "Sign in to "+args[0], signIn.Attempt, signIn.Finish); err != nil {
				return err
			}
			tools, err := server.Tools(ctx)
			if err != nil {
				return fmt.Errorf("the sign-in is stored, but the server's tools could not be listed: %w", err)
			}
			return a.result(struct {
				Tools int `json:"tools"`
			}{len(tools)}, fmt.Sprintf("Signed in to %s. Tools: %d.\n", args[0], len(tools)))
		}),
	}
	addNoBrowserFlag(cmd, &noBrowser)
	return cmd
}

func mcpLogoutCommand(a *invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "logout SERVER",
		Short: "End a server's sign-in, and delete its tokens",
		Args:  cobra.ExactArgs(1),
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, args []string) error {
			unrevoked, err := mcp.SignOut(ctx, rt.Config, args[0])
			text := fmt.Sprintf("Signed out of %s.\n", args[0])
			switch {
			case errors.Is(err, oauth.ErrSignedOut):
				text = fmt.Sprintf("Nobody was signed in to %s.\n", args[0])
			case err != nil:
				return err
			case unrevoked != nil:
				a.warn(fmt.Sprintf("the tokens are deleted, but may not be revoked (%v); disconnect chela in the service's settings", unrevoked))
			}
			return a.result(logoutResult{err == nil && unrevoked == nil}, text)
		}),
	}
}
