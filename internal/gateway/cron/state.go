package cron

import "time"

// How a run ended.
const (
	OK     = "ok"
	Failed = "error"
	// Sending is a run whose reply the chat service has not taken yet. It becomes one of the others.
	Sending = "sending"
	// Waiting is a run that has paused for its owner's answer. It too becomes one of the others.
	Waiting = "waiting"
	// Skipped is a run that the budget did not allow. Unlike a failure, it does not put the next one off.
	Skipped = "skipped"
)

const (
	// Skew is how far the clocks of two gateways may differ before one is taken to have been set back.
	Skew = time.Minute
	// A clock set back by more than this was wrong before, so a time of day that comes again is no repeat.
	correction = 3 * time.Hour

	firstBackoff, longestBackoff = 30 * time.Second, time.Hour
)

// State is how a job stands. Zero times mean never.
type State struct {
	NextRunAtMs int64 `json:"nextRunAtMs,omitempty"`
	ArmedAtMs   int64 `json:"armedAtMs,omitempty"`   // It is when NextRunAtMs was set.
	RunningAtMs int64 `json:"runningAtMs,omitempty"` // It is set while a run is queued or under way.

	LastRunAtMs       int64  `json:"lastRunAtMs,omitempty"`
	LastStatus        string `json:"lastStatus,omitempty"`
	LastError         string `json:"lastError,omitempty"`
	ConsecutiveErrors int    `json:"consecutiveErrors,omitempty"`

	Output Output `json:"output,omitzero"`
}

// Output counts the runs that have worked since a job's text last changed. Nothing else tells a reminder, which always sends
// something, from a check, which seldom does.
type Output struct {
	Runs       int `json:"runs"`
	LastSilent int `json:"lastSilent,omitempty"` // It is the number, from 1, of the last run that sent nothing.
}

// IsCheck reports whether one of the last three runs sent nothing.
func (o Output) IsCheck() bool { return o.LastSilent > 0 && o.Runs-o.LastSilent < 3 }

// IsReminder reports whether the job has run, and is no check.
func (o Output) IsReminder() bool { return o.Runs > 0 && !o.IsCheck() }

func (o *Output) add(run Run) {
	if run.Status != OK && run.Status != Sending {
		return
	}
	o.Runs++
	if run.Silent {
		o.LastSilent = o.Runs
	}
}

// A Run records one execution of a job. Its JSON form is stored.
type Run struct {
	JobID      string `json:"jobId"`
	RunAtMs    int64  `json:"runAtMs"`
	DurationMs int64  `json:"durationMs"`
	Status     string `json:"status"`
	Error      string `json:"error,omitempty"`
	Summary    string `json:"summary,omitempty"` // It is the start of the reply.
	Outside    string `json:"outside,omitempty"` // It is the source of any outsiders' text that the run had read.
	Silent     bool   `json:"silent,omitempty"`  // It says that the run sent neither a reply nor a message.
}

// arm sets the next run to the first after a time.
func (j *Job) arm(now, after time.Time) error {
	next, err := j.Schedule.Next(after)
	j.State.NextRunAtMs, j.State.ArmedAtMs = 0, now.UnixMilli()
	if j.Enabled && !next.IsZero() {
		j.State.NextRunAtMs = next.UnixMilli()
	}
	return err
}

// Due reports whether the job's time has come.
func (j *Job) Due(now time.Time) bool {
	return j.State.NextRunAtMs != 0 && j.State.NextRunAtMs <= now.UnixMilli()
}

// Stranded reports whether the next run was set by a clock that was ahead, and so is too far off.
func (j *Job) Stranded(now time.Time) bool {
	ahead := time.UnixMilli(j.State.ArmedAtMs).Sub(now)
	return j.Schedule.Kind == Every && ahead > Skew || j.Schedule.Kind == Cron && ahead > correction
}

// Advance moves the next run to the first after now, however many were missed.
func (j *Job) Advance(now time.Time) error {
	if j.Stranded(now) { // The clock that was ahead may have anchored an interval too.
		j.Schedule.AnchorMs = min(j.Schedule.AnchorMs, now.UnixMilli())
	}
	return j.arm(now, now)
}

// Finish takes in how a run ended, and reports whether the job is to be kept. Times that passed during the run are skipped.
func (j *Job) Finish(run Run, now time.Time) (keep bool) {
	j.State.RunningAtMs, j.State.LastRunAtMs = 0, run.RunAtMs
	j.State.Output.add(run)
	keep = j.Settle(run, now)
	j.skipTo(now, now)
	return keep
}

// Settle takes in the status of a run that has finished, unless a later one has begun, and
// reports whether the job is to be kept. After a failure, times are skipped for a while.
func (j *Job) Settle(run Run, now time.Time) (keep bool) {
	s := &j.State
	if s.RunningAtMs != 0 || s.LastRunAtMs != run.RunAtMs {
		return true
	}
	s.LastStatus, s.LastError = run.Status, run.Error
	switch run.Status {
	case OK:
		s.ConsecutiveErrors = 0
	case Failed:
		j.skipTo(now, now.Add(min(firstBackoff<<min(s.ConsecutiveErrors, 10), longestBackoff)))
		s.ConsecutiveErrors++
	}
	if j.Schedule.Kind != At || s.NextRunAtMs != 0 {
		return true
	}
	j.Enabled = false
	to, _ := j.Schedule.Next(now) // A job that was run early by hand still has its time ahead.
	return run.Status != OK || !to.IsZero() || j.DeleteAfterRun != nil && !*j.DeleteAfterRun
}

// Release gives up a run that will never finish. A job that was to run once is due again.
func (j *Job) Release() {
	if j.Schedule.Kind == At && j.Enabled && j.State.NextRunAtMs == 0 {
		j.State.NextRunAtMs = j.State.RunningAtMs
	}
	j.State.RunningAtMs = 0
}

// skipTo moves a recurring job's next run past a time.
func (j *Job) skipTo(now, resume time.Time) {
	if j.Schedule.Kind == At || !j.Due(resume) {
		return
	}
	if err := j.arm(now, resume); err != nil {
		j.State.LastStatus, j.State.LastError = Failed, err.Error()
	}
}
