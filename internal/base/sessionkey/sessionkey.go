// Package sessionkey has the parts of a session key's form, "agent:<id>:<rest>", that the store's
// queries share with package policy, which parses keys.
package sessionkey

// Start begins every key.
const Start = "agent:"

// These are the first words of the rest, which a colon follows.
const (
	Local    = "explicit"
	Job      = "cron"
	Subagent = "subagent"
)

// Prefix returns the start that all keys of an agent have.
func Prefix(agentID string) string { return Start + agentID + ":" }
