package route

import (
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

// Target reads an address as users and OpenClaw write it, such as "123", "user:U1" or "-100:topic:7".
func Target(service, account, address string) (channel.Chat, error) {
	chat := channel.Chat{Service: service, Account: account}
	text := strings.TrimPrefix(strings.TrimSpace(address), service+":")
	if service == telegram {
		text = strings.TrimPrefix(text, "tg:")
	}
	chat.Kind, text = cutKind(text)
	id, thread, hasThread := strings.Cut(text, ":")
	chat.ID, chat.Thread = id, strings.TrimPrefix(strings.TrimPrefix(thread, "topic:"), "thread:")

	valid, forms := false, "an id on telegram, discord or slack"
	switch service {
	case telegram:
		valid, forms = readTelegram(&chat), `a chat's id, "@channel" or "-100123:topic:7"`
	case discord:
		valid, forms = readDiscord(&chat), `"user:ID" or "channel:ID"`
	case slack:
		valid, forms = readSlack(&chat), `"user:U…" or "channel:C…", with the id and not the name`
	}
	if !valid || hasThread && (!isID(chat.Thread) || !isNumber(strings.Replace(chat.Thread, ".", "", 1))) {
		return channel.Chat{}, fmt.Errorf("%.80q is not an address on %s; expected %s", address, service, forms)
	}
	return chat, nil
}

// cutKind takes off a prefix, or the brackets of a mention. The kind is "" if there is neither.
func cutKind(text string) (channel.Kind, string) {
	for _, form := range [...]struct {
		prefix string
		kind   channel.Kind
	}{
		{"user:", channel.Direct}, {"direct:", channel.Direct}, {"dm:", channel.Direct}, {"<@!", channel.Direct}, {"<@", channel.Direct},
		{"group:", channel.Group}, {"channel:", channel.Room}, {"<#", channel.Room},
	} {
		if rest, found := strings.CutPrefix(text, form.prefix); found {
			return form.kind, strings.TrimSuffix(rest, ">")
		}
	}
	return "", text
}

func isNumber(text string) bool { return isID(text) && strings.Trim(text, digits) == "" }

func readTelegram(chat *channel.Chat) bool {
	if chat.Kind = channel.Group; isNumber(chat.ID) {
		chat.Kind = channel.Direct
	}
	name, isPublic := strings.CutPrefix(chat.ID, "@")
	return isNumber(strings.TrimPrefix(chat.ID, "-")) || isPublic && isID(name)
}

// readDiscord takes a bare id for a channel's, since a user's looks no different.
func readDiscord(chat *channel.Chat) bool {
	if chat.Kind == "" {
		chat.Kind = channel.Room
	}
	return isNumber(chat.ID)
}

func readSlack(chat *channel.Chat) bool {
	chat.ID = strings.ToUpper(strings.TrimLeft(chat.ID, "@#")) // session keys have it in lower case
	switch {
	case !isID(chat.ID) || !strings.ContainsAny(chat.ID, digits) || strings.ContainsAny(chat.ID, "._-"):
		return false
	case strings.ContainsAny(chat.ID[:1], "UWD"):
		chat.Kind = channel.Direct
		return true
	case chat.Kind != channel.Group:
		chat.Kind = channel.Room
	}
	return strings.ContainsAny(chat.ID[:1], "CG")
}
