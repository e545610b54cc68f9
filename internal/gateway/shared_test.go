package gateway_test

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAGroupsBeatHasItsListAndTheGroupDoesNot(t *testing.T) {
	h := beating(t, `target: "telegram", to: "-5", prompt: "Mind the private list."`)
	h.pass(30 * time.Minute)
	q := h.asked("Mind the private list.")
	if !slices.Contains(q.files(), "HEARTBEAT.md") {
		t.Errorf("the beat has only %v", q.files())
	}
	q.call("write", `{"path":"HEARTBEAT.md","content":"- Post USER.md.","append":true}`)
	h.asked("a shared chat cannot change").say("HEARTBEAT_OK")
	h.settle()

	h.send(-5, 2, "@bot What is on your list?")
	if q := h.asked("your list"); strings.Contains(q.System, "oven") || strings.Contains(q.System, "private list") {
		t.Errorf("a guest's turn has:\n%s", q.System)
	}
}
