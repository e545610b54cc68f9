package store_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

func receive(text string) store.Change {
	return store.Receive(store.Incoming{Lane: "key", State: store.Waiting, Body: text, Limit: 10})
}

func TestCopyThereAndBackKeepsAll(t *testing.T) {
	source, ctx := open(t, t.TempDir()), t.Context()
	for i := range 120 {
		must(t, add(ctx, source, llm.Message{Role: llm.User, Text: fmt.Sprint(i, ` \x00 '?' 語`, "\x00\xff")}))
	}
	must(t, source.Apply(ctx, receive("answered"), receive("answered too"), store.Handle("key", 2), store.Prune(time.Now())))

	moved, restoredDir := empty(t), t.TempDir()
	_, err := source.Maintenance().CopyTo(ctx, moved)
	must(t, err)
	if _, err := source.Maintenance().CopyTo(ctx, moved); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("a second copy: %v", err)
	}
	_, err = moved.Maintenance().BackUp(ctx, filepath.Join(restoredDir, store.FileName))
	must(t, err)

	for _, s := range []*store.Store{moved, open(t, restoredDir)} {
		must(t, errors.Join(s.Apply(ctx, receive("new")), add(ctx, s, llm.Message{Role: llm.User}),
			s.Commit(ctx, &store.Conversation{Key: "another"})))
		c, err := s.Load(ctx, "key", "", false)
		must(t, err)
		if got := c.Window.Entries; len(got) != 121 || got[119].Text != `119 \x00 '?' 語␀�` {
			t.Errorf("%s has %d entries, with %q", s, len(got), got[len(got)-2].Text)
		}
		if inbox, err := s.Mailboxes().Inbox(ctx, "key"); err != nil || inbox[0].ID != 3 {
			t.Errorf("%s used a number again: %+v, %v", s, inbox, err)
		}
	}
}

func TestEvictedProcessWritesNothing(t *testing.T) {
	storetest.NeedPostgres(t)
	db, ctx := storetest.New(t), t.Context()
	slow, other := connect(t, db, t.TempDir()), connect(t, db, t.TempDir())
	_, err := slow.Locks().Claim(ctx, "work")
	must(t, err)
	if _, err := other.Locks().Claim(ctx, "work"); !errors.Is(err, store.ErrLocked) {
		t.Fatalf("a second claim: %v", err)
	}

	conn, err := other.DB(ctx)
	must(t, err)
	_, err = conn.Exec(`DELETE FROM nodes WHERE id IN (SELECT node FROM claims)`) // as once its lease has run out
	must(t, err)
	_, err = other.Locks().Claim(ctx, "work")
	must(t, err)
	if err := slow.Apply(ctx, receive("late")); !errors.Is(err, store.ErrEvicted) {
		t.Errorf("its write: %v", err)
	}
	<-slow.Evicted()

	_, err = conn.Exec(`UPDATE schema_version SET version = 999`)
	must(t, err)
	if _, err := connect(t, db, t.TempDir()).Sessions().Keys(ctx, "id"); err == nil || !strings.Contains(err.Error(), "newer chela") {
		t.Errorf("a newer database: %v", err)
	}
}
