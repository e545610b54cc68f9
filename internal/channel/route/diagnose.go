package route

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// Problem returns why an account must stay off: its rules cannot be read, or have a limit that chela cannot enforce.
func (r *Router) Problem(service, account string) error { return r.account(service, account).problem }

// OpenToAll returns the config key by which an account answers any stranger's direct message, or "".
func (r *Router) OpenToAll(service, account string) string {
	a := r.account(service, account)
	if a.DMPolicy == disabled || a.dmsDisabled() || !hasWildcard(a.AllowFrom) {
		return ""
	}
	return a.path + ".allowFrom"
}

// TakesDirectMessages reports whether an account answers anybody's direct messages.
func (r *Router) TakesDirectMessages(service, account string) bool {
	a := r.account(service, account)
	return a.problem == nil && a.DMPolicy != disabled && !a.dmsDisabled()
}

// checkLimits returns an error for the first limit that chela cannot enforce.
func (a *account) checkLimits(sending config.Part[config.SendPolicy]) error {
	if sending.Err != nil {
		return sending.Err
	}
	key := a.unsupportedKey()
	switch {
	case sending.Value.Denies():
		key = "session.sendPolicy"
	case key == "":
		return nil
	default:
		key += " in " + a.path
	}
	return fmt.Errorf("%s is a limit that chela cannot keep; remove it to use this account", key)
}

func (a *account) unsupportedKey() string {
	if a.ContextVisibility != "" && a.ContextVisibility != "all" {
		return "contextVisibility"
	}
	if len(a.Direct) > 0 {
		return "direct"
	}
	for _, action := range []string{"sendMessage", "messages", "reactions"} { // chela has no other action to forbid.
		if allowed, found := a.Actions[action]; found && !allowed {
			return "actions." + action
		}
	}
	for _, group := range slices.Sorted(maps.Keys(a.Groups)) {
		topics := a.Groups[group].Topics
		for _, id := range slices.Sorted(maps.Keys(topics)) {
			if key := topics[id].ToolLimit(); key != "" {
				return "groups." + group + ".topics." + id + "." + key
			}
		}
	}
	return ""
}

// Warnings returns the faults in a service's routing that leave it usable.
func (r *Router) Warnings(service string) []string {
	warnings := slices.Clone(r.agent("").warnings)
	for _, b := range r.cfg.Routing.Bindings.Value {
		if !strings.EqualFold(b.Channel, service) {
			continue
		}
		a := r.agent(b.AgentID)
		warnings = append(warnings, a.warnings...)
		if a.err != nil {
			warnings = append(warnings, "bindings: some chats get no answer: "+a.err.Error())
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
