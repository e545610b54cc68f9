package openclaw

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/gateway/cron"
)

// PendingJobs returns OpenClaw's jobs that chela does not have: those that an import would add and run,
// and those that it would skip or fail on. It stores nothing.
func PendingJobs(ctx context.Context, o Options) (importable []cron.Job, impossible []Item) {
	o.DryRun = true
	im := &importer{Options: o}
	im.state = im.open(ctx, filepath.Join(o.Dir, stateDatabase))
	defer im.state.close()
	im.jobs(ctx)
	importable = slices.DeleteFunc(im.addedJobs, func(j cron.Job) bool { return !j.Enabled })
	return importable, slices.DeleteFunc(im.items, func(item Item) bool {
		return item.Kind != Job || item.Outcome != Skipped && item.Outcome != Failed || item.Notes[0] == string(skipUpkeep)
	})
}
