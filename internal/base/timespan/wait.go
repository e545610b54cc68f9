package timespan

import (
	"context"
	"time"
)

// Wait lets a length of time pass, and reports false if ctx ended first.
func Wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
