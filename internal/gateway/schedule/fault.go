package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/store"
)

// These are the details of the topics of jobs and heartbeats.
const (
	runsFail  = "runs"
	toolsFail = "tools"
)

// A fault is a failure of a job or a heartbeat, of which the owner and the model hear.
type fault struct {
	agentID string
	subject string // It names what failed, such as "a heartbeat".
	cause   error
	ofJob   bool
	// conversation is the one whose model hears of the fault.
	conversation agent.Address
	// topic keeps a fault that lasts from being told again. The zero value is for a single failure.
	topic notice.Topic
	// advice follows the cause in the owner's notice, and quote follows that.
	advice, quote string
}

// A reporter tells of the faults of one run.
type reporter struct {
	runtime      *agent.Runtime
	destinations destination.Finder
}

func (r reporter) report(ctx context.Context, w *mailbox.Writes, f fault) {
	failure := r.runtime.Mask(f.subject + " failed: " + f.cause.Error())
	n := store.Notice{Topic: f.topic.String(), Text: notice.Warning(failure) + "\n" + f.advice, Quote: f.quote, Problem: true}
	if f.ofJob {
		n.ID, n.Key = notice.JobFailureID(), f.conversation.Key
	}
	if notice.MustWithholdCause(ctx, r.runtime, f.conversation) {
		failure = f.subject + " failed"
	}
	note := notice.Sentence(failure) + " The owner is being told."
	if f.quote != "" {
		note = notice.Sentence(failure) + " The owner is being told, and sent the job's own text."
	}
	owner := r.destinations.Owner(ctx, r.runtime.Config, f.agentID)
	notice.Add(w, owner, n, func(w *mailbox.Writes) { w.TellModel(f.conversation, note) })
}

// checkTools reports a run that was [blocked], and returns the cause. The owner hears of
// it again only after a run whose tools worked, and not after one that needed none.
func (r reporter) checkTools(ctx context.Context, w *mailbox.Writes, o runner.Outcome, f fault) error {
	tried, err := blocked(o.Tools)
	if err != nil {
		f.cause, f.advice = err, "`chela audit` shows what it tried. I will not tell you again until that has worked."
		r.report(ctx, w, f)
	} else if tried {
		w.Add(f.topic.Resolve())
	}
	return err
}

// blocked returns why an unattended run cannot have done its work, whatever it says: no command
// that it tried was allowed, or no message was delivered. Tried says that it tried either.
func blocked(calls []store.AuditEvent) (tried bool, err error) {
	checks := []struct {
		tool, problem string
		worked        []store.Outcome
	}{
		{"exec", "every command was refused", []store.Outcome{store.Done, store.Failed}},
		{"message", "no message that it tried to send was delivered", []store.Outcome{store.Done, store.Pending}},
	}
	for _, check := range checks {
		own := slices.DeleteFunc(slices.Clone(calls), func(call store.AuditEvent) bool { return call.Tool != check.tool })
		if len(own) == 0 {
			continue
		}
		tried = true
		if !slices.ContainsFunc(own, func(call store.AuditEvent) bool { return slices.Contains(check.worked, call.Outcome) }) {
			cause, _, _ := strings.Cut(own[0].Detail, ". ") // The rest is advice for the model.
			return true, fmt.Errorf("%s (%.300s)", check.problem, cause)
		}
	}
	return tried, nil
}
