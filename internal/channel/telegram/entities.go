package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// A richText is a message's text or caption, with the entities that lie within
// it. Their offsets count UTF-16 units.
type richText struct {
	units    []uint16
	entities []models.MessageEntity
}

func newRichText(m *models.Message) richText {
	if m.RichMessage != nil {
		return flatten(m.RichMessage)
	}
	units := utf16.Encode([]rune(cmp.Or(m.Text, m.Caption)))
	entities := slices.DeleteFunc(slices.Concat(m.Entities, m.CaptionEntities), func(e models.MessageEntity) bool {
		return e.Offset < 0 || e.Length <= 0 || e.Length > len(units)-e.Offset
	})
	return richText{units, entities}
}

func (t richText) String() string { return t.slice(0, len(t.units)) }

func (t richText) slice(start, end int) string { return string(utf16.Decode(t.units[start:end])) }

func (t richText) covered(e models.MessageEntity) string { return t.slice(e.Offset, e.Offset+e.Length) }

// addresses reports whether the text is meant for the bot, me. A command is for the bot that
// it names, or else for every bot.
func (t richText) addresses(me *models.User, repliesToMe bool) bool {
	for _, e := range t.entities {
		if e.Type == models.MessageEntityTypeBotCommand && e.Offset == 0 {
			_, name, named := strings.Cut(t.covered(e), "@")
			return !named || strings.EqualFold(name, me.Username)
		}
	}
	return repliesToMe || slices.ContainsFunc(t.entities, func(e models.MessageEntity) bool { return t.mentions(e, me) })
}

func (t richText) mentions(e models.MessageEntity, me *models.User) bool {
	return e.Type == models.MessageEntityTypeMention && strings.EqualFold(t.covered(e), "@"+me.Username) ||
		e.Type == models.MessageEntityTypeTextMention && e.User != nil && e.User.ID == me.ID
}

// plain returns the text with the address behind each link spelled out. Unless me, the bot, is
// nil, it drops a mention of the bot at the start, and the bot's name from commands.
func (t richText) plain(me *models.User) string {
	var out strings.Builder
	done, startsWithMention := 0, false
	for _, e := range t.entities {
		if e.Offset < done {
			continue
		}
		replacement := t.covered(e)
		command, name, _ := strings.Cut(replacement, "@")
		switch {
		case e.Type == models.MessageEntityTypeTextLink:
			replacement += " (" + e.URL + ")"
		case me != nil && e.Offset == 0 && t.mentions(e, me):
			replacement, startsWithMention = "", true
		case me != nil && e.Type == models.MessageEntityTypeBotCommand && strings.EqualFold(name, me.Username):
			replacement = command
		default:
			continue
		}
		out.WriteString(t.slice(done, e.Offset) + replacement)
		done = e.Offset + e.Length
	}
	text := out.String() + t.slice(done, len(t.units))
	if startsWithMention {
		text = strings.TrimLeft(text, ",:")
	}
	return strings.TrimSpace(text)
}
