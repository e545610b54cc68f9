package gateway

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// bulkyBytes is the size from which files leave a chat's lane, so that later text need not wait for them.
	bulkyBytes = 1 << 20
	// lateAfter is how long after its time a scheduled message says that it is late.
	lateAfter = 2 * time.Minute
)

// A delivery is a row of the outbox: one message with its files, or a reaction. Its JSON form is stored.
type delivery struct {
	Chat    channel.Chat   `json:"chat"`
	Text    string         `json:"text,omitempty"`
	Files   []channel.File `json:"files,omitempty"`
	ReplyTo string         `json:"replyTo,omitempty"`
	Emoji   string         `json:"emoji,omitempty"` // to put on the message ReplyTo
	Due     *dueTime       `json:"due,omitempty"`
	origin

	// Lost are the parts that the service has refused for good, and Waiting why it has not taken the next yet.
	Lost    []lostPart `json:"lost,omitempty"`
	Waiting string     `json:"waiting,omitempty"`
}

// An origin says who learns what becomes of a delivery. With the zero value, the owner hears of a failure.
type origin struct {
	// Conversations are those whose model hears of a failure. The first has its text.
	Conversations []agent.Address `json:"conversations,omitempty"`
	// AwaitedUntil is how long the message tool waits, to tell the model itself.
	AwaitedUntil time.Time `json:"awaitedUntil,omitzero"`
	// Subject names it to the owner, if it is more than "a message".
	Subject string `json:"subject,omitempty"`
	// Run is the job's run that is "ok" only once this is delivered.
	Run *store.RunID `json:"run,omitempty"`
	// Notices are those that it carries, and Brief their text without quotes, which may be what the service refuses.
	Notices []string `json:"notices,omitempty"`
	Brief   string   `json:"brief,omitempty"`
	// Optional says that nobody misses it.
	Optional bool `json:"optional,omitempty"`
}

// A dueTime is when a scheduled message should have come.
type dueTime struct {
	At   time.Time `json:"at"`   // with the user's offset
	Late time.Time `json:"late"` // from when it is late, which allows for the run itself
}

// mark starts a text with the time, if that is past.
func (d *dueTime) mark(text string, now time.Time) string {
	if d == nil || now.Before(d.Late) {
		return text
	}
	return strings.TrimSpace("⏰ Late: this was due on " + d.At.Format("Mon 2 Jan at 15:04") + ".\n\n" + text)
}

// A lostPart is a piece of a delivery's text, or one of its files.
type lostPart struct {
	Index int    `json:"index"`
	Cause string `json:"cause"`
	File  string `json:"file,omitempty"` // its name
	Text  string `json:"text,omitempty"`
}

func decodeDelivery(item store.Item) (delivery, error) {
	var row struct {
		delivery
		File *channel.File `json:"file"` // schema 5 has a row for each
	}
	if err := json.Unmarshal(item.Body, &row); err != nil {
		return delivery{}, err
	}
	if row.File != nil {
		row.Files = append(row.Files, *row.File)
	}
	if row.Chat.ID == "" {
		return delivery{}, errors.New("it names no chat")
	}
	return row.delivery, nil
}

// laneFor returns the lane in which a part waits its turn.
func (d delivery) laneFor(part channel.Outbound) string {
	var size int64
	for _, file := range d.Files {
		size += max(file.Size, int64(len(file.Inline)))
	}
	if part.File != nil && size >= bulkyBytes {
		return d.Chat.Address() + " uploads"
	}
	return d.Chat.Address()
}

// parts returns what is to be sent, in order: the text in the pieces that split gives, and then each file.
func (d delivery) parts(split func(string) []string) (parts []channel.Outbound) {
	if d.Emoji != "" {
		return []channel.Outbound{{Chat: d.Chat, ReplyTo: d.ReplyTo}}
	}
	if d.Text != "" {
		for i, text := range split(d.Text) {
			piece := channel.Outbound{Chat: d.Chat, Text: text}
			if i == 0 || d.Chat.RepliesInThreads() {
				piece.ReplyTo = d.ReplyTo
			}
			parts = append(parts, piece)
		}
	}
	for _, file := range d.Files {
		parts = append(parts, channel.Outbound{Chat: d.Chat, File: &file, ReplyTo: d.ReplyTo})
	}
	return parts
}

func (d *delivery) lose(index int, part channel.Outbound, cause error) {
	lost := lostPart{Index: index, Cause: cause.Error(), Text: part.Text}
	if part.File != nil {
		lost.File = part.File.Name
	}
	d.Lost = append(d.Lost, lost)
}

// messageFrom returns the delivery of what a model said.
func messageFrom(said agent.Output, to channel.Chat, from ...agent.Address) delivery {
	return delivery{Chat: to, Text: said.Text, Files: said.Files, origin: origin{Conversations: from}}
}
