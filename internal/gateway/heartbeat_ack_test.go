package gateway_test

import (
	"testing"
	"time"
)

func TestOnlyABareAcknowledgementIsSilent(t *testing.T) {
	const alert = "The backup has failed for 3 days. Mail: HEARTBEAT_OK"
	h := beating(t, "every: 5")
	h.pass(5 * time.Minute)
	h.asked("HEARTBEAT_OK").say("HEARTBEAT_OK.")
	h.settle()
	h.pass(5 * time.Minute)
	h.asked("HEARTBEAT_OK").say(alert)
	if out := h.gets(1, "backup"); out.Text != alert {
		t.Errorf("the owner got %q", out.Text)
	}
}
