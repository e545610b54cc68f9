package gateway

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/undo"
)

// Erase deletes sessions, and their text wherever else chela keeps it. It waits up to
// timeout for their turns, which would otherwise write into what is gone.
func Erase(ctx context.Context, rt *agent.Runtime, sessions []store.Session, timeout time.Duration) error {
	var keys []string
	for _, session := range sessions {
		keys = append(keys, session.Key)
	}
	unlock, err := rt.Store.LockAll(ctx, timeout, keys...)
	if err != nil {
		return fmt.Errorf("%w, so nothing was deleted; try again, or give a longer --wait", err)
	}
	defer unlock()
	if err := eraseElsewhere(ctx, rt, sessions); err != nil {
		return err
	}
	return rt.Store.Erase(ctx, store.ErasureRules{Run: cronstore.RedactRun, Delivery: mailbox.ErasedWith}, sessions...)
}

// eraseElsewhere removes what chela keeps of sessions apart from their rows, which it may still need to read.
func eraseElsewhere(ctx context.Context, rt *agent.Runtime, sessions []store.Session) error {
	var conversations []undo.Conversation
	for _, session := range sessions {
		if err := schedule.ForgetAlert(ctx, rt.Store, session.Key); err != nil {
			return err
		}
		conversations = append(conversations, undo.Conversation{Key: session.Key, SessionID: session.SessionID, Shared: session.Shared})
	}
	if err := rt.Workspaces.UndoStore().Forget(conversations...); err != nil {
		return err
	}
	return eraseTyped(ctx, rt.Store, sessions, filepath.Join(rt.Config.StateDir, HistoryName))
}
