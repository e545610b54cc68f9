package outbox

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/store"
)

// JobMessages ties what the message tool sends to the run of a cron job, which is not "ok" until
// the services have taken that. It is safe for concurrent use, as sub-agents send too.
type JobMessages struct {
	Run store.RunID

	sent    atomic.Bool
	mu      sync.Mutex
	pending []int64 // the outbox items for which the tool stopped waiting
}

type jobMessagesKey struct{}

// Track returns the context for the run's turn.
func (j *JobMessages) Track(ctx context.Context) context.Context {
	return context.WithValue(ctx, jobMessagesKey{}, j)
}

// Any reports whether the run has sent a message.
func (j *JobMessages) Any() bool { return j.sent.Load() }

func (j *JobMessages) addPending(item int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending = append(j.pending, item)
}

// Check reports on the messages for which the tool stopped waiting. If one is still owed, its delivery will settle the
// run. The error says why one was lost, or that their state cannot be read.
func (j *JobMessages) Check(ctx context.Context, s *store.Store) (owed bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, item := range j.pending {
		_, waits, err := s.Mailboxes().FindPost(ctx, item)
		if err == nil && !waits {
			err = lossOf(ctx, s, item)
		}
		if err != nil {
			return false, err
		}
		owed = owed || waits
	}
	return owed, nil
}
