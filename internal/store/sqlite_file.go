package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// inUseLock is held, shared, by each process that has the SQLite file open.
const inUseLock = "database in use"

// A GoneError says that the SQLite file that chela has open is no longer at its path. Until it
// is back, nothing is read or written, as a write would be confirmed and then lost.
type GoneError struct {
	// Replaced says that another file has taken its place.
	Replaced bool
}

func (e *GoneError) Error() string { return e.Problem() + "; " + e.Fix() }

// Problem is the first half of the error's text.
func (e *GoneError) Problem() string {
	if e.Replaced {
		return "the database was replaced while chela was using it, so nothing can be stored"
	}
	return "the database was removed while chela was using it, so nothing can be stored"
}

// Fix is the second half of the error's text.
func (e *GoneError) Fix() string {
	if e.Replaced {
		return "put the earlier file back, or restart the gateway and any open `chela chat` to use the new one"
	}
	return "put it back, or restart the gateway and any open `chela chat` to begin with an empty one"
}

// Check fails with a [*GoneError] while the SQLite file that this or another process has open is
// removed or replaced. It runs no query, and costs two system calls. Every transaction starts with it.
func (s *Store) Check() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wrap(s.checkFile())
}

// An openFile is the identity of the SQLite files behind a connection.
type openFile struct {
	path     string
	database fs.FileInfo
	log      fs.FileInfo // It is the write-ahead log, or nil if there was none.
	inUse    *flock.Flock
	settled  bool // The log was emptied after the database went away.
}

// openFile connects to the SQLite file, and records which that is. It needs s.mu, and waits for a repair to end.
func (s *Store) openFile(ctx context.Context, e sqlite) (db *sql.DB, err error) {
	vanished := e.vanished()
	if err := e.createPrivately(); err != nil {
		return nil, err
	}
	f := &openFile{path: e.path, inUse: s.Locks().lockFile(inUseLock)}
	// A folder that cannot be written may still be read, and nobody can put a new database in it.
	if os.MkdirAll(filepath.Dir(f.inUse.Path()), 0o700) == nil {
		_ = f.inUse.RLock()
	}
	f.database, err = os.Stat(e.path)
	if err == nil {
		db, err = e.open(ctx)
	}
	if err == nil {
		err = s.Blobs().unpack(ctx, db)
		if err == nil && vanished {
			err = e.transact(ctx, db, false, Notify(vanishedNotice(e.path), Unseen))
		}
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.inUse.Close())
	}
	e.markUsed()
	f.log, _ = os.Stat(e.path + "-wal")
	s.file = f
	s.opened.Store(true)
	return db, nil
}

// usedElsewhere reports whether another store has the SQLite file open. It creates nothing.
func (s *Store) usedElsewhere() bool {
	lock := s.Locks().lockFile(inUseLock)
	if _, err := os.Stat(lock.Path()); err != nil {
		return false
	}
	defer lock.Close()
	for range 5 { // Another process may hold the lock for an instant, to ask the same.
		if free, err := lock.TryLock(); free || err != nil {
			return false
		}
		<-time.After(time.Millisecond)
	}
	return true
}

// checkFile needs s.mu. It closes a connection whose log alone was removed, so that the next use opens a new one.
func (s *Store) checkFile() error {
	f := s.file
	if f == nil {
		// The second look is for a process that has created the file, and taken the lock, since the first.
		if !s.engine.exists() && (s.opened.Load() || s.usedElsewhere() && !s.engine.exists()) {
			return &GoneError{}
		}
		return nil
	}
	database, err := os.Stat(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || !os.SameFile(database, f.database) {
		// The moved file becomes whole by itself, and the log that stays behind cannot be applied to another.
		f.settled = f.settled || checkpoint(context.Background(), s.db) == nil
		return &GoneError{Replaced: err == nil}
	}
	f.settled = false
	if log, err := os.Stat(f.path + "-wal"); f.log == nil || err == nil && os.SameFile(log, f.log) {
		return nil
	}
	if err := checkpoint(context.Background(), s.db); err != nil {
		return err
	}
	return s.disconnect()
}

// checkpoint moves all that the write-ahead log holds into the database's own file, and empties the log.
func checkpoint(ctx context.Context, db *sql.DB) error {
	var busy bool
	err := db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int))
	if err == nil && busy {
		return errors.New("another program is reading it")
	}
	return err
}

// disconnect needs s.mu.
func (s *Store) disconnect() error {
	err := s.db.Close()
	if s.file != nil {
		err = errors.Join(err, s.file.inUse.Close())
	}
	s.db, s.file = nil, nil
	return err
}
