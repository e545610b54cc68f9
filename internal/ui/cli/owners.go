package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/config/tree"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// Who is an owner is settled by the first command that leaves anything in the state
// folder. One that only looks, in a home that chela has never used, records nothing.

// settleOwners brings the record of owners up to date, if there is a state folder to keep it in.
func settleOwners(cfg *config.Config) error {
	if _, err := os.Stat(cfg.StateDir); err != nil {
		return nil //nolint:nilerr // Without the folder there is no record, and nothing to bring up to date.
	}
	return cfg.People.FirstOwners.Settle()
}

// beginOwners runs before a command's work. One that runs for long cannot leave the
// record to its end, since the config may change meanwhile, or the process be killed.
func (a *invocation) beginOwners(cmd *cobra.Command, cfg *config.Config) {
	top := topCommand(cmd)
	if slices.Contains([]string{"agent", "chat", "dashboard"}, top) || isServe(cmd) && !isCheck(cmd) || top == "" && cfg.Path != "" {
		_ = cfg.People.FirstOwners.Settle() // reportOwners tries again, and says what failed.
		a.reportOwners(cmd, cfg)
	}
}

// reportOwners settles the owners, and names those whom chela took for one unasked, once.
func (a *invocation) reportOwners(cmd *cobra.Command, cfg *config.Config) {
	if _, err := os.Stat(cfg.StateDir); err != nil || a.ownersReported || isCheck(cmd) {
		return
	}
	a.ownersReported = true
	err := cfg.People.FirstOwners.Settle()
	if topCommand(cmd) == "doctor" { // Its findings say all this.
		_ = cfg.People.FirstOwners.MarkShown(people.InDoctor) // If this fails, they are shown again.
		return
	}
	owners := cfg.People.FirstOwners.Unshown(people.InTerminal)
	for _, owner := range owners {
		a.note("%s is an owner, as the only id that its channel allowed when chela first saw the config. "+
			"If that is not you, name the owners: %s", owner, route.NameOwners(owner.Channel+":YOUR_ID"))
	}
	_, damaged := cfg.People.FirstOwners.List()
	switch {
	case damaged != nil:
		a.warn(damaged.Error() + "; `chela doctor` gives the fix")
	case err != nil && len(owners) > 0:
		a.warn("the owners are not recorded, so a change to allowFrom would change them: " + err.Error())
	case !isServe(cmd) || terminal.Is(os.Stderr): // Nobody reads a service's log.
		_ = cfg.People.FirstOwners.MarkShown(people.InTerminal) // If this fails, they are shown again.
	}
}

// warnOfNoOwner says how to become an owner on each channel that an edit touched, if it has none. It also
// records at once that an owner has lapsed.
func (a *invocation) warnOfNoOwner(host config.Host, changes []tree.Change) {
	cfg, err := config.Load(host)
	if err != nil {
		return
	}
	_ = settleOwners(cfg) // The next command says what failed.
	for _, service := range channel.ServicesOf(cfg).Names() {
		touched := slices.ContainsFunc(changes, func(c tree.Change) bool {
			return len(c.Path) > 0 && c.Path[0] == "channels" && (len(c.Path) == 1 || c.Path[1] == service)
		})
		if hint := route.OwnerHint(cfg, service); touched && hint != "" && len(cfg.People.AllowedIDs(service)) > 0 {
			a.warn(hint)
		}
	}
}

// isServe reports whether a command is one that runs the gateway.
func isServe(cmd *cobra.Command) bool {
	return topCommand(cmd) == "gateway" && (cmd.Name() == "gateway" || cmd.Name() == "run")
}

// isCheck reports whether it is `chela gateway --check`, whose output another process quotes.
func isCheck(cmd *cobra.Command) bool { return isServe(cmd) && cmd.Flags().Changed("check") }

// topCommand returns the first word after "chela", or "" if there is none.
func topCommand(cmd *cobra.Command) (name string) {
	for ; cmd.HasParent(); cmd = cmd.Parent() {
		name = cmd.Name()
	}
	return name
}
