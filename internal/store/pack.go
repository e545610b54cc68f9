package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/chela-agent/chela/internal/base/blob"
)

// A backup is one file, so it carries its blobs in this table, in parts that bound the memory used.
// The table is no part of the schema: opening a restored backup empties it into the state folder.
const (
	packedTable = `CREATE TABLE packed_blobs (
		blob_id TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (blob_id, part))`
	partBytes = 1 << 20
)

// pack copies into a backup the blobs that its rows refer to.
func (bs Blobs) pack(ctx context.Context, backup *Store) error {
	return backup.longTransaction(ctx, sql.TxOptions{}, func(tx *txn) error {
		ids, err := scanAll(tx, scanBlobID, `SELECT DISTINCT blob_id FROM blob_refs`)
		if err != nil || len(ids) == 0 {
			return err
		}
		if _, err := tx.Exec(packedTable); err != nil {
			return err
		}
		buffer := make([]byte, partBytes)
		for _, id := range ids {
			if err := bs.packOne(tx, id, buffer); err != nil {
				return fmt.Errorf("copying from %s: %w", bs.dir(), err)
			}
		}
		return nil
	})
}

func (bs Blobs) packOne(tx *txn, id blob.ID, buffer []byte) error {
	content, err := bs.dir().Open(id)
	if errors.Is(err, fs.ErrNotExist) { // The blob was deleted after the rows were copied.
		return nil
	}
	if err != nil {
		return err
	}
	defer content.Close()
	for part := 0; ; part++ {
		n, err := io.ReadFull(content, buffer)
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		if n > 0 {
			if _, err := tx.Exec(`INSERT INTO packed_blobs VALUES ($1, $2, $3)`, string(id), part, buffer[:n]); err != nil {
				return err
			}
		}
		if last {
			return nil
		}
	}
}

// unpack moves the blobs of a restored backup into the state folder. If it is cut short, the next start does it again.
func (bs Blobs) unpack(ctx context.Context, db *sql.DB) error {
	const isPacked = `SELECT EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'packed_blobs')`
	var packed bool
	if err := db.QueryRowContext(ctx, isPacked).Scan(&packed); err != nil || !packed {
		return err
	}
	return bs.store.engine.transact(ctx, db, false, func(tx *txn) error {
		if err := tx.QueryRow(isPacked).Scan(&packed); err != nil || !packed { // Another process may have been first.
			return err
		}
		ids, err := scanAll(tx, scanBlobID, `SELECT DISTINCT blob_id FROM packed_blobs`)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := bs.unpackOne(&packedBlob{tx: tx, id: id}); err != nil {
				return fmt.Errorf("restoring the backup's files and pictures to %s: %w", bs.dir(), err)
			}
		}
		return statement(`DROP TABLE packed_blobs`)(tx)
	})
}

func (bs Blobs) unpackOne(content io.Reader) error {
	draft, err := bs.dir().Write(content)
	if err != nil {
		return err
	}
	defer draft.Discard()
	return draft.Commit()
}

// A packedBlob reads a blob's parts in order.
type packedBlob struct {
	tx     *txn
	id     blob.ID
	next   int
	unread []byte
}

func (p *packedBlob) Read(into []byte) (int, error) {
	if len(p.unread) == 0 {
		err := p.tx.QueryRow(`SELECT data FROM packed_blobs WHERE blob_id = $1 AND part = $2`, string(p.id), p.next).Scan(&p.unread)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, io.EOF
		}
		if err != nil {
			return 0, err
		}
		p.next++
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
