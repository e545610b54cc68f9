package route

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// OwnerHint says how to name an owner on a service that has none. It returns "" if the service has one.
func OwnerHint(cfg *config.Config, service string) string {
	described, _ := channel.ServicesOf(cfg).Find(service)
	// A name in allowFrom lets someone in, but only an id can make an owner.
	canOwn := func(id string) bool { return described.IsID(id) && (described.IsOwnID != nil || channel.HasDigit(id)) }
	if slices.ContainsFunc(cfg.People.Owners(service), canOwn) {
		return ""
	}
	problem := "nobody is an owner on " + service + ", so its chats get no memory, commands or file changes; "
	// Setting the key replaces its list and ends the first owners, so the command repeats them all.
	command := func(id string) string { return NameOwners(append(cfg.People.AllOwners(), service+":"+id)...) }
	allowed := slices.DeleteFunc(cfg.People.AllowedIDs(service), func(id string) bool { return !canOwn(id) })
	switch len(allowed) {
	case 0:
		return problem + fmt.Sprintf("write to the bot for a code and run `chela pairing approve %[1]s CODE --owner`, "+
			"or add \"%[1]s:YOUR_ID\" to commands.ownerAllowFrom", service)
	case 1:
		return problem + "if " + allowed[0] + " is you, run " + command(allowed[0])
	}
	return problem + "send /whoami to the bot for your id, and run " + command("YOUR_ID")
}

// NameOwners returns the command, in backquotes, that makes these the named owners. Each is "channel:id".
func NameOwners(owners ...string) string {
	return "`chela config set commands.ownerAllowFrom '[\"" + strings.Join(owners, `", "`) + "\"]'`"
}
