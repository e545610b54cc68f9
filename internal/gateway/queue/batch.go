package queue

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/store"
)

// A Batch is a [Queue] for a process that works what is owed and then ends. It keeps no job
// in the database, so its user must see to it that no gateway runs meanwhile.
type Batch struct{ *localQueue }

// NewBatch returns a batch for a store of either kind.
func NewBatch(s *store.Store) Batch { return Batch{newLocalQueue(s)} }

// TakeOwed adds a job for each lane of the inbox and the outbox that has work.
func (b Batch) TakeOwed(ctx context.Context) error {
	jobs, err := owedJobs(ctx, b.store)
	b.add(jobs)
	return err
}

// Progress reports whether any work is under way, counting a turn that is to be tried again within soon.
// It also returns how long the first of the other paused lanes has to wait, and whether there is one.
func (b Batch) Progress(soon time.Duration) (busy bool, wait time.Duration, paused bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for job, lane := range b.lanes {
		left := time.Until(lane.resume)
		switch {
		case lane.resume.IsZero(), (job.Kind == Turn || job.Kind == Subagent) && left <= soon:
			busy = true
		case !paused || left < wait:
			wait, paused = left, true
		}
	}
	return busy, wait, paused
}
