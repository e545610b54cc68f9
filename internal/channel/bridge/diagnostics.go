package bridge

import (
	"log/slog"
	"strings"
	"time"
)

// linesPerMinute is the most lines of a bridge's that reach the log, so that a chatty one cannot fill the disk.
const linesPerMinute = 120

// diagnostics logs what one process writes to standard error. One goroutine may use it at a time.
type diagnostics struct {
	log      *slog.Logger
	sanitize func(string) string

	since  time.Time // the start of the minute that logged counts
	logged int
	last   string // the line most likely to say why the process ended
}

func (d *diagnostics) add(output string) {
	if time.Since(d.since) >= time.Minute {
		d.since, d.logged = time.Now(), 0
	}
	for line := range strings.Lines(output) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if !strings.HasPrefix(d.last, "panic: ") { // Go follows that line with its stacks.
			d.last = line
		}
		d.logged++
		switch {
		case d.logged <= linesPerMinute:
			d.log.Info("the bridge says", "line", d.sanitize(line))
		case d.logged == linesPerMinute+1:
			d.log.Warn("the bridge says too much, so the rest of this minute's lines are left out")
		}
	}
}

// exitReason returns a colon and the line that may say why the process ended, or "".
func (d *diagnostics) exitReason() string {
	if d.last == "" {
		return ""
	}
	return ": " + d.sanitize(d.last)
}
