package bridge

import "time"

// A Chat is where a message was written, and where its answer goes.
//
// The id of a chat, a thread or a person is the service's own, in its own case. It has at most 255 visible ASCII characters,
// and no two differ in case alone.
type Chat struct {
	Kind ChatKind `json:"kind"`
	// ID is the chat's. In a [Direct] chat that chela starts, it is a [Person.ID], and the bridge finds or opens the chat.
	ID     string `json:"id"`
	Thread string `json:"thread,omitempty"`
	Name   string `json:"name,omitempty"`
}

// A ChatKind says how many people can read a chat.
type ChatKind string

// The kinds of chat. A chat that a third person may be able to read is a Group, since a Direct one can get an owner's secrets.
const (
	Direct ChatKind = "direct"
	Group  ChatKind = "group"
)

// A Person is the sender of a message.
type Person struct {
	ID   string `json:"id"` // one that the service vouches for, since it decides who is let in
	Name string `json:"name,omitempty"`
}

// A Message is what a person wrote, their edit of it, or their reaction to a message. What the bridge itself sent is never one.
type Message struct {
	Chat   Chat      `json:"chat"`
	ID     string    `json:"id"` // unique in its chat, and the same when it is delivered again
	Sender Person    `json:"sender"`
	At     time.Time `json:"at,omitzero"` // when it was written, by the service's clock
	// Text is Markdown, without any mention of the account at its start.
	// What is neither text nor a file, such as a location, leaves a note in square brackets.
	Text        string       `json:"text,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Addressed says that it mentions the account, or replies or reacts to one of the assistant's messages.
	Addressed bool `json:"addressed,omitempty"`
	Forwarded bool `json:"forwarded,omitempty"` // Somebody else wrote it.
	// SelfChat says that the holder of a personal account wrote it in their chat with themselves. That lets it in without pairing.
	SelfChat bool `json:"selfChat,omitempty"`

	ReplyTo  string `json:"replyTo,omitempty"`  // the id of the message that it replies to
	Quote    string `json:"quote,omitempty"`    // the text of the message that it replies or reacts to
	OwnQuote bool   `json:"ownQuote,omitempty"` // The sender or the assistant is known to have written Quote.

	// Edited is when the message was changed, if this is its new version. ID and At are then the original's.
	Edited time.Time `json:"edited,omitzero"`
	// Reaction is the emoji, if this is a reaction to the message with ID. It then has no Text.
	Reaction string `json:"reaction,omitempty"`
}

// An Attachment names a file that the service holds.
type Attachment struct {
	// Ref is what [Fetcher.Fetch] needs, also in a later process. chela stores it with the message.
	Ref       string         `json:"ref"`
	ID        string         `json:"id,omitempty"` // the same whenever the file comes, if Ref is not
	Kind      AttachmentKind `json:"kind,omitempty"`
	Name      string         `json:"name,omitempty"`
	MediaType string         `json:"mediaType,omitempty"`
	Size      int64          `json:"size,omitempty"`    // in bytes, or zero if unknown
	Seconds   int            `json:"seconds,omitempty"` // how long it plays
	Quoted    bool           `json:"quoted,omitempty"`  // It belongs to the message that this one replies to.
}

// An AttachmentKind says how a file was sent. It is empty for a document.
type AttachmentKind string

// The kinds of attachment.
const (
	Photo AttachmentKind = "photo"
	Voice AttachmentKind = "voice" // speech that was recorded in the app, which chela transcribes
	Audio AttachmentKind = "audio"
	Video AttachmentKind = "video"
)

// An Outgoing is one message to send, which has either Text or File.
type Outgoing struct {
	// Key is the same in each attempt at this message, also after a restart, and has 32 hexadecimal digits.
	// The bridge uses it so that a repeated attempt shows no second message.
	Key     string `json:"key"`
	Chat    Chat   `json:"chat"`
	Text    string `json:"text,omitempty"` // Markdown within [Info.MaxText], which the bridge renders
	File    *File  `json:"file,omitempty"`
	ReplyTo string `json:"replyTo,omitempty"` // a [Message.ID]; if that message is gone, this one is sent anyway
	Silent  bool   `json:"silent,omitempty"`  // It should notify nobody, where the service allows that.
}

// A File is one to send.
type File struct {
	Path      string `json:"path"` // a copy, which exists until the send is answered
	Name      string `json:"name"`
	MediaType string `json:"mediaType"` // An audio/ogg file is best sent as a voice note.
	Size      int64  `json:"size"`
}

// Sent names a message that the service has taken.
type Sent struct {
	ID string `json:"id"`
}

// A MessageRef names a message in a chat.
type MessageRef struct {
	Chat Chat   `json:"chat"`
	ID   string `json:"id"`
}

// An Edit gives one of the account's messages a new text.
type Edit struct {
	MessageRef
	Text string `json:"text"` // as an [Outgoing.Text]
}

// A Reaction puts an emoji on a message.
type Reaction struct {
	MessageRef
	Emoji string `json:"emoji"`
}
