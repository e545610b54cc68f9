// Package channel holds the service-neutral form of a chat, and the [Service] that describes a chat service.
// Each service has a subpackage, which knows nothing of agents. Package builtin lists them, and package route decides who may talk.
package channel

import (
	"context"
	"io"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
)

// A Channel is one account on a chat service. It is safe for concurrent use. Whoever has used it calls [Account.Close].
type Channel interface {
	Receiver

	// Split cuts Markdown into pieces of Markdown, each of which fits in one message.
	Split(markdown string) []string
	// Send makes one attempt at one piece or file. A failure is an [*Error].
	Send(ctx context.Context, out Outbound) error
	// Typing shows, for some seconds, that an answer is on its way.
	Typing(ctx context.Context, chat Chat) error
	// React puts an emoji on a message.
	React(ctx context.Context, chat Chat, messageID, emoji string) error
}

// An Account is a configured bot. One that cannot be used has Err instead of Channel.
type Account struct {
	Service string // a [Service.Name]
	ID      string // [DefaultAccount], or a key of channels.<service>.accounts
	Channel Channel
	// Digest changes with the settings that Channel was made from, and with no others.
	Digest string
	Err    error
}

// Close ends any program that the account has started. It cannot be used afterwards.
func (a Account) Close() {
	if closer, ok := a.Channel.(io.Closer); ok {
		closer.Close()
	}
}

// Problem returns why the account cannot work, as far as that can be told without connecting.
func (a Account) Problem() error {
	if prechecker, ok := a.Channel.(Prechecker); ok && a.Err == nil {
		return prechecker.Precheck()
	}
	return a.Err
}

// DefaultAccount is the id of the account that is configured at the top of its channel.
const DefaultAccount = "default"

// Kind is the kind of a chat, spelled as in session keys.
type Kind string

// The kinds. A chat whose kind is in doubt is not Direct.
const (
	Direct Kind = "direct"  // with one person
	Group  Kind = "group"   // a group that stands alone, or a direct chat with several people
	Room   Kind = "channel" // one of the channels of a guild or a team
)

// A Chat is where a message was written, and where its answer goes.
//
// The JSON form of this type and of the others here is stored in users' databases.
type Chat struct {
	Service string `json:"service"`
	Account string `json:"account"`
	Kind    Kind   `json:"kind"`
	// ID is the chat's or room's; for a thread, that of the room that it is in. To
	// send to a person, a Direct chat may have their id here.
	ID     string `json:"id"`
	Thread string `json:"thread,omitempty"` // a thread or forum topic
	Space  string `json:"space,omitempty"`  // the guild or team that the room is in
	// Name and SpaceName are empty where unknown. Anyone may have chosen them.
	Name      string `json:"name,omitempty"`
	SpaceName string `json:"spaceName,omitempty"`
}

// Address names the chat among all services and accounts. Its threads share it, as they share its rate limit.
func (c Chat) Address() string { return c.Service + " " + c.Account + " " + c.ID }

// An Outbound is one message to send: a piece from [Channel.Split], or a file.
type Outbound struct {
	Chat    Chat       `json:"chat"`
	Text    string     `json:"text,omitempty"`    // Markdown, which the channel renders in its own markup
	File    *blob.File `json:"file,omitempty"`    // an adapter uses only its Name, Size and Open
	ReplyTo string     `json:"replyTo,omitempty"` // an [Inbound.ID]; if that message is gone, it is sent anyway
	// Silent asks that nobody be notified of it, where the service allows that.
	Silent bool `json:"silent,omitempty"`
	// Key is the same in each attempt at this message and differs for any other, or is empty if there is only one attempt.
	Key string `json:"-"`
}

// An Error is a failure, as the service's adapter classified it.
type Error struct {
	Message   string // with the fix where there is one; never holds a token
	Permanent bool   // trying again will not help
	// Unauthorized says that the service refused the account's token. The fault is
	// Permanent for that token, but the message itself may be sent with another.
	Unauthorized bool
	RetryAfter   time.Duration
}

func (e *Error) Error() string { return e.Message }
