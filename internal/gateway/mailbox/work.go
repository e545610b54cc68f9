// Package mailbox has the stored forms of what the gateway owes: [Work] in the inbox, and a [Delivery] in the outbox.
// [Writes] stores them in one transaction with the jobs that have them done.
package mailbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
)

// MaxWaiting is the most messages that wait in one conversation. More are refused as a flood.
const MaxWaiting = 100

// Work is a message in the inbox. Its JSON form is stored.
type Work struct {
	format
	Address agent.Address `json:"address"` // Its key is given in full.
	Message agent.Message `json:"message"`
	// Inbound is the chat message that the work came from, if any. Its text is not yet in Message.
	Inbound *channel.Inbound `json:"inbound,omitempty"`
	// Deliver is the chat that gets the answer, if any.
	Deliver     *channel.Chat `json:"deliver,omitempty"`
	ReplyToMode string        `json:"replyToMode,omitempty"`
	Scheduled   *Scheduled    `json:"scheduled,omitempty"`
	// MaxFileBytes is the size of the largest of Inbound's attachments that is taken.
	MaxFileBytes int64 `json:"maxFileBytes,omitempty"`
	// Assignment is set if the work is a sub-agent's. Return is set for that, and for the report of any background work.
	Assignment *agent.Assignment `json:"assignment,omitempty"`
	Return     *Return           `json:"return,omitempty"`
	// Pause is how long after this message its turn waits for another from its sender.
	Pause time.Duration `json:"pause,omitempty"`
	// Note says that Message is only added to the conversation, and starts no turn.
	Note bool `json:"note,omitempty"`
	// Continues is the id of the question after which this work goes on from a run that paused.
	Continues string `json:"continues,omitempty"`
	// Caller names whoever waits for the answer, at the gateway with the id Gateway.
	Caller  string `json:"caller,omitempty"`
	Gateway string `json:"gateway,omitempty"`
	// FromPage says that an owner wrote Message on the page of that gateway, and will read the answer in the conversation.
	FromPage bool `json:"page,omitempty"`
	// Edit is set if Message replaces an earlier one.
	Edit *Edit `json:"edit,omitempty"`
}

// An Edit names the entry of a message that its writer has changed. Its JSON form is stored.
type Edit struct {
	Conversation int64 `json:"conversation"`
	Seq          int64 `json:"seq"`
}

// Scheduled marks work that a clock or a webhook began. Exactly one field is set. Its JSON form is stored.
type Scheduled struct {
	// Heartbeat is the id of the agent whose heartbeat is due.
	Heartbeat string `json:"beat,omitempty"`
	// Job is the cron job as it was when it fired.
	Job *cron.Job `json:"job,omitempty"`
	// Webhook is the request that asked for the turn.
	Webhook *Webhook `json:"webhook,omitempty"`
	// Reply is what a heartbeat or a job has sent to a chat, and is to be recorded in that chat's conversation.
	Reply string `json:"said,omitempty"`
}

// IsRecord reports whether the work only adds to a conversation what happened outside it.
func (w Work) IsRecord() bool { return w.Note || w.Scheduled != nil && w.Scheduled.Reply != "" }

// DecodeWork reads a row of a lane of the inbox.
func DecodeWork(lane string, item store.Item) (Work, error) {
	var w Work
	if err := json.Unmarshal(item.Body, &w); err != nil {
		return w, err
	}
	if err := w.checkVersion(); err != nil {
		return w, err
	}
	switch {
	case w.Address.Key != lane:
		return w, errors.New("it is not addressed to that conversation")
	case w.Inbound != nil && w.Deliver == nil, item.Overheard && w.Inbound == nil:
		return w, errors.New("it names no chat")
	case w.Assignment != nil && w.Return == nil:
		return w, errors.New("it names no parent")
	}
	w.upgradeImages()
	return w, nil
}

// upgradeImages makes attachments of the pictures in a row of an earlier version, which had no limit in it.
func (w *Work) upgradeImages() {
	if w.Inbound == nil || len(w.Inbound.OlderImages) == 0 {
		return
	}
	for _, image := range w.Inbound.OlderImages {
		w.Inbound.Attachments = append(w.Inbound.Attachments, channel.Attachment{Ref: image.Ref, Kind: channel.Photo})
	}
	w.Inbound.OlderImages, w.MaxFileBytes = nil, 20<<20
}

// A format is the version of a stored row. It is absent from the first, which is the only one so far.
type format struct {
	Version int `json:"version,omitempty"`
}

func (f format) checkVersion() error {
	if f.Version > 1 {
		return fmt.Errorf("it has version %d, and this chela reads version 1", f.Version)
	}
	return nil
}
