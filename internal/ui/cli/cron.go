package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronflags"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/ui/report"
)

// cronCommands are `chela cron`.
type cronCommands struct{ *invocation }

func (a cronCommands) command() *cobra.Command {
	return group("cron", "Schedule reminders and tasks",
		a.listCommand(), a.addCommand(), a.editCommand(), a.removeCommand(),
		a.switchCommand("enable ID", "Let a job run again", true),
		a.switchCommand("disable ID", "Keep a job, but stop running it", false),
		a.runCommand(), a.runsCommand(), a.statusCommand())
}

func (a cronCommands) withJobs(work func(context.Context, schedule.Jobs, []string) error) func(*cobra.Command, []string) error {
	return a.view(func(ctx context.Context, s *agent.Session, args []string) error {
		return work(ctx, schedule.AllJobs(s), args)
	})
}

func (a cronCommands) showJob(ctx context.Context, jobs schedule.Jobs, job cron.Job, err error) error {
	if err != nil {
		return err
	}
	if obstacle := jobs.CheckRunnable(ctx); obstacle != nil && job.Enabled {
		a.warn(obstacle.Error())
	}
	return a.result(job, job.Line(jobs.Zone())+"\n")
}

func (a cronCommands) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the jobs, the soonest first", Args: cobra.NoArgs}
	all := cmd.Flags().Bool("all", false, "disabled ones too")
	cmd.RunE = a.withJobs(func(ctx context.Context, jobs schedule.Jobs, _ []string) error {
		list, err := jobs.List(ctx)
		if err != nil {
			return err
		}
		if a.address.Agent != "" {
			list = slices.DeleteFunc(list, func(job cron.Job) bool { return !jobs.Owns(job) })
		}
		r := report.NewJobs(list, *all)
		return a.result(r, r.Text(jobs.Zone()))
	})
	return cmd
}

func (a cronCommands) addCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add", Aliases: []string{"create"}, Short: "Add a job", Args: cobra.NoArgs,
		Example: "  chela cron add --at 20m --system-event 'Remind me to stretch.'\n" +
			"  chela cron add --cron '0 7 * * 1-5' --message 'Sum up my day ahead.'",
	}
	patch := cronflags.ForAdd(cmd, a.wiring.Services)
	cmd.RunE = a.withJobs(func(ctx context.Context, jobs schedule.Jobs, _ []string) error {
		job, err := jobs.Add(ctx, *patch)
		return a.showJob(ctx, jobs, job, err)
	})
	return cmd
}

func (a cronCommands) editCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "edit ID", Short: "Change what the flags name in a job", Args: cobra.ExactArgs(1)}
	patch := cronflags.ForEdit(cmd, a.wiring.Services)
	cmd.RunE = a.withJobs(func(ctx context.Context, jobs schedule.Jobs, args []string) error {
		before, err := jobs.Find(ctx, args[0])
		if err != nil {
			return err
		}
		if a.address.Agent != "" && !jobs.Owns(before) {
			return errors.New("the job is another agent's, and cannot be moved; add it anew")
		}
		job, err := jobs.Edit(ctx, args[0], *patch)
		if err == nil && job.SameAs(before) {
			a.warn("nothing changed, as the flags ask for nothing new")
		}
		return a.showJob(ctx, jobs, job, err)
	})
	return cmd
}

func (a cronCommands) switchCommand(use, short string, on bool) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: a.withJobs(func(ctx context.Context, jobs schedule.Jobs, args []string) error {
			job, err := jobs.Edit(ctx, args[0], cron.Patch{Enabled: &on})
			return a.showJob(ctx, jobs, job, err)
		}),
	}
}

func (a cronCommands) removeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm ID", Aliases: []string{"remove", "delete"}, Short: "Remove a job", Args: cobra.ExactArgs(1),
		RunE: a.withJobs(func(ctx context.Context, jobs schedule.Jobs, args []string) error {
			if err := jobs.Remove(ctx, args[0]); err != nil {
				return err
			}
			return a.result(struct {
				Removed bool `json:"removed"`
			}{true}, "Removed "+args[0]+".\n")
		}),
	}
}

func (a cronCommands) runCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "run ID", Short: "Have the gateway run a job now", Args: cobra.ExactArgs(1)}
	onlyDue := cmd.Flags().Bool("due", false, "only if its time has come")
	cmd.RunE = a.withJobs(func(ctx context.Context, jobs schedule.Jobs, args []string) error {
		job, err := jobs.Find(ctx, args[0])
		if err != nil {
			return err
		}
		if err := jobs.CheckRunnable(ctx); err != nil {
			return err
		}
		var result struct {
			Enqueued bool `json:"enqueued"`
		}
		result.Enqueued = !*onlyDue || job.Due(jobs.Now())
		if !result.Enqueued {
			return a.result(result, "It is not due.\n")
		}
		if err := jobs.Run(ctx, job.ID); err != nil {
			return err
		}
		return a.result(result, "Queued. `chela cron runs --id "+job.ID+"` shows how it went.\n")
	})
	return cmd
}

func (a cronCommands) runsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs [ID]", Short: "Show how the latest runs went", Args: cobra.MaximumNArgs(1)}
	id := cmd.Flags().String("id", "", "of this job (default: of all)")
	limit := cmd.Flags().Uint16("limit", 50, "at most so many")
	cmd.RunE = a.withJobs(func(ctx context.Context, jobs schedule.Jobs, args []string) error {
		runs, err := jobs.Runs(ctx, cmp.Or(strings.Join(args, ""), *id), int(*limit))
		if err != nil {
			return err
		}
		r := report.Runs{Entries: append([]cron.Run{}, runs...)}
		return a.result(r, r.Text(jobs.Zone()))
	})
	return cmd
}

func (a cronCommands) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Say whether jobs run, and when the next does", Args: cobra.NoArgs,
		RunE: a.withJobs(func(ctx context.Context, jobs schedule.Jobs, _ []string) error {
			list, err := jobs.List(ctx)
			if err != nil {
				return err
			}
			r := report.NewCronStatus(list, jobs.CheckRunnable(ctx))
			return a.result(r, r.Text(jobs.Zone()))
		}),
	}
}
