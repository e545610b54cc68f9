package store

import (
	"context"
	"database/sql"
	"path/filepath"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
)

// BlobsName is the name of the folder of files and pictures in the state folder.
const BlobsName = "blobs"

// blobsLock keeps the transactions that remove blobs apart from those that add references.
const blobsLock = "blobs"

// Blobs keeps the pictures and files that rows name by hash.
type Blobs struct{ store *Store }

// Blobs returns the store's pictures and files.
func (s *Store) Blobs() Blobs { return Blobs{s} }

func (bs Blobs) dir() blob.Dir { return blob.Dir(filepath.Join(bs.store.dir, BlobsName)) }

// A blobRef is a row of blob_refs.
type blobRef struct {
	blob              blob.ID
	conversation, seq int64
	heldUntil         int64
}

// insert also keeps [Blobs.Collect] waiting until the transaction ends. So a
// blob that is written, or found to exist, after this call is there at the commit.
func (r blobRef) insert(tx *txn) error {
	if tx.postgres { // SQLite has one writer at a time anyway
		if _, err := tx.Exec(`SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))`, blobsLock); err != nil {
			return err
		}
	}
	_, err := tx.Exec(`INSERT INTO blob_refs VALUES ($1, $2, $3, $4)`, string(r.blob), r.conversation, r.seq, r.heldUntil)
	return err
}

// lapsed picks the rows of blob_refs that no longer hold at the time $1.
const lapsed = `held_until <= $1 AND NOT EXISTS (
	SELECT 1 FROM entries WHERE entries.conversation = blob_refs.conversation AND entries.seq = blob_refs.seq)`

// Collect removes the files and pictures that nothing refers to any more. It writes nothing if there are none.
func (bs Blobs) Collect(ctx context.Context) error {
	const batchSize = 200 // Other writers wait for no more than one batch.
	now := time.Now()
	var candidates []blob.ID
	err := bs.store.read(ctx, func(tx *txn) (err error) {
		candidates, err = scanAll(tx, scanBlobID, `SELECT DISTINCT blob_id FROM blob_refs WHERE `+lapsed, now.UnixMilli())
		if err == nil && len(candidates) > 0 {
			candidates, err = withoutQueued(tx, candidates)
		}
		return err
	})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(candidates, batchSize) {
		if err := bs.store.write(ctx, func(tx *txn) error { return bs.removeUnused(tx, batch, now) }); err != nil {
			return err
		}
	}
	return bs.dir().RemoveDrafts(now.Add(-fileHold))
}

// removeUnused looks at each blob again, now that no reference can be added. If the
// transaction fails after a file is gone, only lapsed rows are left, for the next time.
func (bs Blobs) removeUnused(tx *txn, candidates []blob.ID, now time.Time) error {
	if err := tx.serialize(blobsLock); err != nil {
		return err
	}
	candidates, err := withoutQueued(tx, candidates)
	if err != nil {
		return err
	}
	for _, id := range candidates {
		if _, err := tx.Exec(`DELETE FROM blob_refs WHERE blob_id = $2 AND `+lapsed, now.UnixMilli(), string(id)); err != nil {
			return err
		}
		var used bool
		err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM blob_refs WHERE blob_id = $1)`, string(id)).Scan(&used)
		if err == nil && !used {
			err = bs.dir().Remove(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withoutQueued returns the blobs that no message of the inbox or outbox names, in any lane or field.
func withoutQueued(tx *txn, ids []blob.ID) ([]blob.ID, error) {
	queued := map[blob.ID]bool{}
	_, err := scanAll(tx, func(rows *sql.Rows) (struct{}, error) {
		var body sql.RawBytes
		err := rows.Scan(&body)
		for _, id := range blob.Find(body) {
			queued[id] = true
		}
		return struct{}{}, err
	}, `SELECT body FROM inbox WHERE state != 'done' AND body LIKE $1
		UNION ALL SELECT body FROM outbox WHERE body LIKE $1`, "%"+blob.IDPrefix+"%")
	return slices.DeleteFunc(slices.Clone(ids), func(id blob.ID) bool { return queued[id] }), err
}

func scanBlobID(rows *sql.Rows) (blob.ID, error) {
	id, err := scanText(rows)
	return blob.ID(id), err
}
