// Package bridge is for writing a chat channel as a program of its own. chela starts the program, once for each account,
// and they exchange JSON lines on its standard input and output, as docs/bridges.md describes.
//
// A bridge implements [Bridge] and any of the optional interfaces, and its main function calls [Main].
// It decides nothing about who may talk to the assistant, since chela applies the pairing, owner and group rules.
package bridge

import (
	"context"
	"io"
)

// Open makes the bridge for one account. It checks the settings, connects to nothing and returns at once.
// It succeeds for an account that has not signed in. The context lasts as long as the bridge does.
type Open func(ctx context.Context, hello Hello) (Bridge, Info, error)

// A Bridge is one account on a chat service. Its methods are called concurrently, and each returns soon after its
// context ends. A failure that is not an [*Error] counts as [Transient]. If it is an [io.Closer], it is closed last.
type Bridge interface {
	// Listen connects, and passes messages to the inbox until ctx ends. It reconnects by itself after a passing fault.
	// It fails with [SignedOut] if the account must sign in, and with [Permanent] if it cannot work as it is set up.
	Listen(ctx context.Context, inbox Inbox) error
	// Send makes one attempt at a text or a file. It is also called before Listen, after it, and without it.
	Send(ctx context.Context, out Outgoing) (Sent, error)
	// Check says whose account this is, or fails as Listen would. It takes no message from the service.
	Check(ctx context.Context) (Account, error)
}

// An Inbox is where a [Bridge] puts what it hears. It is safe for concurrent use.
type Inbox interface {
	// Deliver returns nil once chela has stored the message, or has decided not to take it. Only then may the bridge
	// acknowledge it to its service. After a [Permanent] failure, the message can never be taken and is to be skipped.
	// After any other, it is to be delivered again, also by the bridge's next process. chela ignores duplicates.
	Deliver(ctx context.Context, m Message) error
	// Admits says what a message from a person in a chat would get. A bridge asks before it accepts an invitation.
	Admits(ctx context.Context, chat Chat, sender Person) (Admission, error)
	// Connected says that messages arrive. It is called before the first of them, and after each reconnection.
	Connected(Account)
	// Disconnected says why messages do not arrive, while the bridge tries again.
	Disconnected(cause error)
}

// A Fetcher is a [Bridge] whose messages have attachments. chela fetches only those of messages that it has let in.
type Fetcher interface {
	// Fetch writes the content of the attachment that has this [Attachment.Ref]. It stops if w fails.
	Fetch(ctx context.Context, ref string, w io.Writer) error
}

// A Typer is a [Bridge] that can show, for some seconds, that an answer is on its way.
// chela calls it only for a chat that it is answering, so this is also when to mark that chat as read.
type Typer interface {
	Typing(ctx context.Context, chat Chat) error
}

// A Reactor is a [Bridge] that can put an emoji on a message.
type Reactor interface {
	React(ctx context.Context, r Reaction) error
}

// An Editor is a [Bridge] that can change its own messages. chela then shows a reply while it is being written, and
// edits it a last time when it is whole. Both methods can be repeated, and Delete takes a message that is gone for success.
type Editor interface {
	Edit(ctx context.Context, e Edit) error
	Delete(ctx context.Context, m MessageRef) error
}

// An Authenticator is a [Bridge] whose account signs in by a dialogue, which `chela channels add` shows.
type Authenticator interface {
	// SignIn keeps what it gains in [Hello.StateDir]. It is never called while the bridge listens.
	SignIn(ctx context.Context, user Dialogue) (Account, error)
}

// A Dialogue reaches the person who signs in.
type Dialogue interface {
	// Show returns at once. A QR code takes the place of the one before.
	Show(ctx context.Context, n Notice) error
	// Ask waits for a line of text.
	Ask(ctx context.Context, q Question) (answer string, err error)
}
