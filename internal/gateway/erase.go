package gateway

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/attachments"
	"github.com/chela-agent/chela/internal/store/undo"
)

// Erase deletes sessions, and their text wherever else chela keeps it. It waits up to
// timeout for their turns, which would otherwise write into what is gone.
func Erase(ctx context.Context, rt *agent.Runtime, sessions []store.Session, timeout time.Duration) error {
	var keys []string
	for _, session := range sessions {
		keys = append(keys, session.Key)
	}
	unlock, err := rt.Store.Locks().LockAll(ctx, timeout, keys...)
	if err != nil {
		return fmt.Errorf("%w, so nothing was deleted; try again, or give a longer --wait", err)
	}
	defer unlock()
	if err := endBackground(ctx, rt, sessions, timeout); err != nil {
		return err
	}
	if err := eraseElsewhere(ctx, rt, sessions); err != nil {
		return err
	}
	err = rt.Store.Sessions().Erase(ctx, store.ErasureRules{Run: cronstore.RedactRun, Delivery: mailbox.ErasedWith}, sessions...)
	return errors.Join(err, forgetIndexed(ctx, rt))
}

// forgetIndexed takes conversations out of memory search's files. It is called before a deletion, in
// case the process dies, and again after it, since a search may have indexed them in between.
func forgetIndexed(ctx context.Context, rt *agent.Runtime) error {
	if err := memory.ForgetConversations(context.WithoutCancel(ctx), rt.Config.StateDir); err != nil {
		return fmt.Errorf("the search index of conversations could not be removed: %w", err)
	}
	return nil
}

// eraseElsewhere removes what chela keeps of sessions apart from their rows, which it may still need to read.
func eraseElsewhere(ctx context.Context, rt *agent.Runtime, sessions []store.Session) error {
	var conversations []undo.Conversation
	for _, session := range sessions {
		if err := schedule.ForgetAlert(ctx, rt.Store, session.Key); err != nil {
			return err
		}
		if err := container.ScratchOf(rt.Config.StateDir, session.Key).Remove(); err != nil {
			return err
		}
		if err := attachments.Of(rt.Config.StateDir, session.Key, session.Shared).Remove(); err != nil {
			return err
		}
		conversations = append(conversations, undo.Conversation{Key: session.Key, SessionID: session.SessionID, Shared: session.Shared})
	}
	if err := rt.Workspaces.UndoStore().Forget(conversations...); err != nil {
		return err
	}
	if err := forgetIndexed(ctx, rt); err != nil {
		return err
	}
	return eraseTyped(ctx, rt.Store, sessions, filepath.Join(rt.Config.StateDir, HistoryName))
}
