package schedule

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/gateway/cron"
)

// fastestUnasked is the shortest interval that the model may give a job without a yes, since each run calls a model.
const fastestUnasked = time.Minute

// isTooFast reports whether a job needs a yes for how often it would run.
func isTooFast(job cron.Job, now time.Time) bool {
	return job.Enabled && job.Schedule.ShortestGap(now) < fastestUnasked
}

// confirmRate asks the owner about such a job. The question shows all of the job, so no other need follow.
func (g jobGuard) confirmRate(ctx context.Context, job cron.Job, p cron.Patch) error {
	gap := timespan.Format(job.Schedule.ShortestGap(g.run.Now()))
	action := "schedule a job that calls a model as often as every " + gap + ":\n" + describeJob(job, p)
	return g.require(ctx, action, "", "A job that runs at most once a minute needs no permission.")
}
