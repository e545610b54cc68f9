package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/schedule"
)

const (
	// recent is how long a failure that is over still counts.
	recent = 24 * time.Hour
	// A job or a delivery that has waited this long is stuck. A message may wait for several turns before its own.
	lateJob, lateDelivery, lateTurn = 5 * time.Minute, 5 * time.Minute, 30 * time.Minute

	startGateway = "start it with `chela gateway`, or have it kept running with `chela gateway install`"
	stuckGateway = "the gateway's log gives the cause; `chela gateway restart` starts it afresh, and loses nothing"
)

func (e *exam) gatewayRunsElsewhere(ctx context.Context) bool {
	runs, _ := e.session.Runtime.Store.GatewayRunsElsewhere(ctx) // The next query fails in the same way.
	return runs
}

// schedules reports the jobs that fail or do not run, and returns all.
func (e *exam) schedules(ctx context.Context, gatewayRuns bool) []cron.Job {
	jobs, err := cronstore.List(ctx, e.session.Runtime.Store)
	if err != nil {
		e.put(storeFinding(err))
	}
	var waiting, overdue []cron.Job
	for _, j := range jobs {
		e.failedJob(j)
		if j.Enabled && j.State.NextRunAtMs != 0 {
			waiting = append(waiting, j)
		}
		if j.Due(e.session.Runtime.Now().Add(-lateJob)) && j.State.RunningAtMs == 0 {
			overdue = append(overdue, j)
		}
	}
	switch enabled, err := e.session.Runtime.Config.Cron.Get(); {
	case len(waiting) == 0 || err != nil: // a wrong value has a finding of its own
	case !enabled:
		e.add(Broken, "jobs", "cron.enabled is false, so these never run: "+jobNames(waiting),
			"run `chela config set cron.enabled true`, or `chela cron disable ID` for each")
	case !gatewayRuns:
		e.add(Broken, "jobs", "no gateway is running, so nothing runs these: "+jobNames(waiting), startGateway)
	case len(overdue) > 0:
		since := e.when(time.UnixMilli(overdue[0].State.NextRunAtMs))
		e.add(Broken, "jobs", fmt.Sprintf("these are overdue, the first since %s: %s", since, jobNames(overdue)), stuckGateway)
	}
	return jobs
}

func (e *exam) failedJob(j cron.Job) {
	last := time.UnixMilli(j.State.LastRunAtMs)
	missed := j.Schedule.Kind == cron.At && e.session.Runtime.Now().Sub(last) < recent // it was disabled by its failure, and not by the owner
	if j.State.LastStatus != cron.Failed || !j.Enabled && !missed {
		return
	}
	problem := "failed on " + e.when(last)
	if j.State.ConsecutiveErrors > 1 {
		problem = fmt.Sprintf("has failed %d times in a row, last on %s", j.State.ConsecutiveErrors, e.when(last))
	}
	const fix = "mend the cause, with `chela cron edit %s` if it is in the job, and try `chela cron run %[1]s`; or `chela cron rm %[1]s`"
	e.add(Broken, jobSubject(j), problem+": "+j.State.LastError, fmt.Sprintf(fix, j.ID))
}

func jobSubject(j cron.Job) string { return fmt.Sprintf("job %.60q", j.Name) }

func (e *exam) when(t time.Time) string {
	return t.In(e.session.Agent.Zone).Format("Mon 2006-01-02 15:04")
}

func (e *exam) backlogs(ctx context.Context, gatewayRuns bool) {
	turns, _, err := e.session.Runtime.Store.Backlogs(ctx, e.session.Runtime.Now().Add(-lateTurn))
	if err != nil {
		e.put(storeFinding(err))
		return
	}
	_, deliveries, err := e.session.Runtime.Store.Backlogs(ctx, e.session.Runtime.Now().Add(-lateDelivery))
	if err != nil {
		e.put(storeFinding(err))
		return
	}
	turnFix := stuckGateway
	deliveryFix := "they are sent once their channel works; `chela status` shows it, and the gateway's log has each refusal"
	if !gatewayRuns {
		turnFix = "no gateway is running; " + startGateway
		deliveryFix = turnFix
	}
	if turns.Count > 0 {
		e.add(Broken, "messages", fmt.Sprintf("%d not yet answered, the oldest from %s", turns.Count, e.when(turns.Oldest)), turnFix)
	}
	if deliveries.Count > 0 {
		e.add(Broken, "deliveries", fmt.Sprintf("%d not yet sent, the oldest from %s", deliveries.Count, e.when(deliveries.Oldest)), deliveryFix)
	}
}

// problems reports what the gateway had to tell the owner, unless another check covers it or it has ceased to matter.
func (e *exam) problems(ctx context.Context, gatewayRuns bool) {
	const most = 3 // of the single failures
	notices, err := e.session.Runtime.Store.Problems(ctx, e.session.Runtime.Now().Add(-recent))
	if err != nil {
		e.put(storeFinding(err))
	}
	single := 0
	for _, n := range slices.Backward(notices) {
		text, topic := notice.Cause(n), notice.TopicOf(n)
		since := fmt.Sprintf("since %s: %s", e.when(n.At), text)
		switch {
		case notice.IsJobFailure(n): // The job's own state says more, and ends with the job.
		case topic.Kind == notice.Heartbeat:
			if schedule.HasHeartbeats(e.session.Runtime.Config, topic.Subject) {
				e.add(Broken, "heartbeats of "+topic.Subject, since, "mend the cause; the next heartbeat that works ends this")
			}
		case topic.Kind == notice.Outage:
			e.add(Broken, "the model of "+topic.Subject, since, "mend the cause; the next message that the gateway answers ends this")
		case topic.Kind == notice.Gateway: // Other checks see these faults as they now are, but for a config that only the gateway refuses.
			if gatewayRuns && topic.Subject == notice.Config {
				e.add(Broken, "the gateway", since, "mend the config; the gateway then takes it up by itself")
			}
		case topic.Kind != "":
			e.add(Broken, string(topic.Kind), since, "mend the cause")
		default:
			single++
			if single <= most {
				e.add(Broken, "a failure on "+e.when(n.At), text, "mend the cause, so that it does not happen again; this is shown for a day")
			}
		}
	}
	if single > most {
		e.add(Broken, "earlier failures", fmt.Sprintf("there were %d more in the last day", single-most), "the gateway's log has each")
	}
}

// jobsByAgent keeps the enabled jobs that have not run yet. Of the others, the last run says more than a guess could.
func (e *exam) jobsByAgent(jobs []cron.Job) map[string][]cron.Job {
	untried := map[string][]cron.Job{}
	for _, j := range jobs {
		if !j.Enabled {
			continue
		}
		if a, err := e.session.Runtime.Config.Agents.Get(j.AgentID); err != nil {
			e.add(Broken, jobSubject(j), err.Error(), fmt.Sprintf("put the agent back in the config, or run `chela cron rm %s`", j.ID))
		} else if j.State.LastRunAtMs == 0 {
			untried[a.ID] = append(untried[a.ID], j)
		}
	}
	return untried
}
