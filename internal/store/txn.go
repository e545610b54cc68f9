package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// A txn is a transaction on either database. Its SQL uses the placeholders $1, $2 and so on, which both understand.
type txn struct {
	ctx      context.Context
	tx       *sql.Tx
	postgres bool
}

// run commits work, or rolls it back if it fails.
func (t txn) run(db *sql.DB, options sql.TxOptions, work func(*txn) error) (err error) {
	t.tx, err = db.BeginTx(t.ctx, &options)
	if err != nil {
		return err
	}
	defer func() { _ = t.tx.Rollback() }() // It does nothing after a commit.
	if err := work(&t); err != nil || options.ReadOnly {
		return err
	}
	return t.tx.Commit()
}

func (t *txn) Exec(query string, args ...any) (sql.Result, error) {
	return t.tx.ExecContext(t.ctx, query, t.values(args)...)
}

func (t *txn) Query(query string, args ...any) (*sql.Rows, error) {
	return t.tx.QueryContext(t.ctx, query, t.values(args)...)
}

func (t *txn) QueryRow(query string, args ...any) *sql.Row {
	return t.tx.QueryRowContext(t.ctx, query, t.values(args)...)
}

// serialize waits for other transactions that gave the same name. SQLite has one writer at a time anyway.
func (t *txn) serialize(name string) (err error) {
	if t.postgres {
		_, err = t.Exec(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, name)
	}
	return err
}

// placeholders returns a list of count placeholders in parentheses, such as ($3, $4), numbered from first.
func placeholders(first, count int) string {
	marks := make([]string, count)
	for i := range marks {
		marks[i] = "$" + strconv.Itoa(first+i)
	}
	return "(" + strings.Join(marks, ", ") + ")"
}

// values turns booleans into the integers that the schema has for them.
func (t *txn) values(args []any) []any {
	if !t.postgres {
		return args
	}
	values := make([]any, len(args))
	for i, arg := range args {
		switch arg {
		case true:
			values[i] = 1
		case false:
			values[i] = 0
		default:
			values[i] = arg
		}
	}
	return values
}

// readAll is [scanAll] in a transaction of its own.
func readAll[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) (all []T, err error) {
	err = s.read(ctx, func(tx *txn) error {
		all, err = scanAll(tx, scan, query, args...)
		return err
	})
	return all, err
}

// scanAll runs a query, and scan on each of its rows.
func scanAll[T any](tx *txn, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	return appendScanned(nil, tx, scan, query, args...)
}

// appendScanned is scanAll for a caller that has made room for the rows.
func appendScanned[T any](all []T, tx *txn, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

func scanNumber(rows *sql.Rows) (n int64, err error) {
	err = rows.Scan(&n)
	return n, err
}
