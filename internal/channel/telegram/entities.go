package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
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

// markdown returns the text with its formatting as Markdown, and the address behind each link spelled out. Unless me, the
// bot, is nil, it drops a mention of the bot at the start and the bot's name from commands, and leaves a command unformatted.
func (t richText) markdown(me *models.User) string {
	r := rewrite{units: t.units, removed: make([]bool, len(t.units)), opening: map[int]string{}, closing: map[int]string{}}
	if me != nil {
		t.removeAddress(r, me)
	}
	isCommand := me != nil && strings.HasPrefix(r.String(), "/")
	outerFirst := func(a, b models.MessageEntity) int { return cmp.Or(a.Offset-b.Offset, b.Length-a.Length) }
	for _, e := range slices.SortedStableFunc(slices.Values(t.entities), outerFirst) {
		switch {
		case e.Type == models.MessageEntityTypeTextLink:
			r.enclose(e, "", " ("+e.URL+")")
		case !isCommand:
			r.format(e)
		}
	}
	return r.String()
}

func (t richText) removeAddress(r rewrite, me *models.User) {
	for _, e := range t.entities {
		end := e.Offset + e.Length
		_, name, _ := strings.Cut(t.covered(e), "@")
		switch {
		case e.Offset == 0 && t.mentions(e, me):
			for end < len(t.units) && (t.units[end] == ',' || t.units[end] == ':') {
				end++
			}
			r.remove(0, end)
		case e.Type == models.MessageEntityTypeBotCommand && strings.EqualFold(name, me.Username):
			r.remove(max(end-len("@"+name), e.Offset), end)
		}
	}
}

// A rewrite is a text with what is to be taken out of it and put into it, by the offsets of its units.
type rewrite struct {
	units            []uint16
	removed          []bool
	opening, closing map[int]string
}

func (r rewrite) remove(start, end int) {
	for i := start; i < end; i++ {
		r.removed[i] = true
	}
}

func (r rewrite) format(e models.MessageEntity) {
	switch e.Type {
	case models.MessageEntityTypeBold:
		r.enclose(e, "**", "**")
	case models.MessageEntityTypeItalic:
		r.enclose(e, "_", "_")
	case models.MessageEntityTypeUnderline:
		r.enclose(e, "<u>", "</u>")
	case models.MessageEntityTypeStrikethrough:
		r.enclose(e, "~~", "~~")
	case models.MessageEntityTypeSpoiler:
		r.enclose(e, "||", "||")
	case models.MessageEntityTypeCode:
		r.enclose(e, "`", "`")
	case models.MessageEntityTypePre:
		r.fence(e)
	case models.MessageEntityTypeBlockquote, models.MessageEntityTypeExpandableBlockquote:
		for i := e.Offset; i < e.Offset+e.Length; i++ {
			if i == e.Offset || r.units[i-1] == '\n' {
				r.opening[i] += "> "
			}
		}
	default:
	}
}

// enclose puts marks round an entity, inside any space at its ends, where Markdown would not take them.
func (r rewrite) enclose(e models.MessageEntity, opening, closing string) {
	isBlank := func(i int) bool { return r.removed[i] || unicode.IsSpace(rune(r.units[i])) }
	start, end := e.Offset, e.Offset+e.Length
	for start < end && isBlank(start) {
		start++
	}
	for start < end && isBlank(end-1) {
		end--
	}
	if start < end {
		r.opening[start] += opening
		r.closing[end] = closing + r.closing[end]
	}
}

// fence makes a code block of an entity, on lines of its own.
func (r rewrite) fence(e models.MessageEntity) {
	start, end := e.Offset, e.Offset+e.Length
	opening, closing := "```"+e.Language+"\n", "```"
	if start > 0 && r.units[start-1] != '\n' {
		opening = "\n" + opening
	}
	if r.units[end-1] != '\n' {
		closing = "\n" + closing
	}
	if end < len(r.units) && r.units[end] != '\n' {
		closing += "\n"
	}
	r.opening[start] += opening
	r.closing[end] = closing + r.closing[end]
}

func (r rewrite) String() string {
	var out []uint16
	for i := 0; i <= len(r.units); i++ {
		out = append(out, utf16.Encode([]rune(r.closing[i]+r.opening[i]))...)
		if i < len(r.units) && !r.removed[i] {
			out = append(out, r.units[i])
		}
	}
	return strings.TrimSpace(string(utf16.Decode(out)))
}
