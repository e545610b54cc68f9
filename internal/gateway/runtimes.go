package gateway

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/drift"
)

// settings are the gateway's own keys of the config.
type settings struct {
	MaxConcurrent int
}

func readSettings(cfg *config.Config) (settings, error) {
	concurrency, err := cfg.Gateway.Concurrency.Get()
	if err != nil {
		return settings{}, err
	}
	_, err = cfg.Gateway.Queue.Get()
	if err != nil {
		return settings{}, err
	}
	_, err = cfg.Agents.Get("")
	return settings{MaxConcurrent: cmp.Or(concurrency.MaxConcurrent, 16)}, err
}

// runtimes has the runtime of the config now in force, and replaces it when the config changes.
// A turn keeps the runtime that it began with. One goroutine may call reload and read rejected, and any may call the rest.
type runtimes struct {
	load  func() (*config.Config, error)
	build func(*config.Config) *agent.Runtime
	log   *slog.Logger

	// files is the state of the config's files when they were last read.
	files string
	// rejected is why the config as it now is has not taken the current one's place, or nil.
	rejected error

	mu      sync.Mutex
	current *generation
}

// A generation is the runtime of one version of the config.
type generation struct {
	runtime   *agent.Runtime
	router    *route.Router
	settings  settings
	borrowers sync.WaitGroup
}

func newRuntimes(
	first *config.Config, load func() (*config.Config, error), build func(*config.Config) *agent.Runtime, log *slog.Logger,
) (*runtimes, error) {
	s, err := readSettings(first)
	if err != nil {
		return nil, err
	}
	current := &generation{runtime: build(first), router: route.New(first), settings: s}
	return &runtimes{load: load, build: build, log: log, files: fileStates(first), current: current}, nil
}

// borrow returns the current runtime, which stays open until release.
func (r *runtimes) borrow() (rt *agent.Runtime, release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current.borrowers.Add(1)
	return r.current.runtime, r.current.borrowers.Done
}

func (r *runtimes) generation() *generation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current
}

func (r *runtimes) config() *config.Config { return r.generation().runtime.Config }

// routerFor returns the router of a config. That of the current one has read its rules already.
func (r *runtimes) routerFor(cfg *config.Config) *route.Router {
	if current := r.generation(); current.runtime.Config == cfg {
		return current.router
	}
	return route.New(cfg)
}

func (r *runtimes) settings() settings { return r.generation().settings }

func (r *runtimes) close() error { return r.generation().runtime.CloseServices() }

// reload reads the config again if its files have changed. One that cannot be used leaves the last good one in force.
func (r *runtimes) reload() (cfg *config.Config, changed bool) {
	old := r.generation()
	files := fileStates(old.runtime.Config)
	if files == r.files {
		return nil, false
	}
	r.files = files // They are noted before they are read, or a save just after the read would be missed.
	next, err := r.next(old.runtime.Config)
	r.rejected = err
	if err != nil {
		r.log.Error("the changed config is not used; the last good one stays", "error", err)
		return nil, false
	}
	r.mu.Lock()
	r.current = next
	r.mu.Unlock()
	go func() {
		old.borrowers.Wait()
		if err := old.runtime.CloseServices(); err != nil {
			r.log.Error("closing the old config's services failed", "error", err)
		}
	}()
	return next.runtime.Config, true
}

func (r *runtimes) next(old *config.Config) (*generation, error) {
	cfg, err := r.load()
	if err != nil {
		return nil, err
	}
	if err := cfg.Source.CanReplace(old.Source); err != nil {
		return nil, err
	}
	s, err := readSettings(cfg)
	if err != nil {
		return nil, err
	}
	return &generation{runtime: r.build(cfg), router: route.New(cfg), settings: s}, nil
}

// fileStates returns a text that changes when a file of the config does, or when one appears.
func fileStates(cfg *config.Config) string {
	var states strings.Builder
	expected := []string{filepath.Join(cfg.StateDir, "chela.json"), filepath.Join(cfg.Home, ".env")}
	for _, path := range slices.Concat(cfg.Secrets.Paths(), drift.Paths(cfg.Source), expected) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&states, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return states.String()
}
