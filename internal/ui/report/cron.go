package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
)

// Jobs is a list of cron jobs.
type Jobs struct {
	Jobs   []cron.Job `json:"jobs"`
	hidden int
}

// NewJobs leaves out the disabled ones, unless all are wanted.
func NewJobs(jobs []cron.Job, all bool) Jobs {
	r := Jobs{Jobs: []cron.Job{}}
	for _, job := range jobs {
		if all || job.Enabled {
			r.Jobs = append(r.Jobs, job)
		}
	}
	r.hidden = len(jobs) - len(r.Jobs)
	return r
}

// Text gives each job a row.
func (r Jobs) Text(zone *time.Location) string {
	t := newTable("<<<<<<", "ID", "Name", "Schedule", "Session", "Next", "Last")
	for _, job := range r.Jobs {
		t.row(job.ID, escaped(fmt.Sprintf("%.40s", job.Name)), job.Schedule.String(), job.SessionTarget, job.Outlook(zone), job.State.LastStatus)
	}
	if r.hidden > 0 {
		return t.String() + fmt.Sprintf("Disabled: %d, which --all shows.\n", r.hidden)
	}
	return cmp.Or(t.String(), "There are no jobs.\n")
}

// Runs are those of cron jobs, the latest first.
type Runs struct {
	Entries []cron.Run `json:"entries"`
}

// Text gives each run a line.
func (r Runs) Text(zone *time.Location) string {
	return cmp.Or(cron.Lines(r.Entries, zone), "No job has run.\n")
}

// CronStatus says whether jobs run.
type CronStatus struct {
	Enabled      bool   `json:"enabled"`
	Reason       string `json:"reason,omitempty"` // why not
	Jobs         int    `json:"jobs"`
	NextWakeAtMs int64  `json:"nextWakeAtMs,omitempty"`
}

// NewCronStatus takes the jobs soonest first, and what keeps them from running, if anything.
func NewCronStatus(jobs []cron.Job, idle error) CronStatus {
	s := CronStatus{Enabled: idle == nil, Jobs: len(jobs)}
	if idle != nil {
		s.Reason = idle.Error()
	}
	if len(jobs) > 0 {
		s.NextWakeAtMs = jobs[0].State.NextRunAtMs
	}
	return s
}

// Text gives each fact a line.
func (s CronStatus) Text(zone *time.Location) string {
	t := newTable("<<")
	if s.Enabled {
		t.row("Cron", "on")
	} else {
		t.row("Cron", "off: "+s.Reason)
	}
	t.row("Jobs", number(s.Jobs))
	if s.NextWakeAtMs != 0 {
		t.row("Next", cron.FormatTime(s.NextWakeAtMs, zone))
	}
	return t.String()
}
