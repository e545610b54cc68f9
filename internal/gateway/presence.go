package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/store"
)

// A Presence is what a running gateway tells other processes of itself.
type Presence struct {
	PID      int              `json:"pid"`
	URL      string           `json:"url"`
	Channels []account.Status `json:"channels"`
	// Problem says why the gateway can store nothing, and so takes no messages.
	Problem string `json:"problem,omitempty"`
}

// presenceName names a lock that is held for as long as a gateway runs, so that a file
// which a crash left misleads nobody. Machines that share a state folder have one each.
func presenceName(rt *agent.Runtime) string {
	if rt.Store.IsPostgres() {
		return "gateway-" + url.PathEscape(rt.Hostname)
	}
	return "gateway"
}

func presencePath(rt *agent.Runtime) string {
	return filepath.Join(rt.Config.StateDir, store.LocksName, presenceName(rt)+".json")
}

// Find returns the gateway that runs on this machine and a runtime's state folder, if one does.
func Find(rt *agent.Runtime) (p Presence, running bool) {
	data, err := os.ReadFile(presencePath(rt))
	return p, err == nil && json.Unmarshal(data, &p) == nil && rt.Store.Locks().Held(presenceName(rt))
}

// A presence keeps the file that [Find] reads up to date. It is safe for concurrent use.
type presence struct {
	runtime  *agent.Runtime
	url      string
	accounts func() []account.Status
	log      *slog.Logger
	problem  atomic.Value // It holds a string.

	mu     sync.Mutex
	unlock func() // It is set while this is the gateway that the machine's commands find.
}

func newPresence(rt *agent.Runtime, address string, accounts func() []account.Status, log *slog.Logger) *presence {
	return &presence{runtime: rt, url: address, accounts: accounts, log: log}
}

// claim makes this the gateway that the machine's commands find, if none is. On SQLite it fails if another is.
func (p *presence) claim() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unlock != nil {
		return nil
	}
	unlock, err := p.runtime.Store.Locks().TryLock(presenceName(p.runtime))
	switch {
	case errors.Is(err, store.ErrLocked) && p.runtime.Store.IsPostgres():
		return nil
	case errors.Is(err, store.ErrLocked):
		other, _ := Find(p.runtime)
		return fmt.Errorf("a gateway already runs on this state folder (process %d, at %s)", other.PID, other.URL)
	case err != nil:
		return err
	}
	p.unlock = unlock
	p.write()
	return nil
}

func (p *presence) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unlock != nil {
		_ = os.Remove(presencePath(p.runtime)) // Without the lock, a file that stays means nothing.
		p.unlock()
		p.unlock = nil
	}
}

func (p *presence) snapshot() Presence {
	problem, _ := p.problem.Load().(string)
	return Presence{PID: os.Getpid(), URL: p.url, Channels: p.accounts(), Problem: problem}
}

func (p *presence) setProblem(problem string) {
	p.problem.Store(problem)
	p.publish()
}

// publish tells other processes of a change.
func (p *presence) publish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unlock != nil {
		p.write()
	}
}

// write needs p.mu.
func (p *presence) write() {
	data, err := json.Marshal(p.snapshot())
	if err == nil {
		err = atomicfile.Write(presencePath(p.runtime), data)
	}
	if err != nil {
		p.log.Error("publishing the gateway's state failed", "error", err)
	}
}
