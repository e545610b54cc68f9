package whatsapp

import (
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/channel"
)

// A person's id is their number in E.164, such as "+15555550123", or "123@lid" if WhatsApp hides that. A group's is its JID.
const (
	groupSuffix  = "@g.us"
	hiddenSuffix = "@lid"

	fewestDigits, mostDigits = 7, 15
)

func isID(text string) bool {
	hidden, isHidden := strings.CutSuffix(text, hiddenSuffix)
	return isNumber(text) || isGroup(text) || isHidden && channel.IsNumber(hidden)
}

func isNumber(text string) bool {
	digits, found := strings.CutPrefix(text, "+")
	return found && channel.IsNumber(digits) && digits[0] != '0' && len(digits) >= fewestDigits && len(digits) <= mostDigits
}

// isGroup also takes the older form, in which a hyphen joins the creator's number and a time.
func isGroup(text string) bool {
	digits, found := strings.CutSuffix(text, groupSuffix)
	return found && channel.IsNumber(strings.Replace(digits, "-", "", 1))
}

// normalizeID returns the id for a number as people write it, or for a JID. It leaves any other text as it is, to match nobody.
// A number without its country code cannot be completed.
func normalizeID(text string) string {
	id := strings.ToLower(strings.TrimSpace(text))
	if isID(id) {
		return id
	}
	if user, server, _ := strings.Cut(id, "@"); server == "s.whatsapp.net" || server == "c.us" {
		id, _, _ = strings.Cut(user, ":") // A device's number may follow.
	}
	id = strings.Map(func(r rune) rune {
		// A number that is copied from a phone's contacts has invisible marks of direction around it.
		if strings.ContainsRune("()./", r) || unicode.IsSpace(r) || unicode.In(r, unicode.Pd, unicode.Cf) {
			return -1
		}
		return r
	}, strings.Replace(id, "(0)", "", 1)) // In "+44 (0)20", the zero is dialled only within the country.
	digits, hasPlus := strings.CutPrefix(id, "+")
	if !hasPlus {
		digits = strings.TrimPrefix(digits, "00")
	}
	if !isNumber("+" + digits) {
		return text
	}
	return "+" + digits
}

// parseTarget takes a chat's kind from its id, and refuses a prefix that says otherwise.
func parseTarget(chat channel.Chat) (channel.Chat, bool) {
	saidDirect, saidGroup := chat.Kind == channel.Direct, chat.Kind == channel.Group || chat.Kind == channel.Room
	chat.ID, chat.Kind = normalizeID(chat.ID), channel.Direct
	if isGroup(chat.ID) {
		chat.Kind = channel.Group
		return chat, !saidDirect && chat.Thread == ""
	}
	return chat, isID(chat.ID) && !saidGroup && chat.Thread == ""
}
