package store

import "github.com/chela-agent/chela/window"

// Adopt stores a session that was held elsewhere. Fill passes its entries to add,
// one at a time, and returns its window. Unless the session is named, it takes
// over its key from any other, which is left to be reached by its id.
func (ss Sessions) Adopt(session Session, fill func(add func(window.Entry) error) (window.Window, error)) Change {
	return func(tx *txn) (err error) {
		if !session.Named {
			_, err := tx.Exec(`UPDATE conversations SET named = 1 WHERE key = $1 AND shared = $2`, session.Key, session.Shared)
			if err != nil {
				return err
			}
		}
		c := &Conversation{Key: session.Key, SessionID: session.SessionID, Shared: session.Shared, named: session.Named}
		c.id, err = saveConversation(tx, c)
		if err != nil {
			return err
		}
		c.Window, err = fill(func(e window.Entry) error { return insertEntries(tx, ss.store.Blobs(), c.id, []window.Entry{e}, 0) })
		if err != nil {
			return err
		}
		if _, err := saveConversation(tx, c); err != nil {
			return err
		}
		return statement(`INSERT INTO heads VALUES ($1, $2)`, c.id, asJSON(c.Window.Head))(tx)
	}
}

// Drop deletes a session that is about to be adopted anew. Unlike [Sessions.Erase], it leaves traces.
func Drop(session Session) Change { return eraseConversations(ofSession, session.identity()...) }
