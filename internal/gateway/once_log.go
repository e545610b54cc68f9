package gateway

import (
	"log/slog"
	"sync"
)

// A onceLog keeps what every turn, or every second, warns of from filling the log.
type onceLog struct {
	log *slog.Logger

	mu     sync.Mutex
	logged map[string]bool
}

func (l *onceLog) warn(text string) {
	const most = 1000
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.logged == nil || len(l.logged) == most {
		l.logged = map[string]bool{}
	}
	if !l.logged[text] {
		l.logged[text] = true
		l.log.Warn(text)
	}
}
