package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.mau.fi/whatsmeow/store/sqlstore"
	"go.mau.fi/whatsmeow/types"
	_ "modernc.org/sqlite"

	"github.com/chela-agent/chela/bridge"
)

// recordLife is how long a message can be replied to, reacted to or edited as one that the bridge knows.
const recordLife = 30 * 24 * time.Hour

const schema = `
CREATE TABLE IF NOT EXISTS chela_link (one INTEGER PRIMARY KEY CHECK (one = 1), state TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS chela_spool (seq INTEGER PRIMARY KEY AUTOINCREMENT, message TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS chela_records (
	chat TEXT NOT NULL, id TEXT NOT NULL, stored INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (chat, id)
);
CREATE INDEX IF NOT EXISTS chela_records_by_age ON chela_records (stored);`

// A database holds the library's keys and sessions, and the bridge's own tables beside them.
type database struct {
	*sql.DB
	dir     string
	devices *sqlstore.Container
}

func openDatabase(ctx context.Context, dir string) (*database, error) {
	if dir == "" {
		return nil, errors.New("chela named no state folder")
	}
	path, err := filepath.Abs(filepath.Join(dir, "whatsapp.db"))
	if err != nil {
		return nil, err
	}
	if err := createPrivately(path); err != nil {
		return nil, err
	}
	// Deleted rows are overwritten, since the messages of people who were not let in pass through the spool.
	options := url.Values{
		"_pragma": {"busy_timeout(10000)", "foreign_keys(1)", "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(1)"},
		"_txlock": {"immediate"},
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	d := &database{DB: db, dir: dir, devices: sqlstore.NewWithDB(db, "sqlite", logger{})}
	err = d.devices.Upgrade(ctx)
	if err == nil {
		_, err = db.ExecContext(ctx, schema)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return d, nil
}

// createPrivately makes a file that only its owner can read, unless it exists. SQLite gives its journals the same mode.
func createPrivately(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// load decodes the JSON that a query selects, and reports whether there was a row.
func (d *database) load(ctx context.Context, into any, query string, args ...any) (found bool, err error) {
	var data []byte
	err = d.QueryRowContext(ctx, query, args...).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, json.Unmarshal(data, into)
}

// save runs a statement whose first argument is a value's JSON.
func (d *database) save(ctx context.Context, value any, statement string, args ...any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = d.ExecContext(ctx, statement, append([]any{string(data)}, args...)...)
	return err
}

// linkState is what the bridge knows of the link, beyond its keys.
type linkState struct {
	// Dedicated is set if whoever linked the number said that it is the assistant's alone.
	Dedicated bool `json:"dedicated,omitempty"`
	// Ended says why WhatsApp ended the last link, if it did.
	Ended string `json:"ended,omitempty"`
	// Ban says why WhatsApp refuses the number until BannedUntil.
	Ban         string    `json:"ban,omitempty"`
	BannedUntil time.Time `json:"bannedUntil,omitzero"`
}

func (d *database) link(ctx context.Context) (state linkState, err error) {
	_, err = d.load(ctx, &state, `SELECT state FROM chela_link`)
	return state, err
}

func (d *database) saveLink(ctx context.Context, state linkState) error {
	return d.save(ctx, state, `REPLACE INTO chela_link (state, one) VALUES (?, 1)`)
}

// spool keeps a message until chela has taken it.
func (d *database) spool(ctx context.Context, m bridge.Message) error {
	return d.save(ctx, m, `INSERT INTO chela_spool (message) VALUES (?)`)
}

func (d *database) oldestSpooled(ctx context.Context) (m bridge.Message, found bool, err error) {
	found, err = d.load(ctx, &m, `SELECT message FROM chela_spool ORDER BY seq LIMIT 1`)
	return m, found, err
}

func (d *database) dropOldestSpooled(ctx context.Context) error {
	_, err := d.ExecContext(ctx, `DELETE FROM chela_spool WHERE seq = (SELECT min(seq) FROM chela_spool)`)
	return err
}

// A record is what the bridge remembers of a message. It has no text unless the assistant sent it.
type record struct {
	Sender    string    `json:"sender"`           // a person's id
	Address   types.JID `json:"address,omitzero"` // the sender, as the chat knows them
	At        time.Time `json:"at"`
	Forwarded bool      `json:"forwarded,omitempty"`
	Assistant bool      `json:"assistant,omitempty"`
	Text      string    `json:"text,omitempty"`
}

// record returns the zero record for a message that is not known.
func (d *database) record(ctx context.Context, chat, id string) (r record, err error) {
	_, err = d.load(ctx, &r, `SELECT record FROM chela_records WHERE chat = ? AND id = ?`, chat, id)
	return r, err
}

// remember keeps the first record of an id, since senders choose their ids and could otherwise take over another's message.
func (d *database) remember(ctx context.Context, chat, id string, r record) error {
	now := time.Now()
	if _, err := d.ExecContext(ctx, `DELETE FROM chela_records WHERE stored < ?`, now.Add(-recordLife).Unix()); err != nil {
		return err
	}
	return d.save(ctx, r, `INSERT OR IGNORE INTO chela_records (record, chat, id, stored) VALUES (?, ?, ?, ?)`, chat, id, now.Unix())
}
