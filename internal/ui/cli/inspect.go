package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/ui/advice"
	"github.com/chela-agent/chela/internal/ui/doctor"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/internal/ui/terminal"
	"github.com/chela-agent/chela/prompt"
)

// inspectCommands are `chela prompt`, `chela context` and `chela status`.
type inspectCommands struct{ *invocation }

func (a inspectCommands) promptCommand() *cobra.Command {
	var mode string
	cmd := &cobra.Command{
		Use:   "prompt",
		Short: "Print the system prompt, exactly as the next turn would send it",
		Args:  cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if !slices.Contains([]prompt.Mode{"", prompt.Full, prompt.Minimal, prompt.None}, prompt.Mode(mode)) {
				return fmt.Errorf("--mode is full, minimal or none, not %q", mode)
			}
			return nil
		},
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			preview, err := s.Preview(ctx, prompt.Mode(mode))
			if err != nil {
				return err
			}
			a.printCaveats(s, preview.Starter, preview.Warnings)
			if text := report.NewHookRuns(preview).Text(); text != "" {
				a.note("%s", strings.TrimSuffix(text, "\n"))
			}
			return a.printPrompt(preview)
		}),
	}
	cmd.Flags().StringVar(&mode, "mode", "", "full, minimal (what a sub-agent gets) or none")
	return a.sessionFlags(cmd)
}

func (a inspectCommands) printPrompt(p agent.Preview) error {
	if a.json {
		return a.printJSON(struct {
			Text     string           `json:"text"`
			Sections []prompt.Section `json:"sections"`
			Notices  []string         `json:"notices"`
		}{p.Request.System, p.Sections, append([]string{}, p.Notices...)})
	}
	for _, notice := range p.Notices {
		a.note("The cache is warm, so this goes with a message instead:\n%s\n", notice)
	}
	if terminal.Is(os.Stdout) {
		return a.print(p.Request.System + "\n")
	}
	_, err := io.WriteString(a.out, p.Request.System) // A pipe gets the prompt byte for byte.
	return err
}

func (a inspectCommands) contextCommand() *cobra.Command {
	return a.sessionFlags(&cobra.Command{
		Use:   "context [list|detail|why|advise]",
		Short: "Show what the next request holds, and what recent turns cost",
		Long: `Show what the next request holds, and what recent turns cost.

  list     the size of each part and file, and what was cut (the default)
  detail   each section, skill and tool schema too
  why      cached against fresh tokens for recent turns, and the cause of each miss
  advise   what the workspace wastes or gets wrong, and what mending that would save a month`,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: append(slices.Clone(report.Views), advice.View),
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			if slices.Contains(args, advice.View) {
				found, err := advice.New(ctx, s)
				if err != nil {
					return err
				}
				return a.result(found, found.Text())
			}
			measured, err := report.NewContext(ctx, s)
			if err != nil {
				return err
			}
			a.printCaveats(s, measured.Report.Starter, measured.Warnings)
			return a.result(measured, measured.WithBars(terminal.LookOf(os.Stdout).Width).Text(append(args, "list")[0]))
		}),
	})
}

// printCaveats says what a reader should know before trusting a preview.
func (a *invocation) printCaveats(s *agent.Session, starter bool, warnings []string) {
	if starter {
		a.note("There is no workspace at %s, so this shows the built-in starter workspace; `chela setup` writes it there.", s.Agent.Workspace)
	}
	a.warn(warnings...)
}

func (a inspectCommands) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the model, workspace, gateway and channels, and what is broken",
		Args:  cobra.NoArgs,
		RunE:  a.view(a.showStatus),
	}
}

func (a inspectCommands) showStatus(ctx context.Context, s *agent.Session, _ []string) error {
	a.warn(s.Agent.Warnings...)
	around := surroundings(s)
	around.Quick = true
	health := doctor.Check(ctx, s, around).Gravest()
	if err := ctx.Err(); err != nil {
		return err
	}
	running, channels := gatewayStatus(s.Runtime)
	status := report.NewStatus(ctx, s, running, channels)
	if a.json {
		return a.printJSON(struct {
			report.Status
			doctor.Report
		}{status, health})
	}
	if err := a.print(status.Text()); err != nil || len(health.Findings) == 0 {
		return err
	}
	return a.printRows(append([]string{""}, findingRows(health, terminal.LookOf(os.Stdout))...))
}
