package workspaces

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/guard/inspect"
	"github.com/chela-agent/chela/internal/guard/links"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/undo"
)

// UndoStore returns the store of what turns have replaced or deleted. Its work has no
// context, since what a command has changed must be recorded also when its turn is cancelled.
func (s *Set) UndoStore() *undo.Store {
	ctx, dir := context.Background(), filepath.Join(s.Config.StateDir, undo.DirName)
	ledger := links.Ledger{Dir: dir}
	return &undo.Store{
		Dir: dir,
		Now: s.Now,
		// The lock is held for one change, one undo, or the start or end of one command.
		Lock:     func() (func(), error) { return s.Store.Locks().Lock(ctx, undo.DirName) },
		Hold:     func(name string) (func(), error) { return s.Store.Locks().LockNow(ctx, name) },
		Held:     func(name string) (bool, error) { return s.Store.Locks().Locked(ctx, name) },
		Relinked: ledger.Inherit,
		Inspect: func(in undo.Inspection) (undo.Findings, error) {
			found, err := inspect.Inspector{Home: s.Home, Links: ledger}.Inspect(in)
			return found, errors.Join(err, s.notifyOwner(ctx, found.Notes))
		},
	}
}

// notifyOwner leaves a notice of what was taken out after a command, which may have run with nobody watching.
func (s *Set) notifyOwner(ctx context.Context, notes []string) error {
	if len(notes) == 0 {
		return nil
	}
	notice := store.Notice{ID: "inspection " + rand.Text(), At: s.Now(), Text: strings.Join(notes, "\n")}
	return s.Store.Apply(ctx, store.Notify(notice, store.Unseen))
}
