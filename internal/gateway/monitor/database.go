package monitor

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
)

// checkMemo is the memo that a check reads and, after a failure, writes.
const checkMemo = "write check"

// A Database monitor tells the owner when the database takes no writes, and when it does again.
// One goroutine may call Check, and any may call SetOwnerChat.
type Database struct {
	Writer       *mailbox.Writer
	Destinations destination.Finder
	Accounts     func() []account.Status
	// Send sends straight to a chat, since the outbox is in the database.
	Send func(ctx context.Context, chat channel.Chat, text string) error
	// Changed is called with the problem when the database stops working, and with "" when it works again.
	Changed func(problem string)
	Log     *slog.Logger

	// ownerChat is kept in memory, since it cannot be looked up when it is needed.
	ownerChat atomic.Pointer[channel.Chat]
	config    *config.Config // It is the config by which the owner's chat was last looked up.
	failures  int            // It counts the checks in a row that have failed.
	told      bool
}

// SetOwnerChat notes the private chat in which an owner has just written.
func (d *Database) SetOwnerChat(chat channel.Chat) { d.ownerChat.Store(&chat) }

// Check reports whether the database works.
func (d *Database) Check(ctx context.Context, rt *agent.Runtime) bool {
	if err := d.probe(ctx, rt.Store); err != nil {
		d.failed(ctx, err, rt.Mask(err.Error()))
		return false
	}
	if d.failures > 0 {
		d.failures = 0
		d.Log.Info("the database works again")
		d.Changed("")
	}
	if d.told {
		d.told = !d.tell(ctx, "✅ The database works again.")
	}
	if d.config != rt.Config {
		d.config = rt.Config
		d.ownerChat.Store(d.Destinations.Owner(ctx, rt.Config, "").Chat)
	}
	return true
}

// probe writes only after a read or a write has failed, so that an idle gateway leaves the disk alone.
func (d *Database) probe(ctx context.Context, s *store.Store) error {
	if !d.Writer.TakeFailure() {
		if _, err := s.Memos().Recall(ctx, checkMemo, new(string)); err == nil {
			return nil
		}
	}
	return d.Writer.Apply(ctx, store.Remember(checkMemo, rand.Text()))
}

func (d *Database) failed(ctx context.Context, err error, problem string) {
	d.failures++
	if d.failures == 1 {
		d.Log.Error("the database takes no writes", "error", err)
		d.Changed(problem)
	}
	if d.failures >= lastingChecks && !d.told {
		d.told = d.tell(ctx, notice.Warning("I can take no messages: "+problem)+"\nThe chat service keeps what you write for a while.")
	}
}

// tell reports whether the owner's chat took a text. Of several gateways, only the one that listens to its account sends it.
func (d *Database) tell(ctx context.Context, text string) bool {
	chat := d.ownerChat.Load()
	listens := func(a account.Status) bool { return a.Has(*chat) && a.State != account.Standby }
	if chat == nil || !slices.ContainsFunc(d.Accounts(), listens) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second) // A changed config is not read meanwhile.
	defer cancel()
	return d.Send(ctx, *chat, text) == nil
}
