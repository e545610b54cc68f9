package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A jobGuard keeps outsiders' text from scheduling work unasked. The zero value, the local user's, allows all.
type jobGuard struct{ run *tool.Run }

const insteadOfJob = "Nothing was scheduled or changed. A one-time reminder to the user needs no permission."

// admit returns the mark for a job that is added or, if it was there before, changed. A job that the owner has
// seen and allowed gets none. One that needs no yes carries the run's exposure to its own runs.
func (g jobGuard) admit(ctx context.Context, before *cron.Job, job cron.Job, p cron.Patch) (*window.Outside, error) {
	if g.run == nil {
		return job.Outside, nil
	}
	if job.Delivery.Mode == cron.Webhook && !onlySwitchesOff(before, job) {
		return nil, g.confirmPost(ctx, job, p)
	}
	if isTooFast(job, g.run.Now()) {
		return nil, g.confirmRate(ctx, job, p)
	}
	guard := g.run.Outsiders("cron")
	if !guard.Active() {
		if p.Payload.Prompt() != "" {
			return nil, nil
		}
		return job.Outside, nil
	}
	act := outsider.Act{What: "add this job", Detail: describeJob(job, p), Instead: insteadOfJob}
	if onlySwitchesOff(before, job) {
		act.What = "switch off the job " + job.ID
	} else if before != nil {
		act.What = "change the job " + job.ID + " to this"
	}
	repeats := job.Schedule.Kind != cron.At || before != nil && before.Schedule.Kind != cron.At
	if repeats || job.Delivery.Mode == cron.None || g.inMarkedJob() {
		return nil, guard.Confirm(ctx, act)
	}
	if ids, toOwner := g.recipient(ctx, job.Delivery); !toOwner {
		if err := guard.ConfirmChat(ctx, act, ids...); err != nil {
			return nil, err
		}
	}
	return guard.HandOver(ctx, job.Payload.Prompt()), nil
}

// confirmPost asks the owner about a job that posts to a URL, whatever the model has read: its address, its task and its
// replies can all carry data away. The question shows all of the job, so no other need follow.
func (g jobGuard) confirmPost(ctx context.Context, job cron.Job, p cron.Patch) error {
	action := "schedule a job that posts its replies to a URL:\n" + describeJob(job, p)
	return g.require(ctx, action, g.run.Outsiders("cron").AddReason(""), "The user can add it with `chela cron add --webhook URL`.")
}

// require asks the owner to allow an action. A refusal ends with the advice, which is for the model.
func (g jobGuard) require(ctx context.Context, action, reason, advice string) error {
	err := g.run.Env.Grants.Require(ctx, approval.Request{Grants: []grant.Grant{{Kind: grant.Action, Target: action}}, Reason: reason})
	if refused, ok := errors.AsType[policy.Refusal](err); ok {
		return refused + policy.Refusal(" Nothing was scheduled or changed. "+advice)
	}
	return err
}

func onlySwitchesOff(before *cron.Job, job cron.Job) bool {
	if before == nil || job.Enabled {
		return false
	}
	job.Enabled = before.Enabled
	return job.SameAs(*before)
}

// remove asks before a job that repeats is removed.
func (g jobGuard) remove(ctx context.Context, job cron.Job) error {
	if g.run == nil || job.Schedule.Kind == cron.At {
		return nil
	}
	act := outsider.Act{What: "remove the job " + job.ID, Detail: describeJob(job, cron.Patch{}), Instead: insteadOfJob}
	return g.run.Outsiders("cron").Confirm(ctx, act)
}

// inMarkedJob reports whether this turn is the run of a job that nobody was asked about. By adding
// another one-time job at each run, that could repeat for ever.
func (g jobGuard) inMarkedJob() bool {
	for _, e := range slices.Backward(g.run.Conversation.Window.Entries) {
		if e.Role == llm.User && e.Stamp != "" && (e.Tag == "" || e.Tag == agent.CronTag) {
			return e.Tag == agent.CronTag && e.Outside != nil
		}
	}
	return false
}

// recipient returns the ids by which the owner may have named a delivery's chat, and reports whether it is their own or this one.
func (g jobGuard) recipient(ctx context.Context, d cron.Delivery) (ids []string, toOwner bool) {
	if d.To == "" {
		return nil, true
	}
	service := d.Channel
	if service == "" || service == "last" {
		service = g.run.Policy.Key.Channel
	}
	chat, err := channel.ServicesOf(g.run.Config).Target(service, d.AccountID, d.To)
	if err != nil {
		return []string{d.To}, false
	}
	return []string{d.To, chat.ID}, channel.IsHereOrOwners(ctx, g.run.Config, chat)
}

// describeJob says all that a job would do. A time that the patch gives is shown as written, so that the same call asks the same.
func describeJob(job cron.Job, p cron.Patch) string {
	when := job.Schedule.InWords()
	if job.Schedule.Kind == cron.At && p.Schedule.At != "" {
		when = "once, at " + p.Schedule.At
	}
	if !job.Enabled {
		when += " (switched off)"
	}
	d := job.Delivery
	reply := strings.TrimSpace(d.Channel + " " + d.To)
	if d.Mode == cron.None {
		reply = "nobody"
	}
	text := fmt.Sprintf("When: %s\nReply goes to: %s\n", when, cmp.Or(reply, "the chat where it was made"))
	if tools := job.Payload.ToolsAllow; tools != nil {
		text += fmt.Sprintf("Tools: only %q\n", tools)
	} else if p.Payload.ToolsAllow != nil {
		text += "Tools: all\n"
	}
	if job.Payload.Model != "" {
		text += "Model: " + job.Payload.Model + "\n"
	}
	if !strings.HasPrefix(whitespace.Collapse(job.Payload.Prompt()), job.Name) {
		text += "Name: " + job.Name + "\n"
	}
	return text + "Task: " + job.Payload.Prompt()
}
