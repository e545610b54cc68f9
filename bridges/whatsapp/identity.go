package main

import (
	"context"
	"strings"

	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types"

	"github.com/chela-agent/chela/bridge"
)

// An identity is who the linked device is. It is empty before linking.
//
// WhatsApp has two addresses for a person: their phone number, and a LID that hides it. chela's id for them is
// "+NUMBER" wherever the number is known, since that is what people write in allowFrom, and otherwise "LID@lid".
type identity struct {
	phone, lid types.JID
	// personal says that the number is the owner's, or may be.
	personal bool
	numbers  store.LIDStore
}

func (i identity) id() string { return "+" + i.phone.User }

func (i identity) account() bridge.Account {
	if i.phone.IsEmpty() {
		return bridge.Account{}
	}
	return bridge.Account{ID: i.id(), Name: i.id(), Personal: i.personal}
}

// personID returns the id of whoever has an address, or "" if that is no person. other is their other address, if WhatsApp gave it.
func (i identity) personID(ctx context.Context, address, other types.JID) (string, error) {
	switch {
	case address.ToNonAD().IsBot() || address.User == "" || address.User == types.PSAJID.User:
		return "", nil
	case isPhone(address):
		return "+" + address.User, nil
	case address.Server != types.HiddenUserServer && address.Server != types.HostedLIDServer:
		return "", nil
	case address.User == i.lid.User:
		return i.id(), nil
	case isPhone(other):
		return "+" + other.User, nil
	}
	lid := types.NewJID(address.User, types.HiddenUserServer)
	phone, err := i.numbers.GetPNForLID(ctx, lid)
	if phone.IsEmpty() {
		return lid.String(), err
	}
	return "+" + phone.User, err
}

// personAt is [identity.personID] for an address that a message has as text.
func (i identity) personAt(ctx context.Context, text string) (string, error) {
	address, err := types.ParseJID(text)
	if err != nil {
		return "", nil // The sender wrote it, so it need not name anybody.
	}
	return i.personID(ctx, address, types.EmptyJID)
}

func isPhone(address types.JID) bool {
	return address.Server == types.DefaultUserServer || address.Server == types.LegacyUserServer || address.Server == types.HostedServer
}

// addressOf returns the address of a chat. It refuses statuses, broadcast lists and newsletters.
func addressOf(chat bridge.Chat) (types.JID, error) {
	user, server, _ := strings.Cut(chat.ID, "@")
	digits := user
	switch {
	case server == "" && strings.HasPrefix(user, "+"):
		user, digits, server = user[1:], user[1:], types.DefaultUserServer
	case server == types.GroupServer:
		digits = strings.Replace(user, "-", "", 1)
	case server != types.HiddenUserServer:
		digits = ""
	}
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return types.EmptyJID, permanent("%.80q is not a phone number such as +15555550123, or a group such as 120363@g.us", chat.ID)
	}
	return types.NewJID(user, server), nil
}
