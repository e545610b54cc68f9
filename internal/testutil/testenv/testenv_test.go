package testenv_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/testenv"
)

type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Fatal(args ...any) { r.outcome = "fail: " + fmt.Sprint(args...) }

func (r *recorder) Skipf(format string, args ...any) {
	r.outcome = "skip: " + fmt.Sprintf(format, args...)
}

func TestNeed(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ ci, program, want string }{
		{"", self, ""},
		{"true", self, ""},
		{"", "no-such-program", "skip: no-such-program is not installed"},
		{"true", "no-such-program", "fail: CI must have no-such-program installed"},
	} {
		t.Setenv("CI", c.ci)
		r := &recorder{TB: t}
		testenv.Need(r, c.program)
		if got, _, _ := strings.Cut(r.outcome, ": exec:"); got != c.want {
			t.Errorf("CI=%s, %s: got %q, want %q", c.ci, c.program, got, c.want)
		}
	}
}
