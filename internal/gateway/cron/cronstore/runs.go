package cronstore

import (
	"context"
	"encoding/json"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
)

// LogRun records the run that the inbox item with the id seq asked for.
func LogRun(seq int64, run cron.Run) store.Change {
	return store.LogRun(store.RunID{Job: run.JobID, Seq: seq}, run.RunAtMs, run)
}

// FinishRun is [LogRun], and passes the run to [cron.Job.Finish] unless its job was removed meanwhile.
func FinishRun(seq int64, run cron.Run, now time.Time) store.Change {
	return store.All(LogRun(seq, run), reviseIfExists(run.JobID, func(job *cron.Job) bool { return job.Finish(run, now) }))
}

// PauseRun records a run that waits for an owner's answer. Its job stays running, and so starts no other.
func PauseRun(seq int64, run cron.Run) store.Change {
	return store.All(LogRun(seq, run), reviseIfExists(run.JobID, func(job *cron.Job) bool {
		job.State.LastStatus, job.State.LastError = run.Status, ""
		return true
	}))
}

// SettleRun records how the delivery of a run's reply or message ended. An empty failure means that it was delivered.
// A run that has failed stays so, and one that is still under way is left alone.
func SettleRun(id store.RunID, failure string, now time.Time) store.Change {
	return store.ReviseRun(id, func(record []byte) store.Change {
		var run cron.Run
		if json.Unmarshal(record, &run) != nil || run.Status == cron.Failed || run.Status == cron.Waiting {
			return store.All()
		}
		run.Status, run.Error = cron.OK, failure
		if failure != "" {
			run.Status = cron.Failed
		}
		return store.All(store.SetRun(id, run), reviseIfExists(id.Job, func(job *cron.Job) bool { return job.Settle(run, now) }))
	})
}

// Runs returns the latest runs of a job, or of every job for "", the latest first.
func Runs(ctx context.Context, s *store.Store, id string, limit int) ([]cron.Run, error) {
	records, err := s.Jobs().RunRecords(ctx, id, limit)
	var runs []cron.Run
	for _, record := range records {
		var run cron.Run
		if json.Unmarshal([]byte(record), &run) == nil {
			runs = append(runs, run)
		}
	}
	return runs, err
}

// RedactRun is a [store.RunRedactor]. A run does not name its conversation, so it loses
// the summary of its reply if the assistant wrote in an erased one while it was under way.
func RedactRun(record []byte, wroteBetween func(fromMs, toMs int64) bool) (redacted any, changed bool) {
	const slackMs = 1000 // A reply may be stored as it is delivered.
	var run cron.Run
	if json.Unmarshal(record, &run) != nil || run.Summary == "" || !wroteBetween(run.RunAtMs, run.RunAtMs+run.DurationMs+slackMs) {
		return nil, false
	}
	run.Summary = ""
	return run, true
}
