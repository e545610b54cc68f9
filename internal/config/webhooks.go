package config

import (
	"cmp"
	"strconv"
	"strings"
)

// Webhooks are the settings of the gateway's endpoints for other programs' events.
type Webhooks struct {
	Enabled bool   `key:"enabled"`
	Token   Text   `key:"token,secret"`
	Path    string `key:"path"`
	// MaxBodyBytes bounds one request, and MaxPerMinute the turns that one gateway takes on.
	MaxBodyBytes int `key:"maxBodyBytes"`
	MaxPerMinute int `key:"maxPerMinute"`

	// AllowedAgents is nil for all agents, and empty for none.
	AllowedAgents []string `key:"allowedAgentIds"`
	// AllowedChats are those, besides an owner's, that a caller may send the reply to. Each is "channel:id".
	AllowedChats []string `key:"allowedChats"`
	// Tools take the place of a guest's, unless they are nil.
	Tools []string `key:"toolsAllow"`

	DefaultSessionKey  string   `key:"defaultSessionKey"`
	CallerPicksSession bool     `key:"allowRequestSessionKey"`
	SessionKeyPrefixes []string `key:"allowedSessionKeyPrefixes"`

	Mappings []WebhookMapping `key:"mappings"`
}

// BasePath returns Path with a leading slash and no trailing one.
func (w Webhooks) BasePath() string {
	return "/" + strings.Trim(cmp.Or(strings.TrimSpace(w.Path), "hooks"), "/")
}

// MappingID returns the name of the mapping at an index.
func (w Webhooks) MappingID(i int) string {
	return strings.ToLower(cmp.Or(strings.TrimSpace(w.Mappings[i].ID), "mapping-"+strconv.Itoa(i+1)))
}

// A WebhookMapping makes a turn of a request in another program's own format.
type WebhookMapping struct {
	ID          string `key:"id"`
	MatchPath   string `key:"match.path"`
	MatchSource string `key:"match.source"`
	Action      string `key:"action" oneof:"agent wake"`
	// ForEach names a list in the body, each item of which gets a turn.
	ForEach        string `key:"forEach"`
	AgentID        string `key:"agentId"`
	SessionMode    string `key:"sessionMode" oneof:"isolated persistent"`
	Deliver        *bool  `key:"deliver"`
	Channel        string `key:"channel"`
	TimeoutSeconds int    `key:"timeoutSeconds"`
	// Tools take the place of [Webhooks.Tools], unless they are nil.
	Tools []string `key:"toolsAllow"`

	// These are templates.
	Name       string `key:"name"`
	Message    string `key:"messageTemplate"`
	Text       string `key:"textTemplate"`
	SessionKey string `key:"sessionKey"`
	To         string `key:"to,scalar"`
	Model      string `key:"model"`
	Thinking   string `key:"thinking"`

	// Transform is read only to be refused, since the module may be what filters the requests.
	Transform string `key:"transform.module"`
}

// CronWebhooks say how a job's reply is posted to a URL.
type CronWebhooks struct {
	Token Text       `key:"webhookToken,secret"`
	Guard SSRFPolicy `key:"webhookSsrfPolicy"`
}
