package mailbox

import "github.com/chela-agent/chela/internal/gateway/cron"

// A Webhook is what a turn needs to know of the request that asked for it. It holds no rights: those
// follow from the config in force when the turn runs. Its JSON form is stored.
type Webhook struct {
	RunID string `json:"runId"`
	Name  string `json:"name"`
	// Mapping is the id of the mapping that took the request, if one did.
	Mapping string `json:"mapping,omitempty"`
	// Session is the key of a conversation that keeps its history. Without it, the turn has none.
	Session  string        `json:"session,omitempty"`
	Delivery cron.Delivery `json:"delivery,omitzero"`
	// CallersChat says that the request, and not the config, gave the delivery's address.
	CallersChat bool `json:"callersChat,omitempty"`
}
