package channel

import (
	"context"
	"io"
	"time"
)

// A Receiver is the half of a [Channel] that takes messages in.
type Receiver interface {
	// Listen passes each message to receive, in order, and acknowledges it to the
	// service only once that returned nil. It retries after transient faults itself, and
	// returns when ctx ends or with an [*Error]. It calls report with nil each time
	// that it connects, and with the cause while it cannot. A connection that is
	// replaced at once is not reported as lost. A cause that is a permanent [*Error] says that it waits for the owner.
	Listen(ctx context.Context, report func(problem error), receive func(context.Context, Inbound) error) error
	// Fetch makes one attempt to stream an attachment to w, for as long as ctx lasts. A failure is an [*Error].
	Fetch(ctx context.Context, a Attachment, w io.Writer) error
}

// A MemoUser is a [Receiver] that must remember how far it has read, because its service keeps nothing for it.
type MemoUser interface {
	// UseMemo is called before Listen.
	UseMemo(Memo)
}

// A Memo keeps one value for an account, as JSON, from one start to the next.
type Memo interface {
	// Load leaves value as it is if none was saved.
	Load(ctx context.Context, value any) error
	Save(ctx context.Context, value any) error
}

// A Person is the sender of a message.
type Person struct {
	ID       string   `json:"id"`
	Name     string   `json:"name,omitempty"`
	Username string   `json:"username,omitempty"`
	Roles    []string `json:"roles,omitempty"` // the ids of their roles in the guild
}

// An Inbound is a message from a person, their edit of one, or their reaction to one. Bots' messages,
// the account's own among them, are never passed on.
type Inbound struct {
	Chat   Chat   `json:"chat"`
	ID     string `json:"id"` // unique in its chat, and the same if the service sends it again
	Sender Person `json:"sender"`
	// At is when it was written, by the service's clock, and is the same if the service
	// sends it again. It may have whole seconds only, and is zero if the service did not say.
	At time.Time `json:"at,omitzero"`
	// Text has its formatting as Markdown, and the service's escapes undone. A mention of the bot at its
	// start, and the "@bot" of a command, are removed. What is no file, such as a
	// location or a sticker, leaves a note in square brackets.
	Text  string `json:"text"`
	Quote string `json:"quote,omitempty"` // the text of the message that it replies to
	// Attachments start with those of the message that it replies to.
	Attachments []Attachment `json:"attachments,omitempty"`
	// OlderImages holds the pictures, in place of Attachments, in rows that an earlier version queued.
	OlderImages []Attachment `json:"images,omitempty"`
	// Forwarded says that it passes on another message, and OwnQuote that the sender or the bot is known to have written Quote.
	Forwarded bool `json:"forwarded,omitempty"`
	OwnQuote  bool `json:"ownQuote,omitempty"`
	// Addressed says that it mentions the bot, replies to it or is a command for it.
	Addressed bool `json:"addressed,omitempty"`
	// ReplyTo is the id of the message that it replies to, if the service says.
	ReplyTo string `json:"replyTo,omitempty"`

	// Album is the same for all messages of an album, and otherwise empty.
	Album string `json:"album,omitempty"`
	// Split says that the text is so long that the sender's app may have put the rest in the next message.
	Split bool `json:"split,omitempty"`
	// MayLead says that another message may be right behind it, though nothing in it shows that.
	MayLead bool `json:"-"`

	// Edited is when the message was changed, if this is its new version. ID and At are then the original's.
	Edited time.Time `json:"edited,omitzero"`
	// Reaction is the emoji, if this is a reaction to the message with ID. It then has no Text.
	// It is Addressed if that message is the bot's, and only then has its text as Quote.
	Reaction string `json:"reaction,omitempty"`
	// Press is set if this is no message but the press of a button, which has no Text and is never stored.
	Press *Press `json:"-"`
	// Inquiry is set if this is no message, but asks whether one from Sender in Chat would be let in. It is never stored.
	Inquiry *Inquiry `json:"-"`

	// SelfChat says that the holder of a personal account wrote it in their chat with themselves, for which they need no pairing.
	SelfChat bool `json:"selfChat,omitempty"`
	// NoPairing says that a stranger is to get no answer at all, not even a pairing code.
	NoPairing bool `json:"-"`
	// Recipient is the account's own id, if it could be a person's. Strangers who write to an owner get no pairing code either.
	Recipient string `json:"-"`
}

// An Inquiry is answered by whoever receives it, before it returns.
type Inquiry struct {
	Admitted bool // A message would be answered.
	Pairing  bool // Its sender would get a pairing code.
}

// IsEmpty reports whether the message has nothing in it to pass on.
func (in Inbound) IsEmpty() bool { return in.Text == "" && in.Quote == "" && len(in.Attachments) == 0 }

// An Attachment names a file that the service holds. It has no token in it. Its name, type and size are what the sender claims.
type Attachment struct {
	// Ref is what [Receiver.Fetch] needs.
	Ref string `json:"ref"`
	// ID is the same whenever the file comes, as Ref may not be. It is empty if the service has none.
	ID        string         `json:"id,omitempty"`
	Kind      AttachmentKind `json:"kind,omitempty"` // empty for any other file
	Name      string         `json:"name,omitempty"`
	MediaType string         `json:"mediaType,omitempty"`
	Size      int64          `json:"size,omitempty"`    // in bytes, or zero if unknown
	Seconds   int            `json:"seconds,omitempty"` // how long it plays, or zero if unknown
	// Quoted says that it belongs to the message that this one replies to.
	Quoted bool `json:"quoted,omitempty"`
}

// An AttachmentKind says how a file was sent, in the words that the model is given.
type AttachmentKind string

// The kinds of attachment.
const (
	Photo     AttachmentKind = "photo"
	VoiceNote AttachmentKind = "voice note" // speech that was recorded in the app, with or without video
	Audio     AttachmentKind = "audio"
	Video     AttachmentKind = "video"
	Paste     AttachmentKind = "pasted text" // a message that was too long, and that the app made a file of
)
