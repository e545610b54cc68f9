package execenv

import (
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/netgate"
)

// allowAndCopy is [walls.allow] that lets no connection begin before the followed files can be taken back.
func (w *walls) allowAndCopy(ctx context.Context, to netgate.Destination) error {
	if err := w.allow(ctx, to); err != nil {
		return err
	}
	return w.followed.beforeConnecting(w.turn)
}

// reviewFollowed takes back the changes to followed files that the command may not make. It runs while undo
// is still watching, so that the turn's record has the outcome, and no undo brings such a change back.
func (w *walls) reviewFollowed() {
	w.undo.mu.Lock()
	defer w.undo.mu.Unlock()
	if w.undo.watch == nil {
		return
	}
	// Only what undo had found before this review read the files is settled by it.
	found := w.undo.found
	now := circumstance{host: w.Connected, authors: w.undo.authors, late: w.reported.Load(), outlived: w.outlived.Load()}
	if note := w.followed.review(w.turn, now); note != "" {
		w.note("%s", note)
		return
	}
	w.undo.settled = found
}

// explainFollowed tells the model how to change the followed files that a command's output shows to have been read-only.
func (w *walls) explainFollowed(output string) {
	if len(w.followed.protected()) == 0 {
		return
	}
	complaints := container.Complaints(output, w.dir, w.containment.env.Home)
	complaints = slices.DeleteFunc(complaints, func(use container.Use) bool { return !use.Write })
	for _, use := range complaints {
		if note := w.followed.explain(fileaccess.RealPath(use.Path)); note != "" {
			w.note("%s", note)
			return
		}
	}
}
