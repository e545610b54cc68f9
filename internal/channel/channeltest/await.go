package channeltest

import (
	"context"
	"sync"
)

// Await returns a fake's log once done accepts it, or as it stands when ctx ends.
// The lock of changed guards the log, whose lists must only be appended to.
func Await[Log any](ctx context.Context, changed *sync.Cond, log *Log, done func(Log) bool) Log {
	defer context.AfterFunc(ctx, func() {
		changed.L.Lock()
		defer changed.L.Unlock()
		changed.Broadcast()
	})()
	changed.L.Lock()
	defer changed.L.Unlock()
	for !done(*log) && ctx.Err() == nil {
		changed.Wait()
	}
	return *log
}
