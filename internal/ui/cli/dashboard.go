package cli

import (
	"context"
	"errors"
	"fmt"
	"html"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/store"
)

// dashboardCommands are `chela dashboard`.
type dashboardCommands struct{ *invocation }

func (a dashboardCommands) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Open the web page, signed in",
		Long:  "Open the web page, signed in. If no gateway runs, this one does until you stop it.",
		Args:  cobra.NoArgs,
	}
	noOpen := cmd.Flags().Bool("no-open", false, "only print the link")
	where := listenFlags(cmd)
	cmd.RunE = a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
		if running, found := gateway.Find(rt); found {
			return a.offerPage(ctx, rt, running.URL, !*noOpen)
		}
		var offering sync.WaitGroup
		defer offering.Wait()
		return gatewayCommands(a).serve(ctx, rt, where(), slog.LevelInfo, func(url string) {
			offering.Go(func() {
				if err := a.offerPage(ctx, rt, url, !*noOpen); err != nil {
					a.warn(err.Error())
				} else {
					a.note("No gateway was running, so this is one. Ctrl-C stops it.")
				}
			})
		})
	})
	return cmd
}

func (a dashboardCommands) offerPage(ctx context.Context, rt *agent.Runtime, url string, open bool) error {
	client, err := httpapi.NewClient(rt.Config, gateway.Presence{URL: url})
	if err != nil {
		return err
	}
	link, err := client.SignInLink(ctx)
	if err != nil {
		return err
	}
	if open {
		if err := openPrivately(rt, link); err != nil {
			a.note("No browser was opened: %v", err)
		}
	}
	a.note("This link signs you in, once, within %.0f minutes:", httpapi.LinkLifetime.Minutes())
	return a.result(struct {
		URL string `json:"url"`
	}{link}, link+"\n")
}

// openPrivately hands the browser a file that leads to the link, since every
// user of a machine can read a program's arguments. No tool reaches its folder.
func openPrivately(rt *agent.Runtime, link string) error {
	path := filepath.Join(rt.Config.StateDir, store.LocksName, "dashboard.html")
	page := fmt.Appendf(nil, `<!doctype html><meta http-equiv="refresh" content="0;url=%s"><title>chela</title>`, html.EscapeString(link))
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, page, 0o600)); err != nil {
		return err
	}
	return process.Open(path, rt.Config.Env.ForChild())
}
