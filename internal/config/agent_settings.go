package config

import (
	"reflect"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

type agentsSection struct {
	Defaults         sharedSettings                `key:"defaults"`
	DefaultWorkspace Text                          `key:"defaults.workspace"`
	DefaultID        Text                          `key:"defaults.systemAgent.agentId"`
	Models           schema.Members[listedModel]   `key:"defaults.models"`
	Params           ModelParams                   `key:"defaults.params"`
	List             schema.Items[agentSettings]   `key:"list"`
	Entries          schema.Members[agentSettings] `key:"entries"`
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
	MaxSteps               int             `key:"maxSteps"`
	ContextTokens          int             `key:"contextTokens"`
	ReserveTokens          int             `key:"compaction.reserveTokens,zero"`
	ReserveTokensFloor     *int            `key:"compaction.reserveTokensFloor,zero"`
	Fold                   *bool           `key:"compaction.fold"`
	MemoryFlush            *bool           `key:"compaction.memoryFlush.enabled"`
	FlushPrompt            Text            `key:"compaction.memoryFlush.prompt"`
	Skills                 []Text          `key:"skills"`
	Sandbox                sandboxSettings `key:"sandbox"`
	Budget                 Budget          `key:"budget"`

	Heartbeat      Part[heartbeatSettings] `key:"heartbeat"`
	Subagents      Part[subagentSettings]  `key:"subagents"`
	Memory         Memory                  `key:"."`
	GroupChat      Part[GroupChat]         `key:"groupChat"`
	BootstrapFiles Part[[]string]          `key:"bootstrapFiles"`
}

// agentBase are the settings outside agents that agents.defaults is laid over.
type agentBase struct {
	MemorySwitch Part[Switch]       `key:"memory.search"`
	MemorySearch Part[MemorySearch] `key:"memory.search"`
	GroupChat    Part[GroupChat]    `key:"messages.groupChat"`
}

// inherit starts the defaults from the config's [agentBase].
func (s *sharedSettings) inherit(src *source.Source) error {
	var base agentBase
	base.MemorySwitch.Value.Enabled = true
	err := src.Decoder.Decode(src.Root, &base)
	s.Memory, s.GroupChat = Memory{Switch: base.MemorySwitch, Search: base.MemorySearch}, base.GroupChat
	return err
}

// agentSettings is an entry of the agent list, laid over the defaults.
type agentSettings struct {
	sharedSettings
	hostSettings
	entry *tree.Node // nil for the agent of a config that lists none
	// These are resolved from sharedSettings when the config is loaded.
	heartbeat Part[Heartbeat]
	subagents Part[Subagents]

	ID           string     `key:"id,scalar"`
	Default      bool       `key:"default"`
	Name         Text       `key:"name"`
	IdentityName Text       `key:"identity.name"`
	Workspace    Text       `key:"workspace"`
	AgentDir     Text       `key:"agentDir"`
	Tools        ToolPolicy `key:"tools"`
	SandboxTools ToolPolicy `key:"tools.sandbox.tools"`
	ownParams
}

// modelChoice is written as an object, or as the text of Primary alone.
type modelChoice struct {
	Primary   Text   `key:"primary"`
	Fallbacks []Text `key:"fallbacks"`
}

// modelFields is a modelChoice that is written as an object.
type modelFields modelChoice

func (modelChoice) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[string](), reflect.TypeFor[modelFields]()}
}

func (m *modelChoice) UnmarshalConfig(d *schema.Decoder, n *tree.Node, _ schema.Rules) error {
	switch n.Kind {
	case json5.String:
		return d.Decode(n, &m.Primary)
	case json5.Object:
		return d.Decode(n, (*modelFields)(m))
	}
	return n.Mismatch(`"provider/model" or an object with primary and fallbacks`)
}
