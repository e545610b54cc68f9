package notice

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/budget"
	"github.com/chela-agent/chela/internal/store"
)

// ReportBudget sends to the owner's chat the notices of the budget, which any process may have left. It logs a failure,
// since they wait for the next try.
func (n *Notifier) ReportBudget(ctx context.Context, rt *agent.Runtime) {
	if err := n.reportBudget(ctx, rt); err != nil && ctx.Err() == nil {
		n.Log.Error("telling the owner of the budget failed", "error", err)
	}
}

func (n *Notifier) reportBudget(ctx context.Context, rt *agent.Runtime) error {
	waiting, err := rt.Store.Notices().Unseen(ctx, time.Time{})
	if err != nil {
		return err
	}
	for _, notice := range waiting {
		agentID, ofBudget := budget.AgentOf(notice)
		if !ofBudget {
			continue
		}
		owner := n.Destinations.Owner(ctx, rt.Config, agentID)
		if owner.Chat == nil {
			continue
		}
		w := n.Writer.Begin()
		ifWaiting := func(then ...store.Change) store.Change { return store.PostNotice(notice.ID, then...) }
		w.OnlyIf(ifWaiting, func(w *mailbox.Writes) { w.Send(delivery(*owner.Chat, notice)) })
		if err := w.Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}
