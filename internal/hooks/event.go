package hooks

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/window"
)

const (
	bootstrap       = "agent:bootstrap"
	commandNew      = "command:new"
	commandReset    = "command:reset"
	commandStop     = "command:stop"
	gatewayStartup  = "gateway:startup"
	messageReceived = "message:received"
	messageSent     = "message:sent"
)

// supportedEvents returns the events that chela fires.
func supportedEvents() []string {
	return []string{bootstrap, commandNew, commandReset, commandStop, gatewayStartup, messageReceived, messageSent}
}

// A Chat is the conversation in which something happened.
type Chat struct {
	policy.Audience
	SessionID string
	Entries   []window.Entry
}

// An event is a handler's argument, in OpenClaw's form.
type event struct {
	Type       string       `json:"type"`
	Action     string       `json:"action"`
	SessionKey string       `json:"sessionKey"`
	Timestamp  time.Time    `json:"timestamp"`
	Messages   []string     `json:"messages"`
	Context    eventContext `json:"context"`
}

type eventContext struct {
	Config       *json5.Value `json:"cfg"`
	WorkspaceDir string       `json:"workspaceDir"`
	AgentID      string       `json:"agentId"`
	SessionKey   string       `json:"sessionKey"`
	SessionID    string       `json:"sessionId"`

	BootstrapFiles []entry `json:"bootstrapFiles,omitzero"`

	SessionEntry         *sessionEntry `json:"sessionEntry,omitempty"`
	PreviousSessionEntry *sessionEntry `json:"previousSessionEntry,omitempty"`
	CommandSource        string        `json:"commandSource,omitempty"`
	SenderID             string        `json:"senderId,omitempty"`

	From           string  `json:"from,omitempty"`
	To             string  `json:"to,omitempty"`
	Content        *string `json:"content,omitempty"`
	ChannelID      string  `json:"channelId,omitempty"`
	ConversationID string  `json:"conversationId,omitempty"`
	Success        bool    `json:"success,omitempty"`
}

// An entry is a bootstrap file, as a handler sees it.
type entry struct {
	Name    string  `json:"name"`
	Path    string  `json:"path"`
	Content *string `json:"content,omitempty"`
	Missing bool    `json:"missing"`
}

type sessionEntry struct {
	SessionID   string `json:"sessionId"`
	SessionFile string `json:"sessionFile,omitempty"`
}

// A hookResult is what chela takes from an event that a hook has changed.
type hookResult struct {
	Messages []string
	Context  struct{ BootstrapFiles []json.RawMessage }
}

func (d *dispatch) newEvent(name string) *event {
	kind, action, _ := strings.Cut(name, ":")
	key := d.chat.Key.String()
	return &event{
		Type: kind, Action: action, SessionKey: key, Timestamp: d.Now(), Messages: []string{},
		Context: eventContext{WorkspaceDir: d.Files.Workspace, AgentID: d.chat.Key.Agent, SessionKey: key, SessionID: d.chat.SessionID},
	}
}
