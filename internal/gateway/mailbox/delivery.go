package mailbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

// LateAfter is how long after its time a message says that it is late.
const LateAfter = 2 * time.Minute

// A Delivery is a row of the outbox: one message with its files, or a reaction. Its JSON form is stored.
type Delivery struct {
	format
	Chat    channel.Chat `json:"chat"`
	Text    string       `json:"text,omitempty"`
	Files   []blob.File  `json:"files,omitempty"`
	ReplyTo string       `json:"replyTo,omitempty"`
	Emoji   string       `json:"emoji,omitempty"` // It is put on the message ReplyTo.
	Due     *DueTime     `json:"due,omitempty"`
	// Question is set if the delivery belongs to a request for approval.
	Question *QuestionRef `json:"question,omitempty"`
	// Previews are the messages that showed the text while it was written, and whose place it takes.
	// A delivery that has nothing else only removes them.
	Previews []channel.Preview `json:"previews,omitempty"`
	// Silent asks that it notify nobody, where the service allows that.
	Silent bool `json:"silent,omitempty"`
	// Aside marks a line about a turn's work. It notifies nobody, gets one attempt, and is no loss if that fails.
	Aside bool `json:"aside,omitempty"`
	Origin

	// Lost are the parts that the service has refused for good.
	Lost []LostPart `json:"lost,omitempty"`
	// Waiting says why the service has not taken the next part yet.
	Waiting string `json:"waiting,omitempty"`
}

// OnlyRemoves reports whether the delivery has previews and no text to take their place.
func (d Delivery) OnlyRemoves() bool { return len(d.Previews) > 0 && d.Text == "" }

// PreviewLane returns the lane in which a chat's previews are removed. It is apart from the chat's own, so that no message waits for that.
func PreviewLane(chat channel.Chat) string { return chat.Address() + " previews" }

// Discard has some previews of one chat removed.
func (w *Writes) Discard(previews []channel.Preview) {
	if len(previews) == 0 {
		return
	}
	chat := previews[0].Chat
	w.Add(store.Post(PreviewLane(chat), w.Now, Delivery{Chat: chat, Previews: previews}))
	w.jobs = append(w.jobs, queue.Job{Kind: queue.Delivery, Key: PreviewLane(chat)})
}

// An Origin says who learns what becomes of a delivery. With the zero value, the owner hears of a failure.
type Origin struct {
	// Conversations are those whose model hears of a failure. The first has the delivery's text.
	Conversations []agent.Address `json:"conversations,omitempty"`
	// AwaitedUntil is the time until which the message tool waits for the outcome, to tell the model itself.
	AwaitedUntil time.Time `json:"awaitedUntil,omitzero"`
	// Subject names the delivery to the owner, if it is more than "a message".
	Subject string `json:"subject,omitempty"`
	// Run is the run of a cron job that counts as "ok" only once this is delivered.
	Run *store.RunID `json:"run,omitempty"`
	// Notices are the ids of the notices that the delivery carries.
	Notices []string `json:"notices,omitempty"`
	// Brief is the text of those notices without their quotes. It is sent if the service refuses the whole.
	Brief string `json:"brief,omitempty"`
	// Optional says that nobody is told of a failure.
	Optional bool `json:"optional,omitempty"`
}

// A QuestionRef says what a delivery does for the question with an id.
type QuestionRef struct {
	ID   string `json:"id,omitempty"`
	Role Role   `json:"role"`
}

// A Role is what a delivery does for a question. Its value is stored.
type Role string

// The roles.
const (
	Asks    Role = "asks"
	Recalls Role = "recalls" // It reminds the chat of the question.
	Settles Role = "settles" // It edits the question's message to show the outcome.
	Remarks Role = "remarks" // It is about an answer, and needs no id.
)

// A DueTime says when a scheduled message should have come.
type DueTime struct {
	At   time.Time `json:"at"`   // It has the user's offset.
	Late time.Time `json:"late"` // The message is late from then on, which allows for the time that its run took.
}

// Mark starts a text with the time at which it was due, if it is late. A nil DueTime is never late.
func (d *DueTime) Mark(text string, now time.Time) string {
	if d == nil || now.Before(d.Late) {
		return text
	}
	return strings.TrimSpace("⏰ Late: this was due on " + d.At.Format("Mon 2 Jan at 15:04") + ".\n\n" + text)
}

// A LostPart is a piece of a delivery's text, or one of its files, that was not delivered.
type LostPart struct {
	Index int    `json:"index"`
	Cause string `json:"cause"`
	File  string `json:"file,omitempty"` // It is the file's name.
	Text  string `json:"text,omitempty"`
}

// DecodeDelivery reads a row of the outbox.
func DecodeDelivery(item store.Item) (Delivery, error) {
	var row struct {
		Delivery
		File *blob.File `json:"file"` // Schema 5 had a row for each file.
	}
	if err := json.Unmarshal(item.Body, &row); err != nil {
		return Delivery{}, err
	}
	if err := row.checkVersion(); err != nil {
		return Delivery{}, err
	}
	if row.File != nil {
		row.Files = append(row.Files, *row.File)
	}
	if row.Chat.ID == "" {
		return Delivery{}, errors.New("it names no chat")
	}
	return row.Delivery, nil
}

// ErasedWith is the rule for [store.ErasureRules.Delivery]. It spares the other threads of the conversation's chat,
// which share its lanes. It also spares a job's reply, whose run is not over until that is delivered,
// and the removal of previews.
func ErasedWith(key string, body []byte) (erase bool, notices []string) {
	_, thread, _ := strings.Cut(key, ":thread:")
	_, topic, _ := strings.Cut(key, ":topic:")
	var d Delivery
	_ = json.Unmarshal(body, &d) // A row that cannot be read is in no thread.
	return d.Run == nil && !d.OnlyRemoves() && strings.EqualFold(d.Chat.Thread, cmp.Or(thread, topic)), d.Notices
}
