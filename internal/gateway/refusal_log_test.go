package gateway

import (
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRefusalsOfManySendersAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		l := refusalLog{log: slog.New(slog.NewTextHandler(&out, nil))}
		for sender := range 10 * maxRefusals {
			l.add("refused", "sender", strconv.Itoa(sender))
		}
		if strings.Count(out.String(), "msg=refused") != maxRefusals || strings.Count(out.String(), "no more are logged") != 1 {
			t.Fatalf("want %d refusals and one warning in the log:\n%s", maxRefusals, &out)
		}

		out.Reset()
		<-time.After(refusalPeriod)
		l.add("refused", "sender", "0")
		if !strings.Contains(out.String(), "msg=refused sender=0") {
			t.Errorf("the next period's log is %q", &out)
		}
	})
}
