package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // It registers the driver.
)

// FileName is the database's name in the state folder.
const FileName = "chela.db"

// New returns the SQLite store in a folder. Nothing is created until something
// is written, so that a preview leaves no trace.
func New(dir string) *Store {
	s := &Store{dir: dir}
	s.engine = sqlite{filepath.Join(dir, FileName), s.Locks().Lock}
	return s
}

type sqlite struct {
	path string
	lock func(ctx context.Context, name string) (unlock func(), err error)
}

func (e sqlite) String() string { return e.path }

func (e sqlite) exists() bool {
	_, err := os.Stat(e.path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (sqlite) transact(ctx context.Context, db *sql.DB, readOnly bool, work func(*txn) error) error {
	return txn{ctx: ctx}.run(db, sql.TxOptions{ReadOnly: readOnly}, work)
}

func (e sqlite) open(ctx context.Context) (*sql.DB, error) {
	// FULL syncs each commit, so that a stored message survives a power cut.
	db, err := sql.Open("sqlite", e.uri("_txlock=immediate&_busy_timeout=10000&_synchronous=FULL"))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := e.migrate(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (e sqlite) uri(options string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(e.path)}).EscapedPath() + "?" + options
}

// createPrivately forestalls SQLite, which would make the file readable by all.
func (e sqlite) createPrivately() error {
	if e.exists() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(e.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(e.path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (e sqlite) migrate(ctx context.Context, db *sql.DB) error {
	if script, err := e.pending(ctx, db); err != nil || script == "" {
		return err
	}
	unlock, err := e.lock(ctx, "schema")
	if err != nil {
		return err
	}
	defer unlock()
	script, err := e.pending(ctx, db)
	if err != nil || script == "" {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return e.transact(ctx, db, false, statement(script))
}

// pending returns the SQL that is still to be run. The version is SQLite's
// user_version, which costs one page read to check.
func (sqlite) pending(ctx context.Context, db *sql.DB) (string, error) {
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return "", err
	}
	scripts, err := sqliteSchema.migrations(version)
	if len(scripts) == 0 {
		return "", err
	}
	return fmt.Sprintf("%s\nPRAGMA user_version = %d;", strings.Join(scripts, "\n"), version+len(scripts)), nil
}
