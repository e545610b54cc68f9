package bridge

import (
	"testing"
	"time"
)

// A test shortens only the wait that it is about, since a busy machine overruns a short one.

// ShortenAnswerWait has a bridge pinged often, and ended if it takes longer than wait to answer, until the test ends.
func ShortenAnswerWait(t *testing.T, wait time.Duration) {
	shorten(t, &timing.answer, wait)
	shorten(t, &timing.ping, 20*time.Millisecond)
}

// ShortenIdleWait has an unused bridge ended almost at once, until the test ends.
func ShortenIdleWait(t *testing.T) { shorten(t, &timing.idle, 50*time.Millisecond) }

// ShortenChunkWait sets the time in which a fetch's next chunk must come, until the test ends.
func ShortenChunkWait(t *testing.T, wait time.Duration) { shorten(t, &timing.chunk, wait) }

func shorten(t *testing.T, limit *time.Duration, to time.Duration) {
	before := *limit
	t.Cleanup(func() { *limit = before })
	*limit = to
}
