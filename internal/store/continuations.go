package store

import (
	"context"
	"database/sql"
	"errors"
)

// A Fingerprint identifies what a stateless client holds of a conversation. Its fields are hashes.
type Fingerprint struct {
	History      string
	Instructions string
}

// OfferContinuation records that the client with this fingerprint may continue the key's conversation, as that now stands.
func OfferContinuation(key string, f Fingerprint) Change {
	return statement(`INSERT INTO continuations
		SELECT id, (SELECT coalesce(max(seq), 0) FROM entries WHERE conversation = c.id), $2, $3
		FROM conversations c WHERE id = (SELECT max(id) FROM conversations WHERE key = $1)
		ON CONFLICT (conversation) DO UPDATE SET seq = excluded.seq, history = excluded.history, instructions = excluded.instructions`,
		key, f.History, f.Instructions)
}

// TakeContinuation returns the key of a conversation that was offered for the fingerprint's history and has not
// changed since, or "". It prefers one with the same instructions. Each offer is taken once, so two clients never share one.
func (ss Sessions) TakeContinuation(ctx context.Context, f Fingerprint) (key string, err error) {
	err = ss.store.write(ctx, func(tx *txn) error {
		if err := tx.serialize(f.History); err != nil {
			return err
		}
		var id int64
		err := tx.QueryRow(`SELECT c.id, c.key FROM continuations offer JOIN conversations c ON c.id = offer.conversation
			WHERE history = $1 AND seq = (SELECT coalesce(max(seq), 0) FROM entries WHERE conversation = c.id)
				AND c.id = (SELECT max(id) FROM conversations WHERE key = c.key)
			ORDER BY instructions = $2 DESC, c.id DESC LIMIT 1`, f.History, f.Instructions).Scan(&id, &key)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		return statement(`DELETE FROM continuations WHERE conversation = $1`, id)(tx)
	})
	return key, err
}
