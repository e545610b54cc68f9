// Package mcp is a client for the Model Context Protocol servers in mcp.servers.
// Nothing is started or dialled until a server's tools are asked for.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/config"
)

// Servers are the enabled entries of mcp.servers. They are safe for concurrent use.
type Servers struct {
	All []*Server
	// Faults are what is wrong in the config. A server with one fails when it is used.
	Faults []error

	end context.CancelCauseFunc
}

// Load reads the config, and does no more. Version is chela's, which servers are told.
func Load(cfg *config.Config, version string) *Servers {
	lifetime, end := context.WithCancelCause(context.Background())
	all := &Servers{end: end}
	entries, err := cfg.MCP.Servers.Get()
	if err != nil {
		all.Faults = append(all.Faults, err)
	}
	prefixes := newNames(maxServerName)
	for _, entry := range entries {
		own := settings(entry.Value)
		if own.off() {
			continue
		}
		s := &Server{
			Prefix: prefixes.claim(sanitizeName(entry.Name, "mcp")) + separator,
			name:   entry.Name, settings: own, config: cfg, version: version,
			lifetime: lifetime, lock: make(chan struct{}, 1),
		}
		if err := all.overlap(s); err != nil {
			all.Faults = append(all.Faults, s.failure(err, nil))
			continue
		}
		s.configErr = entry.Err
		if s.configErr == nil {
			s.configErr = own.check()
		}
		if s.configErr != nil {
			all.Faults = append(all.Faults, s.failure(s.configErr, nil))
		}
		all.All = append(all.All, s)
	}
	return all
}

// overlap refuses a server such as a__b beside a, since a rule for a__* would hold for both.
func (all *Servers) overlap(s *Server) error {
	for _, other := range all.All {
		if a, b := strings.ToLower(s.Prefix), strings.ToLower(other.Prefix); strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
			return fmt.Errorf("its tools' names could not be told from those of %q; rename one of the two", other.name)
		}
	}
	return nil
}

// Close ends the calls under way and the servers, with all that they started.
func (all *Servers) Close() error {
	all.end(errors.New("chela is shutting down"))
	var closing sync.WaitGroup
	for _, s := range all.All {
		closing.Go(s.disconnect)
	}
	closing.Wait()
	return nil
}
