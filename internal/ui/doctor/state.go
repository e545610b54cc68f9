package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// recent is how long a failure that is over still counts.
	recent = 24 * time.Hour
	// A job or a delivery that has waited this long is stuck. A message may wait for several turns before its own.
	lateJob, lateDelivery, lateTurn = 5 * time.Minute, 5 * time.Minute, 30 * time.Minute

	startGateway = "start it with `chela gateway`, or have it kept running with `chela gateway install`"
	stuckGateway = "the gateway's log gives the cause; `chela gateway restart` starts it afresh, and loses nothing"
)

// A stateChecker examines the database, and the work that is stored in it.
type stateChecker struct {
	*collector
	cfg   *config.Config
	store *store.Store
	now   time.Time
	zone  *time.Location
}

// check makes all of the checks, and returns each agent's enabled jobs.
func (c *stateChecker) check(ctx context.Context, around Surroundings) (enabledJobs map[string][]cron.Job) {
	if !c.database(ctx, around) {
		return nil
	}
	gatewayRuns := around.GatewayRuns || c.gatewayRunsElsewhere(ctx)
	jobs := c.schedules(ctx, gatewayRuns || c.ticksComeRegularly(ctx))
	if !around.Quick {
		jobs = append(jobs, c.pendingJobs(ctx)...)
	}
	enabledJobs = c.jobsByAgent(jobs)
	c.backlogs(ctx, gatewayRuns)
	c.problems(ctx, gatewayRuns)
	return enabledJobs
}

// database reports whether the database can be read, so that the checks of its content make sense.
func (c *stateChecker) database(ctx context.Context, around Surroundings) (readable bool) {
	pages, cancel := around.limit(ctx)
	defer cancel()
	err := c.store.Maintenance().CheckIntegrity(pages, !around.Quick)
	switch {
	case err != nil && pages.Err() != nil:
		c.add(Skipped, "the database", "is too large to check for damage in a moment", "run `chela doctor`")
	case err != nil:
		c.put(storeFinding(err))
		return false
	}
	if err := c.store.Maintenance().CheckWritable(ctx); err != nil {
		c.put(storeFinding(err))
	} else if around.GatewayProblem != "" {
		c.addError(Broken, "the gateway", "takes no messages: "+around.GatewayProblem, "run `chela gateway restart`")
	}
	return true
}

// storeFinding words any failure of the database.
func storeFinding(err error) Finding {
	f := Finding{Kind: Broken, Subject: "the database", Problem: err.Error(), Fix: "mend what this names; nothing can be stored until then"}
	if failure, ok := errors.AsType[*store.Error](err); ok {
		f.Subject, f.Problem = failure.Database, failure.Err.Error()
	}
	if fault, ok := errors.AsType[*store.FaultError](err); ok {
		f.Problem, f.Fix = fault.Problem(), fault.Fix()
	} else if gone, ok := errors.AsType[*store.GoneError](err); ok {
		f.Problem, f.Fix = gone.Problem(), gone.Fix()
	}
	return f
}

func (c *stateChecker) gatewayRunsElsewhere(ctx context.Context) bool {
	runs, _ := c.store.Locks().GatewayRunsElsewhere(ctx) // The next query fails in the same way.
	return runs
}

func (c *stateChecker) ticksComeRegularly(ctx context.Context) bool {
	ticks, _ := c.store.Memos().Ticks(ctx) // The next query fails in the same way.
	return ticks.Regular(c.now)
}

func (c *stateChecker) backlogs(ctx context.Context, gatewayRuns bool) {
	turns, _, err := c.store.Mailboxes().Backlogs(ctx, c.now.Add(-lateTurn))
	if err != nil {
		c.put(storeFinding(err))
		return
	}
	_, deliveries, err := c.store.Mailboxes().Backlogs(ctx, c.now.Add(-lateDelivery))
	if err != nil {
		c.put(storeFinding(err))
		return
	}
	turnFix := stuckGateway
	deliveryFix := "they are sent once their channel works; `chela status` shows it, and the gateway's log has each refusal"
	if !gatewayRuns {
		turnFix = "no gateway is running; " + startGateway
		deliveryFix = turnFix
	}
	if turns.Count > 0 {
		c.add(Broken, "messages", fmt.Sprintf("%d not yet answered, the oldest from %s", turns.Count, c.when(turns.Oldest)), turnFix)
	}
	if deliveries.Count > 0 {
		problem := fmt.Sprintf("%d not yet sent, the oldest from %s", deliveries.Count, c.when(deliveries.Oldest))
		c.add(Broken, "deliveries", problem, deliveryFix)
	}
}

// problems reports what the gateway had to tell the owner, unless another check covers it or it has ceased to matter.
func (c *stateChecker) problems(ctx context.Context, gatewayRuns bool) {
	const maxSingle = 3 // This many of the failures that have no topic are listed.
	notices, err := c.store.Notices().Problems(ctx, c.now.Add(-recent))
	if err != nil {
		c.put(storeFinding(err))
	}
	single := 0
	for _, n := range slices.Backward(notices) {
		text, topic := notice.Cause(n), notice.TopicOf(n)
		since := fmt.Sprintf("since %s: %s", c.when(n.At), text)
		switch {
		case notice.IsJobFailure(n): // The job's own state says more, and ends with the job.
		case topic.Kind == notice.Heartbeat:
			if schedule.HasHeartbeats(c.cfg, topic.Subject) {
				c.add(Broken, "heartbeats of "+topic.Subject, since, "mend the cause; the next heartbeat that works ends this")
			}
		case topic.Kind == notice.Outage:
			c.add(Broken, "the model of "+topic.Subject, since, "mend the cause; the next message that the gateway answers ends this")
		case topic.Kind == notice.Gateway: // Other checks see these faults as they now are, but for a config that only the gateway refuses.
			if gatewayRuns && topic.Subject == notice.Config {
				c.add(Broken, "the gateway", since, "mend the config; the gateway then takes it up by itself")
			}
		case topic.Kind != "":
			c.add(Broken, string(topic.Kind), since, "mend the cause")
		default:
			single++
			if single <= maxSingle {
				c.add(Broken, "a failure on "+c.when(n.At), text,
					"mend the cause, so that it does not happen again; this is shown for a day")
			}
		}
	}
	if single > maxSingle {
		c.add(Broken, "earlier failures", fmt.Sprintf("there were %d more in the last day", single-maxSingle), "the gateway's log has each")
	}
}

func (c *stateChecker) when(t time.Time) string {
	return t.In(c.zone).Format("Mon 2006-01-02 15:04")
}
