package channels

import (
	"context"
	"fmt"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config/people"
)

const ownersRights = "An owner can read your notes and run commands."

// givenOwner returns the id in [Request.Owner], as the service's messages will have it.
func (a *accountSetup) givenOwner() (string, error) {
	id := a.Owner
	if id == "" {
		return "", nil
	}
	if a.service.NormalizeID != nil {
		id = a.service.NormalizeID(id)
	}
	if !a.service.IsID(id) || a.service.IsOwnID == nil && !channel.HasDigit(id) {
		return "", fmt.Errorf("--owner: %.60q is no id on %s, and a name cannot make an owner; --wait finds yours", a.Owner, Title(a.service))
	}
	return id, nil
}

// nameOwner makes an owner of whoever is known before any message: the person who was given, or else the one whose own account it is.
func (a *accountSetup) nameOwner(ctx context.Context, given string, self channel.Identity) error {
	if given != "" {
		return a.makeOwner(ctx, given)
	}
	if !self.Personal || a.isOwner(self.ID) {
		return nil
	}
	if a.Attended {
		yes, err := a.User.Confirm(ctx, "Is "+self.ID+" your own account, in which you will write to yourself? "+ownersRights, true)
		if err != nil || !yes {
			return err
		}
	}
	return a.makeOwner(ctx, self.ID)
}

func (a *accountSetup) isOwner(id string) bool { return a.rt.Config.People.IsOwner(a.service.Name, id) }

// makeOwner pairs with a person as an owner, which leaves the other owners as they are. If the account takes no
// pairings, it also adds them to the list of senders.
func (a *accountSetup) makeOwner(ctx context.Context, id string) error {
	if !a.isOwner(id) {
		paired := people.Paired{Channel: a.service.Name, Account: a.Account, ID: id, Owner: true}
		if err := route.Admit(a.rt.Config, []people.Paired{paired}, a.rt.Now()); err != nil {
			return err
		}
		a.say("%s is now an owner.", id)
	}
	probe := channel.Inbound{
		Chat: channel.Chat{Service: a.service.Name, Account: a.Account, Kind: channel.Direct, ID: id}, Sender: channel.Person{ID: id},
	}
	if a.decide(probe).Action == route.Answer {
		return nil
	}
	if route.New(a.rt.Config).TakesDirectMessages(a.service.Name, a.Account) {
		if err := a.save(ctx, func(doc *json5.Value) error { return a.place(doc).allow(doc, id) }); err != nil {
			return err
		}
	}
	if d := a.decide(probe); d.Action != route.Answer {
		return fmt.Errorf("%s will not be answered yet: %s", id, d.Reason)
	}
	return nil
}

func (a *accountSetup) decide(in channel.Inbound) route.Decision {
	return route.New(a.rt.Config).Decide(in, false)
}
