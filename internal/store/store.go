// Package store keeps conversations and the gateway's work: in a SQLite file in
// the state folder or, for several machines, in PostgreSQL. Both get the same SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// A Store is safe for concurrent use, also by several processes.
type Store struct {
	dir    string
	engine engine
	node   *node // It is nil on SQLite, where one machine has the database to itself.

	mu      sync.Mutex
	db      *sql.DB
	file    *openFile // It is nil unless db is a SQLite file.
	closed  bool
	opened  atomic.Bool // A SQLite file was opened, so its folder must not be made anew.
	claimed sync.Map    // It has the names that this process has claimed.
}

// An engine is what differs between the two databases.
type engine interface {
	String() string // It names the database, without any secret.
	exists() bool
	// vanished reports whether there has been a database, and all of it is gone.
	vanished() bool
	// open connects, and brings the schema up to date.
	open(ctx context.Context) (*sql.DB, error)
	transact(ctx context.Context, db *sql.DB, readOnly bool, work func(*txn) error) error
}

// An Error is a failure of a transaction, in which nothing of it was stored.
type Error struct {
	Database string
	Err      error
}

func (e *Error) Error() string { return e.Database + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// String names the database.
func (s *Store) String() string { return s.engine.String() }

// Close releases the database, and this process's claims in it.
func (s *Store) Close() error {
	if s.node != nil {
		s.node.leave()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	s.closed = true
	_ = s.checkFile() // If the file was moved, this empties the log into it.
	if s.db == nil {
		return nil
	}
	return s.disconnect()
}

// read runs a query on one snapshot. With no database yet, it runs nothing.
func (s *Store) read(ctx context.Context, query func(*txn) error) error {
	if !s.engine.exists() && !s.engine.vanished() {
		return s.Check()
	}
	return s.transact(ctx, true, query)
}

// write commits a change to disk, unless this process was evicted.
func (s *Store) write(ctx context.Context, change func(*txn) error) error {
	return s.transact(ctx, false, func(tx *txn) error {
		if s.node != nil {
			if err := s.node.fence(tx); err != nil {
				return err
			}
		}
		return change(tx)
	})
}

// transact is not cancelled with ctx: what happened before an interrupt must still be recorded.
func (s *Store) transact(ctx context.Context, readOnly bool, work func(*txn) error) error {
	ctx = context.WithoutCancel(ctx)
	db, release, err := s.connect(ctx, readOnly)
	if err != nil {
		return s.wrap(err)
	}
	defer release()
	err = s.wrap(s.engine.transact(ctx, db, readOnly, work))
	if IsFault(err, ReadOnly) {
		s.reopenLater(db)
	}
	return err
}

// reopenLater drops a connection to a file that was read-only when it was opened, which it would stay for that connection.
func (s *Store) reopenLater(db *sql.DB) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == db && s.file != nil {
		_ = s.disconnect() // A read-only connection has nothing to write.
	}
}

func (s *Store) wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{s.String(), s.diagnose(err)}
}

// open returns the connections, and makes them on first use.
func (s *Store) open(ctx context.Context) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the database is closed")
	}
	if err := s.checkFile(); err != nil {
		return nil, err
	}
	if s.db != nil {
		return s.db, nil
	}
	var err error
	if e, isFile := s.engine.(sqlite); isFile {
		s.db, err = s.openFile(ctx, e)
	} else {
		s.db, err = s.engine.open(ctx)
	}
	return s.db, err
}
