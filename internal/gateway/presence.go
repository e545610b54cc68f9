package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/store"
)

// A Presence is what a running gateway tells other processes of itself.
type Presence struct {
	PID      int             `json:"pid"`
	URL      string          `json:"url"`
	Channels []ChannelStatus `json:"channels"`
	// Problem is why it can store nothing, and so takes no messages.
	Problem string `json:"problem,omitempty"`
}

// A ChannelStatus says how a chat account stands.
type ChannelStatus struct {
	Service string `json:"service"`
	Account string `json:"account"`
	State   string `json:"state"` // connecting, connected, standby (another gateway listens) or off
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
	return p, err == nil && json.Unmarshal(data, &p) == nil && rt.Store.Held(presenceName(rt))
}

// claim makes the gateway known to other gateways and to this machine's commands.
func (g *Gateway) claim(ctx context.Context) (release func(), err error) {
	leave, err := g.store.Claim(ctx, gatewayClaim(g.id))
	if err != nil {
		return nil, err
	}
	if err := g.standFirst(); err != nil {
		leave()
		return nil, err
	}
	return func() {
		leave()
		g.publish(func() {
			if g.resign != nil {
				g.resign()
				g.resign = nil
			}
		})
	}, nil
}

// standFirst makes this the gateway that commands find, if none is. On SQLite there can be no second.
func (g *Gateway) standFirst() error {
	if g.resign != nil { // only this goroutine changes it
		return nil
	}
	unlock, err := g.store.TryLock(presenceName(g.Runtime))
	switch {
	case errors.Is(err, store.ErrLocked) && g.store.IsPostgres():
		return nil
	case errors.Is(err, store.ErrLocked):
		other, _ := Find(g.Runtime)
		return fmt.Errorf("a gateway already runs on this state folder (process %d, at %s)", other.PID, other.URL)
	case err != nil:
		return err
	}
	g.publish(func() {
		g.resign = func() {
			_ = os.Remove(presencePath(g.Runtime)) // without the lock it means nothing
			unlock()
		}
	})
	return nil
}

func (g *Gateway) presence() Presence {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.presenceLocked()
}

// Problem returns [Presence.Problem].
func (g *Gateway) Problem() string { return g.presence().Problem }

// Channels returns how each chat account stands.
func (g *Gateway) Channels() []ChannelStatus { return g.presence().Channels }

func (g *Gateway) presenceLocked() Presence {
	p := Presence{PID: os.Getpid(), URL: g.URL, Channels: []ChannelStatus{}, Problem: g.databaseProblem}
	for _, a := range g.accounts {
		p.Channels = append(p.Channels, a.status)
	}
	return p
}

// publish changes the accounts, and tells other processes.
func (g *Gateway) publish(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if change(); g.resign == nil {
		return
	}
	data, err := json.Marshal(g.presenceLocked())
	g.check("publishing the gateway's state", errors.Join(err, atomicfile.Write(presencePath(g.Runtime), data)))
}
