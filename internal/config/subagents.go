package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/config/source"
)

// Subagents is an agent's subagents over agents.defaults.subagents.
type Subagents struct {
	Model    string // "provider/id", or "" for the parent's
	Thinking string
	Timeout  time.Duration // zero leaves only the parent's time limit

	MaxDepth, MaxChildren, MaxConcurrent int
	// AllowAgents are the other agents that it may start; "*" is any.
	AllowAgents []string
}

type subagentSettings struct {
	Model       modelChoice `key:"model"`
	Thinking    string      `key:"thinking" oneof:"off minimal low medium high xhigh max adaptive"`
	Seconds     int         `key:"runTimeoutSeconds,zero"`
	Depth       int         `key:"maxSpawnDepth"`
	Children    int         `key:"maxChildrenPerAgent"`
	Concurrent  int         `key:"maxConcurrent"`
	AllowAgents []string    `key:"allowAgents"`
}

func (r *resolver) subagents(written Part[subagentSettings]) Part[Subagents] {
	s, err := written.Get()
	if err != nil {
		return Part[Subagents]{Err: err}
	}
	settings := Subagents{
		Thinking: s.Thinking, Timeout: time.Duration(s.Seconds) * time.Second, AllowAgents: s.AllowAgents,
		MaxDepth: cmp.Or(s.Depth, 1), MaxChildren: cmp.Or(s.Children, 5), MaxConcurrent: cmp.Or(s.Concurrent, 8),
	}
	if s.Model.Primary.IsSet() {
		settings.Model = r.model(s.Model.Primary).String()
	}
	return Part[Subagents]{Value: settings, Err: r.finishPart()}
}

// Allows reports whether AllowAgents covers an agent.
func (s Subagents) Allows(id string) bool { return listsAgent(s.AllowAgents, id) }

func listsAgent(list []string, id string) bool {
	return slices.ContainsFunc(list, func(listed string) bool { return listed == "*" || source.NormalizeID(listed) == id })
}
