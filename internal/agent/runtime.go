// Package agent runs a turn: policy, workspace and skills, prompt, window, then
// the model and its tools in a loop, with each step stored. It emits events and
// knows no channel.
package agent

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

// A Runtime is what all conversations share. Package app builds it, and nothing changes it afterwards.
type Runtime struct {
	Config   *config.Config
	Store    *store.Store
	Home     string // the user's home folder
	Self     string // the running binary
	Hostname string
	Version  string
	Now      func() time.Time
	// Mask hides the config's secrets in a text.
	Mask func(string) string

	Budget     Budget
	Models     *models.Catalog
	Workspaces *workspaces.Set
	// Tools give each run its tools, and NoteTools those for saving notes before a compaction.
	Tools     []tool.Source
	NoteTools tool.Source
	// Gateway reports whether a gateway runs, here or in another process, and the chat services that it is on.
	Gateway func() (services []string, running bool)
	// Services are the processes and connections that outlive a turn.
	Services []io.Closer

	subagents atomic.Int32 // how many are running
}

// Warm begins what a process's first turn needs and no conversation affects, so that a
// short-lived process has another core do it while the database opens.
func (rt *Runtime) Warm(addr Address) {
	go tool.Warm()
	if agent, err := rt.Config.Agents.Get(addr.Agent); err == nil { // The turn reports an unknown agent.
		rt.Workspaces.Open(agent).ReadAhead()
	}
}

// Close ends the services, and closes the store.
func (rt *Runtime) Close() error { return errors.Join(rt.CloseServices(), rt.Store.Close()) }

// CloseServices leaves the store open, for another runtime that shares it.
func (rt *Runtime) CloseServices() (err error) {
	for _, service := range rt.Services {
		err = errors.Join(err, service.Close())
	}
	return err
}
