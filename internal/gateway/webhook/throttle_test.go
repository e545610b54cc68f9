package webhook

import (
	"fmt"
	"testing"
	"time"
)

func TestWrongTokensAreThrottledForEachClient(t *testing.T) {
	var throttle Throttle
	start := time.Unix(1e9, 0)
	for i := range wrongTokensPerMinute {
		from := fmt.Sprintf("[2001:db8::%d]:%d", i, 1000+i)
		for _, right := range []bool{true, false} {
			if wait := throttle.Try(Attempt{From: from, At: start, Right: right}); wait != 0 {
				t.Fatalf("attempt %d must wait %v", i, wait)
			}
		}
	}
	const guesser = "[2001:db8::ff]:1"
	later := start.Add(10 * time.Second)
	for name, c := range map[string]struct {
		Attempt
		wait time.Duration
	}{
		"another wrong token":  {Attempt{From: guesser, At: later, TokenLength: longToken}, 50 * time.Second},
		"a right, short token": {Attempt{From: guesser, At: later, Right: true, TokenLength: 8}, 50 * time.Second},
		"a right, long token":  {Attempt{From: guesser, At: later, Right: true, TokenLength: longToken}, 0},
		"another client":       {Attempt{From: "192.0.2.1:1", At: later}, 0},
	} {
		if wait := throttle.Try(c.Attempt); wait != c.wait {
			t.Errorf("%s waits %v, want %v", name, wait, c.wait)
		}
	}
	if wait := throttle.Try(Attempt{From: guesser, At: start.Add(time.Minute)}); wait != 0 {
		t.Errorf("a minute later the client waits %v", wait)
	}
}
