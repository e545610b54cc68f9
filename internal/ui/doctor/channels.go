package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/ui/report"
)

// linkCommand is in the problem of an account that has been signed out.
const linkCommand = "chela channels add"

func (c *configChecker) channels(channels []report.Channel) {
	c.owners()
	router := route.New(c.cfg)
	unlinked := channel.UnlinkedAccounts(c.cfg)
	for _, account := range channels {
		name := fmt.Sprintf("%s (%s)", account.Service, account.Account)
		if err := router.Problem(account.Service, account.Account); err != nil {
			account.Problem = cmp.Or(account.Problem, err.Error())
		}
		i := slices.IndexFunc(unlinked, func(u channel.UnlinkedAccount) bool { return u.Service == account.Service && u.ID == account.Account })
		if i >= 0 {
			c.unlinked(name, account, unlinked[i])
			continue
		}
		if cause, fix := splitAdvice(account.Problem); strings.Contains(fix, linkCommand) {
			c.addError(Broken, name, cause, fix)
			continue
		}
		if account.Problem != "" && account.State != "off" {
			c.addError(Broken, name, account.Problem,
				"the gateway keeps trying; if this lasts, check the network and the service's own status")
			continue
		}
		if account.Problem != "" {
			c.addError(Broken, name, account.Problem, "mend channels."+account.Service+"; see `chela docs channels`")
			continue
		}
		if hint := route.OwnerHint(c.cfg, account.Service); hint != "" {
			c.addError(Skipped, account.Service, hint, "see `chela docs channels`")
		}
		for _, warning := range router.Warnings(account.Service) {
			c.addError(Skipped, account.Service, warning, "see `chela docs channels`")
		}
		if key := router.OpenToAll(account.Service, account.Account); key != "" {
			c.add(Unsafe, key, "lets anyone talk to the model, at your cost", "list who may, in allowFrom; see `chela docs channels`")
		}
	}
}

// unlinked adds what else is wrong with the account, such as a bridge that is missing, to the fix.
func (c *configChecker) unlinked(name string, account report.Channel, u channel.UnlinkedAccount) {
	fix := "run `" + u.Command() + "`"
	if account.Problem != "" && !strings.Contains(account.Problem, linkCommand) {
		fix = account.Problem + "; then " + fix
	}
	c.addLoss(Broken, name, "is not linked, so nobody is answered there; "+u.Relink, fix)
}

// owners names those whom chela took for owners unasked, until doctor has done so once.
func (c *configChecker) owners() {
	if _, err := c.cfg.People.FirstOwners.List(); err != nil {
		c.add(Broken, "the owners", err.Error(), "name them with "+route.NameOwners("CHANNEL:YOUR_ID")+", and delete that file")
	}
	for _, owner := range c.cfg.People.FirstOwners.Unshown(people.InDoctor) {
		c.add(Unsafe, owner.String(), "is an owner, as the only id that its channel allowed when chela first saw the config",
			"nothing, if that is you; otherwise name the owners with "+route.NameOwners(owner.Channel+":YOUR_ID"))
	}
}

func (c *configChecker) pairings(now time.Time) {
	const pairAgain = "restore the file or delete it; then each writes to the bot again, " +
		"and you run `chela pairing approve CHANNEL CODE`, with --owner for yourself"
	if _, err := c.cfg.People.Pairings.List(); err != nil {
		c.add(Broken, "pairings", "nobody who was paired is let in, owners included: "+err.Error(), pairAgain)
	}
	if _, err := route.Pending(c.cfg, "", now); err != nil {
		c.add(Broken, "pairing requests", "nobody can be paired: "+err.Error(), "delete that file; those who wait can ask again")
	}
	for _, p := range c.cfg.People.Pairings.ListOpenClaw(c.cfg.Home) {
		if p.ID == "" {
			files := filepath.Join(c.cfg.Home, "credentials", p.Channel+"*-allowFrom.json")
			c.add(Broken, "pairings", "nobody whom OpenClaw paired on "+p.Channel+" is let in, as "+files+" cannot be read", pairAgain)
		}
	}
}
