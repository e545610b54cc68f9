package gateway

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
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
}

func (g *Gateway) newGeneration(rt *agent.Runtime, s settings) *generation {
	rt.Ask = nil
	equip(rt, g.presence, func(lane string) { g.lanes.wake(deliveryLane, lane) })
	return &generation{Runtime: rt, settings: s, beats: g.readHeartbeats(rt.Config), files: fileStates(rt.Config)}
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

// refresh reads the config again if it changed.
func (g *Gateway) refresh(ctx context.Context) {
	old := g.current // only this goroutine changes it
	files := fileStates(old.Config)
	if files == old.files {
		return
	}
	old.files = files
	rt, err := g.Reload()
	var s settings
	if err == nil {
		s, err = readSettings(rt.Config)
	}
	if err != nil {
		g.Log.Error("the changed config is not used; the last good one stays", "error", err)
		return
	}

	next := g.newGeneration(rt, s)
	next.files = files // as they were before they were read, or a save just after that would be missed
	g.mu.Lock()
	g.current = next
	g.mu.Unlock()
	go func() {
		old.users.Wait()
		g.check("closing the old config's services", old.CloseServices())
	}()
	g.listen(ctx, g.setAccounts(rt.Config))
	g.Log.Info("config reloaded")
}

// fileStates changes when a file of the config does, or when one appears.
func fileStates(cfg *config.Config) string {
	var states strings.Builder
	for _, path := range append(cfg.SecretPaths(), filepath.Join(cfg.StateDir, "chela.json"), filepath.Join(cfg.Home, ".env")) {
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
