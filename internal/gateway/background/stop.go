package background

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/store"
)

// Stop asks for some work to be ended, and waits a little for that. It reports whether all of it has ended.
func Stop(ctx context.Context, db *store.Store, request store.StopRequest, wait time.Duration, rows ...store.BackgroundRow) (bool, error) {
	const pollInterval = 50 * time.Millisecond
	if len(rows) == 0 {
		return true, nil
	}
	if err := db.Apply(ctx, store.StopBackground(request, rows...)); err != nil {
		return false, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for len(rows) > 0 {
		_, found, err := db.Background().Find(ctx, rows[0].ID)
		switch {
		case err != nil:
			return false, err
		case !found:
			rows = rows[1:]
		case !timespan.Wait(waiting, pollInterval):
			return false, nil
		}
	}
	return true, nil
}
