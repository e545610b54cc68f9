package queue_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
)

func newPostgresProcess(t *testing.T) *process {
	storetest.NeedPostgres(t)
	return newProcess(t)
}

func (p *process) countJobs() (count int) {
	p.Helper()
	db, err := p.store.DB(p.Context())
	p.must(err)
	p.must(db.QueryRowContext(p.Context(), `SELECT count(*) FROM river_job`).Scan(&count))
	return count
}

func TestAJobIsStoredWithItsMessageOrNotAtAll(t *testing.T) {
	p := newPostgresProcess(t)
	jobs := []queue.Job{{Kind: queue.Turn, Key: "a"}}
	if p.Commit(t.Context(), jobs, message("a", "lost"), store.Fail(errors.New("no"))) == nil || p.countJobs() != 0 {
		t.Fatal("a transaction that failed left a job")
	}
	p.exec(`ALTER TABLE river_job ADD CONSTRAINT refuse CHECK (false)`)
	if p.Commit(t.Context(), jobs, message("a", "lost")) == nil {
		t.Fatal("a message was confirmed without its job")
	}
	p.exec(`ALTER TABLE river_job DROP CONSTRAINT refuse`)
	p.send("a", "first")
	p.send("a", "second")
	if count := p.countJobs(); count != 1 {
		t.Errorf("the lane has %d jobs", count)
	}
	p.start().begins("first")
}

func TestATurnGoesToItsGatewayWhileThatRuns(t *testing.T) {
	first := newPostgresProcess(t).start()
	second := first.another().start()
	job := queue.Job{Kind: queue.Turn, Key: "a", Gateway: first.id}
	second.must(second.Commit(t.Context(), []queue.Job{job}, message("a", "text")))
	for _, turn := range []struct{ at, other *process }{{first, second}, {second, first}} {
		s := first.begins("text")
		here, err := turn.at.RunsElsewhere(t.Context(), job)
		there, otherErr := turn.other.RunsElsewhere(t.Context(), job)
		if s.gateway != turn.at.id || here || !there {
			t.Fatalf("it runs at %s, want %s (%v, %v, %v)", s.gateway, turn.at.id, here, there, errors.Join(err, otherErr))
		}
		s.result <- queue.MoveTo(turn.other.id)
	}
	first.begins("text")
	first.stop()
	if s := first.begins("text"); s.gateway != second.id {
		t.Errorf("it was taken over by %s", s.gateway)
	}
}

func TestAJobThatNobodyWorksIsRescued(t *testing.T) {
	p := newPostgresProcess(t)
	p.send("a", "its gateway died")
	p.exec(`UPDATE river_job SET state = 'running', attempted_at = now(), attempted_by = '{dead}'`)
	p.send("b", "its fetch was lost")
	p.exec(`UPDATE river_job SET state = 'running', attempted_at = now(), attempted_by = ARRAY[$1] WHERE state = 'available'`, p.id)
	p.start()
	p.begins("its gateway died").result <- nil
	p.begins("its fetch was lost").result <- nil
}

func TestAJobThatCannotBeReadIsSetAsideAndItsLaneIsWorked(t *testing.T) {
	p := newPostgresProcess(t).start()
	for _, c := range []struct{ kind, args, cause string }{
		{"chela", `{"version":2,"kind":"turn","key":"a"}`, "version 2"},
		{"chela", `{"version":1,"kind":"dance"}`, `"dance", is unknown`},
		{"chela", `{"version":"one"}`, "cannot unmarshal"},
		{"stranger", `{}`, `"stranger", is unknown`},
	} {
		p.must(p.store.Apply(t.Context(), message(c.cause, "text")))
		p.exec(`INSERT INTO river_job (kind, args, queue, max_attempts) VALUES ($1, $2, 'turn', 9)`, c.kind, c.args)
		if cause := await(p, p.setAside); !strings.Contains(cause, c.cause) {
			t.Errorf("%s was set aside for %q", c.args, cause)
		}
		p.begins("text").result <- nil
	}
}
