package telegram

import (
	"cmp"
	"encoding/json"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// A block is any part of a rich message, which has neither text nor caption: a
// string, a list or an object. The library has a type for each of some fifty kinds.
type block struct {
	Type, Label, URL, Expression string

	Emoji                          string `json:"alternative_text"`
	User                           *models.User
	Summary, Text, Caption, Credit *block
	Blocks, Items                  []block
	Cells                          [][]block

	literal string
	spans   []block
}

func (b *block) UnmarshalJSON(data []byte) error {
	type fields block
	switch data[0] {
	case '"':
		return json.Unmarshal(data, &b.literal)
	case '[':
		return json.Unmarshal(data, &b.spans)
	}
	return json.Unmarshal(data, (*fields)(b))
}

// flatten returns a rich message's text, a block to a line.
func flatten(m *models.RichMessage) (t richText) {
	var root block
	data, _ := json.Marshal(m)      // It was just decoded, so it can be encoded.
	_ = json.Unmarshal(data, &root) // What was read before an unexpected part is kept.
	t.addBlock(&root)
	return t
}

func (t *richText) add(text string) { t.units = append(t.units, utf16.Encode([]rune(text))...) }

func (t *richText) endLine() {
	if n := len(t.units); n > 0 && t.units[n-1] != '\n' {
		t.add("\n")
	}
}

func (t *richText) addBlock(b *block) {
	switch b.Type {
	case "photo", "video", "animation", "audio", "voice_note", "document", "map":
		t.add("[" + b.Type + "] ")
	}
	if b.Label != "" {
		t.add(b.Label + " ")
	}
	t.addSpan(cmp.Or(b.Summary, b))
	if b.Summary != nil {
		t.endLine()
	}
	for _, inner := range append(b.Blocks, b.Items...) {
		t.addBlock(&inner)
	}
	for _, row := range b.Cells {
		for _, cell := range row {
			t.add("| ")
			t.addSpan(&cell)
			t.add(" ")
		}
		t.add("|\n")
	}
	t.addSpan(cmp.Or(b.Caption, b.Credit))
	t.endLine()
}

// addSpan adds running text, with the entities that an ordinary message would have.
func (t *richText) addSpan(b *block) {
	if b == nil {
		return
	}
	start := len(t.units)
	t.add(b.literal + b.Emoji + b.Expression)
	t.addSpan(b.Text)
	for _, span := range b.spans {
		t.addSpan(&span)
	}
	e := models.MessageEntity{Type: models.MessageEntityType(b.Type), Offset: start, Length: len(t.units) - start, URL: b.URL, User: b.User}
	switch b.Type {
	case "url":
		e.Type = models.MessageEntityTypeTextLink
		fallthrough
	case "mention", "text_mention", "bot_command", "bold", "italic", "underline", "strikethrough", "spoiler", "code":
		t.entities = append(t.entities, e)
	}
}
