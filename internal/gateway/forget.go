package gateway

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/undo"
)

// Erase deletes sessions, and their text wherever else chela keeps it. It waits up to
// patience for their turns, which would otherwise write into what is gone.
func Erase(ctx context.Context, rt *agent.Runtime, sessions []store.Session, patience time.Duration) error {
	var keys []string
	for _, session := range sessions {
		keys = append(keys, session.Key)
	}
	unlock, err := rt.Store.LockAll(ctx, patience, keys...)
	if err != nil {
		return fmt.Errorf("%w, so nothing was deleted; try again, or give a longer --wait", err)
	}
	defer unlock()
	if err := forgetElsewhere(ctx, rt, sessions); err != nil {
		return err
	}
	return rt.Store.Erase(ctx, store.ErasureRules{Run: cronstore.RedactRun, Delivery: mailbox.ErasedWith}, sessions...)
}

// forgetElsewhere removes what chela keeps of sessions apart from their rows, which it may still need to read.
func forgetElsewhere(ctx context.Context, rt *agent.Runtime, sessions []store.Session) error {
	var conversations []undo.Conversation
	for _, session := range sessions {
		if err := forgetAlert(ctx, rt.Store, session.Key); err != nil {
			return err
		}
		conversations = append(conversations, undo.Conversation{Key: session.Key, SessionID: session.SessionID, Shared: session.Shared})
	}
	if err := rt.Workspaces.UndoStore().Forget(conversations...); err != nil {
		return err
	}
	return forgetTyped(ctx, rt.Store, sessions, filepath.Join(rt.Config.StateDir, HistoryName))
}

// forgetAlert drops the heartbeat's last alert, if it went to the conversation with that key.
func forgetAlert(ctx context.Context, st *store.Store, key string) error {
	parsed, err := policy.ParseKey(key, "")
	if err != nil {
		return err
	}
	var last pulse
	if _, err := st.Recall(ctx, pulseMemo(parsed.Agent), &last); err != nil || last.Alert.Key != key {
		return err
	}
	return st.Apply(ctx, store.Revise(pulseMemo(parsed.Agent), func(p *pulse) error {
		if p.Alert.Key == key {
			p.Alert = alert{}
		}
		return nil
	}))
}
