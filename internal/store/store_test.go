package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a SQLite store.
func open(t *testing.T, dir string) *store.Store { return connect(t, storetest.Database{}, dir) }

// empty returns a store of the kind that the suite runs on.
func empty(t *testing.T) *store.Store { return connect(t, storetest.New(t), t.TempDir()) }

func connect(t *testing.T, db storetest.Database, dir string) *store.Store {
	s := db.Open(t, dir)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// add appends a message to a conversation, as a turn would.
func add(ctx context.Context, s *store.Store, m llm.Message) error {
	unlock, err := s.Locks().Lock(ctx, "key")
	if err != nil {
		return err
	}
	defer unlock()
	c, err := s.Load(ctx, "key", "", false)
	if err != nil {
		return err
	}
	c.Window.Append(m, time.Now())
	return s.Commit(ctx, c)
}

func TestReadingCreatesNothingAndWritingIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a state? #1 100%")
	s := open(t, dir)
	_, err := s.Load(t.Context(), "key", "", false)
	must(t, err)
	if _, err := os.Stat(dir); err == nil {
		t.Error("Load created the state folder")
	}
	must(t, add(t.Context(), s, llm.Message{Role: llm.User, Text: "hi"}))
	if info, err := os.Stat(filepath.Join(dir, store.FileName)); err != nil || info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("the database: %+v, %v", info, err)
	}
}

func TestManyWritersOnANewDatabase(t *testing.T) {
	db, dir := storetest.New(t), t.TempDir()
	var writers sync.WaitGroup
	for i := range 12 {
		s := connect(t, db, dir)
		writers.Go(func() {
			_, err := s.Sessions().Keys(t.Context(), "id") // unlocked, like a preview
			if err = errors.Join(err, add(t.Context(), s, llm.Message{Role: llm.User, Text: fmt.Sprint(i)})); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	c, err := connect(t, db, dir).Load(t.Context(), "key", "", false)
	if err != nil || len(c.Window.Entries) != 12 {
		t.Errorf("%d entries, %v", len(c.Window.Entries), err)
	}
}

func TestLockWaitsUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := store.New(t.TempDir())
		unlock, err := s.Locks().Lock(t.Context(), "key")
		must(t, err)
		defer unlock()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := s.Locks().Lock(ctx, "key"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the second lock: %v", err)
		}
	})
}

func TestPrivateHistoryIsNeverShared(t *testing.T) {
	s := empty(t)
	must(t, add(t.Context(), s, llm.Message{Role: llm.User, Text: "secret"}))
	if c, err := s.Load(t.Context(), "key", "", true); err != nil || len(c.Window.Entries) > 0 {
		t.Errorf("%+v, %v", c.Window.Entries, err)
	}
}

func TestTidiedResultIsKeptButNotLoaded(t *testing.T) {
	s, text := empty(t), strings.Repeat("long ", 200)
	must(t, add(t.Context(), s, llm.Message{Role: llm.ToolResult, CallID: "a", Text: text}))
	c, err := s.Load(t.Context(), "key", "", false)
	must(t, err)
	c.Window.State.Tidied = 1
	must(t, s.Commit(t.Context(), c))

	c, err = s.Load(t.Context(), "key", "", false)
	must(t, err)
	whole, err := s.Archive().Entry(t.Context(), c.ID(), 1)
	if loaded := c.Window.Entries[0]; err != nil || loaded.Text != "" || loaded.CallID != "a" || whole.Text != text {
		t.Errorf("loaded %+v; whole %.20q, %v", loaded, whole.Text, err)
	}
}

func TestForeignDatabaseIsRefusedUntouched(t *testing.T) {
	for want, prepare := range map[string]func(path string){
		"written by a newer chela": func(path string) {
			db, err := sql.Open("sqlite", path)
			must(t, err)
			_, err = db.Exec("PRAGMA user_version = 999")
			must(t, errors.Join(err, db.Close()))
		},
		"not a database": func(path string) { must(t, os.WriteFile(path, []byte(strings.Repeat("junk", 100)), 0o600)) },
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, store.FileName)
		prepare(path)
		before, _ := os.ReadFile(path)
		err := add(t.Context(), open(t, dir), llm.Message{Role: llm.User})
		after, _ := os.ReadFile(path)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || string(after) != string(before) {
			t.Errorf("error %v, want %q and the file as it was", err, want)
		}
	}
}
