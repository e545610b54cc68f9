package account

import (
	"context"

	"github.com/chela-agent/chela/internal/store"
)

// A memo is an account's [channel.Memo], in the database that all gateways share.
type memo struct {
	store *store.Store
	name  string
}

func (m memo) Load(ctx context.Context, value any) error {
	_, err := m.store.Memos().Recall(ctx, m.name, value)
	return err
}

func (m memo) Save(ctx context.Context, value any) error {
	return m.store.Apply(ctx, store.Remember(m.name, value))
}
