package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/ui/doctor"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

var errBroken = errors.New("something is broken")

// doctorCommands are `chela doctor`.
type doctorCommands struct{ *invocation }

func (a doctorCommands) command() *cobra.Command {
	var live bool
	check := a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
		r := a.diagnose(ctx, s)
		if live {
			r = liveCheck(a).run(ctx, s, r)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return a.printFindings(r)
	})
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is lost, broken, unsafe, cut, skipped, unsupported or costly",
		Long: "Find what is lost, broken, unsafe, cut, skipped, unsupported or costly, and give the fix for each.\n" +
			"It changes nothing. The exit status is 1 only if something is broken.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := check(cmd, args)
			if err != nil && !errors.Is(err, errBroken) && cmd.Context().Err() == nil {
				return a.printFindings(doctor.CannotStart(err))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&live, "live", false, "also call each model, for a cent or so, and send the owner a message on each chat account")
	return cmd
}

// diagnose examines the agent that --agent names, or else all.
func (a doctorCommands) diagnose(ctx context.Context, s *agent.Session) doctor.Report {
	check := doctor.CheckAll
	if a.address.Agent != "" {
		check = doctor.Check
	}
	return check(ctx, s, surroundings(s))
}

func surroundings(s *agent.Session) doctor.Surroundings {
	_, channels := gatewayStatus(s.Runtime)
	around := doctor.Surroundings{Channels: channels, GatewayFault: httpapi.Check(s.Runtime.Config, httpapi.Flags{})}
	if presence, running := gateway.Find(s.Runtime); running {
		around.GatewayRuns, around.GatewayProblem = true, presence.Problem
	}
	return around
}

func (a doctorCommands) printFindings(r doctor.Report) (err error) {
	if a.json {
		err = a.printJSON(r)
	} else {
		err = a.printRows(findingRows(r, terminal.LookOf(os.Stdout)))
	}
	if err == nil && !r.OK {
		return errBroken
	}
	return err
}

func findingRows(r doctor.Report, look terminal.Look) (rows []string) {
	if len(r.Findings) == 0 {
		return []string{look.Paint(terminal.Green, "All is well.")}
	}
	width := cmp.Or(min(look.Width, widestText), math.MaxInt32)
	styles := map[doctor.Kind]terminal.Style{doctor.Broken: terminal.Red, doctor.Unsafe: terminal.Red, doctor.Costly: terminal.Cyan}
	for _, f := range r.Findings {
		kind := look.Paint(cmp.Or(styles[f.Kind], terminal.Yellow), string(f.Kind)+":")
		rows = slices.Concat(rows,
			[]string{kind + " " + look.Paint(terminal.Bold, terminal.Printable(f.Title()))},
			terminal.Hang("  ", terminal.Printable(f.Problem), width),
			terminal.Hang("  "+look.Paint(terminal.Green, "Fix:")+" ", terminal.Printable(f.Fix), width),
			[]string{""})
	}
	switch {
	case !r.OK:
		return rows[:len(rows)-1]
	case r.Findings[0].Kind == doctor.Lost:
		return append(rows, "What is listed as lost does not work in chela. The rest does.")
	}
	return append(rows, "Nothing is broken.")
}
