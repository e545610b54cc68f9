package store

import (
	"context"
	"database/sql"
	"encoding/json"
)

// A Memo is a memo as it was read.
type Memo struct{ name, value string }

// Decode reads the memo into value. One that cannot be read counts as empty.
func (m Memo) Decode(value any) { _ = json.Unmarshal([]byte(m.value), value) }

// ForgetUnlessChanged deletes the memo if it still is as it was read.
func (m Memo) ForgetUnlessChanged() Change {
	return statement(`DELETE FROM memos WHERE name = $1 AND value = $2`, m.name, m.value)
}

// MemosOfIdleLanes returns the memos whose name is a prefix and then a lane of the inbox in which no message waits.
func (ms Mailboxes) MemosOfIdleLanes(ctx context.Context, prefix string) ([]Memo, error) {
	scan := func(rows *sql.Rows) (m Memo, err error) {
		err = rows.Scan(&m.name, &m.value)
		return m, err
	}
	return readAll(ctx, ms.store, scan, `SELECT name, value FROM memos WHERE substr(name, 1, length($1)) = $1
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE state = 'waiting' AND lane = substr(memos.name, length($1) + 1))`, prefix)
}
