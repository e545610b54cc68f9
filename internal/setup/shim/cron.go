package shim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronflags"
	"github.com/chela-agent/chela/internal/tool"
)

// cronArguments are the cron tool's.
type cronArguments struct {
	Action          string      `json:"action"`
	JobID           string      `json:"jobId,omitempty"`
	Job             *cron.Patch `json:"job,omitempty"`
	IncludeDisabled *bool       `json:"includeDisabled,omitempty"`
	Limit           int         `json:"limit,omitempty"`
}

// jobCommands are the subcommands of cron.
type jobCommands struct{ *invocation }

func cronCommand(in *invocation) *cobra.Command {
	j := jobCommands{in}
	cmd := group("cron", "Schedule reminders and tasks",
		j.add(), j.edit(), j.list(), j.start(), j.runs(), j.status(), j.remove(), j.get(),
		j.toggle("enable ID", "Let a job run again", true), j.toggle("disable ID", "Keep a job, but stop running it", false))
	cmd.Aliases = []string{"automations"}
	agentID := cmd.PersistentFlags().String("agent", "", "this run's agent, as no other's jobs are in reach")
	cmd.PersistentPreRunE = func(*cobra.Command, []string) error {
		if *agentID != "" && !strings.EqualFold(*agentID, in.run.Agent.ID) {
			return fmt.Errorf("a command reaches only the jobs of its own agent, %s", in.run.Agent.ID)
		}
		return nil
	}
	return cmd
}

func (j jobCommands) call(ctx context.Context, arguments cronArguments) (tool.Result, error) {
	if job := arguments.Job; job != nil && job.Payload.ToolsAllow != nil && len(job.Payload.ToolsAllow) == 0 {
		return tool.Result{}, errors.New("--tools is empty, so nothing was done; name at least one, such as read") // The tool would allow all.
	}
	return j.tools.call(ctx, "cron", arguments)
}

// show prints the job that a call is about.
func (j jobCommands) show(ctx context.Context, arguments cronArguments) error {
	result, err := j.call(ctx, arguments)
	if err != nil {
		return err
	}
	if j.json && result.Warning != "" {
		j.note("%s", result.Warning)
	}
	return j.print(result.Value, result.Text)
}

func (j jobCommands) add() *cobra.Command {
	cmd := &cobra.Command{Use: "add [SCHEDULE [MESSAGE]]", Aliases: []string{"create"}, Short: "Add a job", Args: takeAsFlags}
	patch := cronflags.ForAdd(cmd, j.services)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return j.show(cmd.Context(), cronArguments{Action: "add", Job: patch})
	}
	return cmd
}

// takeAsFlags sets the flags that the arguments of add stand for.
func takeAsFlags(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if len(args) > 2 {
		return errors.New("add takes a schedule and a message at most; put quotes round each")
	}
	args = slices.Clone(args)
	names := []string{"at", "message"}
	if interval, repeats := strings.CutPrefix(args[0], "every "); repeats {
		names[0], args[0] = "every", interval
	} else if _, err := timespan.Parse(args[0]); err != nil && len(strings.Fields(args[0])) >= 5 {
		names[0] = "cron"
	}
	for i, arg := range args {
		if cmd.Flags().Changed(names[i]) {
			return fmt.Errorf("--%s is given as an argument too", names[i])
		}
		if err := cmd.Flags().Set(names[i], arg); err != nil {
			return err
		}
	}
	return nil
}

func (j jobCommands) edit() *cobra.Command {
	cmd := &cobra.Command{Use: "edit ID", Aliases: []string{"update"}, Short: "Change what the flags name in a job", Args: cobra.ExactArgs(1)}
	patch := cronflags.ForEdit(cmd, j.services)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return j.show(cmd.Context(), cronArguments{Action: "update", JobID: args[0], Job: patch})
	}
	return cmd
}

func (j jobCommands) toggle(use, short string, on bool) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return j.show(cmd.Context(), cronArguments{Action: "update", JobID: args[0], Job: &cron.Patch{Enabled: &on}})
	}}
}

func (j jobCommands) get() *cobra.Command {
	return &cobra.Command{
		Use: "get ID", Aliases: []string{"show"}, Short: "Show a job", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return j.show(cmd.Context(), cronArguments{Action: "get", JobID: args[0]})
		},
	}
}

func (j jobCommands) remove() *cobra.Command {
	return &cobra.Command{
		Use: "rm ID", Aliases: []string{"remove", "delete"}, Short: "Remove a job", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return j.relay(cmd.Context(), "cron", cronArguments{Action: "remove", JobID: args[0]})
		},
	}
}

func (j jobCommands) list() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the jobs, the soonest first", Args: cobra.NoArgs}
	all := cmd.Flags().Bool("all", false, "disabled ones too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := j.call(cmd.Context(), cronArguments{Action: "list", IncludeDisabled: all})
		if err != nil {
			return err
		}
		jobs, _ := result.Value.([]cron.Job)
		return j.print(struct {
			Jobs []cron.Job `json:"jobs"`
		}{append([]cron.Job{}, jobs...)}, result.Text)
	}
	return cmd
}

func (j jobCommands) start() *cobra.Command {
	cmd := &cobra.Command{Use: "run ID", Short: "Have the gateway run a job now", Args: cobra.ExactArgs(1)}
	onlyDue := cmd.Flags().Bool("due", false, "only if its time has come")
	cmd.Flags().Bool("force", false, "whether or not it has, which is the default")
	cmd.MarkFlagsMutuallyExclusive("due", "force")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *onlyDue {
			found, err := j.call(cmd.Context(), cronArguments{Action: "get", JobID: args[0]})
			if err != nil {
				return err
			}
			if job, _ := found.Value.(cron.Job); !job.Due(j.run.Now()) {
				return j.print(done{true, "It is not due."}, "It is not due.")
			}
		}
		return j.relay(cmd.Context(), "cron", cronArguments{Action: "run", JobID: args[0]})
	}
	return cmd
}

func (j jobCommands) runs() *cobra.Command {
	cmd := &cobra.Command{Use: "runs ID", Short: "Show how a job's latest runs went", Args: cobra.MaximumNArgs(1)}
	id := cmd.Flags().String("id", "", "the job, in place of the argument")
	limit := cmd.Flags().Int("limit", 50, "at most so many")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job := cmp.Or(strings.Join(args, ""), *id)
		if job == "" {
			return errors.New("the job's id is missing; `openclaw cron list` shows each job's")
		}
		result, err := j.call(cmd.Context(), cronArguments{Action: "runs", JobID: job, Limit: *limit})
		if err != nil {
			return err
		}
		runs, _ := result.Value.([]cron.Run)
		return j.print(struct {
			Entries []cron.Run `json:"entries"`
		}{append([]cron.Run{}, runs...)}, result.Text)
	}
	return cmd
}

func (j jobCommands) status() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Say whether jobs run, and when the next does", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := j.call(cmd.Context(), cronArguments{Action: "status"})
		if err != nil {
			return err
		}
		jobs, _ := result.Value.([]cron.Job)
		status := struct {
			Enabled      bool  `json:"enabled"`
			Jobs         int   `json:"jobs"`
			NextWakeAtMs int64 `json:"nextWakeAtMs,omitempty"`
		}{Enabled: true, Jobs: len(jobs)}
		if len(jobs) > 0 {
			status.NextWakeAtMs = jobs[0].State.NextRunAtMs
		}
		return j.print(status, describeGateway(j.Gateway())+"\n"+result.Text)
	}
	return cmd
}

// eventCommand is the command by which a long script tells the conversation that it is done. Here that is a reminder which is due at once.
func eventCommand(in *invocation, name string) *cobra.Command {
	event := &cobra.Command{Use: name, Short: "Have this conversation told something now", Args: cobra.NoArgs}
	patch := cron.Patch{Schedule: cron.Schedule{At: "1s"}}
	event.Flags().StringVar(&patch.Payload.Text, "text", "", "what to tell it")
	mode := event.Flags().String("mode", "now", "now or next-heartbeat, which is taken as now")
	event.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case patch.Payload.Text == "":
			return errors.New("--text is missing")
		case *mode != "now" && *mode != "next-heartbeat":
			return errors.New("--mode must be now or next-heartbeat")
		case in.run.Isolated:
			return errors.New("a heartbeat or an isolated job has no conversation to tell; print the text, or use `openclaw message send`")
		}
		return in.relay(cmd.Context(), "cron", cronArguments{Action: "add", Job: &patch})
	}
	return event
}
