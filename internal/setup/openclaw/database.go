package openclaw

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // registers the driver
)

// A database is one of OpenClaw's, opened so that its folder stays as it was.
// Nil stands for one that does not exist, and has no rows.
type database struct {
	*sql.DB
	scratch string // the folder of a copy, if one was needed
}

// journalSuffixes end the names of the files that hold a database's latest changes.
var journalSuffixes = []string{"-wal", "-journal"}

// openDatabase reads a database in place if it is all in one file. Otherwise it
// reads a copy, since SQLite writes beside a log even when it only reads.
func openDatabase(ctx context.Context, path string) (_ *database, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	d, options := &database{}, "?mode=ro&immutable=1"
	if before, hasJournal := fingerprint(path); hasJournal {
		d.scratch, err = os.MkdirTemp("", "chela-import-")
		if err != nil {
			return nil, err
		}
		path, err = copyDatabase(path, d.scratch, before)
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(d.scratch))
		}
		options = ""
	}
	d.DB, err = sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+options)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(d.scratch))
	}
	if _, err := d.ExecContext(ctx, `SELECT 1 FROM sqlite_schema`); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// fingerprint returns text that changes whenever a database does, and whether one of its journal files has content.
func fingerprint(path string) (mark string, hasJournal bool) {
	for _, suffix := range append([]string{""}, journalSuffixes...) {
		if info, err := os.Stat(path + suffix); err == nil {
			mark += fmt.Sprintln(suffix, info.Size(), info.ModTime().UnixNano())
			hasJournal = hasJournal || suffix != "" && info.Size() > 0
		}
	}
	return mark, hasJournal
}

func copyDatabase(path, dir, before string) (string, error) {
	target := filepath.Join(dir, "copy")
	for _, suffix := range append([]string{""}, journalSuffixes...) {
		if err := copyFile(path+suffix, target+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if after, _ := fingerprint(path); after != before {
		return "", errors.New("it changed while it was read; stop OpenClaw, and import again")
	}
	return target, nil
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func (d *database) close() {
	if d != nil {
		_ = d.Close() // Nothing was written, so nothing can be lost.
		_ = os.RemoveAll(d.scratch)
	}
}

// each scans every row of a query on a table into fields, and calls
// use. A table that this release of OpenClaw lacks has no rows.
func (d *database) each(ctx context.Context, table, query string, fields []any, use func() error, args ...any) error {
	if d == nil {
		return nil
	}
	var found bool
	if err := d.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = ?)`, table).Scan(&found); err != nil || !found {
		return err
	}
	rows, err := d.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := use(); err != nil {
			return err
		}
	}
	return rows.Err()
}
