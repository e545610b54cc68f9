package channel

import (
	"context"
	"time"
)

// A Previewer is a [Channel] whose service can show a reply while it is being written. A service need not,
// since a preview is never the reply: that is sent as any other message, and the preview is then removed.
//
// Each method makes one attempt, and a failure is an [*Error].
type Previewer interface {
	// PreviewLimits returns those of a chat.
	PreviewLimits(chat Chat) PreviewLimits
	// ShowPreview shows a piece from [Channel.Split], marked as unfinished, and returns the id of its message.
	// If the preview has no id yet, it posts that message, and notifies nobody if the service allows.
	ShowPreview(ctx context.Context, p Preview, markdown string) (id string, err error)
	// RemovePreview deletes a preview, and takes one that is gone for success. Without an id,
	// it deletes the bot's previews among the chat's latest messages, unless [PreviewLimits.NeedsID] is set.
	RemovePreview(ctx context.Context, p Preview) error
}

// A PreviewFinisher is a [Previewer] whose previews do notify their readers. The reply then
// takes its preview's place, so that they are not notified twice.
type PreviewFinisher interface {
	// FinishPreview makes an ordinary message of a preview, with a piece from [Channel.Split]. It can be repeated.
	FinishPreview(ctx context.Context, p Preview, markdown string) error
}

// A Drafter is a [Previewer] whose service has a better kind of preview for some chats. A draft is no
// message: it notifies nobody, and vanishes when the bot sends a message or some time has passed.
type Drafter interface {
	// DraftLife returns how long a draft stays in a chat, or zero if the chat cannot have one.
	DraftLife(chat Chat) time.Duration
	// ShowDraft replaces the chat's draft by a piece from [Channel.Split], or by the service's placeholder if that is "".
	// The drafts of one message have the same positive id.
	ShowDraft(ctx context.Context, chat Chat, id int, markdown string) error
}

// A Preview is a message that holds part of an unfinished reply. Its JSON form is stored.
type Preview struct {
	Chat    Chat   `json:"chat"`
	ReplyTo string `json:"replyTo,omitempty"`
	// ID is empty until the service has said that it took the message.
	ID string `json:"id,omitempty"`
}

// PreviewLimits are what a service's previews must keep within.
type PreviewLimits struct {
	// Chat and Account are the average times between changes that leave room for replies under the rate limits.
	// The first is for one chat with all its threads, and the second for all of the account's chats.
	Chat, Account time.Duration
	// NeedsID says that a preview cannot be removed without its id.
	NeedsID bool
}
