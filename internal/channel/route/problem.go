package route

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// Problem says why an account must stay off, if its config has a limit on access that cannot be kept.
func Problem(cfg *config.Config, service, account string) error {
	return routerOf(cfg).account(service, account).problem
}

func (a *account) unsupported(cfg *config.Config) error {
	var sending struct {
		Default string `key:"default"`
		Rules   []struct {
			Action string `key:"action"`
		} `key:"rules"`
	}
	if err := cfg.Section("session.sendPolicy", &sending); err != nil {
		return err
	}
	denies := sending.Default == "deny"
	for _, rule := range sending.Rules {
		denies = denies || rule.Action != "allow"
	}
	key := a.unsupportedKey()
	switch {
	case denies:
		key = "session.sendPolicy"
	case key == "":
		return nil
	default:
		key += " in " + a.path
	}
	return fmt.Errorf("%s is a limit that chela cannot keep; remove it to use this account", key)
}

func (s settings) unsupportedKey() string {
	if s.ContextVisibility != "" && s.ContextVisibility != "all" {
		return "contextVisibility"
	}
	if len(s.Direct) > 0 {
		return "direct"
	}
	for _, action := range []string{"sendMessage", "messages", "reactions"} { // chela has none of the others
		if allowed, found := s.Actions[action]; found && !allowed {
			return "actions." + action
		}
	}
	for _, group := range slices.Sorted(maps.Keys(s.Groups)) {
		topics := s.Groups[group].Topics
		for _, id := range slices.Sorted(maps.Keys(topics)) {
			if key := topics[id].toolKey(); key != "" {
				return "groups." + group + ".topics." + id + "." + key
			}
		}
	}
	return ""
}

// toolKey names one of the room's limits on skills and tools, if it has any.
func (r room) toolKey() string {
	switch {
	case r.Skills != nil:
		return "skills"
	case r.Tools != nil:
		return "tools"
	case r.BySender != nil:
		return "toolsBySender"
	}
	return ""
}

// Warnings returns the faults in a service's routing that leave it usable.
func Warnings(cfg *config.Config, service string) []string {
	r := routerOf(cfg)
	warnings := slices.Clone(r.agent("").warnings)
	for _, b := range r.bindings {
		if a := r.agent(b.AgentID); strings.EqualFold(b.Channel, service) {
			if warnings = append(warnings, a.warnings...); a.err != nil {
				warnings = append(warnings, "bindings: some chats get no answer: "+a.err.Error())
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// OwnerHint returns the command that names an owner, if the service has none; else "".
func OwnerHint(cfg *config.Config, service string) string {
	if slices.ContainsFunc(cfg.Owners(service), canOwn) {
		return ""
	}
	problem := "nobody is an owner on " + service + ", so its chats get no memory, commands or file changes; "
	// Setting the key replaces its list and ends the first owners, so the command repeats them all.
	command := func(id string) string { return NameOwners(append(cfg.AllOwners(), service+":"+id)...) }
	allowed := slices.DeleteFunc(cfg.AllowedIDs(service), func(id string) bool { return !canOwn(id) })
	switch len(allowed) {
	case 0:
		return problem + fmt.Sprintf("write to the bot for a code and run `chela pairing approve %[1]s CODE --owner`, "+
			"or add \"%[1]s:YOUR_ID\" to commands.ownerAllowFrom", service)
	case 1:
		return problem + "if " + allowed[0] + " is you, run " + command(allowed[0])
	}
	return problem + "send /whoami to the bot for your id, and run " + command("YOUR_ID")
}

// canOwn is false for a name, which lets someone in but makes no owner.
func canOwn(id string) bool { return isID(id) && strings.ContainsAny(id, digits) }

// NameOwners returns the command, in backquotes, that makes these the named owners. Each is "channel:id".
func NameOwners(owners ...string) string {
	return "`chela config set commands.ownerAllowFrom '[\"" + strings.Join(owners, `", "`) + "\"]'`"
}
