package bridge

import (
	"testing"
	"time"
)

// ShortenTiming sets the time in which a bridge must answer, and makes the other waits short, until the test ends.
func ShortenTiming(t *testing.T, answer time.Duration) {
	before := timing
	t.Cleanup(func() { timing = before })
	timing.answer, timing.ping = answer, 20*time.Millisecond
	timing.exit, timing.idle, timing.claim = answer, 50*time.Millisecond, 200*time.Millisecond
}

// ShortenChunkWait sets the time in which a fetch's next chunk must come, until the test ends.
func ShortenChunkWait(t *testing.T, wait time.Duration) {
	before := timing.chunk
	t.Cleanup(func() { timing.chunk = before })
	timing.chunk = wait
}
