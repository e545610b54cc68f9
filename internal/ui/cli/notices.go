package cli

import (
	"context"
	"os"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// noticePoll is how often an open chat looks for reminders and failures.
const noticePoll = 500 * time.Millisecond

// printNotices writes what has waited for the owner to standard error, unless nobody could read it there.
func (a *invocation) printNotices(ctx context.Context, rt *agent.Runtime) {
	if a.address.Sender != "" || a.address.Key != "" { // The output may be for someone else.
		return
	}
	notices, _ := notice.Waiting(ctx, rt) // The turn has reported any fault of the database.
	if len(notices) == 0 || isDiscarded(os.Stderr) {
		return
	}
	for _, n := range notices {
		a.note("%s", noticeMarker(n)+n.String())
		_ = notice.MarkSeen(ctx, rt, n.ID) // After a failure it is shown again.
	}
}

func isDiscarded(f *os.File) bool {
	info, err := f.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err != nil || nullErr == nil && os.SameFile(info, null)
}

// noticeMarker sets a reminder off from a reply. A failure has a sign of its own.
func noticeMarker(n store.Notice) string {
	if n.Problem {
		return ""
	}
	return "🔔 "
}

// showNotices draws each notice in an open chat as it comes, until ctx ends.
func showNotices(ctx context.Context, rt *agent.Runtime, editor *terminal.Editor) {
	shown := map[string]bool{} // This prevents repeats while the database cannot store that a notice was seen.
	tick := time.Tick(noticePoll)
	for {
		notices, _ := notice.Waiting(ctx, rt) // The next turn reports any fault of the database.
		for _, n := range notices {
			if !shown[n.ID] {
				rows := append(chatLook().Markdown(noticeMarker(n)+n.String()), "")
				if err := editor.ShowAbove(ctx, rows); err != nil {
					return
				}
			}
			shown[n.ID] = true
			_ = notice.MarkSeen(ctx, rt, n.ID) // After a failure the next poll tries again.
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
