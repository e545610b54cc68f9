package store_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

var erasureRules = store.ErasureRules{Run: cronstore.RedactRun, Delivery: mailbox.ErasedWith}

func TestEraseTakesAllThatHoldsASessionsText(t *testing.T) {
	s, ctx, now := storetest.New(t).Open(t, t.TempDir()), t.Context(), time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	defer s.Close()
	check := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	for i, key := range []string{"kept", "doomed"} {
		at := now.Add(time.Duration(i) * time.Hour)
		c, err := s.Load(ctx, key, "", true)
		check(err)
		c.Window.Append(llm.Message{Role: llm.Assistant, Text: key}, at)
		check(s.Commit(ctx, c, store.AuditEvent{At: at, Input: key}))
		check(s.Commit(ctx, c.Child(key+" child", store.Settings{Task: key})), s.Apply(ctx,
			store.Receive(store.Incoming{Lane: key, Source: key + " chat 1", At: at, State: store.Overheard, Body: key, Limit: 9}),
			store.Receive(store.Incoming{Lane: key, Source: key + " chat 2", At: at, State: store.Waiting, Body: "next", Limit: 9}),
			store.Post(key+" chat", at, key), store.Post(key+" chat uploads", at, key),
			store.Notify(store.Notice{ID: key, At: at, Key: key, Text: key}, store.Unseen),
			cronstore.LogRun(int64(i), cron.Run{JobID: key, RunAtMs: at.UnixMilli() - 50, DurationMs: 60, Summary: key})))
	}
	doomed, err := s.Sessions().Current(ctx, "doomed")
	check(err, s.Sessions().Erase(ctx, erasureRules, doomed...))

	sessions, err1 := s.Sessions().All(ctx)
	events, err2 := s.Audit().Events(ctx, store.AuditFilter{Limit: 9})
	inbox, err3 := s.Mailboxes().Inbox(ctx, "doomed")
	_, chats, err4 := s.Mailboxes().Owed(ctx)
	runs, err5 := cronstore.Runs(ctx, s, "", 9)
	check(err1, err2, err3, err4, err5)
	if len(sessions) != 2 || sessions[0].Key != "kept" || sessions[1].Key != "kept child" {
		t.Errorf("sessions: %+v", sessions)
	}
	if len(events) != 1 || events[0].Input != "kept" {
		t.Errorf("audit: %+v", events)
	}
	if len(inbox) != 1 || string(inbox[0].Body) != `"next"` || !slices.Equal(chats, []string{"kept chat", "kept chat uploads"}) {
		t.Errorf("inbox %+v, and outbox for %q", inbox, chats)
	}
	if notices, err := s.Notices().Unseen(ctx, now); len(notices) != 1 || notices[0].Text != "kept" {
		t.Errorf("notices: %+v, %v", notices, err)
	}
	if len(runs) != 2 || runs[0].Summary != "" || runs[1].Summary != "kept" {
		t.Errorf("runs: %+v", runs)
	}
}

func TestEraseSparesWhatIsOwedToOtherThreads(t *testing.T) {
	threads := map[string]string{"group:5": "", "group:5:topic:7": "7", "group:5:topic:17": "17", "group:5:thread:ab": "AB"}
	for doomed := range threads {
		s, ctx, now := storetest.New(t).Open(t, t.TempDir()), t.Context(), time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
		var want, left []string
		for key, thread := range threads {
			c, err := s.Load(ctx, key, "", true)
			if err = errors.Join(err, s.Commit(ctx, c), s.Apply(ctx,
				store.Receive(store.Incoming{Lane: key, Source: "chat " + key, At: now, State: store.Handled}),
				store.Post("chat", now, channel.Outbound{Chat: channel.Chat{Thread: thread}, Text: key}))); err != nil {
				t.Fatal(err)
			}
			if key != doomed {
				want = append(want, key)
			}
		}
		sessions, err := s.Sessions().Current(ctx, doomed)
		for err = errors.Join(err, s.Sessions().Erase(ctx, erasureRules, sessions...)); err == nil; {
			item, found, failure := s.Mailboxes().NextPost(ctx, "chat")
			if err = failure; !found {
				break
			}
			var delivery channel.Outbound
			err = errors.Join(json.Unmarshal(item.Body, &delivery), s.Apply(ctx, store.Posted(item)))
			left = append(left, delivery.Text)
		}
		if err = errors.Join(err, s.Close()); err != nil || !slices.Equal(left, want) {
			t.Errorf("without %s, replies are owed to %q, want %q (%v)", doomed, left, want, err)
		}
	}
}
