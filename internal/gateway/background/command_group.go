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

// A commandGroup is what a gateway holds in memory for the commands of one conversation.
type commandGroup struct {
	jobs    process.Table
	servers *netgate.Servers
	// users counts the runs that have the group. The supervisor's lock guards it.
	users int
	// watchers counts those of them that can look at the jobs.
	watchers atomic.Int32

	mu       sync.Mutex
	commands []*command
	lastEnd  time.Time
}

func (g *commandGroup) add(c *command) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.commands = append(g.commands, c)
}

// forget drops a command whose end has been reported. Its job stays in the table, with its log.
func (g *commandGroup) forget(c *command) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.commands, g.lastEnd = slices.DeleteFunc(g.commands, func(other *command) bool { return other == c }), time.Now()
}

func (g *commandGroup) unreported() []*command {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.commands)
}

func (g *commandGroup) running() int {
	return len(slices.DeleteFunc(g.unreported(), func(c *command) bool { return !c.job.Alive() }))
}

// isSpent reports whether the group has no command to watch, and no log to keep.
func (g *commandGroup) isSpent() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.commands) == 0 && time.Since(g.lastEnd) > logRetention
}
