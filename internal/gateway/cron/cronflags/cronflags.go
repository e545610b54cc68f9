// Package cronflags has OpenClaw's command-line flags for adding and editing a job.
package cronflags

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
)

// flags are those of one command.
type flags struct {
	cron.Patch
	every, wake, webhook, thread       string
	announce, silent                   bool
	clearTools                         bool
	enable, disable, keep, deleteAfter bool
}

// ForAdd gives a command the flags of a new job. The patch is complete once the command runs.
func ForAdd(cmd *cobra.Command, services channel.Services) *cron.Patch {
	j := define(cmd, services)
	cmd.Flags().BoolVar(&j.disable, "disabled", false, "do not run it yet")
	cmd.MarkFlagsOneRequired("at", "every", "cron")
	cmd.MarkFlagsOneRequired("system-event", "message")
	return &j.Patch
}

// ForEdit is [ForAdd] for a change to a job.
func ForEdit(cmd *cobra.Command, services channel.Services) *cron.Patch {
	j := define(cmd, services)
	cmd.Flags().BoolVar(&j.enable, "enable", false, "let it run again")
	cmd.Flags().BoolVar(&j.disable, "disable", false, "stop running it")
	cmd.MarkFlagsMutuallyExclusive("enable", "disable")
	return &j.Patch
}

func define(cmd *cobra.Command, services channel.Services) *flags {
	j, f := new(flags), cmd.Flags()
	f.SortFlags = false
	f.StringVar(&j.Name, "name", "", "what to call it (default: the start of its text)")
	f.StringVar(&j.Description, "description", "", "a note for yourself")
	f.StringVar(&j.Schedule.At, "at", "", "run once: at a time such as 2027-01-11T09:00, or after a wait such as 20m")
	f.StringVar(&j.every, "every", "", "run at an interval such as 90s, 6h or 1d")
	f.StringVar(&j.Schedule.Expr, "cron", "", "run by an expression of five fields, or six with seconds")
	f.StringVar(&j.Schedule.TZ, "tz", "", "the IANA zone of --cron or --at (default: yours)")
	f.StringVar(&j.Payload.Text, "system-event", "", "text for the main conversation, such as a reminder")
	f.StringVar(&j.Payload.Message, "message", "", "a task for an isolated run, which has no history")
	f.StringVar(&j.SessionTarget, "session", "", "main or isolated (default: as the text implies)")
	f.StringVar(&j.Payload.Model, "model", "", "a model or alias for its runs")
	f.StringVar(&j.Payload.Thinking, "thinking", "", "the thinking level of its runs")
	f.Int32Var(&j.Payload.TimeoutSeconds, "timeout-seconds", 0, "the time limit of a run")
	f.StringSliceVar(&j.Payload.ToolsAllow, "tools", nil, "hold an isolated run to these tools, such as read,exec")
	f.BoolVar(&j.clearTools, "clear-tools", false, "lift that limit")
	f.BoolVar(&j.announce, "announce", false, "send an isolated run's reply to a chat, which is the default")
	f.BoolVar(&j.silent, "no-deliver", false, "only record the reply")
	f.StringVar(&j.Delivery.Channel, "channel", "", services.String()+" (default: where you last wrote in private)")
	f.StringVar(&j.Delivery.To, "to", "", "a chat's id, user:ID or channel:ID")
	f.StringVar(&j.thread, "thread-id", "", "a thread or topic of the chat in --to")
	f.StringVar(&j.Delivery.AccountID, "account", "", "the channel's account")
	f.StringVar(&j.webhook, "webhook", "", "post the reply to this URL, and to no chat")
	f.BoolVar(&j.keep, "keep-after-run", false, "keep an --at job, disabled, once it has run")
	f.BoolVar(&j.deleteAfter, "delete-after-run", false, "remove it then, which is the default")

	j.defineHidden(cmd)
	defineCommandFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("at", "every", "cron")
	cmd.MarkFlagsMutuallyExclusive("every", "tz")
	cmd.MarkFlagsMutuallyExclusive("system-event", "message")
	cmd.MarkFlagsMutuallyExclusive("announce", "no-deliver", "webhook")
	cmd.MarkFlagsMutuallyExclusive("to", "webhook")
	cmd.MarkFlagsMutuallyExclusive("tools", "clear-tools")
	cmd.MarkFlagsMutuallyExclusive("keep-after-run", "delete-after-run")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := refuseCommandFlags(cmd); err != nil {
			return err
		}
		return j.complete()
	}
	return j
}

// defineHidden adds the flags that only scripts for OpenClaw pass. A job here always starts on time, its delivery is retried,
// and its prompt has no lighter form.
func (j *flags) defineHidden(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVar(&j.announce, "deliver", false, "")
	f.StringVar(&j.wake, "wake", "now", "")
	f.String("stagger", "", "")
	switches := []string{"exact", "best-effort-deliver", "no-best-effort-deliver", "light-context", "no-light-context"}
	for _, name := range switches {
		f.Bool(name, false, "")
	}
	for _, name := range append(switches, "deliver", "wake", "stagger") {
		f.Lookup(name).Hidden = true
	}
}

func (j *flags) complete() error {
	if j.wake != "now" && j.wake != "next-heartbeat" {
		return errors.New("--wake must be now or next-heartbeat")
	}
	if j.thread != "" {
		if j.Delivery.To == "" {
			return errors.New("--thread-id needs --to, for the chat that has the thread")
		}
		j.Delivery.To += ":thread:" + j.thread
	}
	if j.every != "" {
		every, err := timespan.Parse(j.every)
		if err != nil {
			return fmt.Errorf("--every: %w", err)
		}
		j.Schedule.Kind, j.Schedule.EveryMs = cron.Every, every.Milliseconds()
	}
	switch {
	case j.Payload.Text != "":
		j.Payload.Kind = cron.SystemEvent
	case j.Payload.Message != "":
		j.Payload.Kind = cron.AgentTurn
	}
	switch {
	case j.silent:
		j.Delivery.Mode = cron.None
	case j.announce:
		j.Delivery.Mode = cron.Announce
	case j.webhook != "":
		j.Delivery.Mode, j.Delivery.To = cron.Webhook, j.webhook
	}
	if j.Payload.ToolsAllow != nil { // OpenClaw takes spaces between them too.
		j.Payload.ToolsAllow = strings.Fields(strings.Join(j.Payload.ToolsAllow, " "))
	}
	if j.clearTools {
		j.Payload.ToolsAllow = []string{"*"}
	}
	if j.enable || j.disable {
		j.Enabled = &j.enable
	}
	if j.keep || j.deleteAfter {
		j.DeleteAfterRun = &j.deleteAfter
	}
	return nil
}
