//go:build unix

package approval_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

func answers(answer approval.Answer, err error) approval.Asker {
	return func(context.Context, approval.Request) (approval.Answer, error) { return answer, err }
}

func TestDecide(t *testing.T) {
	var out strings.Builder
	for _, c := range []struct {
		name, exec, fallback, text string
		shared                     bool
		ask                        approval.Asker
	}{
		{name: "listed", text: "ok", ask: answers(approval.Refuse, nil)},
		{name: "ask off", exec: "ask: 'off'", text: "bad", ask: answers(approval.AllowOnce, nil)},
		{name: "security deny", exec: "mode: 'deny'", text: "ok"},
		{name: "once", text: "bad", ask: answers(approval.AllowOnce, nil)},
		{name: "always", text: "bad", ask: answers(approval.AllowAlways, nil)},
		{name: "always, for a launcher", text: "env bad", ask: answers(approval.AllowAlways, nil)},
		{name: "refused", text: "bad", ask: answers(approval.Refuse, nil)},
		{name: "asking fails", text: "bad", ask: answers(approval.AllowOnce, errors.New("the terminal is closed"))},
		{name: "nobody", text: "bad"},
		{name: "nobody, fallback full", fallback: "full", text: "bad"},
		{name: "nobody, fallback full, shared", fallback: "full", text: "ok", shared: true},
		{name: "nobody, fallback allowlist, listed", exec: "ask: 'always'", fallback: "allowlist", text: "ok"},
		{name: "nobody, fallback allowlist, unlisted", exec: "ask: 'always', security: 'full'", fallback: "allowlist", text: "bad"},
	} {
		h := newHost(t)
		if c.fallback != "" {
			h.write(ownFile, `{"defaults": {"askFallback": "`+c.fallback+`"}}`)
		}
		cmd := h.command(c.text)
		cmd.Shared = c.shared
		outcome := h.rules(c.exec).Decide(t.Context(), cmd, c.ask)
		unasked := h.rules(c.exec).Judge(cmd).Action == approval.Run
		out.WriteString(h.short(fmt.Sprintf("%s\n\t%+v\n\truns unasked afterwards: %t\n", c.name, outcome, unasked)))
	}
	golden.Check(t, "outcomes.txt", out.String())
}

func TestALateAnswerDoesNotCount(t *testing.T) {
	h := newHost(t)
	h.write(ownFile, `{"defaults": {"askFallback": "full"}}`)
	r := h.rules("")
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		outcome := r.Decide(t.Context(), h.command("bad"), func(ctx context.Context, _ approval.Request) (approval.Answer, error) {
			<-ctx.Done()
			return approval.AllowAlways, nil
		})
		equal(t, time.Since(start), 2*time.Minute)
		equal(t, outcome.Allowed, false)
		equal(t, outcome.By, approval.ByNoAnswer)
	})
}

func TestAFileThatBrokeMeanwhileIsKept(t *testing.T) {
	h := newHost(t)
	r := h.rules("")
	h.write(ownFile, "{broken")
	outcome := r.Decide(t.Context(), h.command("bad"), answers(approval.AllowAlways, nil))
	equal(t, outcome.By, approval.ByOnce)
	equal(t, outcome.Warning != nil, true)
	equal(t, h.read(ownFile), "{broken")
}

func TestRequestsHideNothing(t *testing.T) {
	var out strings.Builder
	for _, r := range []approval.Request{
		{Script: "/bin/date -u", Always: []string{"/bin/date"}},
		{Script: "bad\r\x1b[2Kok \u202etxt.a\u200b\u00a0\u3164 ‹tab›\t’ \u05d0 e\u0301 é 日本 \xff", Env: []string{"A=1\nB=2"}, Shared: true},
		{Script: "ok" + strings.Repeat(" ", 5000) + "; bad " + strings.Repeat("long ", 20) + "\nIn the folder:"},
		{Script: "bad" + strings.Repeat("\n", 14) + "ok"},
	} {
		r.Dir, r.Reason = "/work", "it is not on the allowlist"
		fmt.Fprintln(&out, r)
	}
	golden.Check(t, "requests.txt", out.String())
}
