package gateway

import (
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// A refusalLog writes at most maxRefusals lines in each refusalPeriod.
const maxRefusals, refusalPeriod = 100, 10 * time.Minute

// A refusalLog says why messages were refused. Anyone can cause such a line, so their number is limited, or a stranger could
// fill the disk. A repeat is left out and does not count, so that one sender cannot crowd out the rest. It is safe for concurrent use.
type refusalLog struct {
	log *slog.Logger

	mu     sync.Mutex
	began  time.Time
	logged map[string]bool // the lines of the period that began then
}

func (l *refusalLog) add(message string, attrs ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.began) >= refusalPeriod {
		l.began, l.logged = time.Now(), map[string]bool{}
	}
	line := fmt.Sprintf("%q %q", message, attrs)
	if l.logged[line] || len(l.logged) == maxRefusals {
		return
	}
	l.logged[line] = true
	l.log.Info(message, attrs...)
	if len(l.logged) == maxRefusals {
		l.log.Warn("so many messages are refused that no more are logged for a while", "until", l.began.Add(refusalPeriod))
	}
}
