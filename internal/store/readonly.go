package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
)

// connect is [Store.open], which fails on a full disk or in a read-only folder, since SQLite needs
// to write even to read. There a reader gets a connection that writes nothing, for release to close.
func (s *Store) connect(ctx context.Context, readOnly bool) (db *sql.DB, release func(), err error) {
	db, err = s.open(ctx)
	err = s.diagnose(err)
	e, isFile := s.engine.(sqlite)
	if !isFile || !readOnly || !IsFault(err, DiskFull) && !IsFault(err, ReadOnly) {
		return db, func() {}, err
	}
	db, err = e.openUnwritable(ctx)
	if err != nil {
		return nil, nil, err
	}
	return db, func() { _ = db.Close() }, nil // A read-only connection has nothing to lose.
}

// openUnwritable takes no lock, which is safe while nobody can write.
func (e sqlite) openUnwritable(ctx context.Context) (*sql.DB, error) {
	options := "mode=ro&immutable=1"
	if log, err := os.Stat(e.path + "-wal"); err == nil && log.Size() > 0 {
		// An immutable database's log is ignored. In exclusive mode, SQLite keeps the log's index in memory and not in a file.
		options = "mode=ro&_pragma=locking_mode(EXCLUSIVE)&vfs=unix-none"
		if runtime.GOOS == "windows" {
			options = strings.Replace(options, "unix", "win32", 1)
		}
	}
	db, err := sql.Open("sqlite", e.uri(options))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	script, err := e.pending(ctx, db)
	if err == nil && script != "" {
		err = viewAsLatest(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// viewAsLatest stands in for the migrations, which only add tables and columns. Views in memory supply what an older schema lacks.
func viewAsLatest(ctx context.Context, db *sql.DB) error {
	latest, err := latestTables(ctx)
	if err != nil {
		return err
	}
	script := []string{`PRAGMA temp_store = MEMORY`}
	for _, t := range latest {
		var had int
		if err := db.QueryRowContext(ctx, `SELECT count(*) FROM pragma_table_info($1)`, t.name).Scan(&had); err != nil {
			return err
		}
		if had >= len(t.columns) {
			continue
		}
		var added []string
		for _, c := range t.columns[had:] {
			added = append(added, c.fallback+" AS "+c.name)
		}
		query := fmt.Sprintf(`SELECT *, %s FROM main.%s`, strings.Join(added, ", "), t.name)
		if had == 0 {
			query = fmt.Sprintf(`SELECT %s WHERE false`, strings.Join(added, ", "))
		}
		script = append(script, fmt.Sprintf(`CREATE TEMP VIEW %s AS %s`, t.name, query))
	}
	_, err = db.ExecContext(ctx, strings.Join(script, ";"))
	return err
}
