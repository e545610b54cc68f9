package background

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/netgate"
)

// logRetention is how long after the end of a conversation's last command the model can still read the logs.
const logRetention = time.Hour

// A site is what a gateway holds in memory for the commands of one conversation.
type site struct {
	jobs    process.Table
	servers *netgate.Servers
	// users counts the runs that have the site. The supervisor's lock guards it.
	users int
	// watchers counts those of them that can look at the jobs.
	watchers atomic.Int32

	mu       sync.Mutex
	commands []*command
	lastEnd  time.Time
}

func (s *site) add(c *command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands = append(s.commands, c)
}

// forget drops a command whose end has been reported. Its job stays in the table, with its log.
func (s *site) forget(c *command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands, s.lastEnd = slices.DeleteFunc(s.commands, func(other *command) bool { return other == c }), time.Now()
}

func (s *site) unreported() []*command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

func (s *site) running() int {
	return len(slices.DeleteFunc(s.unreported(), func(c *command) bool { return !c.job.Alive() }))
}

// isSpent reports whether the site has no command to watch, and no log to keep.
func (s *site) isSpent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.commands) == 0 && time.Since(s.lastEnd) > logRetention
}
