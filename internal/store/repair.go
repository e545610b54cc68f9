package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/store/sqlitefile"
)

// Repaired says what [Maintenance.Repair] did.
type Repaired struct {
	// Kept is where the damaged file now is. It is "" if the database was sound, and so was left alone.
	Kept string `json:"kept"`
	// Rows counts those that were saved.
	Rows int `json:"rows"`
	// Incomplete names the tables that had a page or a row which could not be read.
	Incomplete []string `json:"incomplete"`
	// Gaps has the conversations that lost messages.
	Gaps []Gap `json:"gaps"`
	// GapsAreExact is false if the list of messages was damaged too, so that Gaps is an estimate.
	GapsAreExact bool `json:"gapsAreExact"`
	// Recovered has the keys given to transcripts whose conversation was lost.
	Recovered []string `json:"recovered"`
}

// A Gap counts the messages that a conversation lost.
type Gap struct {
	Key      string `json:"key"`
	Messages int    `json:"messages"`
}

// Repair replaces a damaged SQLite file with a sound one that holds every row which can still be read. It keeps the damaged file.
// A transcript whose conversation is lost becomes a private session of the given agent. The store must not have been used yet.
func (m Maintenance) Repair(ctx context.Context, agentID string, now time.Time) (Repaired, error) {
	e, isFile := m.store.engine.(sqlite)
	if !isFile {
		return Repaired{}, errors.New("only SQLite can be repaired; PostgreSQL has its own tools")
	}
	if !e.exists() {
		return Repaired{}, fmt.Errorf("there is no %s yet", m.store)
	}
	r, err := m.repair(ctx, e, agentID, now)
	return r, m.store.wrap(err)
}

func (m Maintenance) repair(ctx context.Context, e sqlite, agentID string, now time.Time) (Repaired, error) {
	if err := os.MkdirAll(filepath.Join(m.store.dir, LocksName), 0o700); err != nil {
		return Repaired{}, err
	}
	lock := m.store.Locks().lockFile(inUseLock)
	defer lock.Close()
	if free, err := lock.TryLock(); err != nil {
		return Repaired{}, err
	} else if !free {
		return Repaired{}, errors.New("another chela is using it; " +
			"stop the gateway, as with `chela gateway stop`, and any open `chela chat`")
	}
	dir, err := os.MkdirTemp(m.store.dir, ".repair")
	if err != nil {
		return Repaired{}, err
	}
	defer os.RemoveAll(dir)
	r, err := e.salvageInto(ctx, New(dir), agentID)
	if err != nil {
		return Repaired{}, err
	}
	if len(r.Incomplete) == 0 && e.isSound(ctx) {
		return r, nil
	}
	r.Kept = e.path + ".damaged-" + now.UTC().Format("20060102-150405")
	return r, e.replaceWith(filepath.Join(dir, FileName), r.Kept)
}

// salvageInto closes the target.
func (e sqlite) salvageInto(ctx context.Context, target *Store, agentID string) (r Repaired, err error) {
	defer func() { err = errors.Join(err, target.Close()) }()
	var sources [2]sqlitefile.Source
	for i, path := range []string{e.path, e.path + "-wal"} {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			sources[i] = strings.NewReader("")
			continue
		} else if err != nil {
			return r, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return r, err
		}
		sources[i] = io.NewSectionReader(file, 0, info.Size())
	}
	damaged := sqlitefile.New(sources[0], sources[1])
	if _, err := sqliteSchema.migrations(damaged.Version); err != nil {
		return r, err
	}
	db, err := target.open(ctx)
	if err != nil {
		return r, err
	}
	err = txn{ctx: ctx}.run(db, sql.TxOptions{}, func(tx *txn) error {
		r, err = salvage(damaged, tx, agentID)
		return err
	})
	return r, err
}

// isSound asks SQLite itself, which also checks the indexes and the list of free pages.
func (e sqlite) isSound(ctx context.Context) bool {
	db, err := e.openUnwritable(ctx)
	if err != nil {
		return false
	}
	defer db.Close()
	var verdict string
	return db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict) == nil && verdict == "ok"
}

// replaceWith puts a sound file in the database's place, which is kept with its log under another name.
// Where links are possible the path is never vacant, so that a crash cannot lead to an empty database.
func (e sqlite) replaceWith(sound, kept string) error {
	if _, err := os.Lstat(kept); err == nil {
		return fmt.Errorf("%s exists already; try again in a second", kept)
	}
	if os.Link(e.path, kept) != nil {
		if err := os.Rename(e.path, kept); err != nil {
			return err
		}
	}
	if err := os.Rename(e.path+"-wal", kept+"-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Remove(e.path + "-shm"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(sound, e.path)
}
