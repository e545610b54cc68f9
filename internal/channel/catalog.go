package channel

import (
	"slices"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/source"
)

// A Catalog is a program's list of chat services, to which a config can add bridges by naming their commands.
type Catalog struct {
	Builtin Services
	// Bridge returns the service for a name that is not among Builtin.
	Bridge func(name string) Service

	bridges Services
}

// WithBridges implements [source.Extensible]. It leaves out a name that could be misread in a session key or before an id.
func (c Catalog) WithBridges(names []string) source.Channels {
	c.bridges = nil
	for _, name := range names {
		isTaken := func(s Service) bool { return s.Name == name || slices.Contains(s.Aliases, name) }
		if name == source.NormalizeID(name) && !IsKeyword(name) && !isReserved(name) && !slices.ContainsFunc(c.Builtin, isTaken) {
			c.bridges = append(c.bridges, c.Bridge(name))
		}
	}
	return c
}

// isReserved reports whether a word has a meaning of its own where a service's name can stand.
func isReserved(word string) bool {
	switch word {
	case "agent", "main", "explicit", "hook", "subagent", "cron", "heartbeat", "user", "room", "local", "webchat", "last", "none", "defaults":
		return true
	}
	return false
}

// Specs returns what package config must know of the services.
func (c Catalog) Specs() []config.ChannelSpec { return c.services().Specs() }

func (c Catalog) services() Services {
	if len(c.bridges) == 0 {
		return c.Builtin
	}
	return slices.Concat(c.Builtin, c.bridges)
}
