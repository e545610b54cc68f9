package gateway

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
)

// settings are the gateway's own keys.
type settings struct {
	MaxConcurrent int
	OneByOne      bool // messages that arrive mid-turn each get their own
}

func readSettings(cfg *config.Config) (settings, error) {
	var defaults struct {
		MaxConcurrent int `key:"maxConcurrent"`
	}
	var queue struct {
		Mode string `key:"mode"`
	}
	err := cmp.Or(cfg.Section("agents.defaults", &defaults), cfg.Section("messages.queue", &queue))
	if err == nil {
		_, err = cfg.Agent("")
	}
	return settings{cmp.Or(defaults.MaxConcurrent, 16), queue.Mode == "followup"}, err
}

// A generation is the runtime of one version of the config. A turn keeps the one that it began with.
type generation struct {
	*agent.Runtime
	settings
	beats map[string]config.Heartbeat // by agent
	files string                      // the state of the config's files when it was read
	users sync.WaitGroup

	// These are for the monitor.
	workspaces []string
	drift      string // what OpenClaw's config has that its copy lacks
	rejected   error  // why the config as it now is has not taken this one's place
}

func (g *Gateway) newGeneration(cfg *config.Config, s settings) *generation {
	rt := g.NewRuntime(cfg, Link{
		find:   func() (Presence, bool) { return g.presence(), true },
		posted: func(lane string) { g.lanes.wake(deliveryLane, lane) },
	})
	return &generation{
		Runtime: rt, settings: s, beats: g.readHeartbeats(rt.Config), files: fileStates(rt.Config),
		workspaces: rt.Config.Workspaces(), drift: rt.Config.Drift().Notice(),
	}
}

// acquire returns the current generation, which stays open until release.
func (g *Gateway) acquire() (gen *generation, release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.current.users.Add(1)
	return g.current, g.current.users.Done
}

// Config returns the config now in force.
func (g *Gateway) Config() *config.Config {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.current.Config
}

// refresh reads the config again if it changed. One that cannot be used leaves the last good one in force.
func (g *Gateway) refresh(ctx context.Context) error {
	old := g.current // only this goroutine changes it
	files := fileStates(old.Config)
	if files == old.files {
		return nil
	}
	old.files = files
	cfg, s, err := g.reload(old.Config)
	if old.rejected = err; err != nil {
		g.Log.Error("the changed config is not used; the last good one stays", "error", err)
		return nil
	}
	next := g.newGeneration(cfg, s)
	next.files = files // as they were before they were read, or a save just after that would be missed
	g.mu.Lock()
	g.current = next
	g.mu.Unlock()
	go func() {
		old.users.Wait()
		g.check("closing the old config's services", old.CloseServices())
	}()
	g.listen(ctx, g.setAccounts(cfg))
	g.lanes.hurry() // what waits for an account may have one now
	g.Log.Info("config reloaded")
	return nil
}

func (g *Gateway) reload(old *config.Config) (*config.Config, settings, error) {
	cfg, err := g.Reload()
	if err != nil {
		return nil, settings{}, err
	}
	if err := cfg.CanReplace(old); err != nil {
		return nil, settings{}, err
	}
	s, err := readSettings(cfg)
	return cfg, s, err
}

// fileStates changes when a file of the config does, or when one appears.
func fileStates(cfg *config.Config) string {
	var states strings.Builder
	expected := []string{filepath.Join(cfg.StateDir, "chela.json"), filepath.Join(cfg.Home, ".env")}
	for _, path := range slices.Concat(cfg.SecretPaths(), cfg.DriftPaths(), expected) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&states, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return states.String()
}

// Borrow returns the runtime of the config now in force, which stays open until release.
func (g *Gateway) Borrow() (rt *agent.Runtime, release func()) {
	gen, release := g.acquire()
	return gen.Runtime, release
}
