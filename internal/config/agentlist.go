package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

const mainAgent = "main"

type agentsSection struct {
	Defaults         sharedSettings `key:"defaults"`
	DefaultWorkspace Text           `key:"defaults.workspace"`
	DefaultID        Text           `key:"defaults.systemAgent.agentId"`
	Models           members        `key:"defaults.models"`
	List             []*node        `key:"list"`
	Entries          members        `key:"entries"`
}

// sharedSettings are those that an agent inherits from agents.defaults.
type sharedSettings struct {
	RepoRoot               Text            `key:"repoRoot"`
	SkipBootstrap          bool            `key:"skipBootstrap"`
	BootstrapMaxChars      int             `key:"bootstrapMaxChars"`
	BootstrapTotalMaxChars int             `key:"bootstrapTotalMaxChars"`
	Zone                   Text            `key:"userTimezone"`
	TimeFormat             Text            `key:"timeFormat,scalar" oneof:"auto 12 24"`
	Model                  modelChoice     `key:"model"`
	Thinking               Text            `key:"thinkingDefault" oneof:"off minimal low medium high xhigh adaptive max ultra"`
	TimeoutSeconds         int             `key:"timeoutSeconds"`
	ContextTokens          int             `key:"contextTokens"`
	ReserveTokens          int             `key:"compaction.reserveTokens,zero"`
	ReserveTokensFloor     *int            `key:"compaction.reserveTokensFloor,zero"`
	MemoryFlush            *bool           `key:"compaction.memoryFlush.enabled"`
	FlushPrompt            Text            `key:"compaction.memoryFlush.prompt"`
	Skills                 []Text          `key:"skills"`
	Sandbox                sandboxSettings `key:"sandbox"`
}

// agentSettings is an entry of the agent list, laid over the defaults.
type agentSettings struct {
	sharedSettings
	hostSettings
	entry *node // nil for the agent of a config that lists none

	ID           string     `key:"id,scalar"`
	Default      bool       `key:"default"`
	Name         Text       `key:"name"`
	IdentityName Text       `key:"identity.name"`
	Workspace    Text       `key:"workspace"`
	AgentDir     Text       `key:"agentDir"`
	Tools        ToolPolicy `key:"tools"`
	SandboxTools ToolPolicy `key:"tools.sandbox.tools"`
}

// modelChoice is written as an object, or as the text of Primary alone.
type modelChoice struct {
	Primary   Text   `key:"primary"`
	Fallbacks []Text `key:"fallbacks"`
}

func (m *modelChoice) decodeFrom(c *Config, n *node, _ rules) error {
	type fields modelChoice
	switch n.kind {
	case json5.String:
		return c.decode(n, &m.Primary)
	case json5.Object:
		return c.decode(n, (*fields)(m))
	}
	return n.mismatch(`"provider/model" or an object with primary and fallbacks`)
}

// listAgents decodes both forms of the agent list into c.agents.
func (c *Config) listAgents() error {
	section := c.doc.Agents
	c.agentAt = map[string]int{}
	for _, n := range slices.Concat(section.List, section.Entries) {
		agent := agentSettings{sharedSettings: section.Defaults, entry: n}
		if err := c.decode(n, &agent); err != nil {
			return err
		}
		if !n.isItem {
			agent.ID = n.name
		}
		if agent.ID = agentID(agent.ID); agent.ID == "" {
			return n.errorf("expected an id with a letter or a digit in it")
		}
		if _, seen := c.agentAt[agent.ID]; seen {
			c.warnf("%s: an earlier agent has the id %s; this one is ignored", n.place, agent.ID)
			continue
		}
		c.agentAt[agent.ID] = len(c.agents)
		c.agents = append(c.agents, agent)
	}
	if len(c.agents) == 0 {
		c.agents = []agentSettings{{sharedSettings: section.Defaults, ID: mainAgent}}
		c.agentAt[mainAgent] = 0
	}
	c.flagged = max(0, slices.IndexFunc(c.agents, func(a agentSettings) bool { return a.Default }))
	c.someBeat = slices.ContainsFunc(c.agents, agentSettings.hasHeartbeat)
	return nil
}

// defaultAgent is the one named as the system agent, else the first flagged,
// else the first.
func (c *Config) defaultAgent() (agentSettings, error) {
	named := c.doc.Agents.DefaultID
	id, err := named.Value()
	if err != nil || id == "" {
		return c.agents[c.flagged], err
	}
	agent, err := c.findAgent(id)
	if err != nil {
		return agent, named.at.errorf("%w", err)
	}
	return agent, nil
}

func (c *Config) findAgent(id string) (agentSettings, error) {
	if i, found := c.agentAt[agentID(id)]; found {
		return c.agents[i], nil
	}
	return agentSettings{}, fmt.Errorf("there is no agent %q; expected one of %.500s", id, strings.Join(c.AgentIDs(), ", "))
}

// agentID reduces an id to the form that OpenClaw uses in folder names.
func agentID(id string) string {
	return strings.Trim(strings.Join(strings.FieldsFunc(strings.ToLower(id), isNotIDRune), "-"), "-")
}

func isNotIDRune(r rune) bool {
	isLetter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	return !isLetter && (r < '0' || r > '9') && r != '-' && r != '_'
}

// AgentIDs lists the agents in the config's order.
func (c *Config) AgentIDs() (ids []string) {
	for _, listed := range c.agents {
		ids = append(ids, listed.ID)
	}
	return ids
}

// Workspaces returns the workspace of each listed agent whose settings resolve.
func (c *Config) Workspaces() []string { return slices.Clone(c.workspaces()) }

func (c *Config) listWorkspaces() (dirs []string) {
	for _, listed := range c.agents {
		if agent, err := c.Agent(listed.ID); err == nil {
			dirs = append(dirs, agent.Workspace)
		}
	}
	return dirs
}
