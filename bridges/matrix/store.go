package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"os"

	"go.mau.fi/util/dbutil"
	_ "modernc.org/sqlite" // The driver needs no cgo.
)

// A store is the account's database. mautrix keeps the keys in tables of its own, and the bridge has JSON values in buckets.
type store struct{ db *dbutil.Database }

// A bucket holds values of one kind.
type bucket string

const (
	facts       bucket = "fact"        // single values, such as the sign-in and the sync position
	invitations bucket = "invitation"  // an invitation, by its room
	undecrypted bucket = "undecrypted" // a lockedEvent, by its id
	peers       bucket = "peer"        // the person with whom a room was direct, by room
	directRooms bucket = "direct room" // the direct room to write to, by person
	audiences   bucket = "audience"    // a digest of the devices that have a room's current key, by room
	aliases     bucket = "alias"       // the room that an alias last named
	warnings    bucket = "warning"     // the warning that a room was last given
)

func openStore(ctx context.Context, path string) (*store, error) {
	// SQLite would make the file readable by others, and gives its journal the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	file.Close()
	const options = "?_txlock=immediate&_pragma=busy_timeout(30000)" +
		"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"
	db, err := dbutil.NewWithDialect("file:"+url.PathEscape(path)+options, "sqlite")
	if err != nil {
		return nil, err
	}
	const schema = `CREATE TABLE IF NOT EXISTS chela_value (
		bucket TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (bucket, key))`
	if _, err := db.Exec(ctx, schema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &store{db}, nil
}

// load returns the zero value if the key has none.
func load[T any, K ~string](ctx context.Context, s *store, b bucket, key K) (value T, err error) {
	var text []byte
	err = s.db.QueryRow(ctx, `SELECT value FROM chela_value WHERE bucket = $1 AND key = $2`, b, key).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	err = json.Unmarshal(text, &value)
	return value, err
}

// loadAll returns a bucket's values, in the order in which their keys were first saved.
func loadAll[T any](ctx context.Context, s *store, b bucket) ([]T, error) {
	rows, err := s.db.Query(ctx, `SELECT value FROM chela_value WHERE bucket = $1 ORDER BY rowid`, b)
	return dbutil.NewRowIterWithError(rows, func(row dbutil.Scannable) (value T, err error) {
		err = row.Scan(dbutil.JSON{Data: &value})
		return value, err
	}, err).AsList()
}

// save writes nothing to disk if the value is the same as before.
func save[K ~string](ctx context.Context, s *store, b bucket, key K, value any) error {
	_, err := s.db.Exec(ctx, `INSERT INTO chela_value VALUES ($1, $2, $3)
		ON CONFLICT DO UPDATE SET value = excluded.value WHERE value <> excluded.value`, b, key, dbutil.JSON{Data: value})
	return err
}

func remove[K ~string](ctx context.Context, s *store, b bucket, key K) error {
	_, err := s.db.Exec(ctx, `DELETE FROM chela_value WHERE bucket = $1 AND key = $2`, b, key)
	return err
}

// claim gives the store to a user. It forgets the rooms and the sync position of any other, but not the sign-in or any key.
func (s *store) claim(ctx context.Context, user string) error {
	before, err := load[string](ctx, s, facts, "user")
	if err != nil || before == user {
		return err
	}
	const forget = `DELETE FROM chela_value WHERE bucket <> $1 OR key = $2`
	if _, err := s.db.Exec(ctx, forget, facts, positionKey); err != nil {
		return err
	}
	return save(ctx, s, facts, "user", user)
}
