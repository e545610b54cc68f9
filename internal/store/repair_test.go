package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

const (
	pageSize = 4096
	rounds   = 60 // of five messages each
)

// livedIn returns a closed database with a long conversation, a job and an answered message, and the root page of each table.
func livedIn(t *testing.T) (data []byte, roots map[string]int) {
	dir := t.TempDir()
	s := store.New(dir)
	c, err := s.Load(t.Context(), "key", "", false)
	must(t, err)
	for i := range rounds {
		a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
		for _, m := range []llm.Message{
			{Role: llm.User, Text: fmt.Sprintf("question %d.", i)},
			{Role: llm.Assistant, Text: strings.Repeat("hm ", 300), Calls: []llm.ToolCall{{ID: a, Name: "read"}, {ID: b, Name: "read"}}},
			{Role: llm.ToolResult, CallID: a, Text: strings.Repeat("long ", 40*i)},
			{Role: llm.ToolResult, CallID: b, Text: strings.Repeat("short ", 100)},
			{Role: llm.Assistant, Text: "answer"},
		} {
			c.Window.Append(m, time.Now())
		}
	}
	c.Settings.Ticket.ID = 1
	must(t, s.Commit(t.Context(), c))
	must(t, s.Apply(t.Context(), cronstore.Add(cron.Job{ID: "tea"}), cronstore.LogRun(1, cron.Run{JobID: "tea"}),
		store.Remember("memo", 1), receive("answered"), store.Handle("key", 1), store.Prune(time.Now())))
	db, err := s.DB(t.Context())
	must(t, err)
	roots = rootPages(t, db)
	must(t, s.Close())
	data, err = os.ReadFile(filepath.Join(dir, store.FileName))
	must(t, err)
	return data, roots
}

func rootPages(t *testing.T, db *sql.DB) map[string]int {
	rows, err := db.Query(`SELECT name, rootpage FROM sqlite_master`)
	must(t, err)
	defer rows.Close()
	roots := map[string]int{}
	for rows.Next() {
		var name string
		var page int
		must(t, rows.Scan(&name, &page))
		roots[name] = page
	}
	must(t, rows.Err())
	return roots
}

func withoutPages(data []byte, pages ...int) []byte {
	data = slices.Clone(data)
	for _, page := range pages {
		copy(data[(page-1)*pageSize:], bytes.Repeat([]byte{0xde, 0xad}, pageSize/2))
	}
	return data
}

// repaired requires that the damage is noticed, that the damaged file is kept, and that the new one is sound.
func repaired(t *testing.T, data []byte) (*store.Store, store.Repaired) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, store.FileName), data, 0o600))
	before := store.New(dir)
	err := before.Maintenance().CheckIntegrity(t.Context(), true)
	if !store.IsFault(err, store.Damaged) || !strings.Contains(err.Error(), "database repair") {
		t.Fatalf("the check: %v", err)
	}
	must(t, before.Close())
	s := open(t, dir)
	r, err := s.Maintenance().Repair(t.Context(), "main", time.Now())
	must(t, err)
	if kept, err := os.ReadFile(r.Kept); !bytes.Equal(kept, data) {
		t.Errorf("the damaged file was not kept: %v", err)
	}
	must(t, s.Maintenance().CheckIntegrity(t.Context(), true))
	return s, r
}

// survivors counts the messages that are no stand-in, and requires a request that a provider would take.
func survivors(t *testing.T, s *store.Store, key, sessionID string) (count int) {
	t.Helper()
	c, err := s.Load(t.Context(), key, sessionID, false)
	must(t, err)
	var awaited []string
	for _, m := range c.Window.Request().Messages {
		if m.Role == llm.ToolResult {
			if len(awaited) == 0 || awaited[0] != m.CallID {
				t.Fatalf("the result %s answers none of %v", m.CallID, awaited)
			}
			awaited = awaited[1:]
		} else if len(awaited) > 0 {
			t.Fatalf("%v have no result", awaited)
		}
		for _, call := range m.Calls {
			awaited = append(awaited, call.ID)
		}
	}
	for _, e := range c.Window.Entries {
		if !strings.Contains(e.Text, "lost here") && (len(e.Calls) == 0 || e.Calls[0].Name == "read") {
			count++
		}
	}
	c.Window.Append(llm.Message{Role: llm.User, Text: "and on"}, time.Now())
	must(t, s.Commit(t.Context(), c))
	return count
}

func TestRepairLosesNoRowThatIsStillThere(t *testing.T) {
	data, roots := livedIn(t)
	for name, damaged := range map[string][]byte{
		"the transcript's root": withoutPages(data, roots["entries"]),
		"an index":              withoutPages(data, roots["sqlite_autoindex_entries_1"]),
		"the header":            append(make([]byte, 100), data[100:]...),
		"the schema":            withoutPages(data, 1, roots["sqlite_sequence"]),
	} {
		t.Run(name, func(t *testing.T) {
			s, r := repaired(t, damaged)
			if got := survivors(t, s, "key", ""); got != 5*rounds || len(r.Gaps) > 0 {
				t.Errorf("%d messages are left; %+v", got, r)
			}
			wantMemos(t, s, "memo")
			jobs, err := cronstore.List(t.Context(), s)
			runs, runsErr := cronstore.Runs(t.Context(), s, "tea", 9)
			must(t, errors.Join(err, runsErr, s.Apply(t.Context(), receive("new"))))
			if inbox, _ := s.Mailboxes().Inbox(t.Context(), "key"); len(jobs) != 1 || len(runs) != 1 || inbox[0].ID != 2 {
				t.Errorf("jobs %v, runs %v, inbox %v", jobs, runs, inbox)
			}
		})
	}
}

func TestRepairAccountsForEveryMessage(t *testing.T) {
	data, _ := livedIn(t)
	first, random := bytes.Index(data, []byte("question 20."))/pageSize+1, rand.New(rand.NewPCG(1, 2))
	cases := [][]byte{data[:len(data)-3*pageSize-100]}
	for range 12 {
		cases = append(cases, withoutPages(data, first+random.IntN(60), first+random.IntN(60)))
	}
	for _, damaged := range cases {
		s, r := repaired(t, damaged)
		left, lost := survivors(t, s, "key", ""), 0
		for _, gap := range r.Gaps {
			lost += gap.Messages
		}
		if left < 5*rounds-20 || r.GapsAreExact && left+lost != 5*rounds {
			t.Errorf("%d messages are left; %+v", left, r)
		}
	}
}

func TestTranscriptOutlivesItsConversation(t *testing.T) {
	data, roots := livedIn(t)
	s, r := repaired(t, withoutPages(data, roots["conversations"]))
	if len(r.Recovered) != 1 || survivors(t, s, r.Recovered[0], "recovered-1") != 5*rounds {
		t.Errorf("%+v", r)
	}
}

func TestRepairLeavesASoundDatabaseAlone(t *testing.T) {
	running, path := inUse(t)
	s := open(t, filepath.Dir(path))
	if _, err := s.Maintenance().Repair(t.Context(), "main", time.Now()); err == nil || !strings.Contains(err.Error(), "stop the gateway") {
		t.Errorf("beside another process: %v", err)
	}
	must(t, running.Close())
	if r, err := s.Maintenance().Repair(t.Context(), "main", time.Now()); err != nil || r.Kept != "" || r.Rows != 1 {
		t.Errorf("%+v, %v", r, err)
	}
}
