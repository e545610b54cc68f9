package gateway_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

func TestPruningSparesAllThatIsNewer(t *testing.T) {
	ctx := t.Context()
	cfg, err := config.Load(config.Host{Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	st := storetest.New(t).Open(t, cfg.StateDir)
	defer st.Close()
	check := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	since := time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	old, recent, key := since.Add(-time.Hour), since.Add(time.Hour), func(name string) string { return "agent:main:" + name }
	write := func(name string, at time.Time, parent *store.Conversation) *store.Conversation {
		c, err := st.Load(ctx, key(name), "", false)
		if parent != nil {
			c = parent.Child(key(name), store.Settings{})
		}
		c.Window.Append(llm.Message{Role: llm.User, Text: name}, at)
		check(err, st.Commit(ctx, c))
		return c
	}
	for i := range 120 { // more than one batch
		write(fmt.Sprint("old-", i), old, nil)
	}
	write("old-child", old, write("old-parent", old, nil))
	write("recent-child", recent, write("parent", old, nil))
	for _, name := range []string{"locked", "waiting", "overheard", "revived"} {
		write(name, old, nil)
	}
	unlock, err := st.Locks().Lock(ctx, key("locked"))
	check(err, st.Apply(ctx,
		store.Receive(store.Incoming{Lane: key("waiting"), At: recent, State: store.Waiting, Limit: 1}),
		store.Receive(store.Incoming{Lane: key("overheard"), Source: "chat 1", At: recent, State: store.Overheard, Limit: 1}),
		store.Post("chat", recent, "owed")))
	defer unlock()
	listed, err := st.Sessions().All(ctx)
	check(err)
	write("revived", recent, nil)

	deleted, err := gateway.PruneSessions(ctx, app.Base{Store: st, Now: time.Now}.Runtime(cfg), listed, since)
	left, listErr := st.Sessions().All(ctx)
	heard, inboxErr := st.Mailboxes().Inbox(ctx, key("overheard"))
	_, owed, outboxErr := st.Mailboxes().Owed(ctx)
	check(err, listErr, inboxErr, outboxErr)
	var keys []string
	for _, session := range left {
		keys = append(keys, session.Key)
	}
	slices.Sort(keys)
	want := []string{key("locked"), key("parent"), key("recent-child"), key("revived"), key("waiting")}
	if !slices.Equal(keys, want) || len(deleted) != len(listed)-len(want) {
		t.Errorf("%d of %d were deleted, leaving %q; want %q left", len(deleted), len(listed), keys, want)
	}
	if len(heard) != 1 || len(owed) != 1 {
		t.Errorf("the pruned chat is left with %d overheard and %d owed messages, want one of each", len(heard), len(owed))
	}
}
