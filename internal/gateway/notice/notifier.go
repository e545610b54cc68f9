package notice

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

// A Notifier reports the faults that any part of a gateway may come upon. It is safe for concurrent use.
type Notifier struct {
	Writer       *mailbox.Writer
	Destinations destination.Finder
	// Config returns the config now in force.
	Config func() *config.Config
	Log    *slog.Logger

	files sync.Mutex // It keeps two turns from reporting the same file.
}

// SetAside takes a row that cannot be read out of the way, by the changes in remove, and tells the owner. The notice keeps the row.
func (n *Notifier) SetAside(ctx context.Context, what, row string, cause error, remove ...store.Change) error {
	n.Log.Error("a row cannot be read, and is set aside", "what", what, "error", cause)
	w := n.Writer.Begin(remove...)
	text := fmt.Sprintf("%s cannot be read (%v), so it was set aside in the database's table of notices", what, cause)
	Add(w, n.Destinations.Owner(ctx, n.Config(), ""), store.Notice{Text: Warning(text), Problem: true, Damaged: row})
	return w.Commit(ctx)
}

// ReportFiles tells the owner, once, of each workspace file that is newly cut or unreadable.
// Faults has an entry for each file that a turn was given, which is empty for one that was whole.
func (n *Notifier) ReportFiles(ctx context.Context, rt *agent.Runtime, agentID string, faults map[string]string) error {
	if len(faults) == 0 {
		return nil
	}
	memo := "cut files " + agentID
	n.files.Lock()
	defer n.files.Unlock()
	var before []string
	if _, err := rt.Store.Memos().Recall(ctx, memo, &before); err != nil {
		return err
	}
	// A file that is whole again is forgotten, so that its next cut is news. One that this turn lacked stays as it was.
	reported := slices.DeleteFunc(slices.Clone(before), func(name string) bool {
		fault, injected := faults[name]
		return injected && fault == ""
	})
	var news []string
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		if faults[name] != "" && !slices.Contains(reported, name) {
			reported, news = append(reported, name), append(news, warningSign+" "+faults[name])
		}
	}
	if slices.Equal(reported, before) {
		return nil
	}
	w := n.Writer.Begin(store.Remember(memo, reported))
	if len(news) > 0 {
		owner := n.Destinations.Owner(ctx, rt.Config, agentID)
		if owner.Chat == nil {
			return nil // The terminal and the dashboard warn of it at each turn.
		}
		Add(w, owner, store.Notice{Text: strings.Join(news, "\n") + "\n`/context` has the details."})
	}
	return w.Commit(ctx)
}
