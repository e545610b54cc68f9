package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/setup/openclaw"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

func importCommand(a *invocation) *cobra.Command {
	var from string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "openclaw",
		Short: "Bring over OpenClaw's conversations, cron jobs, pairings and approvals",
		Long: "Bring over OpenClaw's conversations, cron jobs, pairings and approvals.\n\n" +
			"Its config, workspace, skills and hooks need no import. Nothing of OpenClaw's is changed,\nand a repeat adds only what is new.",
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
			dir, err := filepath.Abs(cmp.Or(from, rt.Config.Source.OpenClawDir(a.profile)))
			if err != nil {
				return err
			}
			bar := &progressBar{console: a.console, hidden: terminal.LookOf(os.Stderr).Width == 0}
			r, err := openclaw.Import(ctx, openclaw.Options{
				Dir: dir, Config: rt.Config, Store: rt.Store, Now: rt.Now(), DryRun: dryRun, Progress: bar.show,
			})
			bar.clear()
			if err != nil {
				return err
			}
			if !dryRun { // Finding a job's skills unpacks the bundled ones into the state folder.
				noteJobNeeds(ctx, rt, r.Items, a.warn)
			}
			if err := a.result(r, r.Text()); err != nil {
				return err
			}
			if failed := r.Count("", openclaw.Failed); failed > 0 {
				return fmt.Errorf("%d of %d could not be imported; once the cause is mended, a repeat takes up the rest", failed, len(r.Items))
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&from, "from", "", "OpenClaw's state folder (default: where OpenClaw keeps it)")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would happen, and store nothing")
	return group("import", "Bring over what another assistant kept", cmd)
}

// A progressBar rewrites one line of standard error.
type progressBar struct {
	console
	hidden bool
	drawn  time.Time
}

const clearLine = "\r\x1b[K"

func (p *progressBar) show(agent string, done, total int) {
	const width, pause = 20, 100 * time.Millisecond
	if p.hidden || time.Since(p.drawn) < pause {
		return
	}
	p.drawn = time.Now()
	filled := strings.Repeat("#", width*done/total)
	_, _ = fmt.Fprintf(p.err, "%s[%-*s] %d of %d conversations of %.20s", clearLine, width, filled, done, total, terminal.Printable(agent))
}

func (p *progressBar) clear() {
	if !p.drawn.IsZero() {
		_, _ = fmt.Fprint(p.err, clearLine)
	}
}
