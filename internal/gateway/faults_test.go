package gateway_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"modernc.org/sqlite"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

// failuresLeft is how many more calls of the SQL function write_to_disk fail.
var failuresLeft atomic.Int64

func init() {
	sqlite.MustRegisterScalarFunction("write_to_disk", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		if failuresLeft.Add(-1) >= 0 {
			return nil, errors.New("the disk is full")
		}
		return int64(0), nil
	})
}

func TestReplyIsNotRepeatedWhileItsDeliveryCannotBeNoted(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	if h.database.URL != "" {
		t.Skip("the fault is made by a trigger of SQLite's")
	}
	db, err := h.gateway.Runtime.Store.DB(h.Context())
	h.must(err)
	failuresLeft.Store(1)
	_, err = db.Exec(`CREATE TRIGGER full_disk BEFORE DELETE ON outbox BEGIN SELECT write_to_disk(); END`)
	h.must(err)

	h.send(1, 1, "Hello.")
	h.asked("Hello.").say("Once.")
	h.gets(1, "Once.")
	h.exchange()
}

func TestCallerWhoComesAfterTheStopIsTold(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	db := h.database.Open(t, h.path(""))
	defer db.Close()
	h.stop()
	h.base.Store = db
	options := h.gateway.Options
	options.NewRuntime = h.base.LinkedRuntime
	late, err := gateway.New(options)
	h.must(err)
	ctx, stop := context.WithCancel(h.Context())
	h.must(late.Run(ctx, stop))

	h.gateway = late
	h.hears(h.call("Anyone?", nil), gateway.ErrStopping.Error())
}

func TestALargeBacklogIsAnswered(t *testing.T) {
	t.Parallel()
	const conversations = 300
	h := newHousehold(t, "")
	var backlog []store.Change
	var jobs []queue.Job
	for i := range conversations {
		key := fmt.Sprint("agent:main:backlog", i)
		work := mailbox.Work{Address: agent.Address{Key: key}, Message: agent.Message{Text: fmt.Sprint("number ", i)}}
		backlog = append(backlog, store.Receive(store.Incoming{Lane: key, At: time.Now(), State: store.Waiting, Body: work, Limit: 1}))
		jobs = append(jobs, queue.Job{Kind: queue.Turn, Key: key})
	}
	h.must(h.gateway.Queue().Commit(h.Context(), jobs, backlog...))
	asked := map[string]bool{}
	for range conversations {
		q := h.asked("number")
		asked[q.last()] = true
		q.say("Done.")
	}
	if len(asked) != conversations {
		t.Errorf("%d conversations were answered", len(asked))
	}
}

func TestAnUndoIsNotReversedByItsOwnRetry(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	if h.database.URL != "" {
		t.Skip("the fault is made by a trigger of SQLite's")
	}
	h.send(1, 1, "Edit.")
	h.asked("Edit.").call("write", `{"path":"AGENTS.md","content":"Ramble."}`)
	h.asked("Wrote").say("NO_REPLY")
	h.settle()
	db, err := h.gateway.Runtime.Store.DB(h.Context())
	h.must(err)
	_, err = db.Exec(`CREATE TRIGGER full_disk BEFORE INSERT ON outbox WHEN NEW.body LIKE '%Undid%' BEGIN SELECT RAISE(FAIL, 'full'); END`)
	h.must(err)
	h.send(1, 1, "/undo")
	h.gets(1, "have not run it again")
	if text, _ := os.ReadFile(h.path("workspace/AGENTS.md")); string(text) != "Be brief." {
		t.Errorf("the file holds %q", text)
	}
}
