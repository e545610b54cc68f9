package openclaw

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config/people"
)

// A sender is who wrote a message, as far as the transcript says.
type sender struct {
	channel, id, name string
	owner             bool // by OpenClaw's judgement
}

// ownClients are the ids under which OpenClaw's own programs write. They hold the gateway's token.
var ownClients = []string{
	"cli", "gateway-client", "webchat", "webchat-ui",
	"openclaw-control-ui", "openclaw-tui", "openclaw-macos", "openclaw-ios", "openclaw-android",
}

// isGuest reports whether the sender is known and is not an owner.
func (s sender) isGuest(known *people.People) bool {
	switch {
	case s.id == "" || s.owner || known.IsOwner(s.channel, s.id):
		return false
	case s.channel != "" && s.channel != "webchat":
		return true
	}
	return !slices.Contains(ownClients, s.id) && !slices.ContainsFunc(known.AllOwners(), func(owner string) bool {
		_, id, _ := strings.Cut(owner, ":")
		return strings.EqualFold(id, s.id)
	})
}

// An envelope is a user's message, separated from what OpenClaw wrapped it in.
type envelope struct {
	sender
	// preface is what the runtime had to tell the model, and the chat never saw.
	preface string
	text    string
}

// The titles of the blocks of JSON that older transcripts have before a message's text.
const (
	infoTitle   = "Conversation info"
	personTitle = "Sender"
)

// parseEnvelope takes the sender from a message's fields, or else from its first block, since a sender can forge later blocks.
func parseEnvelope(m message, text string) envelope {
	o := m.Origin
	e := envelope{sender: sender{o.Transport.Channel, o.SenderID, o.SenderName, o.SenderIsOwner}, text: text}
	if before, named, after, found := cutBlock(text, infoTitle); found && (e.id == "" || before == "") {
		e.preface, e.id, e.text = strings.TrimSpace(before), cmp.Or(e.id, named.id), after
		if before, named, after, found := cutBlock(after, personTitle); found && before == "" {
			e.name, e.text = cmp.Or(e.name, named.name), after
		}
	}
	e.text = withoutStamp(e.text)
	return e
}

// includesGuest reports whether a guest wrote any part of the message. It also looks at later blocks, since OpenClaw
// merges the messages that come while it is busy. A forged block can only lower the trust in a message.
func (e envelope) includesGuest(known *people.People) bool {
	author, rest := e.sender, e.text
	for !author.isGuest(known) {
		var found bool
		_, author, rest, found = cutBlock(rest, infoTitle)
		if !found {
			return false
		}
	}
	return true
}

// cutBlock cuts text around the first block of JSON that has a title, and returns the sender whom that block names.
func cutBlock(text, title string) (before string, named sender, after string, found bool) {
	before, rest, opened := strings.Cut(text, title+" (untrusted metadata):\n```json\n")
	body, after, closed := strings.Cut(rest, "\n```")
	var fields struct {
		SenderID string `json:"sender_id"`
		Sender   string `json:"sender"`
		Name     string `json:"name"`
	}
	_ = json.Unmarshal([]byte(body), &fields) // A block that cannot be read names nobody.
	return before, sender{id: cmp.Or(fields.SenderID, fields.Sender), name: fields.Name}, strings.TrimLeft(after, "\n"), opened && closed
}

// withoutStamp drops a leading "[Sat 2027-01-02 05:00 UTC] ", as chela adds its own.
func withoutStamp(text string) string {
	const layout = "[Mon 2006-01-02 15:04"
	stamp, rest, found := strings.Cut(text, "] ")
	if !found || len(stamp) < len(layout) || len(stamp) > len(layout+" GMT+10:30") {
		return text
	}
	if _, err := time.Parse(layout, stamp[:len(layout)]); err != nil {
		return text
	}
	return rest
}
