package approval_test

import (
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/guard/approval"
)

func TestARequestKeepsItsMarginInANarrowTerminal(t *testing.T) {
	r := approval.Request{Question: "Run?", Script: "touch made.txt && echo hello", Reason: "unlisted"}
	if got, want := r.Within(20), "Run?\n  │ touch made.txt &\n  ┆ & echo hello\n"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want it to start with %q", got, want)
	}
	if r.Script = strings.Repeat("x", 200); r.Within(300) != r.String() {
		t.Errorf("a wide terminal gets longer rows:\n%s", r.Within(300))
	}
}
