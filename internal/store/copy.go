package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Copied counts what a copy holds.
type Copied struct {
	Conversations int `json:"conversations"`
	Rows          int `json:"rows"`
}

// Maintenance checks, copies and repairs the database as a whole.
type Maintenance struct{ store *Store }

// Maintenance returns the means to look after the database.
func (s *Store) Maintenance() Maintenance { return Maintenance{s} }

// BackUp copies the database as it is at one moment, with its files and pictures, to a new SQLite file.
func (m Maintenance) BackUp(ctx context.Context, path string) (Copied, error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return Copied{}, fmt.Errorf("%s exists already; a backup overwrites nothing", path)
	}
	// The backup is made in a folder of its own, so that half of one never has the backup's name.
	dir, err := os.MkdirTemp(filepath.Dir(path), ".backup")
	if err != nil {
		return Copied{}, err
	}
	defer os.RemoveAll(dir)
	backup := New(dir)
	copied, err := m.CopyTo(ctx, backup)
	if err == nil {
		err = m.store.Blobs().pack(ctx, backup)
	}
	err = errors.Join(err, backup.Close())
	if err != nil {
		if fault, ok := errors.AsType[*FaultError](err); ok && fault.Dir == dir {
			return Copied{}, fmt.Errorf("cannot write %s: %w", path, &FaultError{fault.Cause, filepath.Dir(path), fault.Err})
		}
		return Copied{}, err
	}
	return copied, os.Rename(filepath.Join(dir, FileName), path)
}

// CopyTo fills an empty store with all that s holds at one moment, or with nothing.
func (m Maintenance) CopyTo(ctx context.Context, target *Store) (copied Copied, err error) {
	if !m.store.engine.exists() {
		return copied, fmt.Errorf("there is no %s yet", m.store)
	}
	tables, err := latestTables(ctx)
	if err != nil {
		return copied, err
	}
	err = m.store.longTransaction(ctx, snapshot, func(from *txn) error {
		return target.longTransaction(ctx, sql.TxOptions{}, func(to *txn) error {
			if err := forgetWorkspaces(to); err != nil {
				return err
			}
			for _, table := range tables {
				n, err := copyTable(from, to, table)
				if err != nil {
					return fmt.Errorf("copying %s from %s to %s: %w", table.name, m.store, target, err)
				}
				copied.Rows += n
				if table.name == "conversations" {
					copied.Conversations = n
				}
			}
			return nil
		})
	})
	return copied, err
}

// longTransaction runs a transaction that may take hours, and ends with ctx.
func (s *Store) longTransaction(ctx context.Context, options sql.TxOptions, work func(*txn) error) error {
	db, release, err := s.connect(ctx, options.ReadOnly)
	if err != nil {
		return s.wrap(err)
	}
	defer release()
	return s.diagnose(txn{ctx: ctx, postgres: s.IsPostgres()}.run(db, options, work))
}

func copyTable(from, to *txn, t table) (n int, err error) {
	var used bool
	if err := to.QueryRow(`SELECT EXISTS (SELECT 1 FROM ` + t.name + `)`).Scan(&used); err != nil {
		return 0, err
	}
	var onConflict string
	if t.name == "spending" { // It outlasts the conversations, so a target cannot be emptied of it.
		onConflict = addToSpending
	} else if used {
		return 0, errors.New("the target is not empty, so nothing was copied")
	}
	query := `SELECT * FROM ` + t.name
	if t.counter != "" {
		query += ` ORDER BY ` + t.counter // A parent then comes before its child.
	}
	rows, err := from.Query(query)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	n, err = insertRows(to, t.name, rows, onConflict)
	if err != nil || t.counter == "" {
		return n, err
	}
	return n, copyCounter(from, to, t)
}

// insertRows sends many rows at a time, since the database may be a network away.
func insertRows(to *txn, table string, rows *sql.Rows, onConflict string) (n int, err error) {
	const batchBytes = 4 << 20
	batchRows := 50
	if !to.postgres {
		batchRows = 5 // SQLite looks each placeholder up in a list, so a long statement costs more than it saves.
	}
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	for more := rows.Next(); more; {
		var tuples []string
		var values []any
		for size := 0; more && len(tuples) < batchRows && size < batchBytes; more = rows.Next() {
			row, bytes, err := scanValues(rows, len(columns))
			if err != nil {
				return n, err
			}
			tuples = append(tuples, placeholders(len(values)+1, len(row)))
			values = append(values, row...)
			size += bytes
		}
		if _, err := to.Exec(`INSERT INTO `+table+` VALUES `+strings.Join(tuples, ",")+onConflict, values...); err != nil {
			return n, err
		}
		n += len(tuples)
	}
	return n, rows.Err()
}

func scanValues(rows *sql.Rows, columns int) (values []any, bytes int, err error) {
	values, targets := make([]any, columns), make([]any, columns)
	for i := range values {
		targets[i] = &values[i]
	}
	err = rows.Scan(targets...)
	for _, value := range values {
		text, _ := value.(string)
		bytes += len(text)
	}
	return values, bytes, err
}

// copyCounter keeps the numbers of deleted rows from being used again: a conversation remembers the last that it took from the inbox.
func copyCounter(from, to *txn, t table) error {
	query := `SELECT max(coalesce((SELECT seq FROM sqlite_sequence WHERE name = $1), 0), coalesce(max(` + t.counter + `), 0))
		FROM ` + t.name
	args := []any{t.name}
	if from.postgres {
		query = `SELECT coalesce(pg_sequence_last_value(CAST(pg_get_serial_sequence($1, $2) AS regclass)), 0)`
		args = append(args, t.counter)
	}
	var last int64
	if err := from.QueryRow(query, args...).Scan(&last); err != nil || last == 0 {
		return err
	}
	if to.postgres {
		return statement(`SELECT setval(pg_get_serial_sequence($1, $2), $3)`, t.name, t.counter, last)(to)
	}
	return All(
		statement(`DELETE FROM sqlite_sequence WHERE name = $1`, t.name),
		statement(`INSERT INTO sqlite_sequence VALUES ($1, $2)`, t.name, last),
	)(to)
}
