package execenv

import (
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/netgate"
)

// allowAndCopy is [monitor.allow] that lets no connection begin before the followed files can be taken back.
func (m *monitor) allowAndCopy(ctx context.Context, to netgate.Destination) error {
	if err := m.allow(ctx, to); err != nil {
		return err
	}
	return m.followed.beforeConnecting(m.turn)
}

// reviewFollowed takes back the changes to followed files that the command may not make. It runs while undo
// is still watching, so that the turn's record has the outcome, and no undo brings such a change back.
func (m *monitor) reviewFollowed() {
	m.undo.mu.Lock()
	defer m.undo.mu.Unlock()
	if m.undo.watch == nil {
		return
	}
	// Only what undo had found before this review read the files is settled by it.
	found := m.undo.found
	now := commandState{host: m.Connected, authors: m.undo.authors, late: m.reported.Load(), outlived: m.outlived.Load()}
	if note := m.followed.review(m.turn, now); note != "" {
		m.note("%s", note)
		return
	}
	m.undo.settled = found
}

// explainFollowed tells the model how to change the followed files that a command's output shows to have been read-only.
func (m *monitor) explainFollowed(output string) {
	if len(m.followed.protected()) == 0 {
		return
	}
	complaints := container.Complaints(output, m.dir, m.containment.env.Home)
	complaints = slices.DeleteFunc(complaints, func(use container.Use) bool { return !use.Write })
	for _, use := range complaints {
		if note := m.followed.explain(fileaccess.RealPath(use.Path)); note != "" {
			m.note("%s", note)
			return
		}
	}
}
