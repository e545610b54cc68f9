package cronstore_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
)

func TestJobsInOpenClawsShapeAreKept(t *testing.T) {
	s, ctx, now := storetest.New(t).Open(t, t.TempDir()), t.Context(), time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	defer s.Close()
	var job cron.Job
	err := json.Unmarshal([]byte(`{"id": "5f0c-A1", "name": "Brief", "enabled": true, "wakeMode": "now", "sessionTarget": "isolated",
		"schedule": {"kind": "cron", "expr": "0 9 * * *", "tz": "Europe/Berlin"}, "payload": {"kind": "agentTurn", "message": "News."},
		"state": {"runningAtMs": 5}}`), &job)
	if err = errors.Join(err, job.Prepare(now, time.Local), s.Apply(ctx, cronstore.Add(job))); err != nil {
		t.Fatal(err)
	}
	if err := s.Apply(ctx, cronstore.Add(job)); !errors.Is(err, store.ErrJobExists) {
		t.Errorf("adding it again: %v", err)
	}
	for wait, want := range map[time.Duration]int{time.Hour - time.Second: 0, time.Hour: 1} {
		if due, err := cronstore.Due(ctx, s, now.Add(wait)); err != nil || len(due) != want || want == 1 && due[0].State.RunningAtMs != 0 {
			t.Errorf("due after %v: %+v, %v", wait, due, err)
		}
	}

	changes := []store.Change{cronstore.Revise(job.ID, func(*cron.Job) (bool, error) { return false, nil })}
	for i := range int64(250) {
		changes = append(changes, cronstore.LogRun(i, cron.Run{JobID: job.ID, RunAtMs: i}))
	}
	err = s.Apply(ctx, changes...)
	if runs, _ := cronstore.Runs(ctx, s, job.ID, 1000); err != nil || len(runs) != 200 || runs[0].RunAtMs != 249 {
		t.Errorf("%d runs are kept: %v", len(runs), err)
	}
	if _, err := cronstore.Find(ctx, s, job.ID); !errors.Is(err, store.ErrNoJob) {
		t.Errorf("after its removal: %v", err)
	}
	err = s.Apply(ctx, store.PruneRuns(now))
	if runs, _ := cronstore.Runs(ctx, s, "", 1000); err != nil || len(runs) != 0 {
		t.Errorf("%d runs outlast pruning: %v", len(runs), err)
	}
}
