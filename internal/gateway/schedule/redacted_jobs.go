package schedule

import (
	"context"

	"github.com/chela-agent/chela/internal/gateway/cron"
)

// redactedJobs is [Jobs] for a shared run. It leaves out why a job failed, which can name paths and servers.
type redactedJobs struct{ Jobs }

func withhold(cause *string) {
	if *cause != "" {
		*cause = "the cause is not shown in a shared chat"
	}
}

func (d redactedJobs) List(ctx context.Context) ([]cron.Job, error) {
	jobs, err := d.Jobs.List(ctx)
	for i := range jobs {
		withhold(&jobs[i].State.LastError)
	}
	return jobs, err
}

func (d redactedJobs) Find(ctx context.Context, id string) (cron.Job, error) {
	job, err := d.Jobs.Find(ctx, id)
	withhold(&job.State.LastError)
	return job, err
}

func (d redactedJobs) Edit(ctx context.Context, id string, p cron.Patch) (cron.Job, error) {
	job, err := d.Jobs.Edit(ctx, id, p)
	withhold(&job.State.LastError)
	return job, err
}

func (d redactedJobs) Runs(ctx context.Context, id string, limit int) ([]cron.Run, error) {
	runs, err := d.Jobs.Runs(ctx, id, limit)
	for i := range runs {
		withhold(&runs[i].Error)
	}
	return runs, err
}
