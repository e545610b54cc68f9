package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
)

func TestNotices(t *testing.T) {
	s, now := storetest.New(t).Open(t, t.TempDir()), time.Now()
	defer s.Close()
	apply := func(changes ...store.Change) {
		t.Helper()
		if err := s.Apply(t.Context(), changes...); err != nil {
			t.Fatal(err)
		}
	}
	check := func(want ...string) func([]store.Notice, error) {
		return func(found []store.Notice, err error) {
			t.Helper()
			var ids []string
			for _, n := range found {
				ids = append(ids, n.ID)
			}
			if err != nil || !slices.Equal(ids, want) {
				t.Errorf("got %v, %v; want %v", ids, err, want)
			}
		}
	}
	fault := func(id string) store.Change {
		follower := store.Notify(store.Notice{ID: "after " + id, At: now, Text: "a\x00\xff"}, store.InChat)
		return store.Notify(store.Notice{ID: id, At: now, Topic: "job 1", Problem: true}, store.Unseen, follower)
	}

	apply(fault("first"), fault("repeat"))
	check("first")(s.Notices().Unseen(t.Context(), time.Time{}))
	check("first", "after first")(s.Notices().Unseen(t.Context(), now.Add(time.Minute)))
	check("first")(s.Notices().Problems(t.Context(), now.Add(time.Hour)))

	apply(store.ResolveUnder("job "), store.MarkNotices(store.Seen, "first"), store.MarkNotices(store.Unseen, "first"))
	check()(s.Notices().Problems(t.Context(), time.Time{}))
	check()(s.Notices().Unseen(t.Context(), time.Time{}))

	apply(fault("again"), store.PruneNotices(now.AddDate(1, 0, 0)))
	check("after first", "again", "after again")(s.Notices().Unseen(t.Context(), now.Add(time.Minute)))
	if _, err := s.Notices().Get(t.Context(), "first"); err == nil {
		t.Error("a notice that was seen a year ago is still kept")
	}
}
